// Handles directives that are not written as `#pragma omp`, the only form that source_scan reads.
#pragma once

#include "offload/source/buffer.h"

// Returns the sources with `#pragma omp …` in place of each `_Pragma("omp …")` that has a line to
// itself.
SourceBuffers pragmas_spell_out(const SourceBuffers *originals);

// Returns the buffers with the user's spelling restored wherever such a directive is unchanged.
SourceBuffers pragmas_restore(const SourceBuffers *originals, const SourceBuffers *buffers);

// Finds a place where a macro or an attribute may produce a directive. Returns its offset and sets
// `source` to the index of its buffer, or returns -1.
int pragmas_find_hidden(const SourceBuffers *buffers, int *source);
