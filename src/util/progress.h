// Reports progress on standard error.
//
// On a terminal, one live line shows the phase, the time left and the best so far, and notes
// scroll above it. Elsewhere each phase and note is a plain line. Any thread may call these.
#pragma once

#include "util/error.h"

// Starts the live line. `deadline` is a time of clock_now(), or INFINITY.
void progress_start(double deadline);
void progress_move_deadline(double deadline);
void progress_finish(void);

void progress_phase(const char *phase);

// Sets the search's status, which ends the live line: "best 1.31×, 40 candidates".
PRINTF_LIKE(1) void progress_search_status(const char *format, ...);
// Sets the workers' status, which comes before the search's: "3 workers". An empty text removes it.
void progress_workers(const char *text);

PRINTF_LIKE(1) void progress_note(const char *format, ...);
PRINTF_LIKE(1) void progress_warn(const char *format, ...);
