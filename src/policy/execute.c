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

// GNU ld, because LLVM's C API puts constructors where lld never runs them.
bool execute_link(const PoolWorker *pool_worker, const CorpusProgram *corpus_program,
                  const Buffer *code, const char *extension, const char *program, Error *error) {
    char *source = text_format("%s/code%s", pool_worker->folder, extension);
    bool mangled = memmem(buffer_text(code), code->size, "_Z", 2);
    Strings arguments = {0};
    Buffer printed = {0};
    Outcome outcome;
    strings_add_each(&arguments, mangled ? CLANGXX : CLANG, "-w", "-fuse-ld=bfd", "-no-pie", "-o",
                     program, source, NULL);
    int first = arguments.count;
    bool linked = file_write(source, buffer_text(code), code->size, error) &&
                  corpus_program_words(corpus_program, ".link", pool_worker->pool->setup.flags,
                                       &arguments, error);
    for (int i = first; i < arguments.count; i++) {
        char *file = corpus_program_find(corpus_program, arguments.items[i]);
        if (file) {
            free(arguments.items[i]);
            arguments.items[i] = file;
        }
    }
    strings_add_each(&arguments, "-Wl,--as-needed", "-lm", NULL);
    linked = linked && process_capture(&(Job){arguments.items, .limits.seconds = most_seconds},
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

// A shell is only for the input, since hardware counters would count it too.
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
static bool copy_files(const CorpusProgram *corpus_program, const Execution *run,
                       Strings *arguments, Error *error) {
    bool copied = true;
    for (int i = 1; copied && i < arguments->count; i++) {
        char *file = corpus_program_find(corpus_program, arguments->items[i]);
        if (!file)
            continue;
        free(arguments->items[i]);
        arguments->items[i] = text_format("%d/%s", i, path_base(file));
        char *copy = path_join(run->folder, arguments->items[i]);
        copied = folder_make_above(copy, error) && file_copy(file, copy, error);
        free(copy);
        free(file);
    }
    return copied;
}

// Each program has the same name, which it may print.
static bool start(const PoolWorker *pool_worker, const CorpusProgram *corpus_program,
                  const char *program, int side, Execution *run, Error *error) {
    *run = (Execution){.folder = text_format("%s/run-%d", pool_worker->folder, side),
                       .output = capture_open()};
    char *alias = path_join(run->folder, "program");
    Strings arguments = {0};
    strings_add(&arguments, "./program");
    bool ready = folder_make(run->folder, error) &&
                 (symlink(program, alias) == 0 || error_system(error, "cannot make %s", alias)) &&
                 corpus_program_words(corpus_program, ".args", pool_worker->pool->setup.args,
                                      &arguments, error) &&
                 copy_files(corpus_program, run, &arguments, error);
    if (strings_find(&arguments, "<") >= 0)
        add_redirection(&arguments);
    ProcessLimits limits = {corpus_program->seconds > 0
                                ? slack_seconds + most_slowdown * corpus_program->seconds
                                : most_seconds,
                            workers_memory() / (size_t)(2 * pool_worker->pool->setup.workers + 1),
                            (size_t)4 * OUTPUT_LIMIT, OUTPUT_LIMIT};
    run->started = ready && process_start(&(Job){arguments.items, run->folder,
                                                 .output = run->output, .limits = limits},
                                          &run->process, error);
    strings_release(&arguments);
    free(alias);
    return run->started;
}

static bool judge(CorpusProgram *corpus_program, const Outcome *outcome, const Buffer *printed,
                  Error *error) {
    static const char *const excesses[] = {
        [ENDED_TIME] = "time", [ENDED_MEMORY] = "memory", [ENDED_OUTPUT_LIMIT] = "output"};
    Hash output = hash_bytes(1, buffer_text(printed), printed->size);
    if (outcome->ending >= ENDED_TIME)
        return error_set(error, ERROR_PROJECT, "its run goes beyond the limit of %s",
                         excesses[outcome->ending]);
    if (outcome->status != 0)
        return error_set(error, ERROR_PROJECT, "it exits with status %d", outcome->status);
    if (!corpus_program->output) {
        corpus_program->output = output;
        corpus_program->seconds = outcome->wall;
    }
    return output == corpus_program->output ||
           error_set(error, ERROR_PROJECT, "its output differs from that of its first run");
}

static bool finish(CorpusProgram *corpus_program, Execution *run, double *seconds, Error *error) {
    Outcome outcome = {0};
    Buffer printed = {0};
    bool ended = run->started && process_finish(&run->process, &outcome, error);
    capture_close(run->output, &printed);
    ended = ended && judge(corpus_program, &outcome, &printed, error);
    *seconds = outcome.cpu;
    buffer_release(&printed);
    file_remove(run->folder);
    free(run->folder);
    return ended;
}

bool execute_once(const PoolWorker *pool_worker, CorpusProgram *corpus_program, const char *program,
                  Error *error) {
    Execution run;
    double seconds;
    start(pool_worker, corpus_program, program, SIDE_A, &run, error);
    return finish(corpus_program, &run, &seconds, error);
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    (void)workload;
    TimingPair *duel = context;
    Execution runs[2];
    *pair = (Pair){0};
    duel->pairs++;
    for (int i = 0; i < 2; i++) {
        int side = (i + duel->pairs) % 2;
        start(duel->pool_worker, duel->corpus_program, duel->programs[side], side, &runs[side],
              error);
    }
    bool ran = true;
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        ran = finish(duel->corpus_program, &runs[side], &pair->costs[side], error) && ran;
        pair->seconds += pair->costs[side];
    }
    return ran;
}

PairSource timing_pair_source(TimingPair *duel) {
    return (PairSource){run_pair, duel, 1};
}
