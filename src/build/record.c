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

// The made-up folder of the objects of a call that compiles and links. The compiler deletes the
// real ones.
#define INTERMEDIATE "/between"

typedef struct {
    Tool tool;
    const char *records;
    char *folder;
    Step *steps;
    int count;
} CallRecord;

bool record_is_new(const char *records, const char *path) {
    char *marker = path_join(records, RECORD_START);
    struct stat start, file;
    bool known = stat(marker, &start) == 0 && stat(path, &file) == 0;
    free(marker);
    if (!known)
        return false;
    if (file.st_ctim.tv_sec != start.st_ctim.tv_sec)
        return file.st_ctim.tv_sec > start.st_ctim.tv_sec;
    return file.st_ctim.tv_nsec >= start.st_ctim.tv_nsec;
}

static Step *add_step(CallRecord *record, const Strings *arguments) {
    static const char *const variables[] = {
        "CPATH", "C_INCLUDE_PATH",   "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
        "PWD",   "SOURCE_DATE_EPOCH"};
    Step *step = APPEND(record->steps, record->count);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    step->started = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    step->tool = record->tool;
    step->folder = text_copy(record->folder);
    for (int i = 0; i < COUNT(variables); i++)
        if (getenv(variables[i]))
            strings_adopt(&step->environment,
                          text_format("%s=%s", variables[i], getenv(variables[i])));
    char *program = path_find_program(arguments->items[0]);
    strings_adopt(&step->arguments,
                  path_join(record->folder, program ? program : arguments->items[0]));
    free(program);
    for (int i = 1; i < arguments->count; i++)
        strings_add(&step->arguments, arguments->items[i]);
    return step;
}

static Hash content_of(const char *path) {
    return text_starts(path, INTERMEDIATE) ? hash_text(0, path) : hash_file(path);
}

static void add_input(const CallRecord *record, Step *step, int argument, const char *path) {
    Hash content = content_of(path);
    if (content)
        *APPEND(step->inputs, step->input_count) =
            (Input){.argument = argument,
                    .content = content,
                    .old = !record_is_new(record->records, path),
                    .producer = -1};
}

// A file that stands in -Wl, or in the linker's own response file, is an input like any other.
static void record_link(CallRecord *record, const CompilerCommand *part) {
    CompilerCommand link;
    options_spell_out(part, record->folder, &link);
    Step *step = add_step(record, &link.arguments);
    step->output = path_resolve(record->folder, link.output);
    for (int i = 1; i < link.arguments.count; i++) {
        char *path = call_linked_file(&link, i, record->folder);
        if (path)
            add_input(record, step, i, path);
        free(path);
    }
    call_release(&link);
}

static void record_part(CallRecord *record, const CompilerCommand *part) {
    if (part->links)
        record_link(record, part);
    else
        add_step(record, &part->arguments)->output = path_resolve(record->folder, part->output);
}

static void record_compiler(CallRecord *record, char *const *argv) {
    CompilerCommand call, *parts = NULL;
    if (!invocation_read(argv, &call))
        return;
    if (tool_is_tuned(record->tool))
        invocation_pin_record(argv, &call);
    char *intermediate = text_format(INTERMEDIATE "-%d-%.9f", (int)getpid(), clock_now());
    bool understood = tool_is_tuned(record->tool) &&
                      (!call.obstacle || (call.offloading && getenv(OFFLOADING_VARIABLE)));
    int count = understood ? call_split(&call, intermediate, &parts) : 0;
    for (int i = 0; i < count; i++) {
        record_part(record, &parts[i]);
        call_release(&parts[i]);
    }
    if (!understood && call.source_count)
        add_step(record, &call.arguments)->obstacle = text_copy(call.obstacle ? call.obstacle : "");
    free(parts);
    free(intermediate);
    call_release(&call);
}

// Records only `ar r`, `ar q` and `ar s`, also of thin archives. What other operations make counts
// as coming from outside the build.
static void record_archiver(CallRecord *record, const Strings *arguments) {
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
        Step *step = add_step(record, arguments);
        step->target = archive;
        step->output = path_resolve(record->folder, arguments->items[archive]);
        for (int i = archive; i < arguments->count; i++)
            add_input(record, step, i, arguments->items[i]);
    }
    buffer_release(&letters);
}

// Records `strip -o OUTPUT FILE`. `flag` is the index of the -o.
static void record_copying_editor(CallRecord *record, const Strings *arguments, int flag) {
    Step *step = add_step(record, arguments);
    step->target = flag + 1;
    step->output = path_resolve(record->folder, arguments->items[step->target]);
    for (int i = 1; i < arguments->count; i++)
        if (i != step->target && file_exists(arguments->items[i]))
            add_input(record, step, i, arguments->items[i]);
}

// Records one step for each file that the tool edits.
static void record_editor(CallRecord *record, const Strings *arguments) {
    int flag = strings_find(arguments, "-o");
    if (flag > 0 && flag + 1 < arguments->count) {
        record_copying_editor(record, arguments, flag);
        return;
    }
    Strings options = {0};
    for (int i = 0; i < arguments->count; i++)
        if (i == 0 || !file_exists(arguments->items[i]))
            strings_add(&options, arguments->items[i]);
    for (int i = 1; i < arguments->count; i++) {
        if (!file_exists(arguments->items[i]))
            continue;
        Step *step = add_step(record, &options);
        step->target = step->arguments.count;
        step->output = path_resolve(record->folder, arguments->items[i]);
        strings_add(&step->arguments, arguments->items[i]);
        add_input(record, step, step->target, arguments->items[i]);
    }
    strings_release(&options);
}

static void record_steps(CallRecord *record, char *const *argv) {
    if (tool_is_compiler(record->tool)) {
        record_compiler(record, argv);
        return;
    }
    Strings arguments = {0};
    if (response_expand(argv, &arguments)) {
        if (record->tool == TOOL_ARCHIVER)
            record_archiver(record, &arguments);
        else
            record_editor(record, &arguments);
    }
    strings_release(&arguments);
}

bool record_call(Tool tool, char *const *argv, const char *records, int *status, Error *error) {
    CallRecord record = {.tool = tool, .records = records, .folder = path_current()};
    record_steps(&record, argv);
    Outcome outcome = {0};
    bool recorded = process_run(&(Job){.argv = argv, .attached = true}, &outcome, error);
    *status = outcome.status;
    for (Step *step = record.steps; step < record.steps + record.count; step++) {
        if (recorded && outcome.status == 0) {
            step->content = step->output ? content_of(step->output) : 0;
            recorded = step_write(step, records, error);
        }
        step_release(step);
    }
    free(record.steps);
    free(record.folder);
    return recorded;
}
