// One program on its way through an order: step, look, measure.
//
// A move that has been made before is answered from the specimen's memo, by the IR's hash. The
// module itself is only brought up to date when something new is asked of it.
//
// A step that crashes, and a program that misbehaves, are ERROR_PROJECT. That ends the episode, and
// nothing else.
#pragma once

#include "policy/cost.h"

typedef struct {
    PoolWorker *pool_worker;
    CorpusProgram *corpus_program;
    // Plays one order only, on the module that corpus_program_open has left, and so needs no
    // hashes.
    bool uncached;
    int state;     // in the memo
    Strings steps; // those that have changed the module
    int applied;   // to the open module; -1 if it is not open
} Environment;

// Compiles the specimen and measures its baseline, unless that is done. What stands in the way is
// no error, but is noted as `unusable`.
bool corpus_program_prepare(CorpusProgram *corpus_program, PoolWorker *pool_worker, Error *error);

// Only brings some bitcode to the start, and leaves it open. The early passes have run on it if it
// is `preprocessed`.
bool corpus_program_open(PoolWorker *pool_worker, const char *bitcode, bool preprocessed,
                         Error *error);
// Keeps the open module as the specimen's start.
bool corpus_program_save(CorpusProgram *corpus_program, PoolWorker *pool_worker, Error *error);

// Goes to the start. The environment has its bench and specimen set, and is otherwise {0} or used.
bool environment_begin(Environment *environment, Error *error);
void environment_release(Environment *environment);

bool environment_step(Environment *environment, const char *step, Error *error);

// Begins anew, and takes each step of the order.
bool environment_follow(Environment *environment, const char *order, Error *error);

// Its address lasts until the next step.
const State *environment_state(const Environment *environment);

// Brings the module on the bench's server to the present state.
bool environment_realise(Environment *environment, Error *error);

bool environment_cost(Environment *environment, Purpose purpose, double *cost, Error *error);

// The steps so far, as a recipe has them. The caller frees it.
char *environment_order(const Environment *environment);
