// Writes the OMPT tool's files (offload/events.h). The events are written through a memory mapping,
// so a program that crashes loses none.
#pragma once

#include "offload/events.h"

#include <stdbool.h>

// Whether this process is to be traced.
bool event_log_is_wanted(void);
uint64_t event_log_now(void);

// Any thread may call these.
void event_log_add(Event event);
// Returns the number of a text, which is the same for the same address, and 0 for NULL.
uint32_t event_log_text(const char *text);
// Returns the number of a site's text. `caller` is a return address; `directive` may be NULL.
uint32_t event_log_site(const void *caller, const char *directive);
