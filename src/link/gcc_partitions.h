// Runs GCC's LTO stage by stage, so that a decision on one function compiles only its partition.
//
//   the analysis of the whole program (WPA) → a file for each partition → an object for each
//   (LTRANS)
//
// GCC leaves the second stage to `make`. honecc gives it a `make` that does nothing, and runs the
// makefile's commands itself. Both stages go through the cache.
#pragma once

#include "link/resolution.h"

typedef struct {
    const Resolution *resolution;
    const ToolInvocation *task;
    const char *folder; // for this link alone; it holds every file that `arguments` names
    Strings arguments;  // of the link that runs LTO, without its output
    Strings code_files; // its inputs
} GccLink;

// Adds the paths of the objects to `objects`. A function that has changed since the tuning loses
// its decisions, and sets the result's `stale_decisions`.
bool gcc_partitions_compile(const GccLink *link, Strings *objects, Error *error);
