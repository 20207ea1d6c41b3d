// Runs a step of a compile or link, and keeps its result in a cache under the hash of its
// arguments.
//
// A result's path is named by its content, so the arguments of the next step say all that it
// depends on, and a change that makes no difference in one step costs nothing in the next. Workers
// that need the same step take turns, and only the first runs it.
//
// A step that does not read the call's source depends on no file of the user's build. So a build of
// the user's, in another process, may take its result from a tuning's cache.
#pragma once

#include "compile/invoke.h"
#include "util/file.h"

// What honecc-passes says of a function that has decisions and is no longer there as it was.
#define STALE_DECISIONS_WORDS "has changed, and its decisions are stale"

// What honecc-passes says of a module that selects by masks, and of one with assembly outside its
// functions.
#define MASK_WORDS "selects by masks"
#define ASSEMBLY_WORDS "has top-level assembly"

typedef struct {
    char *folder;   // in which the tool has written
    char *output;   // its STEP_OUTPUT; "" if there is none
    Buffer printed; // on its standard output
} CachedStep;

// Releases `arguments`. `step` is filled, and must be released, whatever happens.
bool cached_run(const ToolInvocation *task, Strings *arguments, CachedStep *step, Error *error);
void cached_step_release(CachedStep *step);

// Returns the cache's folder, which is the call's scratch folder if nothing is kept for later.
const char *cache_folder(const ToolInvocation *task);

// Each stores a file in the cache, named by its content, and returns its path for the caller to
// free; or NULL. The second writes a NUL after each name.
char *cache_store(const ToolInvocation *task, Mapping content, const char *extension, Error *error);
char *cache_store_names(const ToolInvocation *task, const Strings *names, Error *error);
