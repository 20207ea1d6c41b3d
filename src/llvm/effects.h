// Runs the two analyses that honecc-passes provides for offload/. Both take a whole program with
// probes (ir/probes.h), unoptimised and with line numbers. If the program is `open`, code that is
// not among its modules may call whatever they export.
#pragma once

#include "ir/probes.h"
#include "llvm/module.h"

typedef struct {
    Module *const *modules;
    int count;
    bool open;
} ProbedProgram;

// Lists what each instruction may read and write (ir/effects.h).
bool effects_list(ProbedProgram program, Buffer *listing, Error *error);

// Fills in the answers of the probes (dataflow/proof.h).
bool effects_prove(ProbedProgram program, Probe *probes, int count, Error *error);
