// Turns decisions on tagged functions, loops and calls (site_ids.h) into what passes heed.
#pragma once

#include "llvm/module.h"

// A mark is CHECKSUM:SITE:KNOB=VALUE, with the knobs of recipe/knobs.h. It holds for every copy of
// the site in the module, and for none that it would be unsafe on.
bool hints_apply(Module *module, const Strings *marks, Error *error);

// Has every function in the module assume the costs of this CPU.
void hints_tune(Module *module, const char *cpu);

struct LLVMOpaqueValue;
// For this folder: one mark, on a function, a call or a loop's latch. Beside a recipe's values,
// `inline` takes this one: once the callee is optimised, and unless it has then grown huge.
#define MARK_INLINE_LATER "later"
void hints_put(Module *module, struct LLVMOpaqueValue *site, const char *knob, const char *value);
