// Links a corpus program's machine code, and runs the executable in a folder of its own.
//
// A program that does not link, fails or prints something else than its baseline is ERROR_PROJECT.
#pragma once

#include "policy/corpus.h"
#include "policy/worker_pool.h"

// `extension` says what `code` is: ".s" or ".o".
bool execute_link(const PoolWorker *worker, const CorpusProgram *program, const Buffer *code,
                  const char *extension, const char *executable, Error *error);

// The first run of a program sets what the later ones must print, and how long they may take.
bool execute_once(const PoolWorker *worker, CorpusProgram *program, const char *executable,
                  Error *error);

typedef struct {
    const PoolWorker *worker;
    CorpusProgram *program;
    const char *executables[2];
    int pairs;
} TimingPair;

// Both executables run at once on the caller's core, and their CPU times are compared.
PairSource timing_pair_source(TimingPair *timing);
