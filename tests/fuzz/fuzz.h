// Fuzz targets: each of honecc's parsers as a function of arbitrary bytes.
//
// A target hands its input to a parser and uses the result. The sanitizers catch memory errors, and
// HOLD checks properties, such as that what is read can be written and read again. `mutate` runs a
// target briefly from a seed, and scripts/fuzz runs it for long under libFuzzer.
#pragma once

#include "util/text.h"

#include <stdlib.h>

// A target returns whether the parser accepted the input. It runs in a scratch folder.
typedef bool Fuzz(const Buffer *input);
Fuzz fuzz_options, fuzz_ini, fuzz_call, fuzz_response, fuzz_printed;        // commands.c
Fuzz fuzz_recipe, fuzz_kernels, fuzz_decision, fuzz_pipeline, fuzz_profile; // recipes.c
Fuzz fuzz_tensors, fuzz_model, fuzz_vocabulary, fuzz_experience, fuzz_sites,
    fuzz_envelope;                                                           // learning.c
Fuzz fuzz_space, fuzz_problem, fuzz_expression, fuzz_directive, fuzz_result; // subjects.c

// Finds the target whose seeds are in seeds/NAME, and moves to a folder that lasts until the exit.
Fuzz *fuzz_open(const char *name);

// Writes a file in the scratch folder, and returns its name.
const char *fuzz_file(const char *name, const Buffer *content);

// Checks that a refusal has a message, and returns `taken`.
bool fuzz_outcome(bool taken, const Error *error);

_Noreturn void fuzz_fail(const char *file, int line, const char *property);
#define HOLD(property) ((property) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #property))
