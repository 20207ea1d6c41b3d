// Links a specimen's machine code into a program, and runs it in a folder of its own.
//
// A program that does not link, fails or prints something else than its baseline is ERROR_PROJECT.
#pragma once

#include "policy/corpus.h"
#include "policy/worker_pool.h"

// `extension` says what `code` is: ".s" or ".o".
bool execute_link(const PoolWorker *pool_worker, const CorpusProgram *corpus_program,
                  const Buffer *code, const char *extension, const char *program, Error *error);

// The first run of a specimen sets what the later ones must print, and how long they may take.
bool execute_once(const PoolWorker *pool_worker, CorpusProgram *corpus_program, const char *program,
                  Error *error);

typedef struct {
    const PoolWorker *pool_worker;
    CorpusProgram *corpus_program;
    const char *programs[2];
    int pairs;
} TimingPair;

// Both run at once on the caller's core, and their CPU times are compared.
PairSource timing_pair_source(TimingPair *duel);
