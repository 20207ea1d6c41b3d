// Directives that are not written as `#pragma omp`, which is all that a page reads.
#pragma once

#include "offload/draft.h"

// The sources with each `_Pragma("omp …")` that has a line to itself written as `#pragma omp …`.
Drafts pragmas_spell_out(const Drafts *originals);

// The drafts with the user's spelling again, wherever such a directive has not been changed.
Drafts pragmas_restore(const Drafts *originals, const Drafts *drafts);

// Finds a place where a macro or an attribute may make a directive. Gives its offset and sets its
// draft; or gives -1.
int pragmas_find_hidden(const Drafts *drafts, int *draft);
