// What earlier tunings say about a new program, by two methods.
//
// Nearest neighbours (MILEPOST GCC): the precedents count by how like the program they are.
// A Bayesian network (COBAYN): it learns which decisions win together, and on which kind of
// program.
#pragma once

#include "experience/precedent.h"
#include "ml/belief.h"

enum { MOST_NEAREST = 3 };

// What the neighbours have found a decision to do, in log gain.
typedef struct {
    const char *decision;
    double expected, error;
    double hope; // with each loss taken as 0, since a search does not keep it
    int seen;    // in so many tunings
} Hunch;

// It points into its precedents. Starts as {0}, which recalls nothing.
typedef struct Recall {
    Precedents precedents;
    const Precedent *nearest[MOST_NEAREST]; // that have a winner; the rest are NULL
    Hunch *hunches;                         // the most hopeful first
    int hunch_count;
    Belief belief;
    const char *beliefs[MOST_BELIEFS]; // the decision of each node; NULL for those of the evidence
    uint64_t evidence;
} Recall;

// Takes the precedents over.
void recall_init(Recall *recall, Precedents *precedents, const Traits *traits);
void recall_release(Recall *recall);
// Adds the decisions of one draw from the network.
void recall_draw(const Recall *recall, Random *random, Strings *decisions);
// Adds the decisions that are worth taking with nothing measured, the best first: those that
// clearly gain on the neighbours, and those that the network expects and that lose nothing there.
void recall_guess(const Recall *recall, Strings *decisions);
