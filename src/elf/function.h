// Finds a function of the source in machine code, where the compiler may have cloned or split it.
#pragma once

#include "elf/image.h"
#include "util/hash.h"

// Whether `symbol` is `function`, or a clone or piece of it such as `function.constprop.0`.
bool function_owns_name(const char *function, const char *symbol);

// The same, for a symbol that must also define code.
bool function_owns_symbol(const char *function, const ImageSymbol *symbol);

// Returns a checksum of the function's code in an object, or 0 if it has none there. The checksum
// covers the code's size, and where and to which global symbols it refers. It leaves out the bytes,
// since they hold the distances to other functions.
Hash function_checksum(const Image *object, const char *function);
