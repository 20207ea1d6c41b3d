// A multi-armed bandit that gives more of the budget to the proposers that win races.
//
// A proposer is asked in proportion to its share in the strategy, times the square of its recent
// reward for each second spent. None is ever starved, since the best one changes as a search goes.
#pragma once

#include "search/proposer.h"

// Returns the index of a proposer that has a share and has not been `asked`, or -1.
int bandit_choose(const Strategy *strategy, const History *history, const bool *asked,
                  Random *random);
