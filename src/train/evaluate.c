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
} Exam;

// A program that misbehaves gains 0.
static bool measure_gain(Environment *environment, Purpose purpose, double *gain, Error *error) {
    double cost;
    bool measured = environment_cost(environment, purpose, &cost, error);
    *gain = measured ? environment->corpus_program->baseline / cost : 0;
    return measured || error->kind == ERROR_PROJECT;
}

static bool take_order(void *context, int attempt, Environment *environment, Error *error) {
    EvalRow *row = context;
    double gain = 0;
    if (environment && !measure_gain(environment, PURPOSE_STEER, &gain, error))
        return false;
    char *order = environment ? environment_order(environment) : text_copy("?");
    if (gain == 0)
        progress_warn("%s under the order '%s': %.*s", row->corpus_program->name, order,
                      (int)strcspn(error->message, "\n"), error->message);
    row->failures += gain == 0;
    row->first = attempt ? row->first : gain;
    if (gain > row->best) {
        row->best = gain;
        free(row->order);
        row->order = text_copy(order);
    }
    free(order);
    return true;
}

static bool try_order(Environment *environment, const char *order, Purpose purpose, double *gain,
                      Error *error) {
    *gain = 0;
    return environment_follow(environment, order, error)
               ? measure_gain(environment, purpose, gain, error)
               : error->kind == ERROR_PROJECT;
}

// The best of several times flatters itself.
static bool confirm(Environment *environment, EvalRow *row, Error *error) {
    bool done = try_order(environment, row->order, PURPOSE_CLAIM, &row->best, error);
    row->best = row->best > 0 ? row->best : 1;
    return done;
}

static bool try_random(const Exam *exam, Environment *environment, EvalRow *row, Error *error) {
    const Policy *policy = exam->policy;
    Random random = {hash_text(exam->evaluation->seed, row->corpus_program->name)};
    bool done = true;
    for (int try = 0; done && try < exam->evaluation->tries; try++) {
        ActionSequence route = {0};
        while (route.length < policy->steps)
            route.actions[route.length++] = 1 + random_below(&random, policy->actions.count - 1);
        char *order = action_sequence_order(&route, policy);
        double gain;
        done = try_order(environment, order, PURPOSE_STEER, &gain, error);
        row->random[try] = fmax(gain, try ? row->random[try - 1] : 1);
        free(order);
    }
    return done;
}

static bool examine(void *context, int job, PoolWorker *pool_worker, Error *error) {
    const Exam *exam = context;
    CorpusProgram *corpus_program = &exam->corpus->corpus_programs[job];
    EvalRow *row = &exam->evaluation->rows[job];
    if (exam->project && !text_equal(corpus_program->project, exam->project))
        return true;
    progress_standing("%d of %d programs", job, exam->corpus->count);
    Environment environment = {pool_worker, corpus_program};
    bool done = corpus_program_prepare(corpus_program, pool_worker, error);
    if (done && !corpus_program->unusable)
        done = infer_orders(exam->policy, &environment, ADVISED_ORDERS, take_order, row, error) &&
               (!row->order || confirm(&environment, row, error)) &&
               try_random(exam, &environment, row, error);
    environment_release(&environment);
    state_cache_release(&corpus_program->memo);
    return done;
}

static void lay_out(const WorkerPool *pool, const Corpus *corpus, Evaluation *evaluation) {
    evaluation->cost = pool->setup.cost;
    for (int i = 0; i < corpus->count; i++)
        *APPEND(evaluation->rows, evaluation->count) =
            (EvalRow){&corpus->corpus_programs[i], 1, 1,
                      .random = memory_new((size_t)evaluation->tries, sizeof(double))};
}

bool evaluate_policy(WorkerPool *pool, Corpus *corpus, const Policy *policy, Evaluation *evaluation,
                     Error *error) {
    lay_out(pool, corpus, evaluation);
    progress_phase("evaluating");
    return worker_pool_run(pool, corpus->count, examine, &(Exam){corpus, policy, NULL, evaluation},
                           error) &&
           (corpus_unusable(corpus) < corpus->count || corpus_refuse(corpus, error));
}

bool evaluate_leaving_out(WorkerPool *pool, Corpus *corpus, const TrainOptions *train_options,
                          Evaluation *evaluation, Error *error) {
    const CorpusProgram *corpus_programs = corpus->corpus_programs;
    if (text_equal(corpus_programs->project, corpus_programs[corpus->count - 1].project))
        return error_set(
            error, ERROR_USAGE,
            "--leave-one-out needs two programs or folders of programs, and there is only %s",
            corpus_programs->project);
    lay_out(pool, corpus, evaluation);
    bool done = true;
    for (int i = 0; done && i < corpus->count; i++) {
        const char *project = corpus_programs[i].project;
        if (i && text_equal(project, corpus_programs[i - 1].project))
            continue;
        Policy policy;
        TrainLog record;
        progress_note("leaving out %s", project);
        done = train_policy(pool, corpus, train_options, project, NULL, &policy, &record, error) &&
               worker_pool_run(pool, corpus->count, examine,
                               &(Exam){corpus, &policy, project, evaluation}, error);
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
    Sample firsts = {0}, bests = {0};
    double before = 0, after = 0;
    for (const EvalRow *row = evaluation->rows; row < evaluation->rows + evaluation->count; row++) {
        if (row->corpus_program->unusable)
            continue;
        if (row->first > 0)
            sample_add(&firsts, log(row->first));
        sample_add(&bests, log(row->best));
        before += row->corpus_program->baseline;
        after += row->corpus_program->baseline / row->best;
        summary.wins += row->best > 1;
        summary.failures += row->failures;
    }
    summary.programs = bests.count;
    summary.skipped = evaluation->count - bests.count;
    summary.first = exp(firsts.mean);
    summary.best = exp(bests.mean);
    summary.total = before / after;
    for (int tries = 1; tries <= evaluation->tries; tries++) {
        summary.random = random_gain(evaluation, tries);
        summary.matched =
            summary.matched || summary.random < summary.best ? summary.matched : tries;
    }
    return summary;
}
