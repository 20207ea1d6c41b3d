// Checks a proposal against the rule that every patch must keep:
//
//   For each object and each path, every read on the host or the device sees the value that it saw
//   before the patch.
//
// The analysis follows one arbitrary byte of one arbitrary instance of an object through both
// programs (byte_state.h). Each access may or may not concern that byte. When a section is first
// named, the analysis tries both that the section covers the byte and that it does not. The choice
// then stands until a value in the section's terms is defined again.
#pragma once

#include "dataflow/slice.h"

// Checks the slice's object, taking each probe of the proposal to have its `needed` type. If an
// added update may name invalid memory, the failure is REFUSAL_INVALID at that item.
Failure coherence_check(Slice *slice);
