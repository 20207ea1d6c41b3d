// A recurrent deep Q-network, which learns the value of each action from replayed episodes.
//
// An episode is a few actions and then STOP, which is an action like the others, except that
// nothing follows it. So its value can be learned at every state where its reward is known,
// whatever was really done there.
#pragma once

#include "ml/adam.h"
#include "ml/lstm.h"

enum { STOP = 0, MOST_STEPS = 16, MOST_ACTIONS = 64 };

// An episode has `length` states, and an action at each. The last action is STOP, unless the
// episode failed.
typedef struct {
    int length;
    int actions[MOST_STEPS + 1];
    float rewards[MOST_STEPS + 1];      // of the actions other than STOP
    float stop_rewards[MOST_STEPS + 1]; // of stopping at each state; NAN if unknown
    float *observations;                // a row for each state
} Episode;

// The hyperparameters of learning.
typedef struct {
    int steps;    // the most actions before STOP
    int capacity; // of the replay, in episodes
    int batch;    // episodes in an update
    int refresh;  // updates between two copies to the target network
    float rate, discount;
    float huber_delta; // Huber's δ: the error beyond which the loss grows only linearly
    bool double_q;     // the learner picks the next action, and the target network values it
    float trace; // Peng's λ: the share of a target that is what really followed; 0 for one step
    int updates; // over which the rate decays to nearly 0; 0 keeps it constant
} DqnOptions;

typedef struct {
    DqnOptions lesson;
    Network network, target;
    Adam adam;
    Episode *replay; // a ring
    int seen;        // episodes so far
    Activations batch, target_batch, slopes;
    float *gradient;
} Dqn;

void dqn_init(Dqn *dqn, Shape shape, DqnOptions lesson, Random *random);
void dqn_release(Dqn *dqn);

// Adds an episode to the replay buffer, and takes ownership of its observations.
void dqn_remember(Dqn *dqn, const Episode *episode);
int dqn_remembered(const Dqn *dqn);

// Makes one update on a random batch, and returns the batch's loss.
double dqn_learn(Dqn *dqn, Random *random);

// An actor runs a network through one episode, step by step.
typedef struct {
    const Network *network;
    Activations activations;
    int step;
} Actor;

void actor_init(Actor *actor, const Network *network);
void actor_release(Actor *actor);

// Feeds in the next state, and returns the value of each action there. `previous_action` led to
// that state, and is STOP at the start.
const float *actor_see(Actor *actor, const float *observation, int previous_action);

// Returns the first action with the highest value.
int best_action(const float *values, int count);
