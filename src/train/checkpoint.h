// Saves and resumes an unfinished training. A checkpoint is a model file that also holds the agent,
// its replay buffer, the best action sequences and the learning curve.
#pragma once

#include "train/internal.h"

bool checkpoint_save(const Training *training, const char *path, Error *error);

// The training must have its pool, options, identity and programs. A checkpoint of another training
// is refused.
bool checkpoint_load(Training *training, const char *path, Error *error);
