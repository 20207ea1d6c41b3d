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

static const StopRule enough_to_claim = {.seconds = 10, .precision = 0.005};

typedef struct {
    PoolWorker *pool_worker;
    CorpusProgram *corpus_program;
    Purpose purpose;
    Buffer code;
    char *program; // where it may be linked to
    double cost;
} Costing;

static bool size(Costing *costing, Error *error) {
    (void)error;
    ElfSize elf_size = elf_size_of(&(Mapping){costing->code.data, costing->code.size});
    if (costing->purpose == PURPOSE_BASELINE)
        costing->corpus_program->data = elf_size.data;
    costing->cost = elf_size.code + fmax(0, elf_size.data - costing->corpus_program->data);
    return true;
}

static bool cycles(Costing *costing, Error *error) {
    char *const argv[] = {(MCA),
                          "-iterations=1",
                          "-all-views=false",
                          "-summary-view",
                          "-skip-unsupported-instructions=any",
                          costing->program,
                          NULL};
    Buffer printed = {0};
    Outcome outcome = {0};
    bool ran =
        file_write(costing->program, buffer_text(&costing->code), costing->code.size, error) &&
        process_capture(&(Job){argv}, &outcome, &printed, error);
    const char *total = strstr(buffer_text(&printed), MCA_CYCLES);
    costing->cost = total ? strtod(total + strlen(MCA_CYCLES), NULL) : 0;
    buffer_release(&printed);
    return ran && (outcome.status != 127 ||
                   error_set(error, ERROR_MACHINE,
                             "--cost mca needs " MCA ": install llvm-" HONECC_LLVM_VERSION));
}

// A baseline runs twice, to show that it prints the same each time.
static bool link_and_try(const Costing *costing, const Buffer *code, const char *extension,
                         Error *error) {
    return execute_link(costing->pool_worker, costing->corpus_program, code, extension,
                        costing->program, error) &&
           (costing->purpose != PURPOSE_BASELINE ||
            execute_once(costing->pool_worker, costing->corpus_program, costing->program, error));
}

static bool count_by_hardware(Costing *costing, Error *error) {
    if (!link_and_try(costing, &costing->code, ".o", error))
        return false;
    int counter = counter_open(COUNTER_INSTRUCTIONS);
    if (counter < 0)
        return error_system(error, "cannot count instructions");
    bool ran = execute_once(costing->pool_worker, costing->corpus_program, costing->program, error);
    costing->cost = counter_close(counter);
    return ran;
}

static bool count_by_rewriting(Costing *costing, Error *error) {
#ifndef __x86_64__
    return error_set(error, ERROR_MACHINE,
                     "this machine has no counter of instructions; use --cost time or mca");
#endif
    char *path = path_join(costing->pool_worker->folder, "count");
    Buffer rewritten = {0}, written = {0};
    uint64_t count = 0;
    instruction_count_instrument(buffer_text(&costing->code), path, &rewritten);
    bool ran =
        link_and_try(costing, &rewritten, ".s", error) &&
        execute_once(costing->pool_worker, costing->corpus_program, costing->program, error) &&
        (!file_exists(path) || file_read(path, sizeof count, &written, error));
    memcpy(&count, buffer_text(&written), written.size);
    costing->cost = (double)count;
    file_remove(path);
    buffer_release(&written);
    buffer_release(&rewritten);
    free(path);
    return ran;
}

static bool race(Costing *costing, Error *error) {
    CorpusProgram *corpus_program = costing->corpus_program;
    char *baseline = text_format("%s.baseline", corpus_program->start);
    TimingPair duel = {costing->pool_worker, corpus_program, {baseline, costing->program}};
    PairSource match = timing_pair_source(&duel);
    Comparison verdict = {.gain = 1};
    bool won, raced = link_and_try(costing, &costing->code, ".o", error);
    if (costing->purpose == PURPOSE_BASELINE)
        raced = raced && file_copy(costing->program, baseline, error) &&
                compare_calibrate(&match, &corpus_program->noise, error);
    else if (costing->purpose == PURPOSE_STEER)
        raced = raced && compare_race(&match, corpus_program->noise, &verdict, &won, error);
    else
        raced = raced && compare_measure(&match, enough_to_claim, &verdict, error);
    costing->cost = exp(-verdict.rounds.mean);
    free(baseline);
    return raced;
}

bool cost_measure(PoolWorker *pool_worker, CorpusProgram *corpus_program, const char *pipeline,
                  Purpose purpose, double *cost, Error *error) {
    const WorkerPool *pool = pool_worker->pool;
    bool (*const ways[COST_COUNT])(Costing *, Error *) = {
        pool->counters ? count_by_hardware : count_by_rewriting, race, cycles, size};
    bool (*way)(Costing *, Error *) = ways[pool->setup.cost];
    Costing costing = {pool_worker, corpus_program, purpose,
                       .program = path_join(pool_worker->folder, "program")};
    char *asked = text_format("%c%s", pool->stock.level, pipeline);
    bool measured =
        server_ask(&pool_worker->server,
                   way == cycles || way == count_by_rewriting ? REQUEST_ASSEMBLY : REQUEST_OBJECT,
                   asked, &costing.code, error) &&
        way(&costing, error) &&
        (costing.cost > 0 ||
         error_set(error, ERROR_PROJECT, "it has no code, or none that can be measured"));
    *cost = costing.cost;
    buffer_release(&costing.code);
    free(costing.program);
    free(asked);
    return measured;
}
