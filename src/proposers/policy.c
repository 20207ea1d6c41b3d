// The proposer for the pass orders that a model has learned from other programs.
#include "proposers/strategies.h"

static bool has_been_tried(const History *history, const Point *change) {
    for (int i = 0; i < history->count; i++)
        if (point_includes(&history->trials[i].point, change))
            return true;
    return false;
}

bool propose_advice(const ProposerContext *context, Point *point) {
    const Subject *subject = context->subject;
    const History *history = context->history;
    for (const OrderSuggestion *suggestion = subject->suggestions;
         suggestion < subject->suggestions + subject->suggestion_count; suggestion++) {
        *point = history->trials[history->incumbent].point;
        point_apply(point, &suggestion->setting);
        point_apply(point, &suggestion->change);
        if (has_been_tried(history, &suggestion->change))
            continue;
        if (subject_normalise(subject, point) && point_includes(point, &suggestion->change))
            return true;
    }
    return false;
}
