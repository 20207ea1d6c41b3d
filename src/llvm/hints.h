// Turns decisions on functions, loops and calls (site_ids.h) into attributes and loop metadata.
#pragma once

#include "llvm/module.h"

// Each of `hints` is CHECKSUM:SITE:KNOB=VALUE, with the knobs of recipe/knobs.h. A hint applies to
// every copy of its site in the module, except where it would be unsafe.
bool hints_apply(Module *module, const Strings *hints, Error *error);

// Whether a loop has a vectorising pragma or hint. A pragma lets LLVM reorder the loop's sums.
bool hints_has_vector_pragmas(const Module *module);

// Makes every function in the module assume the costs of this CPU.
void hints_tune(Module *module, const char *cpu);

struct LLVMOpaqueValue;
// For this folder: puts one hint on a function, a call or a loop's latch. Besides a recipe's
// values, `inline` takes HINT_INLINE_LATER: inline once the callee is optimised, unless it has
// grown huge.
#define HINT_INLINE_LATER "later"
void hints_put(Module *module, struct LLVMOpaqueValue *site, const char *knob, const char *value);
