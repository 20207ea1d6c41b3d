#include "train/evaluate.h"

#include "policy/infer.h"
#include "train/episode.h"
#include "train/train.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Corpus *corpus;
    const Policy *policy;
    const char *project; // NULL for all
    Evaluation *evaluation;
} EvalJob;

// A program that misbehaves gains 0.
static bool measure_gain(Environment *environment, CostPurpose purpose, double *gain,
                         Error *error) {
    double cost;
    bool measured = environment_cost(environment, purpose, &cost, error);
    *gain = measured ? environment->corpus_program->baseline / cost : 0;
    return measured || error->kind == ERROR_PROJECT;
}

static bool take_order(void *context, int attempt, Environment *environment, Error *error) {
    EvalRow *row = context;
    double gain = 0;
    if (environment && !measure_gain(environment, PURPOSE_SEARCH, &gain, error))
        return false;
    char *order = environment ? environment_order(environment) : text_copy("?");
    if (gain == 0)
        progress_warn("%s under the order '%s': %.*s", row->corpus_program->name, order,
                      (int)strcspn(error->message, "\n"), error->message);
    row->failures += gain == 0;
    if (attempt == 0)
        row->first = gain;
    if (gain > row->best) {
        row->best = gain;
        free(row->order);
        row->order = text_copy(order);
    }
    free(order);
    return true;
}

static bool try_order(Environment *environment, const char *order, CostPurpose purpose,
                      double *gain, Error *error) {
    *gain = 0;
    if (!environment_follow(environment, order, error))
        return error->kind == ERROR_PROJECT;
    return measure_gain(environment, purpose, gain, error);
}

// Measures the best order again, because the best of several noisy times is too optimistic.
static bool confirm(Environment *environment, EvalRow *row, Error *error) {
    bool done = try_order(environment, row->order, PURPOSE_CONFIRM, &row->best, error);
    if (row->best == 0)
        row->best = 1;
    return done;
}

static bool try_random(const EvalJob *eval, Environment *environment, EvalRow *row, Error *error) {
    const Policy *policy = eval->policy;
    Random random = {.state = hash_text(eval->evaluation->seed, row->corpus_program->name)};
    bool done = true;
    for (int try = 0; done && try < eval->evaluation->tries; try++) {
        ActionSequence sequence = {0};
        while (sequence.length < policy->steps)
            sequence.actions[sequence.length++] =
                1 + random_below(&random, policy->actions.count - 1);
        char *order = action_sequence_order(&sequence, policy);
        double gain;
        done = try_order(environment, order, PURPOSE_SEARCH, &gain, error);
        row->random[try] = fmax(gain, try ? row->random[try - 1] : 1);
        free(order);
    }
    return done;
}

static bool fill_row(const EvalJob *eval, Environment *environment, EvalRow *row, Error *error) {
    if (!infer_orders(eval->policy, environment, INFERRED_ORDERS, take_order, row, error))
        return false;
    if (row->order && !confirm(environment, row, error))
        return false;
    return try_random(eval, environment, row, error);
}

static bool evaluate_program(void *context, int job, PoolWorker *worker, Error *error) {
    const EvalJob *eval = context;
    CorpusProgram *program = &eval->corpus->corpus_programs[job];
    EvalRow *row = &eval->evaluation->rows[job];
    if (eval->project && !text_equal(program->project, eval->project))
        return true;
    progress_search_status("%d of %d programs", job, eval->corpus->count);
    Environment environment = {.pool_worker = worker, .corpus_program = program};
    bool done = corpus_program_prepare(program, worker, error);
    if (done && !program->unusable)
        done = fill_row(eval, &environment, row, error);
    environment_release(&environment);
    state_cache_release(&program->cache);
    return done;
}

static void init_rows(const WorkerPool *pool, const Corpus *corpus, Evaluation *evaluation) {
    evaluation->cost = pool->setup.cost;
    for (int i = 0; i < corpus->count; i++)
        *APPEND(evaluation->rows, evaluation->count) =
            (EvalRow){.corpus_program = &corpus->corpus_programs[i],
                      .first = 1,
                      .best = 1,
                      .random = memory_new((size_t)evaluation->tries, sizeof(double))};
}

bool evaluate_policy(WorkerPool *pool, Corpus *corpus, const Policy *policy, Evaluation *evaluation,
                     Error *error) {
    init_rows(pool, corpus, evaluation);
    progress_phase("evaluating");
    EvalJob eval = {.corpus = corpus, .policy = policy, .evaluation = evaluation};
    if (!worker_pool_run(pool, corpus->count, evaluate_program, &eval, error))
        return false;
    if (corpus_unusable(corpus) == corpus->count)
        return corpus_refuse(corpus, error);
    return true;
}

bool evaluate_leaving_out(WorkerPool *pool, Corpus *corpus, const TrainOptions *options,
                          Evaluation *evaluation, Error *error) {
    const CorpusProgram *programs = corpus->corpus_programs;
    if (text_equal(programs->project, programs[corpus->count - 1].project))
        return error_set(
            error, ERROR_USAGE,
            "--leave-one-out needs two programs or folders of programs, and there is only %s",
            programs->project);
    init_rows(pool, corpus, evaluation);
    bool done = true;
    for (int i = 0; done && i < corpus->count; i++) {
        const char *project = programs[i].project;
        if (i && text_equal(project, programs[i - 1].project))
            continue;
        Policy policy;
        TrainLog train_log;
        progress_note("leaving out %s", project);
        done = train_policy(pool, corpus, options, project, NULL, &policy, &train_log, error);
        EvalJob eval = {
            .corpus = corpus, .policy = &policy, .project = project, .evaluation = evaluation};
        if (done)
            done = worker_pool_run(pool, corpus->count, evaluate_program, &eval, error);
        policy_release(&policy);
    }
    return done;
}

void evaluation_release(Evaluation *evaluation) {
    for (int i = 0; i < evaluation->count; i++) {
        free(evaluation->rows[i].order);
        free(evaluation->rows[i].random);
    }
    free(evaluation->rows);
}

static double random_gain(const Evaluation *evaluation, int tries) {
    Sample gains = {0};
    for (const EvalRow *row = evaluation->rows; row < evaluation->rows + evaluation->count; row++)
        if (!row->corpus_program->unusable)
            sample_add(&gains, log(row->random[tries - 1]));
    return exp(gains.mean);
}

EvalSummary evaluation_summary(const Evaluation *evaluation) {
    EvalSummary summary = {0};
    Sample firsts = {0}, best_sequences = {0};
    double before = 0, after = 0;
    for (const EvalRow *row = evaluation->rows; row < evaluation->rows + evaluation->count; row++) {
        if (row->corpus_program->unusable)
            continue;
        if (row->first > 0)
            sample_add(&firsts, log(row->first));
        sample_add(&best_sequences, log(row->best));
        before += row->corpus_program->baseline;
        after += row->corpus_program->baseline / row->best;
        summary.wins += row->best > 1;
        summary.failures += row->failures;
    }
    summary.programs = best_sequences.count;
    summary.skipped = evaluation->count - best_sequences.count;
    summary.first = exp(firsts.mean);
    summary.best = exp(best_sequences.mean);
    summary.total = before / after;
    for (int tries = 1; tries <= evaluation->tries; tries++) {
        summary.random = random_gain(evaluation, tries);
        if (!summary.matched && summary.random >= summary.best)
            summary.matched = tries;
    }
    return summary;
}
