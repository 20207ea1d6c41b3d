// Writes the first events of a trace in the format that Perfetto and Chrome read.
#pragma once

#include "offload/events.h"
#include "offload/trace/trace.h"
#include "util/error.h"

#include <stdio.h>

enum { MOST_TIMELINE_EVENTS = 1000000 };

// A timeline that is {0} discards its events.
typedef struct {
    char *path; // of the scratch file
    FILE *file;
    long count;
} Timeline;

// Starts a scratch file in `folder`. The caller releases `timeline` even after a failure.
bool timeline_open(Timeline *timeline, const char *folder, Error *error);
void timeline_add(Timeline *timeline, int process, const Event *event, const TraceSite *site);
bool timeline_save(Timeline *timeline, const char *path, Error *error);
void timeline_release(Timeline *timeline);
