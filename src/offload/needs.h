// Which of the two copies at the ends of a region can be left out, on every path.
#pragma once

#include "offload/lens.h"

// In each, `lens` has the span's touches of the objects.

// Whether the device has no use for what the host holds before the span: nothing has been written
// there yet, or the span starts by overwriting it all.
bool needs_nothing_in(const Insight *insight, const Span *span, const Lens *lens,
                      const Set *objects);
// Whether nothing reads the objects after the span. `name` is what the span calls them.
bool needs_nothing_out(const Insight *insight, const Span *span, const Set *objects,
                       const char *name);
// Whether a kernel may write to what this probe maps.
bool needs_is_written(const Insight *insight, const Lens *lens, const Deed *probe);
