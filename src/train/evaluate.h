// Scores a policy on a corpus, beside clang's own pipeline and random orders of the same actions.
#pragma once

#include "policy/policy.h"
#include "train/options.h"

// Each gain is over the baseline.
typedef struct {
    const CorpusProgram *corpus_program;
    double first;   // of the policy's first order, whatever it does; 0 if the program misbehaves
    double best;    // of the policy's five orders and the baseline; a time is measured again
    char *order;    // the best order; NULL for the baseline
    double *random; // random[N - 1] is the best of N random orders and the baseline
    int failures;   // of the policy's orders
} EvalRow;

// Starts as {0}.
typedef struct {
    Cost cost;
    int tries; // random orders for each program
    uint64_t seed;
    EvalRow *rows; // for each program of the corpus
    int count;
} Evaluation;

// The caller sets the evaluation's `tries` and `seed`.
bool evaluate_policy(WorkerPool *pool, Corpus *corpus, const Policy *policy, Evaluation *evaluation,
                     Error *error);

// Scores each project with a policy that is trained on all the others.
bool evaluate_leaving_out(WorkerPool *pool, Corpus *corpus, const TrainOptions *options,
                          Evaluation *evaluation, Error *error);
void evaluation_release(Evaluation *evaluation);

// A summary of the programs that could be used. Gains are geometric means.
typedef struct {
    int programs, skipped, wins, failures;
    double first, best;
    double total;  // the sum of the baselines' costs over that of the best
    double random; // after all tries
    int matched;   // the fewest tries with which random orders reach `best`; 0 if they never do
} EvalSummary;

EvalSummary evaluation_summary(const Evaluation *evaluation);
