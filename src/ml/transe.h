// TransE (Bordes et al.): vectors for entities, such that head + relation lies near tail for each
// known triplet, and nearer than with another head or tail.
#pragma once

#include "util/random.h"

typedef struct {
    int entities, relations;
    const double *counts; // by head, relation and tail
} Triplets;

// Writes a vector of length 1 for each entity to `vectors`. Gives the share of the last triplets
// drawn that were nearer than their corruptions.
double transe_train(const Triplets *triplets, int dimensions, Random *random, float *vectors);
