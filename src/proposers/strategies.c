#include "proposers/strategies.h"

#include "util/memory.h"

const Strategy strategies[] = {
    {.name = "learning",
     .presets_first = true,
     .proposers = {{PROPOSER(merge), .chance = 1},
                   {PROPOSER(surrogate), .share = 6, .cost_aware = true},
                   {PROPOSER(sweep), .share = 3},
                   {PROPOSER(parts), .share = 12},
                   {PROPOSER(advice), .share = 1},
                   {PROPOSER(nearest), .share = 6},
                   {PROPOSER(formula), .share = 1}}},
    {.name = "local",
     .presets_first = true,
     .proposers = {{PROPOSER(merge), .chance = 1},
                   {PROPOSER(blend), .chance = 0.2},
                   {PROPOSER(neighbour), .chance = 1}}},
    {.name = "random", .proposers = {{PROPOSER(random), .chance = 1}}},
    {.name = "policy",
     .proposers = {{PROPOSER(merge), .chance = 1}, {PROPOSER(advice), .chance = 1}}},
    {.name = "nearest",
     .presets_first = true,
     .proposers = {{PROPOSER(merge), .chance = 1}, {PROPOSER(nearest), .chance = 1}}},
    {.name = "bayes",
     .presets_first = true,
     .proposers = {{PROPOSER(merge), .chance = 1}, {PROPOSER(belief), .chance = 1}}},
    {.name = "evolve",
     .presets_first = true,
     .proposers = {{PROPOSER(merge), .chance = 1}, {PROPOSER(formula), .chance = 1}}},
};

const int strategy_count = COUNT(strategies);
_Static_assert(COUNT(strategies) <= MOST_STRATEGIES, "raise MOST_STRATEGIES");
