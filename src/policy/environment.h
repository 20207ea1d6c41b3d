// The environment of reinforcement learning: it applies the steps of a pass order to one program,
// and provides the features and the cost of each state.
//
// A step that has been taken from the same IR before is answered from the program's cache. The
// module itself is brought up to date only when something new is asked of it.
//
// A step that crashes, and a program that misbehaves, are ERROR_PROJECT. That ends the episode, and
// nothing else.
#pragma once

#include "policy/cost.h"

typedef struct {
    PoolWorker *pool_worker;
    CorpusProgram *corpus_program;
    // Skips hashing the IR. Only one order can then be followed, on the module that
    // corpus_program_open has left open.
    bool uncached;
    int state;     // an index into the program's cache
    Strings steps; // those that have changed the module
    int applied;   // how many steps the open module has had; -1 if it is not open
} Environment;

// Compiles the program and measures its baseline, unless that is done. A fault of the program is
// not an error, but is noted in its `unusable`.
bool corpus_program_prepare(CorpusProgram *program, PoolWorker *worker, Error *error);

// Opens bitcode and runs the passes that come before the first step, measuring nothing.
// `preprocessed` says that the early passes have already run.
bool corpus_program_open(PoolWorker *worker, const char *bitcode, bool preprocessed, Error *error);
// Saves the open module as the program's start.
bool corpus_program_save(CorpusProgram *program, PoolWorker *worker, Error *error);

// Goes to the program's start. The environment needs only its worker and program set, and may have
// been used before.
bool environment_begin(Environment *environment, Error *error);
void environment_release(Environment *environment);

bool environment_step(Environment *environment, const char *step, Error *error);

// Begins anew, and takes each step of the order.
bool environment_follow(Environment *environment, const char *order, Error *error);

// The pointer is valid until the next step.
const ModuleState *environment_state(const Environment *environment);

// Brings the module on the worker's server to the present state.
bool environment_sync(Environment *environment, Error *error);

bool environment_cost(Environment *environment, CostPurpose purpose, double *cost, Error *error);

// Returns the steps so far, as a recipe has them. The caller frees the text.
char *environment_order(const Environment *environment);
