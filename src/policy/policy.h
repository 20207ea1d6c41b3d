// Loads and saves a policy, which is a trained model: what it observes, its actions, and its
// network. docs/learning.md describes the file.
#pragma once

#include "ml/dqn.h"
#include "ml/safetensors.h"
#include "policy/actions.h"
#include "policy/environment.h"
#include "policy/observation.h"

enum { POLICY_VERSION = 1, MOST_WIDTH = 1024, MOST_PORTFOLIO = 8 };

// Starts as {0}.
typedef struct {
    Cost cost;
    ActionSpace space;
    Strings actions; // each a step of an order; STOP first
    int steps;       // the most in an order
    Observer observer;
    Network network;
    Strings portfolio; // orders that often win where the network's does not, the likeliest first
    long episodes, programs; // that it has learned from
} Policy;

void policy_release(Policy *policy);

// Returns `named`, or if that is NULL the model that comes with honecc for the level of this cost.
// The caller frees the path.
char *policy_path(const char *named, Cost cost);

// Refuses an existing file that is not a model, or is one of a newer format.
bool policy_may_replace(const char *path, Error *error);

bool policy_load(const char *path, Policy *policy, Error *error);
bool policy_save(const Policy *policy, const char *path, Error *error);

// These serve files that hold more than the policy.
void policy_put(const Policy *policy, Tensors *tensors);
bool policy_get(const Tensors *tensors, const char *path, Policy *policy, Error *error);

// Refuses a model that is for another level or pipeline, and makes the pool extract the features
// that the model needs.
bool policy_prepare_pool(const Policy *policy, const char *path, WorkerPool *pool, Error *error);
