// Directives that are not written as `#pragma omp`, which is all that a page reads.
#pragma once

#include "offload/source/buffer.h"

// The sources with each `_Pragma("omp …")` that has a line to itself written as `#pragma omp …`.
SourceBuffers pragmas_spell_out(const SourceBuffers *originals);

// The drafts with the user's spelling again, wherever such a directive has not been changed.
SourceBuffers pragmas_restore(const SourceBuffers *originals, const SourceBuffers *buffers);

// Finds a place where a macro or an attribute may make a directive. Gives its offset and sets its
// draft; or gives -1.
int pragmas_find_hidden(const SourceBuffers *buffers, int *draft);
