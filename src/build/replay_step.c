#include "build/replay_step.h"

#include "guard/guard.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A recorded link has each of the linker's words after an -Xlinker of its own.
static const char *const side_outputs[] = {
    "-Map", "--Map", "--dependency-file", "--out-implib", "--why-extract", "--reproduce", NULL};

// A build that is listed is also sampled, and needs its symbols for that.
static const char *const strippers[] = {"-s", "--strip-all", NULL};

// The number of arguments from `at` on that a rerun must go without.
static int count_unwanted(const StepReplay *rerun, char *const *at) {
    bool for_linker = text_equal(*at, "-Xlinker");
    const char *word = at[for_linker];
    if (rerun->sites && text_among(word, strippers))
        return 1 + for_linker;
    char *name = text_slice(word, strcspn(word, "="));
    bool writes = for_linker && text_among(name, side_outputs);
    free(name);
    if (!writes)
        return 0;
    return strchr(word, '=') || !text_equal(at[2], "-Xlinker") ? 2 : 4;
}

static void replace(Strings *arguments, int index, char *text) {
    free(arguments->items[index]);
    arguments->items[index] = text;
}

static void redirect_link_inputs(const StepReplay *rerun, Strings *arguments) {
    const Step *step = &rerun->node->step;
    for (int i = 0; i < step->input_count; i++) {
        int index = step->inputs[i].argument;
        if (!rerun->inputs[i])
            continue;
        if (text_equal(arguments->items[index], "-l"))
            replace(arguments, index++, text_copy("-w"));
        replace(arguments, index, text_copy(rerun->inputs[i]));
    }
}

// The tuner's compile is no reason to reject a candidate if it fails for want of disk space.
static bool check_room(const Buffer *printed, Error *error) {
    if (!strstr(buffer_text(printed), "No space left on device"))
        return true;
    error_set(error, ERROR_MACHINE, "cannot build a candidate: No space left on device");
    return error_note(error, "Free some disk space and run the command again.");
}

// The recorded call, on the rerun's files.
static void redirect_call(const StepReplay *rerun, CompilerCommand *call) {
    const CompilerCommand *recorded = &rerun->node->call;
    Strings redirected = {0}, arguments = {0};
    strings_add_all(&redirected, &recorded->arguments);
    redirect_link_inputs(rerun, &redirected);
    for (int i = 0; i < redirected.count;) {
        int unwanted = count_unwanted(rerun, &redirected.items[i]);
        if (!unwanted && !(recorded->roles[i] & (ROLE_OUTPUT | ROLE_DEPENDENCY)))
            strings_add(&arguments, redirected.items[i]);
        i += unwanted ? unwanted : 1;
    }
    strings_add_each(&arguments, "-o", rerun->output, NULL);
    if (rerun->listing) {
        call_add_quiet(recorded, &arguments);
        strings_add_each(&arguments, "-MD", "-MT", "object", "-MF", rerun->listing, NULL);
    }
    call_read(&arguments, call);
    strings_release(&redirected);
}

static bool rerun_compiler(const StepReplay *rerun, const Job *how, CompileResult *applied,
                           Error *error) {
    CompilerCommand call;
    redirect_call(rerun, &call);
    CompileContext place = {*how,         rerun->folder,     rerun->cache,
                            rerun->sites, rerun->lists_only, rerun->plain};
    bool ran;
    if (rerun->extent == EXTENT_ALL)
        ran = guard_apply(&call, rerun->plan, &place, applied, error);
    else if (rerun->extent == EXTENT_OUTLINE)
        ran = apply_outline(&call, rerun->plan, &place, applied, error);
    else
        ran = apply_front_end(&call, rerun->plan, &place, applied, error);
    call_release(&call);
    return ran;
}

// An archive keeps its members' names, and the build may have renamed an object on the way.
static bool redirect_member(const StepReplay *rerun, int input, Strings *arguments, Error *error) {
    int index = rerun->node->step.inputs[input].argument;
    const char *path = rerun->inputs[input], *name = path_base(arguments->items[index]);
    if (text_equal(path_base(path), name)) {
        replace(arguments, index, text_copy(path));
        return true;
    }
    char *renamed = text_format("%s/.member-%d/%s", rerun->folder, input, name);
    replace(arguments, index, renamed);
    return folder_make_above(renamed, error) && file_copy(path, renamed, error);
}

static bool rerun_in_place(const StepReplay *rerun, const Job *how, CompileResult *applied,
                           Error *error) {
    const Step *step = &rerun->node->step;
    Strings arguments = {0};
    strings_add_all(&arguments, &step->arguments);
    replace(&arguments, step->target, text_copy(rerun->output));
    bool ran = true;
    for (int i = 0; ran && i < step->input_count; i++) {
        if (rerun->inputs[i] && step->inputs[i].argument == step->target)
            ran = file_copy(rerun->inputs[i], rerun->output, error);
        else if (rerun->inputs[i])
            ran = redirect_member(rerun, i, &arguments, error);
    }
    char *overflow = path_join(rerun->folder, ".arguments");
    if (ran)
        ran = response_shorten(&arguments, overflow, error);
    Job job = *how;
    job.argv = arguments.items;
    Outcome outcome = {0};
    if (ran)
        ran = process_capture(&job, &outcome, &applied->printed, error);
    applied->succeeded = ran && outcome.status == 0;
    // `strip -o` may leave it to the build to make its output runnable.
    if (step->tool == TOOL_EDITOR)
        chmod(rerun->output, 0755);
    free(overflow);
    strings_release(&arguments);
    return ran;
}

static char *complaint_of(const Step *step, const CompileResult *applied) {
    char *line = compile_result_diagnostic(applied);
    char *complaint = text_format("%s: %s", path_base(step->output), line);
    free(line);
    return complaint;
}

bool replay_step(const StepReplay *rerun, CompileResult *applied, Error *error) {
    *applied = (CompileResult){0};
    const Step *step = &rerun->node->step;
    Strings environment = {0};
    strings_add_all(&environment, &step->environment);
    // What a killed or crashing compiler leaves behind then goes with our scratch.
    strings_adopt(&environment, text_format("TMPDIR=%s", rerun->folder));
    Job how = {.folder = step->folder, .environment = &environment, .limits = rerun->limits};
    file_remove(rerun->folder);
    bool ran = folder_make(rerun->folder, error) &&
               (tool_is_tuned(step->tool) ? rerun_compiler : rerun_in_place)(rerun, &how, applied,
                                                                             error) &&
               check_room(&applied->printed, error);
    if (ran && !applied->succeeded && rerun->complaint)
        *rerun->complaint = complaint_of(step, applied);
    buffer_release(&applied->printed);
    strings_release(&environment);
    return ran;
}
