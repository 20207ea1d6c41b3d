#include "policy/execute.h"

#include "process/threads.h"
#include "toolchain/compiler.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double most_seconds = 60;

// Unoptimised code is this much slower at the worst, and a busy machine adds some seconds.
static const double most_slowdown = 50, slack_seconds = 3;

enum { OUTPUT_LIMIT = 256 << 20 };

// The linker is GNU ld, because LLVM's C API puts constructors where lld never runs them.
bool execute_link(const PoolWorker *worker, const CorpusProgram *program, const Buffer *code,
                  const char *extension, const char *executable, Error *error) {
    char *source = text_format("%s/code%s", worker->folder, extension);
    bool mangled = memmem(buffer_text(code), code->size, "_Z", 2);
    Strings arguments = {0};
    Buffer printed = {0};
    Outcome outcome;
    strings_add_each(&arguments, mangled ? CLANGXX : CLANG, "-w", "-fuse-ld=bfd", "-no-pie", "-o",
                     executable, source, NULL);
    int first = arguments.count;
    bool linked = file_write(source, buffer_text(code), code->size, error);
    if (linked)
        linked =
            corpus_program_words(program, ".link", worker->pool->setup.flags, &arguments, error);
    for (int i = first; i < arguments.count; i++) {
        char *file = corpus_program_find(program, arguments.items[i]);
        if (file) {
            free(arguments.items[i]);
            arguments.items[i] = file;
        }
    }
    strings_add_each(&arguments, "-Wl,--as-needed", "-lm", NULL);
    if (linked)
        linked = process_capture(&(Job){.argv = arguments.items, .limits.seconds = most_seconds},
                                 &outcome, &printed, error);
    if (linked && outcome.status != 0) {
        linked = error_set(error, ERROR_PROJECT, "it does not link");
        process_quote(&printed, error);
    }
    buffer_release(&printed);
    strings_release(&arguments);
    free(source);
    return linked;
}

typedef struct {
    Process process;
    char *folder;
    int output;
    bool started;
} Execution;

// A shell is used only to redirect the input, since hardware counters would count it too.
static void add_redirection(Strings *arguments) {
    Buffer command = {0};
    buffer_add(&command, "exec");
    for (int i = 0; i < arguments->count; i++) {
        if (text_equal(arguments->items[i], "<"))
            buffer_add(&command, " <");
        else
            buffer_add_word(&command, arguments->items[i]);
    }
    strings_release(arguments);
    strings_add_each(arguments, "/bin/sh", "-c", command.data, NULL);
    buffer_release(&command);
}

// A run gets its own copy of each file that its arguments name, since it may write or remove them.
static bool copy_files(const CorpusProgram *program, const Execution *run, Strings *arguments,
                       Error *error) {
    bool copied = true;
    for (int i = 1; copied && i < arguments->count; i++) {
        char *file = corpus_program_find(program, arguments->items[i]);
        if (!file)
            continue;
        free(arguments->items[i]);
        arguments->items[i] = text_format("%d/%s", i, path_base(file));
        char *copy = path_join(run->folder, arguments->items[i]);
        copied = folder_make_above(copy, error);
        if (copied)
            copied = file_copy(file, copy, error);
        free(copy);
        free(file);
    }
    return copied;
}

// Every executable runs under the same name, because it may print its name.
static bool make_folder(const Execution *run, const char *executable, Error *error) {
    if (!folder_make(run->folder, error))
        return false;
    char *alias = path_join(run->folder, "program");
    bool linked = symlink(executable, alias) == 0;
    if (!linked)
        error_system(error, "cannot make %s", alias);
    free(alias);
    return linked;
}

static bool make_command(const PoolWorker *worker, const CorpusProgram *program,
                         const Execution *run, Strings *arguments, Error *error) {
    strings_add(arguments, "./program");
    if (!corpus_program_words(program, ".args", worker->pool->setup.args, arguments, error))
        return false;
    if (!copy_files(program, run, arguments, error))
        return false;
    if (strings_find(arguments, "<") >= 0)
        add_redirection(arguments);
    return true;
}

static ProcessLimits limits_of(const WorkerPool *pool, const CorpusProgram *program) {
    return (ProcessLimits){
        .seconds =
            program->seconds > 0 ? slack_seconds + most_slowdown * program->seconds : most_seconds,
        .memory = workers_memory() / (size_t)(2 * pool->setup.workers + 1),
        .written = (size_t)4 * OUTPUT_LIMIT,
        .printed = OUTPUT_LIMIT,
    };
}

// finish must always follow, and returns false if this has set the error.
static void start(const PoolWorker *worker, const CorpusProgram *program, const char *executable,
                  int side, Execution *run, Error *error) {
    *run = (Execution){.folder = text_format("%s/run-%d", worker->folder, side),
                       .output = capture_open()};
    Strings arguments = {0};
    if (make_folder(run, executable, error) &&
        make_command(worker, program, run, &arguments, error)) {
        Job job = {.argv = arguments.items,
                   .folder = run->folder,
                   .output = run->output,
                   .limits = limits_of(worker->pool, program)};
        run->started = process_start(&job, &run->process, error);
    }
    strings_release(&arguments);
}

static bool check_outcome(CorpusProgram *program, const Outcome *outcome, const Buffer *printed,
                          Error *error) {
    static const char *const excesses[] = {
        [ENDED_TIME] = "time", [ENDED_MEMORY] = "memory", [ENDED_OUTPUT_LIMIT] = "output"};
    Hash output = hash_bytes(1, buffer_text(printed), printed->size);
    if (outcome->ending >= ENDED_TIME)
        return error_set(error, ERROR_PROJECT, "its run exceeds the limit of %s",
                         excesses[outcome->ending]);
    if (outcome->status != 0)
        return error_set(error, ERROR_PROJECT, "it exits with status %d", outcome->status);
    if (!program->output) {
        program->output = output;
        program->seconds = outcome->wall;
    }
    if (output != program->output)
        return error_set(error, ERROR_PROJECT, "its output differs from that of its first run");
    return true;
}

static bool finish(CorpusProgram *program, Execution *run, double *seconds, Error *error) {
    Outcome outcome = {0};
    Buffer printed = {0};
    bool ended = run->started && process_finish(&run->process, &outcome, error);
    capture_close(run->output, &printed);
    if (ended)
        ended = check_outcome(program, &outcome, &printed, error);
    *seconds = outcome.cpu;
    buffer_release(&printed);
    file_remove(run->folder);
    free(run->folder);
    return ended;
}

bool execute_once(const PoolWorker *worker, CorpusProgram *program, const char *executable,
                  Error *error) {
    Execution run;
    double seconds;
    start(worker, program, executable, SIDE_A, &run, error);
    return finish(program, &run, &seconds, error);
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    (void)workload;
    TimingPair *timing = context;
    Execution runs[2];
    *pair = (Pair){0};
    timing->pairs++;
    for (int i = 0; i < 2; i++) {
        int side = (i + timing->pairs) % 2;
        start(timing->worker, timing->program, timing->executables[side], side, &runs[side], error);
    }
    bool ran = true;
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        if (!finish(timing->program, &runs[side], &pair->costs[side], error))
            ran = false;
        pair->seconds += pair->costs[side];
    }
    return ran;
}

PairSource timing_pair_source(TimingPair *timing) {
    return (PairSource){.run = run_pair, .context = timing, .workload_count = 1};
}
