// The two things that honecc-passes does for offload/. Both take a whole program with probes
// (base/probes.h), unoptimised and with lines. If it is `open`, code that is not among its modules
// may call whatever they export.
#pragma once

#include "base/probes.h"
#include "ir/module.h"

typedef struct {
    Module *const *modules;
    int count;
    bool open;
} ProbedProgram;

// Lists what each instruction may read and write (base/deeds.h).
bool deeds_list(ProbedProgram program, Buffer *listing, Error *error);

// Fills in the answers of the probes (dataflow/proof.h).
bool deeds_prove(ProbedProgram program, Probe *probes, int count, Error *error);
