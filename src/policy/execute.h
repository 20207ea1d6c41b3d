// Links a specimen's machine code into a program, and runs it in a folder of its own.
//
// A program that does not link, fails or prints something else than its baseline is ERROR_PROJECT.
#pragma once

#include "policy/corpus.h"
#include "policy/lab.h"

// `extension` says what `code` is: ".s" or ".o".
bool execute_link(const Bench *bench, const Specimen *specimen, const Buffer *code,
                  const char *extension, const char *program, Error *error);

// The first run of a specimen sets what the later ones must print, and how long they may take.
bool execute_once(const Bench *bench, Specimen *specimen, const char *program, Error *error);

typedef struct {
    const Bench *bench;
    Specimen *specimen;
    const char *programs[2];
    int pairs;
} Duel;

// Both run at once on the caller's core, and their CPU times are compared.
Match duel_match(Duel *duel);
