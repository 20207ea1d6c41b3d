// One batch of tasks, as one run of Makeflow.
//
// A workflow's rules are fixed at its start, but a search knows its next task only when an earlier
// one is back, and a Work Queue worker forgets its files whenever a workflow ends. So each task has
// two rules. Its gate runs at home, waits for a name to come through a pipe, and takes that file
// from ../new/ as task.N. The other rule turns task.N into result.N on a worker.
//
// No text of the user's stands in a rule.
#pragma once

#include "cluster/engine.h"
#include "cluster/log_tail.h"
#include "process/process.h"
#include "util/hash.h"

#define NEW_FOLDER "new"

// A gate gets no name when home is killed. Without a prefix it would then take the folder itself.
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
    WorkerInfo *hands; // Work Queue's workers
    int hand_count;
} Workflow;

typedef struct {
    const ClusterOptions *options;
    const char *folder;  // holds the bundle and new/, and gets a folder for each workflow
    const char *scratch; // private; holds the bare password, and the stations of ENGINE_LOCAL
    bool whole;          // as in the bundle
} WorkflowConfig;

bool workflow_start(Workflow *workflow, const WorkflowConfig *workflow_config, Error *error);

// Kills Makeflow, after it has taken back what it has given to a batch system. The files stay.
void workflow_stop(Workflow *workflow, const WorkflowConfig *workflow_config);

// Hands new/task.ID to a gate. False if the workflow takes no more, for now or for good.
bool workflow_feed(Workflow *workflow, Hash id);

// Gives the N of a result that has come, or -1. Fails if Makeflow has given up.
bool workflow_poll(Workflow *workflow, int *number, Error *error);
