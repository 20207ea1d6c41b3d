// Builds the `if` clause that keeps a hoisted map from running when the original map would not.
#pragma once

#include "offload/analysis/accesses.h"

// Joins the entry test of each loop and the test of each `if` between a span and a use, rewritten
// to be valid where the span starts: "0 < steps && smooths". Tests that cannot safely be evaluated
// early are left out. Returns NULL if none remains.
char *guard_of(const ProgramEffects *program, const Span *span, const Access *use);
