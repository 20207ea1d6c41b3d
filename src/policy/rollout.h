// Runs a policy through one episode, a step at a time.
#pragma once

#include "policy/policy.h"

typedef struct {
    const Policy *policy;
    Environment *environment;
    Actor actor;
    int step, action; // the number of steps taken, and the last action
    int before;       // the state before the last action
    uint64_t idle;    // a bit for each action that has changed nothing in the present state
    float values[MOST_ACTIONS];
    float *observations; // a row for each state so far
} PolicyRun;

// The environment must be at its start.
void policy_run_init(PolicyRun *run, const Policy *policy, Environment *environment);
void policy_run_release(PolicyRun *run);

// Returns the value of each action in the present state, or -INFINITY for one that is idle. Call
// this exactly once at each step.
const float *policy_run_observe(PolicyRun *run);
bool policy_run_act(PolicyRun *run, int action, Error *error);
