// The state of one training, shared by train.c, which advances it, checkpoint.c, which keeps it,
// and repertoire.c, which ends it.
#pragma once

#include "policy/episode.h"
#include "policy/train.h"

typedef struct {
    Lab *lab;
    const Course *course;
    Hash identity; // of all that its course depends on
    Specimen **specimens;
    int count;
    Route *bests;  // for each; of length 0 until it has been played
    Policy policy; // its network is the agent's as it was at the end of the last round
    Agent agent;
    long draws; // of programs, unusable ones too
    Record record;
    struct Relay *relay; // NULL without a cluster
} Training;

enum { ROUND = 32 };

// The games of one program in one round. One worker plays them all, so that no two share its memo.
typedef struct {
    Specimen *specimen;
    Game *games;
    int count;
    bool done;
} Sitting;

// Starts the agent from the policy's network.
void training_start_agent(Training *training);

// Takes about as many measurements as the episodes did.
bool repertoire_choose(Training *training, Error *error);

bool checkpoint_save(const Training *training, const char *path, Error *error);

// The training has its lab, course, identity and specimens. One of another training is refused.
bool checkpoint_load(Training *training, const char *path, Error *error);
