// The ways to mend a program. The trace tells each where to look, and the insight what is safe.
#pragma once

#include "offload/lens.h"

// Starts with the first two.
typedef struct {
    const Insight *insight;
    const Trace *trace;
    Change *changes;
    int count;
    char **reasons; // for each flow, why it cannot stay on the device; or NULL
    int reason_count;
} Mending;

// Keeps data on the device over a loop or a run of kernels.
void mend_resident(Mending *mending);
// Keeps an object's array there from its constructor to its destructor.
void mend_lifetime(Mending *mending);
void mend_narrow(Mending *mending);
void mend_overlap(Mending *mending);

// These take the change and the reason over.
void mending_offer(Mending *mending, Change change);
void mending_refuse(Mending *mending, const Deed *probe, char *reason);
void mending_release(Mending *mending);

// `format` has a %s for where the touch is.
char *mending_blame(const Mending *mending, const Touch *touch, const char *format);
// Why a touch of some objects keeps them from staying on the device, whatever else happens; or
// NULL. `lens` has all their touches.
char *mending_hindrance(const Mending *mending, const Lens *lens, const Touch *touch,
                        bool device_writes);
// Whether a kernel may write to them.
bool mending_device_writes(const Lens *lens);
