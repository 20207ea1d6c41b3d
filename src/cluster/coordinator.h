// Home's end of a cluster: tasks go out as bytes, and answers come back in any order.
//
// A task is a file until its answer is settled, so a run that is killed leaves both to the next.
// One whose result is no sound answer is sent again, and given up after three tries.
#pragma once

#include "cluster/bundle.h"
#include "cluster/envelope.h"

typedef struct Cluster Cluster;

// `folder` is the cluster's own. The options must outlast it.
Cluster *cluster_open(const ClusterOptions *options, const Bundle *bundle, const char *folder,
                      Error *error);

// With `keep`, what is not settled is left for the next run.
void cluster_close(Cluster *cluster, bool keep);

bool cluster_has_room(const Cluster *cluster);
bool cluster_send(Cluster *cluster, const Buffer *task, Error *error);

typedef enum {
    RECEIVED_NONE,       // nothing has come
    RECEIVED_IDLE,       // and nothing will
    RECEIVED_UNFINISHED, // a task of an earlier run, which never came back
    RECEIVED_ANSWER,
} ReceivedKind;

// It lasts until it is settled or rejected, one of which must follow each task and answer.
typedef struct {
    ReceivedKind kind;
    Envelope task, answer;
} Received;

// With `patient` it waits for a delivery, or for more workers. What an earlier run has left comes
// first, and until then there is no room. NULL on an error, such as the deadline (util/cancel.h).
const Received *cluster_receive(Cluster *cluster, bool patient, Error *error);
void cluster_settle(Cluster *cluster);

// For an answer that makes no sense.
bool cluster_reject(Cluster *cluster, const char *why, Error *error);

// Sets the error for a run that has got no answer.
bool cluster_was_idle(const Cluster *cluster, Error *error);
