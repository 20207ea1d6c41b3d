#include "link/relink.h"

#include "compile/profile_hook.h"
#include "elf/symbols.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

typedef struct {
    const Resolution *resolution;
    const Replacement *replacement;
    const char *scratch;
    int next;               // the first input that has not been added yet
    unsigned whole_archive; // a stack of bits: whether the user's --whole-archive is in force
    bool in_start_lib;      // after --start-lib, an object is taken only if it is needed
    Strings arguments;
} RelinkCommand;

static bool in_whole_archive(const RelinkCommand *command) {
    return command->whole_archive & 1;
}

static bool continues_archive(const LinkInput *first, const LinkInput *input) {
    return input->member && !input->in_lto && input->argument == first->argument;
}

// Members stay in an archive of the same name, because --exclude-libs and scripts match that name.
static bool add_members(RelinkCommand *command, Error *error) {
    const LinkInputs *inputs = &command->resolution->inputs;
    const LinkInput *first = &inputs->items[command->next];
    char *path = text_format("%s/%d/%s", command->scratch, command->next, path_base(first->path));
    ArchiveMember *members = NULL;
    int count = 0;
    while (command->next < inputs->count &&
           continues_archive(first, &inputs->items[command->next])) {
        const LinkInput *input = &inputs->items[command->next++];
        *APPEND(members, count) =
            (ArchiveMember){.name = input->member->name, .content = input->image.file};
    }
    bool written = folder_make_above(path, error);
    if (written)
        written = archive_write(path, members, count, error);
    strings_add_each(&command->arguments, "-Wl,--whole-archive", path, NULL);
    if (!in_whole_archive(command))
        strings_add(&command->arguments, "-Wl,--no-whole-archive");
    free(members);
    free(path);
    return written;
}

// Adds the inputs that the linker had taken when it was done with this argument.
static bool add_inputs(RelinkCommand *command, int argument, Error *error) {
    const LinkInputs *inputs = &command->resolution->inputs;
    while (command->next < inputs->count && inputs->items[command->next].argument <= argument) {
        const LinkInput *input = &inputs->items[command->next];
        bool is_kept = input->argument && !input->in_lto;
        if (is_kept && input->member) {
            if (!add_members(command, error))
                return false;
            continue;
        }
        if (is_kept)
            strings_add(&command->arguments, input->path);
        strings_add_all(&command->arguments, &command->replacement->objects[command->next]);
        command->next++;
    }
    return true;
}

static bool supplies_input(const LinkInputs *inputs, int argument) {
    EACH_INPUT (input, inputs)
        if (input->argument == argument)
            return true;
    return false;
}

static bool has_member_in_lto(const LinkInputs *inputs, const char *archive) {
    EACH_INPUT (input, inputs)
        if (input->in_lto && text_equal(inputs->files.items[input->argument], archive))
            return true;
    return false;
}

static void track_linker_state(RelinkCommand *command, const char *argument) {
    if (text_ends(argument, "-no-whole-archive"))
        command->whole_archive &= ~1U;
    else if (text_ends(argument, "-whole-archive"))
        command->whole_archive |= 1;
    else if (text_ends(argument, "-push-state"))
        command->whole_archive = command->whole_archive << 1 | (command->whole_archive & 1);
    else if (text_ends(argument, "-pop-state"))
        command->whole_archive >>= 1;
    else if (text_among(argument, LIST("--start-lib", "--end-lib")))
        command->in_start_lib = text_equal(argument, "--start-lib");
}

// Returns how many arguments to leave out, starting at `at`. The first link has already written the
// dependency file, and has shown which objects after --start-lib are needed.
static int count_dropped_arguments(char *const *at) {
    if (!text_equal(at[0], "-Xlinker") ||
        !text_among(at[1], LIST("--dependency-file*", "--start-lib", "--end-lib")))
        return 0;
    return text_equal(at[1], "--dependency-file") ? 4 : 2;
}

// Tuned code may call a runtime function that the user's code did not, so the archives that LTO has
// taken nothing from are repeated at the end.
static bool add_call(RelinkCommand *command, Error *error) {
    const LinkInputs *inputs = &command->resolution->inputs;
    const CompilerCommand *call = &command->resolution->call;
    Strings archives = {0};
    bool added = true;
    int dropped_until = 0;
    for (int i = 1; added && i < call->arguments.count; i++) {
        const char *argument = call->arguments.items[i];
        bool is_archive = inputs_is_archive(inputs, i);
        if (i >= dropped_until)
            dropped_until = i + count_dropped_arguments(&call->arguments.items[i]);
        bool dropped = i < dropped_until;
        track_linker_state(command, argument);
        if (is_archive || supplies_input(inputs, i))
            added = add_inputs(command, i, error);
        else if (!dropped && !(command->in_start_lib && call->roles[i] == ROLE_OBJECT))
            strings_add(&command->arguments, argument);
        if (is_archive && !has_member_in_lto(inputs, inputs->files.items[i]))
            strings_add(&archives, inputs->files.items[i]);
    }
    if (!in_whole_archive(command))
        strings_add_all(&command->arguments, &archives);
    strings_release(&archives);
    return added;
}

// The symbols in custom sections are kept by name, because often no code refers to them, as with a
// table of interrupt vectors.
static void add_gc_sections(const Resolution *resolution, Strings *arguments) {
    strings_add(arguments, "-Wl,--gc-sections");
    EACH_INPUT (input, &resolution->inputs)
        EACH_SYMBOL (symbol, &input->image)
            if (input->argument && symbol->binding != STB_LOCAL && section_is_custom(symbol->home))
                strings_add_each(arguments, "-u", symbol->name, NULL);
}

// Only clang's driver knows where its profile runtime is.
static void add_profile_runtime(const Resolution *resolution, Strings *arguments) {
    const Plan *plan = resolution->task->plan;
    strings_add(arguments, "-fprofile-generate");
    profile_hook_add(plan->recipe, &resolution->call, arguments);
    if (!plan->program)
        return;
    free(arguments->items[0]);
    arguments->items[0] = text_copy(plan->program);
    strings_add_each(arguments, QUIET_FLAG, "-w", NULL);
}

bool relink(const Resolution *resolution, const Replacement *replacement, RelinkOptions options,
            const char *scratch, Buffer *output, Error *error) {
    RelinkCommand command = {
        .resolution = resolution, .replacement = replacement, .scratch = scratch};
    Strings *arguments = &command.arguments;
    strings_add(arguments, resolution->call.arguments.items[0]);
    if (options.addition)
        strings_add_all(arguments, &options.addition->first);
    bool ran = add_call(&command, error);
    if (options.addition)
        strings_add_all(arguments, &options.addition->last);
    // The last options make lld act as GNU ld, which lets a version script name symbols that do not
    // exist, and keeps the sections that have a __start_ symbol.
    if (options.folds)
        strings_add_each(arguments, "-fuse-ld=lld", "-Wl,--icf=safe,-O2",
                         "-Wl,--undefined-version,-z,nostart-stop-gc", NULL);
    if (options.gc_sections)
        add_gc_sections(resolution, arguments);
    if (resolution->task->plan->late_counters == LATE_COUNTERS_CONTEXTS)
        add_profile_runtime(resolution, arguments);
    if (ran)
        ran = invoke_run(resolution->task, arguments, output, error);
    strings_release(arguments);
    return ran;
}
