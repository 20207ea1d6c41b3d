#include "toolchain/command.h"

#include "toolchain/compiler.h"
#include "toolchain/long_options.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// Options whose value is the next argument.
static const char *const *const with_value = LIST(
    "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-u", "-z", "-e", "-T", "-B", "-F", "-MF", "-MT",
    "-MQ", "-include", "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter", "-iprefix",
    "-iwithprefix", "-iwithprefixbefore", "-isysroot", "-iwithsysroot", "-ivfsoverlay",
    "-cxx-isystem", "-isystem-after", "-stdlib++-isystem", "-Xclang", "-Xlinker", "-Xassembler",
    "-Xpreprocessor", "-mllvm", "-target", "-arch", "--sysroot", "--param", "-resource-dir",
    "-rpath", "-mthread-model", "-fdebug-compilation-dir", "-gcc-toolchain", "-aux-info",
    "-wrapper", "-specs", "-A", "-imultilib", "-imultiarch", "-iframework", "-Xanalyzer",
    "-Xopenmp-target", "-MJ", "-dumpdir", "-dumpbase", "-dumpbase-ext", "-Tbss", "-Tdata", "-Ttext",
    "--serialize-diagnostics", "--system-header-prefix", "--no-system-header-prefix");

static const char *const *const obstacles = LIST(
    // No object or program comes out.
    "-", "--", "-E", "-S", "-M", "-MM", "-###", "-fsyntax-only", "-emit-*", "--analyze",
    "--precompile", "--help*", "--version", "-print-*", "--print-*", "-dump*", "-cc1*",
    // The build is for finding faults, and must be exactly what was asked for.
    "-fsanitize=*", "-fsanitize-coverage*", "-fprofile-generate*", "-fprofile-instr-generate*",
    "-fcs-profile-generate*", "-fprofile-arcs", "-ftest-coverage", "--coverage", "-coverage", "-pg",
    // These print, record or name files after the very command or its output.
    "-v", "-save-temps*", "--save-temps*", "-gsplit-dwarf*", "-ftime-*", "-fstack-usage", "-MJ*",
    "-fsave-optimization-record*", "--serialize-diagnostics", "-Rpass*", "-fmodule*",
    "-fembed-bitcode*",
    // These change what the other arguments mean.
    "--output*", "--language*", "--config*", "--driver-mode=*", "-working-directory*",
    "-fpass-plugin=*",
    // These are GCC's options of the same kinds.
    "-fdump-*", "-fopt-info*", "-fcallgraph-info*", "-fanalyzer", "-aux-info", "-wrapper",
    "-fcompare-debug*", "-foffload*");

static const char *const *const for_linker =
    LIST("-l*", "-L*", "-Wl,*", "-Xlinker", "-u", "-z", "-e", "-T*", "-rpath", "-r", "-s",
         "-shared*", "-static*", "--shared", "--static*", "--pie", "--entry=*", "-rdynamic", "-pie",
         "-no-pie", "-fuse-ld=*", "--ld-path=*", "-nostartfiles");

static const char *const *const for_dependencies =
    LIST("-MD", "-MMD", "-MP", "-MV", "-MF*", "-MT*", "-MQ*", "-Wp,-MD,*", "-Wp,-MMD,*", "-Wa,-a*");

// The options that the fingerprint covers. Macros often hold versions and paths, so they are left
// out, except for those that tell a debug build from a release.
static const char *const *const fingerprinted =
    LIST("-O*", "-f*", "-m*", "-g*", "-std=*", "-stdlib=*", "-ansi", "-target", "--target=*",
         "-arch", "--sysroot*", "-Xclang", "-shared", "-static*", "-pie", "-no-pie", "-r",
         "-DNDEBUG*", "-UNDEBUG", "-DDEBUG", "-DDEBUG=*", "-D_DEBUG*", "-D_GLIBCXX_DEBUG*");

static const char *const *const not_fingerprinted =
    LIST("-fdiagnostics-*", "-fno-diagnostics-*", "-fcolor-diagnostics", "-fno-color-diagnostics",
         "-fmessage-length=*", "-ferror-limit=*", "-fansi-escape-codes", "-ffile-prefix-map=*",
         "-fdebug-prefix-map=*", "-fmacro-prefix-map=*", "-fdebug-compilation-dir*",
         "-ffile-compilation-dir=*", "-frandom-seed=*", "-grecord-*", "-frecord-command-line",
         "-frecord-gcc-switches");

static const char *const *const source_extensions = LIST(
    ".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CC", ".CPP", ".CXX", ".C++", ".ii");

// Clang compiles these too, and honecc does not know how.
static const char *const *const foreign_extensions =
    LIST(".h", ".hh", ".hpp", ".hxx", ".H", ".m", ".mm", ".M", ".cu", ".hip", ".cl", ".ll", ".bc",
         ".cppm", ".pcm", ".pch", ".f*", ".F*", ".asm");

static Role role_of_file(CompilerCommand *call, const char *name, const char *language) {
    if (language) {
        if (text_among(language, LIST("c", "c++")))
            return ROLE_SOURCE;
        if (text_starts(language, "assembler"))
            return ROLE_ASSEMBLY;
        call->obstacle = name;
        return ROLE_OBJECT;
    }
    const char *extension = path_extension(name);
    if (text_among(extension, source_extensions))
        return ROLE_SOURCE;
    if (text_among(extension, LIST(".s", ".S")))
        return ROLE_ASSEMBLY;
    if (text_among(extension, foreign_extensions))
        call->obstacle = name;
    return ROLE_OBJECT;
}

static Role role_of_option(const char *option) {
    if (text_equal(option, "-c"))
        return ROLE_MODE;
    if (text_starts(option, "-o"))
        return ROLE_OUTPUT;
    if (text_starts(option, "-x"))
        return ROLE_LANGUAGE;
    if (text_among(option, for_dependencies))
        return ROLE_DEPENDENCY;
    return text_among(option, for_linker) ? ROLE_LINKER : ROLE_OPTION;
}

static void add_to_fingerprint(CompilerCommand *call, const char *option, const char *value) {
    bool macro = text_among(option, LIST("-D", "-U"));
    char *joined = text_format("%s%s", option, value ? value : "");
    // A precompiled header comes as -Xclang and an absolute path, which moves with the tree.
    bool path = text_equal(option, "-Xclang") && value && *value == '/';
    bool recorded =
        text_equal(option, "-Xclang") && value && text_among(value, LIST(RECORDING_OPTIONS));
    if (text_among(macro ? joined : option, fingerprinted) &&
        !text_among(option, not_fingerprinted) && !path && !recorded) {
        call->flags = hash_text(call->flags, joined);
        strings_add(&call->shaping, joined);
    }
    free(joined);
}

static char level_of(const char *text) {
    if (!*text)
        return '1';
    return (char)(strchr("012szgf", *text) ? *text : '3');
}

static void set_lto(CompilerCommand *call, bool on) {
    call->own_lto = on;
    call->no_lto = !on;
}

static void read_option(CompilerCommand *call, const char *option, const char *value) {
    add_to_fingerprint(call, option, value);
    if (text_among(option, obstacles))
        call->obstacle = option;
    else if (text_among(option, LIST("-fopenmp-targets=*", "--offload*")))
        call->offloading = option;
    else if (text_equal(option, "-c"))
        call->links = false;
    else if (text_equal(option, "-r"))
        call->partial = true;
    else if (text_starts(option, "-o"))
        call->output = value ? value : option + 2;
    else if (text_starts(option, "-O"))
        call->level = level_of(option + strlen("-O"));
    else if (text_among(option, LIST("--optimize", "--optimize=*")))
        call->level = level_of(option + strlen("--optimize") + (strchr(option, '=') != NULL));
    else if (text_among(option, LIST("-flto", "-flto=*")))
        set_lto(call, true);
    else if (text_equal(option, "-fno-lto"))
        set_lto(call, false);
    else if (text_among(option, LIST("-fPIC", "-fpic", "-shared", "--shared")))
        call->pic = true;
    else if (text_among(option, LIST("-fPIE", "-fpie", "-fno-PIC", "-fno-pic")))
        call->pic = false;
    else if (text_among(option, LIST("-fprofile-use*", "-fprofile-instr-use*",
                                     "-fprofile-sample-use*", "-fauto-profile=*")))
        call->own_profile = true;
}

// Returns the value of a -x at `index`, or NULL for "none".
static const char *language_at(const CompilerCommand *call, int index) {
    const char *option = call->arguments.items[index];
    const char *name = option[2] ? option + 2 : call->arguments.items[index + 1];
    return text_equal(name, "none") ? NULL : name;
}

// Whether a word may be the value of an option that honecc does not know. Splitting the call would
// separate the two, and pass the value to the linker as a file.
static bool may_be_value(const char *before, const char *word) {
    bool is_input =
        text_among(path_extension(word), LIST(".o", ".obj", ".a", ".so", ".ld", ".lds")) ||
        strstr(word, ".so.");
    return *before == '-' && !is_input;
}

static void check_files(CompilerCommand *call, int file_count) {
    bool odd_compile =
        !call->links && (file_count > call->source_count || (call->output && file_count > 1));
    bool to_stream = call->output && text_among(call->output, LIST("-", "/dev/*", "/proc/*"));
    bool linker_has_files =
        call->links && call->output && call_has_option(call, LIST("-Wl,*", "-Xlinker", "-l*"));
    if (!call->obstacle && to_stream)
        call->obstacle = call->output;
    if (!call->obstacle && ((!file_count && !linker_has_files) || odd_compile))
        call->obstacle = "-c and several files";
}

// Offloading is an obstacle too, and `offloading` stays set only if it is the only one.
static void check_offloading(CompilerCommand *call) {
    if (call->obstacle)
        call->offloading = NULL;
    else
        call->obstacle = call->offloading;
}

void call_read(Strings *arguments, CompilerCommand *call) {
    long_options_shorten(arguments, with_value);
    *call = (CompilerCommand){.arguments = *arguments, .links = true, .level = '0'};
    *arguments = (Strings){0};
    char *const *items = call->arguments.items;
    call->roles = memory_new((size_t)call->arguments.count + 1, sizeof(Role));
    call->roles[0] = ROLE_OPTION;

    const char *language = NULL, *doubtful = NULL;
    int file_count = 0;
    for (int i = 1; i < call->arguments.count && items[i]; i++) {
        if (items[i][0] != '-') {
            call->roles[i] = role_of_file(call, items[i], language);
            file_count++;
            if (call->roles[i] != ROLE_OBJECT) {
                call->source = items[i];
                call->source_count++;
            } else if (may_be_value(items[i - 1], items[i])) {
                doubtful = items[i - 1];
            }
            continue;
        }
        bool separate = text_among(items[i], with_value);
        call->roles[i] = role_of_option(items[i]);
        if (separate)
            call->roles[i + 1] = call->roles[i];
        read_option(call, items[i], separate ? items[i + 1] : NULL);
        if (separate && !items[i + 1]) {
            call->obstacle = items[i];
            break;
        }
        if (call->roles[i] == ROLE_LANGUAGE)
            language = language_at(call, i);
        if (language && *language == '-')
            call->obstacle = items[i];
        i += separate;
    }
    call->compiler_kind =
        items && compiler_tool(items[0]) == TOOL_GCC ? COMPILER_GCC : COMPILER_CLANG;
    if (doubtful && call->source_count && !call->obstacle)
        call->obstacle = doubtful;
    check_files(call, file_count);
    check_offloading(call);
}

void call_release(CompilerCommand *call) {
    strings_release(&call->arguments);
    strings_release(&call->shaping);
    free(call->roles);
    *call = (CompilerCommand){0};
}

bool call_option_has_value(const char *option) {
    return text_among(option, with_value);
}

void call_select(const CompilerCommand *call, unsigned roles, Strings *list) {
    for (int i = 0; i < call->arguments.count; i++)
        if (call->roles[i] & roles)
            strings_add(list, call->arguments.items[i]);
}

bool call_is_compile(const CompilerCommand *call) {
    if (call->obstacle || call->links || call->source_count != 1)
        return false;
    for (int i = 0; i < call->arguments.count; i++)
        if (call->roles[i] == ROLE_SOURCE)
            return true;
    return false;
}

bool call_has_option(const CompilerCommand *call, const char *const *patterns) {
    for (int i = 1; i < call->arguments.count; i++)
        if (text_among(call->arguments.items[i], patterns))
            return true;
    return false;
}

bool call_is_hardened(const CompilerCommand *call) {
    return call_has_option(
        call, LIST("-mfunction-return=thunk*", "-mretpoline*", "-mindirect-branch*",
                   "-mharden-sls*", "-mspeculative-load-hardening", "-mlvi-*", "-mseses",
                   "-fzero-call-used-regs*", "-fcf-protection*", "-mbranch-protection*",
                   "-msign-return-address*", "-fpatchable-function-entry*", "-fhardened"));
}

bool call_has_debug_info(const CompilerCommand *call) {
    return call_has_option(call, LIST("-g*", "--debug*"));
}

void call_add_quiet(const CompilerCommand *call, Strings *list) {
    if (call->compiler_kind == COMPILER_CLANG)
        strings_add(list, QUIET_FLAG);
}

static char *with_extension(const char *path, const char *extension) {
    return text_format("%.*s%s", (int)(path_extension(path) - path), path, extension);
}

void call_pin_dependencies(const CompilerCommand *call, const char *output, Strings *list) {
    if (!call_has_option(call, LIST("-MD", "-MMD", "-Wp,-MD,*", "-Wp,-MMD,*")))
        return;
    if (!call_has_option(call, LIST("-MF*", "-Wp,-MD,*", "-Wp,-MMD,*"))) {
        strings_add(list, "-MF");
        char *name = with_extension(output, ".d");
        // GCC puts the name of a.out in front.
        bool prefixed = call->compiler_kind == COMPILER_GCC && call->links && !call->output;
        strings_adopt(list, text_format("%s%s", prefixed ? "a-" : "", name));
        free(name);
    }
    if (!call_has_option(call, LIST("-MT*", "-MQ*")))
        strings_add_each(list, "-MQ", output, NULL);
}

char *call_dependency_file(const CompilerCommand *call) {
    const char *named = NULL;
    bool writes = false;
    for (char *const *at = call->arguments.items + 1; *at; at++) {
        writes |= text_among(*at, LIST("-MD", "-MMD", "-Wp,-MD,*", "-Wp,-MMD,*"));
        if (text_starts(*at, "-MF"))
            named = (*at)[strlen("-MF")] ? *at + strlen("-MF") : at[1];
        else if (text_among(*at, LIST("-Wp,-MD,*", "-Wp,-MMD,*")))
            named = strchr(*at + strlen("-Wp,"), ',') + 1;
    }
    if (!writes)
        return NULL;
    return named ? text_copy(named) : with_extension(call->output, ".d");
}

// Adds the compile of the source at `index`, and returns the object's name for the caller to free.
static char *split_compile(const CompilerCommand *call, int index, const char *language,
                           const char *scratch, CompilerCommand *part) {
    char *object = with_extension(path_base(call->arguments.items[index]), ".o");
    Strings arguments = {0};
    call_select(call, ROLE_OPTION | ROLE_DEPENDENCY | (call->links ? 0 : ROLE_LINKER), &arguments);
    if (call->links) {
        call_pin_dependencies(call, call->output ? call->output : object, &arguments);
        call_add_quiet(call, &arguments);
        char *intermediate = text_format("%s/%d-%s", scratch, index, object);
        free(object);
        object = intermediate;
    }
    // Clang warns of an argument only if no source uses it, and only once, so the parts must not
    // each warn.
    if (!call->links &&
        (call->roles[index] == ROLE_ASSEMBLY || call->arguments.items[index] != call->source) &&
        call->source_count > 1)
        call_add_quiet(call, &arguments);
    if (language)
        strings_add_each(&arguments, "-x", language, NULL);
    strings_add_each(&arguments, "-c", call->arguments.items[index], "-o", object, NULL);
    call_read(&arguments, part);
    return object;
}

int call_split(const CompilerCommand *call, const char *scratch, CompilerCommand **parts) {
    int count = 0;
    *parts = NULL;
    Strings last = {0};
    bool simple = call->links ? !call->source_count : call->output != NULL;
    const char *language = NULL;
    for (int i = 0; i < call->arguments.count; i++) {
        Role role = call->roles[i];
        if (!simple && (role & (ROLE_SOURCE | ROLE_ASSEMBLY)))
            strings_adopt(&last, split_compile(call, i, language, scratch, APPEND(*parts, count)));
        else if (simple || !(role & (ROLE_LANGUAGE | ROLE_DEPENDENCY)))
            strings_add(&last, call->arguments.items[i]);
        else if (role == ROLE_LANGUAGE && call->arguments.items[i][0] == '-')
            language = language_at(call, i);
    }
    if (call->links && !simple)
        call_add_quiet(call, &last);
    if (call->links && !call->output)
        strings_add_each(&last, "-o", "a.out", NULL);
    if (call->links || simple)
        call_read(&last, APPEND(*parts, count));
    strings_release(&last);
    return count;
}

// Returns the value of the two-letter option at `index`, joined to it or following it.
static const char *value_at(const CompilerCommand *call, int index, const char *option) {
    const char *argument = call->arguments.items[index];
    if (!argument || call->roles[index] != ROLE_LINKER || !text_starts(argument, option))
        return NULL;
    return argument[2] ? argument + 2 : call->arguments.items[index + 1];
}

static bool wants_static(const CompilerCommand *call, int index) {
    for (int i = index; i > 0; i--) {
        const char *argument = call->arguments.items[i];
        if (strstr(argument, "-Bstatic") || strstr(argument, "-Bdynamic"))
            return strstr(argument, "-Bstatic") != NULL;
    }
    return call_has_option(call, LIST("-static", "-static-pie", "--static", "--static-pie"));
}

char *call_linked_file(const CompilerCommand *call, int index, const char *folder) {
    if (call->roles[index] == ROLE_OBJECT)
        return path_join(folder, call->arguments.items[index]);
    const char *library = value_at(call, index, "-l");
    if (!library)
        return NULL;
    Strings names = {0};
    if (*library != ':' && !wants_static(call, index))
        strings_adopt(&names, text_format("lib%s.so", library));
    strings_adopt(&names,
                  *library == ':' ? text_copy(library + 1) : text_format("lib%s.a", library));
    char *found = NULL;
    for (int i = 1; !found && i < call->arguments.count; i++) {
        const char *place = value_at(call, i, "-L");
        for (int n = 0; place && !found && n < names.count; n++) {
            char *name = path_join(place, names.items[n]);
            char *path = path_join(folder, name);
            if (file_exists(path))
                found = text_copy(path);
            free(path);
            free(name);
        }
    }
    strings_release(&names);
    return found;
}
