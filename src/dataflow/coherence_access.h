// The transfer functions of coherence.c for reads, writes, calls, allocations and frees. Each
// passes the resulting states to the successors of the current step.
#pragma once

#include "dataflow/coherence_state.h"

void coherence_access(CoherenceCheck *check, CoherenceState *state);
void coherence_call(CoherenceCheck *check, CoherenceState *state);
void coherence_allocate(CoherenceCheck *check, CoherenceState *state);
void coherence_free(CoherenceCheck *check, const CoherenceState *state);
