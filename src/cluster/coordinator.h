// The coordinator's end of a cluster: it sends tasks as bytes, and receives answers in any order.
//
// A task stays on disk until its answer is settled, so a run that is killed leaves both to the next
// run. A task whose result is not a valid answer is sent again, and given up after three tries.
#pragma once

#include "cluster/bundle.h"
#include "cluster/envelope.h"

typedef struct Cluster Cluster;

// The cluster has `folder` to itself. The options must outlive the cluster.
Cluster *cluster_open(const ClusterOptions *options, const Bundle *bundle, const char *folder,
                      Error *error);

// With `keep`, unsettled tasks and answers are left for the next run.
void cluster_close(Cluster *cluster, bool keep);

bool cluster_has_room(const Cluster *cluster);
bool cluster_send(Cluster *cluster, const Buffer *task, Error *error);

typedef enum {
    RECEIVED_NONE,       // nothing has come
    RECEIVED_IDLE,       // nothing has come, and no task is outstanding
    RECEIVED_UNFINISHED, // a task of an earlier run, which never came back
    RECEIVED_ANSWER,
} ReceivedKind;

// A received task or answer must be settled or rejected, and is valid until then.
typedef struct {
    ReceivedKind kind;
    Envelope task, answer;
} Received;

// With `patient`, waits until a result or more workers arrive. What an earlier run has left comes
// first, and until then the cluster has no room. Returns NULL on an error, such as the deadline
// (util/cancel.h).
const Received *cluster_receive(Cluster *cluster, bool patient, Error *error);
void cluster_settle(Cluster *cluster);

// Rejects an answer that the caller cannot use, so that its task is tried again.
bool cluster_reject(Cluster *cluster, const char *why, Error *error);

// Sets the error for a run that has got no answer.
bool cluster_was_idle(const Cluster *cluster, Error *error);
