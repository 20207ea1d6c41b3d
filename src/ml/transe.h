// Learns vectors for entities by TransE (Bordes et al.). For each known triplet, head + relation
// comes to lie near tail, and nearer than with another head or tail.
#pragma once

#include "util/random.h"

typedef struct {
    int entities, relations;
    const double *counts; // by head, relation and tail
} Triplets;

// Writes a vector of length 1 for each entity to `vectors`. Returns the share of the last triplets
// drawn that were nearer than their corrupted copies.
double transe_train(const Triplets *triplets, int dimensions, Random *random, float *vectors);
