// The ways to mend a program. The trace tells each where to look, and the insight what to propose.
// What is offered has been proved (dataflow/proof.h).
#pragma once

#include "offload/additions.h"
#include "offload/lens.h"

// Starts with the first two.
typedef struct {
    const Insight *insight;
    const Trace *trace;
    Change *changes;
    int count;
    char **reasons; // for each flow, why it cannot stay on the device; or NULL
    int *lengths;   // of the code that each is about
    int reason_count;
} Mending;

// Keeps data on the device over a loop or a run of kernels.
bool mend_resident(Mending *mending, Error *error);
// Keeps an object's array there from its constructor to its destructor.
bool mend_lifetime(Mending *mending, Error *error);
bool mend_narrow(Mending *mending, Error *error);
bool mend_overlap(Mending *mending, Error *error);

// These take the change and the reason over.
void mending_offer(Mending *mending, Change change);
// Of several reasons, that for the shortest stretch of code is the most telling.
void mending_refuse(Mending *mending, const Deed *probe, char *reason, int length);
void mending_release(Mending *mending);

// `format` has a %s for where the touch is.
char *mending_blame(const Mending *mending, const Touch *touch, const char *format);
bool mending_prove(const Mending *mending, Additions *plans, int count, Error *error);
// Why the proof has refused a proposal, or NULL.
char *mending_refusal(const Mending *mending, const Additions *plan, int proposal);
// Whether a kernel may write to what these touches concern.
bool mending_device_writes(const Lens *lens);
