// Every parser of honecc's, as a function of any bytes.
//
// A target hands its input to a parser and uses what comes back. The sanitizers judge that, and
// HOLD the properties, such as that what is read can be written and read again. `mutate` runs a
// target briefly from a seed, and scripts/fuzz for long under libFuzzer.
#pragma once

#include "util/text.h"

#include <stdlib.h>

// Each gives whether the parser took the input. It runs in a scratch folder.
typedef bool Fuzz(const Buffer *input);
Fuzz fuzz_options, fuzz_ini, fuzz_call, fuzz_response, fuzz_printed;            // commands.c
Fuzz fuzz_recipe, fuzz_kernels, fuzz_decision, fuzz_pipeline, fuzz_profile;     // recipes.c
Fuzz fuzz_tensors, fuzz_model, fuzz_vocabulary, fuzz_experience, fuzz_envelope; // learning.c
Fuzz fuzz_space, fuzz_problem, fuzz_expression, fuzz_directive, fuzz_result;    // subjects.c

// Finds the target whose seeds are in seeds/NAME, and moves to a folder that lasts until the exit.
Fuzz *fuzz_open(const char *name);

// Writes a file there, and gives its name.
const char *fuzz_file(const char *name, const Buffer *content);

// Gives `taken`, having held that a refusal says why.
bool fuzz_outcome(bool taken, const Error *error);

_Noreturn void fuzz_fail(const char *file, int line, const char *property);
#define HOLD(property) ((property) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #property))
