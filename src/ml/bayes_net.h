// A Bayesian network over things that are true or false. Its structure is learned by K2 (Cooper and
// Herskovits): each node takes the earlier ones as parents that best explain it.
#pragma once

#include "util/random.h"

#include <stdbool.h>

enum { MOST_BELIEFS = 64, MOST_PARENTS = 3 };

typedef struct {
    int parents[MOST_PARENTS], parent_count;
    double chances[1 << MOST_PARENTS]; // with a bit for each parent that is true
} BayesNode;

// A plain value.
typedef struct {
    BayesNode nodes[MOST_BELIEFS];
    int count;
} BayesNet;

// Each row is an observation, with a bit for each of `count` nodes.
void bayes_net_learn(BayesNet *belief, int count, const uint64_t *rows, int row_count);
// Draws all nodes but the first `given`, which are as in `evidence`.
uint64_t bayes_net_sample(const BayesNet *belief, int given, uint64_t evidence, Random *random);
