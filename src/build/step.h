// One step of a build: a compile, an archive, a link, or an edit such as strip.
//
// Files are known by their content, not their path. So a step finds its inputs among earlier
// steps' outputs even if the build has moved, copied, unpacked or deleted them in between.
#pragma once

#include "toolchain/tool.h"
#include "util/hash.h"

typedef struct {
    int argument; // the index of the path, or of the -l
    Hash content;
    bool old;     // the file was there before the build began
    int producer; // the step that made it, or -1; not recorded, but worked out by graph.h
} Input;

typedef struct {
    Tool tool;
    char *folder;
    double started;      // in seconds since 1970
    Strings environment; // the variables that affect a compiler
    Strings arguments;   // for a compiler, a simple call (see call_split)
    char *obstacle;      // why honecc leaves this step alone, or NULL
    Input *inputs;
    int input_count;
    int target; // the index of the archive or edited file; 0 for a compiler
    char *output;
    Hash content; // of the output
} Step;

// Writes the step as a file in `folder`. The names of these files sort in the order of writing.
bool step_write(const Step *step, const char *folder, Error *error);
bool step_read(const char *path, Step *step, Error *error);
void step_release(Step *step);
