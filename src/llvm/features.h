// Extracts the features (ir/features.h) of a module, or of each of its functions, loops or blocks.
#pragma once

#include "ir/features.h"
#include "util/text.h"
#include "llvm/module.h"

// Adds a record for each part, as REQUEST_FEATURES describes them (process/message.h). Loops and
// blocks are numbered from 1 in their function's order; a loop holds those inside it.
void features_observe_parts(const Module *module, Granularity granularity, Buffer *records);

// The flow-aware weights are left at 0 unless `with_flow`.
void features_observe_module(const Module *module, bool with_flow, Features *features);

void features_observe_relations(const Module *module, Relations *relations);
