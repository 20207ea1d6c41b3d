// The ways to fix a whole_program. The trace tells each where to look, and the insight what to
// propose. What is offered has been proved (dataflow/proof.h).
#pragma once

#include "offload/analysis/accesses.h"
#include "offload/analysis/additions.h"

// Starts with the first two.
typedef struct {
    const ProgramEffects *program;
    const Trace *trace;
    Change *changes;
    int count;
    char **reasons; // for each flow, why it cannot stay on the device; or NULL
    int *lengths;   // of the code that each is about
    int reason_count;
} Transforms;

// Keeps data on the device over a loop or a run of kernels.
bool transform_data_region(Transforms *transforms, Error *error);
// Keeps an object's array there from its constructor to its destructor.
bool transform_enter_exit(Transforms *transforms, Error *error);
bool transform_narrow_maps(Transforms *transforms, Error *error);
bool transform_nowait(Transforms *transforms, Error *error);

// These take the change and the reason over.
void transforms_offer(Transforms *transforms, Change change);
// Of several reasons, that for the shortest stretch of code is the most telling.
void transforms_refuse(Transforms *transforms, const Effect *probe, char *reason, int length);
void transforms_release(Transforms *transforms);

// `format` has a %s for where the touch is.
char *transforms_explain(const Transforms *transforms, const Access *access, const char *format);
bool transforms_prove(const Transforms *transforms, Additions *plans, int count, Error *error);
// Why the proof has refused a proposal, or NULL.
char *transforms_refusal(const Transforms *transforms, const Additions *plan, int proposal);
// Whether a kernel may write to what these touches concern.
bool transforms_device_writes(const AccessSet *accesses);
