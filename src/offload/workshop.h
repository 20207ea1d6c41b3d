// Builds and runs a project with other texts in place of its sources, which are never touched.
//
// The user's build is recorded once. Its steps are then replayed, with clang told to read each
// draft instead of its file.
#pragma once

#include "build/replay.h"
#include "measure/arena.h"
#include "offload/draft.h"
#include "offload/trace.h"
#include "program/project.h"

typedef struct {
    Project *project;
    const Request *request;
    Recording recording;
    Replay replay;
    Arena arena;
    Drafts originals; // all that the compiles read, but for the system's headers
    Contender baseline;
    char *events; // a folder outside any view
} Workshop;

// Builds, studies and traces the project as it is. Fails if it does not offload, lacks a map,
// or if its first runs are not over by the deadline, a time of clock_now().
bool workshop_open(Workshop *workshop, Project *project, const Request *request, double deadline,
                   Trace *trace, Error *error);
void workshop_close(Workshop *workshop);

// Adds the flags that have a compile read the drafts.
bool workshop_remap(const Workshop *workshop, const Drafts *drafts, const Node *node,
                    Strings *flags, Error *error);
// `content` is 0 if the drafts do not build.
bool workshop_build(Workshop *workshop, const Drafts *drafts, Contender *contender, Hash *content,
                    Error *error);
// Runs the workloads, with nonsense in all new memory of a device that is the host.
bool workshop_trace(const Workshop *workshop, const Contender *contender, Trace *trace,
                    Fault *fault, Error *error);
// Times two builds for a claim.
bool workshop_measure(const Workshop *workshop, const Contender *a, const Contender *b,
                      Verdict *verdict, Error *error);
// The seconds that this takes.
double workshop_measuring_seconds(const Workshop *workshop);
