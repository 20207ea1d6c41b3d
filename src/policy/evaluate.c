#include "policy/evaluate.h"

#include "base/memory.h"
#include "base/progress.h"
#include "policy/advise.h"
#include "policy/episode.h"
#include "policy/train.h"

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
    *gain = measured ? environment->specimen->baseline / cost : 0;
    return measured || error->kind == ERROR_PROJECT;
}

static bool take_order(void *context, int attempt, Environment *environment, Error *error) {
    Showing *row = context;
    double gain = 0;
    if (environment && !measure_gain(environment, PURPOSE_STEER, &gain, error))
        return false;
    char *order = environment ? environment_order(environment) : text_copy("?");
    if (gain == 0)
        progress_warn("%s under the order '%s': %.*s", row->specimen->name, order,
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
static bool confirm(Environment *environment, Showing *row, Error *error) {
    bool done = try_order(environment, row->order, PURPOSE_CLAIM, &row->best, error);
    row->best = row->best > 0 ? row->best : 1;
    return done;
}

static bool try_random(const Exam *exam, Environment *environment, Showing *row, Error *error) {
    const Policy *policy = exam->policy;
    Random random = {hash_text(exam->evaluation->seed, row->specimen->name)};
    bool done = true;
    for (int try = 0; done && try < exam->evaluation->tries; try++) {
        Route route = {0};
        while (route.length < policy->steps)
            route.actions[route.length++] = 1 + random_below(&random, policy->actions.count - 1);
        char *order = route_order(&route, policy);
        double gain;
        done = try_order(environment, order, PURPOSE_STEER, &gain, error);
        row->random[try] = fmax(gain, try ? row->random[try - 1] : 1);
        free(order);
    }
    return done;
}

static bool examine(void *context, int job, Bench *bench, Error *error) {
    const Exam *exam = context;
    Specimen *specimen = &exam->corpus->specimens[job];
    Showing *row = &exam->evaluation->rows[job];
    if (exam->project && !text_equal(specimen->project, exam->project))
        return true;
    progress_standing("%d of %d programs", job, exam->corpus->count);
    Environment environment = {bench, specimen};
    bool done = specimen_prepare(specimen, bench, error);
    if (done && !specimen->unusable)
        done = advise(exam->policy, &environment, ADVISED_ORDERS, take_order, row, error) &&
               (!row->order || confirm(&environment, row, error)) &&
               try_random(exam, &environment, row, error);
    environment_release(&environment);
    memo_release(&specimen->memo);
    return done;
}

static void lay_out(const Lab *lab, const Corpus *corpus, Evaluation *evaluation) {
    evaluation->cost = lab->setup.cost;
    for (int i = 0; i < corpus->count; i++)
        *APPEND(evaluation->rows, evaluation->count) =
            (Showing){&corpus->specimens[i], 1, 1,
                      .random = memory_new((size_t)evaluation->tries, sizeof(double))};
}

bool evaluate_policy(Lab *lab, Corpus *corpus, const Policy *policy, Evaluation *evaluation,
                     Error *error) {
    lay_out(lab, corpus, evaluation);
    progress_phase("evaluating");
    return lab_run(lab, corpus->count, examine, &(Exam){corpus, policy, NULL, evaluation}, error) &&
           (corpus_unusable(corpus) < corpus->count || corpus_refuse(corpus, error));
}

bool evaluate_leaving_out(Lab *lab, Corpus *corpus, const Course *course, Evaluation *evaluation,
                          Error *error) {
    const Specimen *specimens = corpus->specimens;
    if (text_equal(specimens->project, specimens[corpus->count - 1].project))
        return error_set(
            error, ERROR_USAGE,
            "--leave-one-out needs two programs or folders of programs, and there is only %s",
            specimens->project);
    lay_out(lab, corpus, evaluation);
    bool done = true;
    for (int i = 0; done && i < corpus->count; i++) {
        const char *project = specimens[i].project;
        if (i && text_equal(project, specimens[i - 1].project))
            continue;
        Policy policy;
        Record record;
        progress_note("leaving out %s", project);
        done = train_policy(lab, corpus, course, project, NULL, &policy, &record, error) &&
               lab_run(lab, corpus->count, examine, &(Exam){corpus, &policy, project, evaluation},
                       error);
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
    for (const Showing *row = evaluation->rows; row < evaluation->rows + evaluation->count; row++)
        if (!row->specimen->unusable)
            sample_add(&gains, log(row->random[tries - 1]));
    return exp(gains.mean);
}

Summary evaluation_summary(const Evaluation *evaluation) {
    Summary summary = {0};
    Sample firsts = {0}, bests = {0};
    double before = 0, after = 0;
    for (const Showing *row = evaluation->rows; row < evaluation->rows + evaluation->count; row++) {
        if (row->specimen->unusable)
            continue;
        if (row->first > 0)
            sample_add(&firsts, log(row->first));
        sample_add(&bests, log(row->best));
        before += row->specimen->baseline;
        after += row->specimen->baseline / row->best;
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
