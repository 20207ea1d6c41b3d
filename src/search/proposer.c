#include "search/proposer.h"

bool strategy_has(const Strategy *strategy, Propose *propose) {
    for (const Proposer *proposer = strategy->proposers; proposer->propose; proposer++)
        if (proposer->propose == propose)
            return true;
    return false;
}
