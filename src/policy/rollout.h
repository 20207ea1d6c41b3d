// A policy on its way through one episode.
#pragma once

#include "policy/policy.h"

typedef struct {
    const Policy *policy;
    Environment *environment;
    Actor actor;
    int step, action; // the last one taken
    int before;       // the state before it
    uint64_t idle;    // a bit for each action that has changed nothing in the present state
    float values[MOST_ACTIONS];
    float *observations; // a row for each state so far
} Player;

// The environment is at its start.
void player_init(Player *player, const Policy *policy, Environment *environment);
void player_release(Player *player);

// The value of each action in the present state; -INFINITY for one that is idle. To be called once
// at each step.
const float *player_look(Player *player);
bool player_act(Player *player, int action, Error *error);
