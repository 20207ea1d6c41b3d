// The rule that a patch must keep:
//
//   For each object and each path, every read on the host or the device sees the value that it saw
//   before the patch.
//
// The analysis follows any one byte of any one instance of an object through both programs
// (machine.h). Each access may or may not concern that byte. Whether a section covers it is chosen
// both ways when the section is first named, and then holds for as long as its terms do.
#pragma once

#include "dataflow/slice.h"

// Checks the slice's object under the types that the proposal's probes have as `needed`. If an
// added update is not valid memory, the failure is REFUSAL_INVALID at its item.
Failure coherence_check(Slice *slice);
