// The OMPT tool's files (events.h). They are mapped, so a program that crashes loses nothing.
#pragma once

#include "inject/events.h"

#include <stdbool.h>

// Whether this process is to be traced.
bool journal_is_wanted(void);
uint64_t journal_now(void);

// Any thread may call these.
void journal_add(Event event);
// Each gives the number of a text, the same for the same address; 0 for NULL.
uint32_t journal_text(const char *text);
// `caller` is a return address; `directive` may be NULL.
uint32_t journal_site(const void *caller, const char *directive);
