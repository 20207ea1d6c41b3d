// Gives the budget to the proposers that pay.
//
// Each is asked in proportion to its share in the strategy, times the square of what its recent
// trials have won for their price. None is ever starved, since what pays changes as a search goes.
#pragma once

#include "search/proposer.h"

// The index of the proposer to ask, among those that have a share and are not `spent`; or -1.
int bandit_choose(const Strategy *strategy, const History *history, const bool *spent,
                  Random *random);
