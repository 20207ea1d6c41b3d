#include "policy/cost.h"

#include "measure/elf_size.h"
#include "measure/perf_counter.h"
#include "policy/execute.h"
#include "policy/instruction_count.h"
#include "util/file.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MCA "llvm-mca-" HONECC_LLVM_VERSION
#define MCA_CYCLES "Total Cycles:"

static const StopRule confirm_rule = {.seconds = 10, .precision = 0.005};

typedef struct {
    PoolWorker *worker;
    CorpusProgram *program;
    CostPurpose purpose;
    Buffer code;
    char *executable; // the path to link to
    double cost;
} CostJob;

static bool measure_size(CostJob *job, Error *error) {
    (void)error;
    ElfSize elf_size = elf_size_of(&(Mapping){.data = job->code.data, .size = job->code.size});
    if (job->purpose == PURPOSE_BASELINE)
        job->program->data = elf_size.data;
    job->cost = elf_size.code + fmax(0, elf_size.data - job->program->data);
    return true;
}

static bool measure_cycles(CostJob *job, Error *error) {
    char *const argv[] = {(MCA),
                          "-iterations=1",
                          "-all-views=false",
                          "-summary-view",
                          "-skip-unsupported-instructions=any",
                          job->executable,
                          NULL};
    if (!file_write(job->executable, buffer_text(&job->code), job->code.size, error))
        return false;
    Buffer printed = {0};
    Outcome outcome = {0};
    bool ran = process_capture(&(Job){.argv = argv}, &outcome, &printed, error);
    const char *total = strstr(buffer_text(&printed), MCA_CYCLES);
    job->cost = total ? strtod(total + strlen(MCA_CYCLES), NULL) : 0;
    buffer_release(&printed);
    if (ran && outcome.status == 127)
        return error_set(error, ERROR_MACHINE,
                         "--cost mca needs " MCA ": install llvm-" HONECC_LLVM_VERSION);
    return ran;
}

// A baseline gets an extra run here, to show that it prints the same each time.
static bool link_and_try(const CostJob *job, const Buffer *code, const char *extension,
                         Error *error) {
    if (!execute_link(job->worker, job->program, code, extension, job->executable, error))
        return false;
    if (job->purpose != PURPOSE_BASELINE)
        return true;
    return execute_once(job->worker, job->program, job->executable, error);
}

static bool count_by_hardware(CostJob *job, Error *error) {
    if (!link_and_try(job, &job->code, ".o", error))
        return false;
    int counter = counter_open(COUNTER_INSTRUCTIONS);
    if (counter < 0)
        return error_system(error, "cannot count instructions");
    bool ran = execute_once(job->worker, job->program, job->executable, error);
    job->cost = counter_close(counter);
    return ran;
}

static bool count_by_rewriting(CostJob *job, Error *error) {
#ifndef __x86_64__
    return error_set(error, ERROR_MACHINE,
                     "this machine has no instruction counter; use --cost time or mca");
#endif
    char *path = path_join(job->worker->folder, "count");
    Buffer rewritten = {0}, written = {0};
    uint64_t count = 0;
    instruction_count_instrument(buffer_text(&job->code), path, &rewritten);
    bool ran = link_and_try(job, &rewritten, ".s", error);
    if (ran)
        ran = execute_once(job->worker, job->program, job->executable, error);
    if (ran && file_exists(path))
        ran = file_read(path, sizeof count, &written, error);
    memcpy(&count, buffer_text(&written), written.size);
    job->cost = (double)count;
    file_remove(path);
    buffer_release(&written);
    buffer_release(&rewritten);
    free(path);
    return ran;
}

static bool compare_with_baseline(const CostJob *job, const char *baseline, Comparison *comparison,
                                  Error *error) {
    CorpusProgram *program = job->program;
    TimingPair timing = {
        .worker = job->worker, .program = program, .executables = {baseline, job->executable}};
    PairSource source = timing_pair_source(&timing);
    if (job->purpose == PURPOSE_BASELINE) {
        if (!file_copy(job->executable, baseline, error))
            return false;
        return compare_calibrate(&source, &program->noise, error);
    }
    if (job->purpose == PURPOSE_CONFIRM)
        return compare_measure(&source, confirm_rule, comparison, error);
    bool won;
    return compare_race(&source, program->noise, comparison, &won, error);
}

static bool measure_time(CostJob *job, Error *error) {
    if (!link_and_try(job, &job->code, ".o", error))
        return false;
    char *baseline = text_format("%s.baseline", job->program->start);
    Comparison comparison = {.interval.gain = 1};
    bool compared = compare_with_baseline(job, baseline, &comparison, error);
    job->cost = exp(-comparison.rounds.mean);
    free(baseline);
    return compared;
}

typedef struct {
    bool (*measure)(CostJob *job, Error *error);
    MessageType request; // for the form of code that `measure` needs
} CostMethod;

static CostMethod method_of(const WorkerPool *pool) {
    static const CostMethod methods[COST_COUNT] = {
        [COST_INSTRUCTIONS] = {count_by_rewriting, REQUEST_ASSEMBLY},
        [COST_TIME] = {measure_time, REQUEST_OBJECT},
        [COST_MCA] = {measure_cycles, REQUEST_ASSEMBLY},
        [COST_SIZE] = {measure_size, REQUEST_OBJECT},
    };
    if (pool->setup.cost == COST_INSTRUCTIONS && pool->counters)
        return (CostMethod){.measure = count_by_hardware, .request = REQUEST_OBJECT};
    return methods[pool->setup.cost];
}

bool cost_measure(PoolWorker *worker, CorpusProgram *program, const char *pipeline,
                  CostPurpose purpose, double *cost, Error *error) {
    CostMethod method = method_of(worker->pool);
    CostJob job = {.worker = worker,
                   .program = program,
                   .purpose = purpose,
                   .executable = path_join(worker->folder, "program")};
    char *request = text_format("%c%s", worker->pool->stock.level, pipeline);
    bool measured = server_ask(&worker->server, method.request, request, &job.code, error);
    if (measured)
        measured = method.measure(&job, error);
    if (measured && !(job.cost > 0))
        measured = error_set(error, ERROR_PROJECT, "it has no code, or none that can be measured");
    *cost = job.cost;
    buffer_release(&job.code);
    free(job.executable);
    free(request);
    return measured;
}
