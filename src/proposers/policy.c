// The proposer for what a model has learned from other programs.
#include "search/proposer.h"

static bool has_been_tried(const History *history, const Point *change) {
    for (int i = 0; i < history->count; i++)
        if (point_includes(&history->trials[i].point, change))
            return true;
    return false;
}

bool propose_advice(const ProposerContext *proposer_context, Point *point) {
    const Subject *subject = proposer_context->subject;
    const History *history = proposer_context->history;
    for (const OrderSuggestion *tip = subject->tips; tip < subject->tips + subject->tip_count;
         tip++) {
        *point = history->trials[history->incumbent].point;
        point_apply(point, &tip->setting);
        point_apply(point, &tip->change);
        if (!has_been_tried(history, &tip->change) && subject_normalise(subject, point) &&
            point_includes(point, &tip->change))
            return true;
    }
    return false;
}

bool strategy_has(const Strategy *strategy, Propose *propose) {
    for (const Proposer *proposer = strategy->proposers; proposer->propose; proposer++)
        if (proposer->propose == propose)
            return true;
    return false;
}
