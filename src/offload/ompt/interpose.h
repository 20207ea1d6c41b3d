// Tracks the target construct that each thread is in, by interposing the offload runtime's entries.
//
// OMPT tells what the runtime does, but not which variable it does it to. So the library is also
// preloaded, and sees the lists of names that clang's code hands to the runtime.
#pragma once

#include "offload/events.h"

#include <stdbool.h>

// Sets the event's site, and its name if a list item holds `host`. Outside any construct, `caller`
// is the site.
void interpose_describe(Event *event, const void *caller);
// Returns the trip count of the current kernel's loop, or 0.
uint64_t interpose_trips(void);
// Hashes the content of a copy from a device when the construct ends, since until then the copy may
// be in flight. After a `nowait` construct it still may be, so it is hashed only if it has
// `arrived`.
void interpose_await(const Event *copy, bool arrived);
