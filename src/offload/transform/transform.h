// The transformations that fix a program's data movement. The trace tells each where to look, and
// the program's effects tell it what to propose. Every change that is offered has been proved
// (dataflow/proof.h).
#pragma once

#include "offload/analysis/accesses.h"
#include "offload/analysis/additions.h"

// The caller sets the first two fields, and zeroes the rest.
typedef struct {
    const ProgramEffects *program;
    const Trace *trace;
    Change *changes;
    int count;
    char **reasons; // for each site of the trace, why its data cannot stay on the device; or NULL
    int *lengths;   // the length of the code that each reason is about
    int reason_count;
} Transforms;

// Keeps data on the device over a loop or a run of kernels.
bool transform_data_region(Transforms *transforms, Error *error);
// Keeps an object's array on the device from its constructor to its destructor.
bool transform_enter_exit(Transforms *transforms, Error *error);
// Removes the copies that nothing needs, and the parts of an item that a kernel does not use.
bool transform_narrow_maps(Transforms *transforms, Error *error);
// Lets independent kernels and host code overlap.
bool transform_nowait(Transforms *transforms, Error *error);

// Takes ownership of the change.
void transforms_offer(Transforms *transforms, Change change);
// Takes ownership of the reason. Of several reasons for one site, the one about the shortest code
// is kept, as the most specific.
void transforms_refuse(Transforms *transforms, const Effect *probe, char *reason, int length);
void transforms_release(Transforms *transforms);

// Returns `format` with its %s replaced by the location of the access.
char *transforms_explain(const Transforms *transforms, const Access *access, const char *format);
bool transforms_prove(const Transforms *transforms, Additions *plans, int count, Error *error);
// Returns why the proof has refused a proposal, or NULL.
char *transforms_refusal(const Transforms *transforms, const Additions *plan, int proposal);
// Whether any of the accesses is a write by a kernel.
bool transforms_device_writes(const AccessSet *accesses);
