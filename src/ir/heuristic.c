#include "ir/heuristic.h"

#include "util/text.h"

static const Term of_calls[] = {{"depth", 1},         {"heat", 4},    {"size", 40},
                                {"caller_size", 150}, {"callers", 4}, {"arguments", 3},
                                {"constants", 1},     {"local", 1},   {0}};
static const Term of_loops[] = {{"depth", 2},  {"heat", 5},  {"size", 20}, {"blocks", 3},
                                {"trips", 16}, {"calls", 1}, {"loads", 3}, {"stores", 1},
                                {"floats", 1}, {0}};
static const Term of_branches[] = {{"depth", 1},  {"heat", 5},   {"size", 6},
                                   {"bias", 0.5}, {"loaded", 1}, {0}};

const Heuristic heuristics[HEURISTIC_COUNT] = {
    {"formula.inline", "for each call: inline from 1 up, never from -1 down", of_calls},
    {"formula.unroll", "for each inner loop: its copies from 2 up, none from -1 down", of_loops},
    {"formula.prefetch", "for each inner loop: the cache lines to fetch ahead, from 1 up",
     of_loops},
    {"formula.select", "for each choice: a conditional move from 1 up, a branch from -1 down",
     of_branches},
};

const Heuristic *heuristic_named(const char *knob) {
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        if (text_equal(heuristics[i].knob, knob))
            return &heuristics[i];
    return NULL;
}
