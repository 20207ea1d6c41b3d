// Loads a recorded build: its steps, joined into a graph, and the programs and libraries that it
// left.
#pragma once

#include "build/step.h"
#include "toolchain/command.h"

typedef struct {
    Step step;
    CompilerCommand call; // of a compile or link
    bool live;            // the step leads to an artifact that is tuned
    bool used;            // a later step takes its output
    bool compiled;        // its output derives from a compile, and not only from existing files
    char *name;           // in a recipe, if a recipe may decide on this compile or link; else NULL
} Node;

// A program or shared library.
typedef struct {
    char *path;
    Hash content;
    int producer; // -1 if no recorded step made it as it is
} Artifact;

typedef struct {
    Node *nodes; // each after those that it depends on
    int count;
    Artifact *artifacts;
    int artifact_count;
    double started; // as the file system's clock has it
} Recording;

// Makes an empty folder of records for a build that is about to run.
bool recording_begin(const char *records, Error *error);

// Reads the records, and looks under `root` for what the build has made.
bool recording_load(const char *records, const char *root, Recording *recording, Error *error);
void recording_release(Recording *recording);

// Keeps the chosen artifacts, and marks the steps that lead to them as live.
void recording_select_artifacts(Recording *recording, const bool *chosen);

// Fails if there are more artifacts than can be replaced for a run. The caller adds the remedy.
bool recording_check_count(const Recording *recording, Error *error);

// Whether the live steps account for the artifacts. They do not if a tool that is not recorded,
// such as objcopy or another linker, stands between a compile and an artifact.
bool recording_is_complete(const Recording *recording);

// Returns the number of objects in live steps that were there before the build, and so are not
// tuned.
int recording_old_objects(const Recording *recording);

// Adds the files that derive from the compiles, and the files that libtool tracks in their place.
void recording_outputs(const Recording *recording, Strings *paths);

// Adds the files under `root` that have changed since the recording began.
void recording_list_new(const char *records, const char *root, Strings *paths);

// Whether a file is a program or a shared library.
bool recording_is_runnable(const char *path);
