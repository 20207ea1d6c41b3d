// The first events of a trace, in the format that Perfetto and Chrome read.
#pragma once

#include "offload/events.h"
#include "offload/trace/trace.h"
#include "util/error.h"

#include <stdio.h>

enum { MOST_TIMELINE_EVENTS = 1000000 };

// {0} takes events and keeps none.
typedef struct {
    char *path; // of the draft
    FILE *source_buffer;
    long count;
} Timeline;

// It is drafted in this scratch folder, and must be released, whatever happens.
bool timeline_open(Timeline *timeline, const char *folder, Error *error);
void timeline_add(Timeline *timeline, int process, const Event *event, const TraceSite *site);
bool timeline_save(Timeline *timeline, const char *path, Error *error);
void timeline_release(Timeline *timeline);
