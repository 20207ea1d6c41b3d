#include "build/record.h"

#include "build/step.h"
#include "link/options.h"
#include "process/process.h"
#include "toolchain/command.h"
#include "toolchain/invocation.h"
#include "toolchain/response_file.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Where the objects of a compile-and-link are said to be. The compiler deletes the real ones.
#define BETWEEN "/between"

typedef struct {
    Tool tool;
    const char *records;
    char *folder;
    Step *steps;
    int count;
} Notes;

bool record_is_new(const char *records, const char *path) {
    char *marker = path_join(records, RECORD_START);
    struct stat start, file;
    bool known = stat(marker, &start) == 0 && stat(path, &file) == 0;
    free(marker);
    return known && (file.st_ctim.tv_sec != start.st_ctim.tv_sec
                         ? file.st_ctim.tv_sec > start.st_ctim.tv_sec
                         : file.st_ctim.tv_nsec >= start.st_ctim.tv_nsec);
}

static Step *add_step(Notes *notes, const Strings *arguments) {
    static const char *const heeded[] = {
        "CPATH", "C_INCLUDE_PATH",   "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
        "PWD",   "SOURCE_DATE_EPOCH"};
    Step *step = APPEND(notes->steps, notes->count);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    step->started = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    step->tool = notes->tool;
    step->folder = text_copy(notes->folder);
    for (int i = 0; i < COUNT(heeded); i++)
        if (getenv(heeded[i]))
            strings_adopt(&step->environment, text_format("%s=%s", heeded[i], getenv(heeded[i])));
    char *program = path_find_program(arguments->items[0]);
    strings_adopt(&step->arguments,
                  path_join(notes->folder, program ? program : arguments->items[0]));
    free(program);
    for (int i = 1; i < arguments->count; i++)
        strings_add(&step->arguments, arguments->items[i]);
    return step;
}

static Hash content_of(const char *path) {
    return text_starts(path, BETWEEN) ? hash_text(0, path) : hash_file(path);
}

static void add_input(const Notes *notes, Step *step, int argument, const char *path) {
    Hash content = content_of(path);
    if (content)
        *APPEND(step->inputs, step->input_count) =
            (Input){argument, content, !record_is_new(notes->records, path), -1};
}

// A file that stands in -Wl, or in the linker's own response file, is an input like any other.
static void note_link(Notes *notes, const CompilerCommand *part) {
    CompilerCommand link;
    options_spell_out(part, notes->folder, &link);
    Step *step = add_step(notes, &link.arguments);
    step->output = path_resolve(notes->folder, link.output);
    for (int i = 1; i < link.arguments.count; i++) {
        char *path = call_linked_file(&link, i, notes->folder);
        if (path)
            add_input(notes, step, i, path);
        free(path);
    }
    call_release(&link);
}

static void note_part(Notes *notes, const CompilerCommand *part) {
    if (part->links)
        note_link(notes, part);
    else
        add_step(notes, &part->arguments)->output = path_resolve(notes->folder, part->output);
}

static void note_compiler(Notes *notes, char *const *argv) {
    CompilerCommand call, *parts = NULL;
    if (!invocation_read(argv, &call))
        return;
    if (tool_is_tuned(notes->tool))
        invocation_pin_record(argv, &call);
    char *between = text_format(BETWEEN "-%d-%.9f", (int)getpid(), clock_now());
    bool understood = tool_is_tuned(notes->tool) &&
                      (!call.obstacle || (call.offloading && getenv(OFFLOADING_VARIABLE)));
    int count = understood ? call_split(&call, between, &parts) : 0;
    for (int i = 0; i < count; i++) {
        note_part(notes, &parts[i]);
        call_release(&parts[i]);
    }
    if (!understood && call.source_count)
        add_step(notes, &call.arguments)->obstacle = text_copy(call.obstacle ? call.obstacle : "");
    free(parts);
    free(between);
    call_release(&call);
}

// Only `ar r` and `ar q`, also of thin archives. What others make counts as coming from outside.
static void note_archiver(Notes *notes, const Strings *arguments) {
    int archive = 0;
    Buffer letters = {0};
    for (int i = 1; !archive && i < arguments->count; i++) {
        const char *argument = arguments->items[i];
        if (text_starts(argument, "--"))
            i += text_equal(argument, "--plugin");
        else if (*argument == '-' || !letters.size)
            buffer_add(&letters, argument);
        else
            archive = i;
    }
    if (archive && strpbrk(buffer_text(&letters), "rqs") &&
        !strpbrk(buffer_text(&letters), "dmptxabiPM")) {
        Step *step = add_step(notes, arguments);
        step->target = archive;
        step->output = path_resolve(notes->folder, arguments->items[archive]);
        for (int i = archive; i < arguments->count; i++)
            add_input(notes, step, i, arguments->items[i]);
    }
    buffer_release(&letters);
}

// `strip -o OUTPUT FILE`; `flag` is the index of the -o.
static void note_copying_editor(Notes *notes, const Strings *arguments, int flag) {
    Step *step = add_step(notes, arguments);
    step->target = flag + 1;
    step->output = path_resolve(notes->folder, arguments->items[step->target]);
    for (int i = 1; i < arguments->count; i++)
        if (i != step->target && file_exists(arguments->items[i]))
            add_input(notes, step, i, arguments->items[i]);
}

// One step for each file that it edits.
static void note_editor(Notes *notes, const Strings *arguments) {
    int flag = strings_find(arguments, "-o");
    if (flag > 0 && flag + 1 < arguments->count) {
        note_copying_editor(notes, arguments, flag);
        return;
    }
    Strings options = {0};
    for (int i = 0; i < arguments->count; i++)
        if (i == 0 || !file_exists(arguments->items[i]))
            strings_add(&options, arguments->items[i]);
    for (int i = 1; i < arguments->count; i++) {
        if (!file_exists(arguments->items[i]))
            continue;
        Step *step = add_step(notes, &options);
        step->target = step->arguments.count;
        step->output = path_resolve(notes->folder, arguments->items[i]);
        strings_add(&step->arguments, arguments->items[i]);
        add_input(notes, step, step->target, arguments->items[i]);
    }
    strings_release(&options);
}

static void note_call(Notes *notes, char *const *argv) {
    Strings arguments = {0};
    if (tool_is_compiler(notes->tool))
        note_compiler(notes, argv);
    else if (response_expand(argv, &arguments))
        (notes->tool == TOOL_ARCHIVER ? note_archiver : note_editor)(notes, &arguments);
    strings_release(&arguments);
}

bool record_call(Tool tool, char *const *argv, const char *records, int *status, Error *error) {
    Notes notes = {.tool = tool, .records = records, .folder = path_current()};
    note_call(&notes, argv);
    Outcome outcome = {0};
    bool recorded = process_run(&(Job){.argv = argv, .attached = true}, &outcome, error);
    *status = outcome.status;
    for (Step *step = notes.steps; step < notes.steps + notes.count; step++) {
        if (recorded && outcome.status == 0) {
            step->content = step->output ? content_of(step->output) : 0;
            recorded = step_write(step, records, error);
        }
        step_release(step);
    }
    free(notes.steps);
    free(notes.folder);
    return recorded;
}
