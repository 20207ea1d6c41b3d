// Seeded random numbers (SplitMix64): the same seed gives the same sequence on every machine.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state; // any value is a seed
} Random;

uint64_t random_bits(Random *random);
double random_unit(Random *random);          // in [0, 1)
int random_below(Random *random, int bound); // in [0, bound)
double random_normal(Random *random);        // mean 0, deviation 1

// Draws an index with a chance in proportion to its weight. Returns -1 if all weights are zero.
int random_weighted(Random *random, const double *weights, int count);
