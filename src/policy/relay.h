// A training on a cluster. The relay, at home, makes a task of each sitting, and an annex, in a
// worker's station, plays it. A task is the policy with the games' plans, and its answer their
// routes and episodes, both as tensors.
//
// Answers are kept, by the hash of their task, until a checkpoint holds what was learned from them.
// A training that goes on from the last one makes the same tasks again, and so finds them.
#pragma once

#include "policy/training.h"

#define TRAINING_TRADE "train"

typedef struct Relay Relay;

// Sets the training's relay. Its files lie beside the checkpoint.
bool relay_open(Training *training, const Corpus *corpus, const char *checkpoint, Error *error);
void relay_close(Relay *relay, bool keep);

bool relay_send(Training *training, Sitting *sittings, int count, Error *error);

// Waits for the workers. A sitting that none of them could play is not `done`.
bool relay_collect(Training *training, Sitting *sittings, int count, Error *error);

// After a checkpoint.
void relay_forget(const Relay *relay);

// Of the clang that trains. The caller frees it.
char *relay_compiler(void);

typedef struct Annex Annex;

Annex *annex_open(Setup setup, const Strings *brief, Error *error);
bool annex_serve(Annex *annex, const Buffer *task, Buffer *answer, Error *error);
void annex_close(Annex *annex);
