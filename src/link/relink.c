#include "link/relink.h"

#include "elf/symbols.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

typedef struct {
    const Resolution *resolution;
    const Replacement *replacement;
    const char *scratch;
    int next;        // the first input that has not been given yet
    unsigned wholes; // a stack of bits: whether the user's --whole-archive is in force
    bool lazy; // between --start-lib and --end-lib, where an object is taken only if it is needed
    Strings arguments;
} RelinkCommand;

static bool continues_archive(const LinkInput *first, const LinkInput *input) {
    return input->member && !input->in_lto && input->argument == first->argument;
}

// Members stay in an archive of the same name, which --exclude-libs and scripts go by.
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
    strings_add_each(&command->arguments, "-Wl,--whole-archive", path,
                     command->wholes & 1 ? NULL : "-Wl,--no-whole-archive", NULL);
    free(members);
    free(path);
    return written;
}

// Adds the inputs that the linker had taken when it was done with this argument.
static bool add_inputs(RelinkCommand *command, int argument, Error *error) {
    const LinkInputs *inputs = &command->resolution->inputs;
    bool added = true;
    while (added && command->next < inputs->count &&
           inputs->items[command->next].argument <= argument) {
        const LinkInput *input = &inputs->items[command->next];
        if (input->argument && input->member && !input->in_lto) {
            added = add_members(command, error);
            continue;
        }
        if (input->argument && !input->in_lto)
            strings_add(&command->arguments, input->path);
        strings_add_all(&command->arguments, &command->replacement->objects[command->next++]);
    }
    return added;
}

static bool brings(const LinkInputs *inputs, int argument) {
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

static void follow_state(RelinkCommand *command, const char *argument) {
    if (text_ends(argument, "-whole-archive"))
        command->wholes = (command->wholes & ~1U) | !text_ends(argument, "-no-whole-archive");
    else if (text_ends(argument, "-push-state"))
        command->wholes = command->wholes << 1 | (command->wholes & 1);
    else if (text_ends(argument, "-pop-state"))
        command->wholes >>= 1;
    else if (text_among(argument, LIST("--start-lib", "--end-lib")))
        command->lazy = text_equal(argument, "--start-lib");
}

// Gives how many arguments from here on are left out. The first link has written the list of inputs
// that a build tool wants, and has shown which objects are needed.
static int dropped_arguments(char *const *at) {
    if (!text_equal(at[0], "-Xlinker") ||
        !text_among(at[1], LIST("--dependency-file*", "--start-lib", "--end-lib")))
        return 0;
    return text_equal(at[1], "--dependency-file") ? 4 : 2;
}

// Tuned code may call a function of the runtime that the user's did not, so the archives that LTO
// has taken nothing from come once more at the end.
static bool add_call(RelinkCommand *command, Error *error) {
    const LinkInputs *inputs = &command->resolution->inputs;
    const CompilerCommand *call = &command->resolution->call;
    Strings archives = {0};
    bool added = true;
    for (int i = 0, dropped = 0; added && i < call->arguments.count; i++) {
        const char *argument = call->arguments.items[i];
        bool is_archive = inputs_is_archive(inputs, i);
        dropped = dropped > 1 ? dropped - 1 : dropped_arguments(&call->arguments.items[i]);
        follow_state(command, argument);
        if (is_archive || (i && brings(inputs, i)))
            added = add_inputs(command, i, error);
        else if (!dropped && !(command->lazy && call->roles[i] == ROLE_OBJECT))
            strings_add(&command->arguments, argument);
        if (is_archive && !has_member_in_lto(inputs, inputs->files.items[i]))
            strings_add(&archives, inputs->files.items[i]);
    }
    if (!(command->wholes & 1))
        strings_add_all(&command->arguments, &archives);
    strings_release(&archives);
    return added;
}

// Often no code refers to what the source puts in a section of its own, such as a table of
// interrupt vectors.
static void add_collection(const Resolution *resolution, Strings *arguments) {
    strings_add(arguments, "-Wl,--gc-sections");
    EACH_INPUT (input, &resolution->inputs)
        EACH_SYMBOL (symbol, &input->image)
            if (input->argument && symbol->binding != STB_LOCAL && section_is_custom(symbol->home))
                strings_add_each(arguments, "-u", symbol->name, NULL);
}

bool relink(const Resolution *resolution, const Replacement *replacement, Savings savings,
            const char *scratch, Buffer *output, Error *error) {
    RelinkCommand command = {
        .resolution = resolution, .replacement = replacement, .scratch = scratch};
    Strings *arguments = &command.arguments;
    bool ran = add_call(&command, error);
    // GNU ld lets a version script name symbols that do not exist, and keeps the sections that
    // have a __start_.
    if (savings.folds)
        strings_add_each(arguments, "-fuse-ld=lld", "-Wl,--icf=safe,-O2",
                         "-Wl,--undefined-version,-z,nostart-stop-gc", NULL);
    if (savings.collects)
        add_collection(resolution, arguments);
    if (ran)
        ran = invoke_run(resolution->task, arguments, output, error);
    strings_release(arguments);
    return ran;
}
