// Names that honecc-passes and its callers share for a function with a version for AVX2
// (llvm/isa.h).
#pragma once

// Follows the function's symbol in the name of that version. Clang's own `target` versions of a C++
// function end in ".avx2", so this suffix must differ.
#define ISA_SUFFIX ".with_avx2"
