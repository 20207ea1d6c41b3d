// The `if` clause that keeps a hoisted map from running when the whole_program's own would not.
#pragma once

#include "offload/analysis/accesses.h"

// The first test of each loop between a span and a use, and that of each `if`, in the span's words:
// "0 < steps && smooths". Tests that cannot safely be made early are left out. NULL for none.
char *guard_of(const ProgramEffects *program, const Span *span, const Access *use);
