// The transfer function of coherence.c for directives that map, unmap or update.
#pragma once

#include "dataflow/coherence_state.h"

// Passes the resulting states to the successors of the current step. Each item that is not dropped
// must have a section in `state`.
void coherence_directive(CoherenceCheck *check, CoherenceState *state);
