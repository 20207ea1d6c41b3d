// Notices an edit of anything that the build reads, before a trial of the edited code is stored.
#pragma once

#include "project/builder.h"

// Adds to the builder's sources what a replay has not listed: the build's own files, and for a
// build that is not replayed all that it compiles. Fails if one was edited since the recording.
bool edits_watch(Builder *builder, Error *error);

// For after a command of the user's, which may have generated some anew.
bool edits_check(Builder *builder, Error *error);
