// Notices an edit of anything that the build reads, before a trial of the edited code is stored.
#pragma once

#include "build/sources.h"
#include "project/baseline.h"

// Adds to `sources` what a replay has not listed: the build's own files, and for a build that is
// not `replayed` all that it compiles. Fails if one was edited since the recording.
bool edits_watch(const Baseline *baseline, bool replayed, Sources *sources, Error *error);
