// Gives the function of a partition (split.h) a second version, for processors with AVX2.
//
// The partition is compiled twice. The function's symbol and address go to a small dispatcher,
// which jumps to one of the versions. The first call asks the processor. So no IFUNC, constructor
// or library is needed, and the function can be called at any time.
//
//   AVX2 version:      isa_add_features → the optimiser → isa_rename
//   portable version:                     the optimiser → isa_add_dispatch
//
// The AVX2 version also uses SSE4.2, POPCNT, LZCNT, MOVBE, BMI and BMI2. It never uses FMA, which
// rounds differently, or CMPXCHG16B, which changes how atomics lock.
#pragma once

#include "llvm/module.h"

// Appends the reason why the two versions could differ in a result or in the ABI, or nothing.
// The other functions are only for a partition that has no such reason.
void isa_find_obstacle(const Module *module, Buffer *reason);

void isa_add_features(Module *module);
void isa_rename(Module *module);
void isa_add_dispatch(Module *module);
