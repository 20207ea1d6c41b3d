// Chooses a policy's portfolio: a few fixed orders that between them win where its greedy order
// does not.
#pragma once

#include "train/internal.h"

// Takes about as many measurements as the training's episodes did.
bool portfolio_choose(Training *training, Error *error);
