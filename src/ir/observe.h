// The features (base/features.h) of a module, or of each of its functions, loops or blocks.
#pragma once

#include "base/features.h"
#include "base/text.h"
#include "ir/module.h"

// Adds a record for each part, as ASK_FEATURES describes them (base/wire.h). Loops and blocks are
// numbered from 1 in their function's order; a loop holds those inside it.
void observe_parts(const Module *module, Grain grain, Buffer *records);

// The flow-aware weights are left at 0 unless `with_flow`.
void observe_module(const Module *module, bool with_flow, Features *features);

void observe_relations(const Module *module, Relations *relations);
