// A recurrent deep Q-network: it learns what each action will bring, from replayed episodes.
//
// An episode is a few actions and then STOP, which is an action like the others, except that
// nothing follows it. So its value can be learned at every state where its reward is known,
// whatever was really done there.
#pragma once

#include "ml/adam.h"
#include "ml/lstm.h"

enum { STOP = 0, MOST_STEPS = 16, MOST_ACTIONS = 64 };

// It has `length` states, and an action at each; the last of these is STOP unless the episode
// broke.
typedef struct {
    int length;
    int actions[MOST_STEPS + 1];
    float rewards[MOST_STEPS + 1];      // of the actions but STOP
    float stop_rewards[MOST_STEPS + 1]; // that STOP has or would have brought; NAN if unknown
    float *observations;                // a row for each state
} Episode;

// How it learns.
typedef struct {
    int steps;    // the most actions before STOP
    int capacity; // of the replay, in episodes
    int batch;    // episodes in an update
    int refresh;  // updates between two copies to the target network
    float rate, discount;
    float knee;    // the error beyond which the loss grows only linearly
    bool double_q; // the learner picks the next action, and the target network values it
    float trace;   // Peng's λ: the share of a target that is what really followed; 0 for one step
    int updates;   // over which the rate falls to nearly nothing; 0 keeps it
} Lesson;

typedef struct {
    Lesson lesson;
    Network network, target;
    Adam adam;
    Episode *replay; // a ring
    int seen;        // episodes so far
    Activations batch, target_batch, slopes;
    float *gradient;
} Dqn;

void dqn_init(Dqn *agent, Shape shape, Lesson lesson, Random *random);
void dqn_release(Dqn *agent);

// Takes over the episode's observations.
void dqn_remember(Dqn *agent, const Episode *episode);
int dqn_remembered(const Dqn *agent);

// One update, on a random batch. Gives its loss.
double dqn_learn(Dqn *agent, Random *random);

// A network on its way through one episode.
typedef struct {
    const Network *network;
    Activations activations;
    int step;
} Actor;

void actor_init(Actor *actor, const Network *network);
void actor_release(Actor *actor);

// Takes in the next state, and gives the value of each action there. `before` is the action that
// led to it, and STOP at the start.
const float *actor_see(Actor *actor, const float *observation, int before);

// The first action with the highest value.
int best_action(const float *values, int count);
