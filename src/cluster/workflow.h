// Runs one batch of tasks as one run of Makeflow.
//
// A workflow's rules are fixed at its start, but a search knows its next task only when an earlier
// one is back, and a Work Queue worker forgets its files whenever a workflow ends. So each task has
// two rules. The first, its gate, runs on the coordinator: it waits for a name to come through a
// pipe, and moves that file from ../new/ to task.N. The second turns task.N into result.N on a
// worker.
//
// No rule contains text from the user.
#pragma once

#include "cluster/engine.h"
#include "cluster/log_tail.h"
#include "process/process.h"
#include "util/hash.h"

#define NEW_FOLDER "new"

// A gate gets an empty name when the coordinator is killed. Without a prefix it would then move the
// folder itself.
#define NEW_PREFIX NEW_FOLDER "/task."

typedef struct {
    Hash name;
    int cores;
} WorkerInfo;

typedef struct {
    char *folder;
    int size, fed, returned;
    int pipe;
    Process makeflow;
    bool running;
    LogTail states, transactions;
    WorkerInfo *workers; // only with Work Queue
    int worker_count;
} Workflow;

typedef struct {
    const ClusterOptions *options;
    const char *folder;  // holds the bundle and new/, and gets a folder for each workflow
    const char *scratch; // private; holds the stripped password, and ENGINE_LOCAL's daemons
    bool whole;          // as in the bundle
} WorkflowConfig;

bool workflow_start(Workflow *workflow, const WorkflowConfig *config, Error *error);

// Kills Makeflow, after it has cancelled its jobs in a batch system. The files stay.
void workflow_stop(Workflow *workflow, const WorkflowConfig *config);

// Passes new/task.ID to a gate. Returns false if the workflow or its pipe is full.
bool workflow_feed(Workflow *workflow, Hash id);

// Sets `number` to the N of a result that has come, or to -1. Fails if Makeflow has given up.
bool workflow_poll(Workflow *workflow, int *number, Error *error);
