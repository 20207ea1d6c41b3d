// Plays one episode of a training, and works out its rewards.
#pragma once

#include "policy/course.h"
#include "policy/policy.h"

// Actions, without the STOP that ends them.
typedef struct {
    int actions[MOST_STEPS];
    int length;
    float gain; // its logarithm, over the baseline
} Route;

// The route with a few actions put in, taken out or exchanged.
Route route_vary(Route route, const Policy *policy, Random *random);
// As a recipe has it. The caller frees it.
char *route_order(const Route *route, const Policy *policy);

typedef struct {
    bool scripted; // `route` is to be followed
    double chance; // or else: of a random action in place of the policy's
    Random random;

    Route route; // as it was played
    Episode episode;
    bool played, failed;
} Game;

// A pass that crashes and a program that misbehaves are no errors: they are penalised and logged.
bool game_play(Game *game, const Policy *policy, Reward reward, Environment *environment,
               Error *error);

// Plays some games of one program, unless it turns out to be unusable. Its memo is dropped if it
// has outgrown its share among so many `programs`.
bool games_play(Game *games, int count, const Policy *policy, Reward reward, Specimen *specimen,
                int programs, Bench *bench, Error *error);

// The reward for ending with this logarithm of a gain.
float outcome_reward(double gain);
