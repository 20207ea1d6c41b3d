// Builds and runs a project with other texts in place of its sources, which are never touched.
//
// The user's build is recorded once. Its steps are then replayed, with clang told to read each
// draft instead of its file.
#pragma once

#include "build/replay.h"
#include "offload/source/buffer.h"
#include "offload/trace/trace.h"
#include "project/project.h"
#include "workload/runner.h"

typedef struct {
    Project *project;
    const Request *request;
    Recording recording;
    Replay replay;
    Runner runner;
    SourceBuffers originals; // all that the compiles read, but for the system's headers
    Executable baseline;
    double deadline;
    char *events; // a folder outside any view
} OffloadProject;

// Builds, studies and traces the project as it is. Fails if it does not offload, lacks a map,
// or if its first runs are not over by the deadline, a time of clock_now().
bool offload_project_open(OffloadProject *offload, Project *project, const Request *request,
                          double deadline, Trace *trace, Error *error);
void offload_project_close(OffloadProject *offload);

// Adds the flags that have a compile read the drafts.
bool offload_project_remap(const OffloadProject *offload, const SourceBuffers *buffers,
                           const Node *node, Strings *flags, Error *error);
// `content` is 0 if the drafts do not build.
bool offload_project_build(OffloadProject *offload, const SourceBuffers *buffers,
                           Executable *executable, Hash *content, Error *error);
// Runs the workloads, with nonsense in all new memory of a device that is the host.
bool offload_project_trace(const OffloadProject *offload, const Executable *executable,
                           Trace *trace, Fault *fault, Error *error);
// Times two builds for a claim.
bool offload_project_measure(const OffloadProject *offload, const Executable *a,
                             const Executable *b, Comparison *verdict, Error *error);
// The seconds that this takes.
double offload_project_measuring_seconds(const OffloadProject *offload);
