#include "toolchain/probe.h"

#include "process/process.h"
#include "recipe/compilers.h"
#include "toolchain/gcda.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

#define ARGUMENTS(...) ((char *const[]){(char *)command, __VA_ARGS__, NULL})

// Adds the first word of each line of a listing, without its dashes and its "=<value>".
static bool list_names(char *const *argv, Strings *names, Error *error) {
    Buffer listing = {0};
    Outcome outcome;
    bool listed = process_capture(&(Job){.argv = argv}, &outcome, &listing, error);
    Strings lines = {0};
    strings_split(&lines, buffer_text(&listing), "\n");
    for (int i = 0; i < lines.count; i++) {
        const char *name = lines.items[i] + strspn(lines.items[i], " \t-");
        bool parameter = text_starts(name, "param=");
        if (parameter)
            name += strlen("param=");
        strings_adopt(names, text_format("%s%.*s", parameter ? "param." : "",
                                         (int)strcspn(name, " =[\t"), name));
    }
    strings_sort(names);
    strings_release(&lines);
    buffer_release(&listing);
    return listed;
}

static bool succeeds(char *const *argv, const char *scratch, bool *result, Error *error) {
    Outcome outcome = {0};
    Strings environment = {0};
    strings_adopt(&environment, text_format("TMPDIR=%s", scratch));
    bool ran = process_run(&(Job){.argv = argv, .folder = scratch, .environment = &environment},
                           &outcome, error);
    strings_release(&environment);
    *result = ran && outcome.status == 0;
    return ran;
}

// The format of a raw profile changes with nearly every version of LLVM.
static bool is_of_version(char *program, const char *major) {
    Buffer answer = {0};
    Error ignored;
    char *wanted = text_format("LLVM version %s.", major);
    process_output((char *const[]){program, "merge", "--version", NULL}, &answer, &ignored);
    bool fits = strstr(buffer_text(&answer), wanted) != NULL;
    free(wanted);
    buffer_release(&answer);
    return fits;
}

// If no llvm-profdata lies beside clang, clang names the one on the PATH, of whatever version.
static bool find_profdata(const char *command, Toolchain *toolchain, Error *error) {
    const char *version = toolchain->compiler.name + strlen("clang ");
    char *major = text_slice(version, strcspn(version, "."));
    Buffer answer = {0};
    Strings names = {0};
    bool asked = process_output(ARGUMENTS("-print-prog-name=llvm-profdata"), &answer, error);
    strings_split(&names, buffer_text(&answer), "\n");
    strings_adopt(&names, text_format("llvm-profdata-%s", major));
    for (int i = 0; asked && !toolchain->profdata && i < names.count; i++) {
        char *path = path_find_program(names.items[i]);
        if (path && is_of_version(path, major))
            SWAP(toolchain->profdata, path);
        free(path);
    }
    strings_release(&names);
    buffer_release(&answer);
    free(major);
    return asked;
}

static bool probe_clang(const char *command, char *source, const char *scratch,
                        Toolchain *toolchain, Error *error) {
    toolchain->pipelines = compiler_has_passes(toolchain->compiler.name);
    if (!list_names(ARGUMENTS("-mllvm", "--help-list-hidden", "-fsyntax-only", source),
                    &toolchain->hidden, error))
        return false;
    if (!list_names(ARGUMENTS("--print-supported-cpus"), &toolchain->cpus, error))
        return false;
    if (!find_profdata(command, toolchain, error))
        return false;
    if (!succeeds(ARGUMENTS("-fprofile-generate", source), scratch, &toolchain->profiles, error))
        return false;
    if (!toolchain->profdata)
        toolchain->profiles = false;
    return succeeds(ARGUMENTS("-Werror", "-flto", "-fuse-ld=lld", "-x", "c++", source), scratch,
                    &toolchain->lto, error);
}

static bool probe_gcc(const char *command, char *source, const char *scratch, Toolchain *toolchain,
                      Error *error) {
    if (!list_names(ARGUMENTS("-Q", "--help=optimizers", "--help=params"), &toolchain->hidden,
                    error))
        return false;
    if (!list_names(ARGUMENTS("-O3", "-fdump-passes", "-S", "-o", "/dev/null", source),
                    &toolchain->hidden, error))
        return false;
    if (!succeeds(ARGUMENTS("-fprofile-generate", PLAIN_IDS, source), scratch, &toolchain->profiles,
                  error))
        return false;
    if (!succeeds(ARGUMENTS("-flto", "-nostdlib", source), scratch, &toolchain->lto, error))
        return false;
    for (const char *const *cpu = knob_in(&gcc_knobs, "mtune")->values; *cpu; cpu++) {
        char *option = text_format("-mtune=%s", *cpu);
        bool known;
        bool ran = succeeds(ARGUMENTS(option, "-fsyntax-only", source), scratch, &known, error);
        free(option);
        if (!ran)
            return false;
        if (known)
            strings_add(&toolchain->cpus, *cpu);
    }
    return true;
}

bool toolchain_probe(const char *command, const char *scratch, Toolchain *toolchain, Error *error) {
    *toolchain = (Toolchain){0};
    if (!compiler_identify(command, &toolchain->compiler, error))
        return false;
    toolchain->compiler_kind = compiler_kind_of(toolchain->compiler.name);
    static const char program[] = "int main(void) { return 0; }\n";
    char *source = path_join(scratch, "probe.c");
    bool probed = file_write(source, program, strlen(program), error);
    if (probed && toolchain->compiler_kind == COMPILER_GCC)
        probed = probe_gcc(command, source, scratch, toolchain, error);
    else if (probed)
        probed = probe_clang(command, source, scratch, toolchain, error);
    free(source);
    return probed;
}

bool toolchain_has(const Toolchain *toolchain, const KnobSpec *spec, const char *value) {
    if (text_equal(spec->name, "tune") || text_equal(spec->name, "mtune"))
        return strings_find(&toolchain->cpus, value) >= 0;
    if (text_among(spec->name, LIST(KNOB_SKIM, KNOB_LATE_ORDER)))
        return compiler_is_latest_clang(toolchain->compiler.name);
    if (knob_is_hint(spec) || (spec->stage == STAGE_DRIVER && !text_equal(spec->name, KNOB_POLLY)))
        return true;
    if (strstr(spec->name, "x86") && !text_starts(toolchain->compiler.target, "x86"))
        return false;
    return strings_find(&toolchain->hidden, spec->name) >= 0 &&
           (!spec->twin || strings_find(&toolchain->hidden, spec->twin) >= 0);
}

void toolchain_release(Toolchain *toolchain) {
    strings_release(&toolchain->hidden);
    strings_release(&toolchain->cpus);
    free(toolchain->profdata);
    *toolchain = (Toolchain){0};
}
