// A Bayesian network over boolean variables. Its structure is learned by K2 (Cooper and
// Herskovits): each node's parents are those earlier nodes that best explain it.
#pragma once

#include "util/random.h"

#include <stdbool.h>

enum { MOST_BAYES_NODES = 64, MOST_PARENTS = 3 };

typedef struct {
    int parents[MOST_PARENTS], parent_count;
    double chances[1 << MOST_PARENTS]; // of being true; the index has a bit for each true parent
} BayesNode;

// A network owns no memory, and may be copied.
typedef struct {
    BayesNode nodes[MOST_BAYES_NODES];
    int count;
} BayesNet;

// Each row is an observation, with a bit for each of `count` nodes.
void bayes_net_learn(BayesNet *net, int count, const uint64_t *rows, int row_count);
// Draws every node but the first `given`, whose values are taken from `evidence`.
uint64_t bayes_net_sample(const BayesNet *net, int given, uint64_t evidence, Random *random);
