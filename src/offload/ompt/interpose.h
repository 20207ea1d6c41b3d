// The construct that a thread is in.
//
// OMPT tells what the runtime does, but not which variable it does it to. So the library is also
// preloaded, and sees the lists of names that clang's code hands to the runtime.
#pragma once

#include "offload/events.h"

#include <stdbool.h>

// Sets the event's site, and its name if a list item holds `host`. `caller` serves outside any
// construct.
void interpose_describe(Event *event, const void *caller);
// The trips of the present kernel's loop, or 0.
uint64_t interpose_trips(void);
// Has the content of a copy from a device noted once the construct is over: until then it may be on
// its way. After `nowait` it still may be, and is noted only if it has `arrived` by now.
void interpose_await(const Event *copy, bool arrived);
