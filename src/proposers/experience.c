#include "proposers/experience.h"

#include <math.h>
#include <string.h>

enum { BUNDLE = 3 };

// Of several knobs with one role, those with less than this share of the greatest stake are left
// out.
static const double least_stake = 0.3;

static bool has_role(const Knob *knob, const char *decision, size_t length) {
    return knob->role && strncmp(knob->role, decision, length) == 0 && !knob->role[length];
}

static void decide(const Space *space, const char *decision, Point *point) {
    size_t length = strcspn(decision, "=");
    double most = 0;
    for (int i = 0; i < space->count; i++)
        if (has_role(&space->knobs[i], decision, length))
            most = fmax(most, space->knobs[i].stake);
    for (int i = 0; i < space->count; i++) {
        const Knob *knob = &space->knobs[i];
        bool wanted = has_role(knob, decision, length) && knob->stake >= least_stake * most;
        int value = wanted ? space_intern(space, i, decision + length + 1) : UNSET;
        if (value != UNSET)
            point_set(point, i, value);
    }
}

Point past_tuning_point(const PastTuning *past_tuning, const Space *space) {
    Point point = {0};
    // A recipe has no word on a level that its build had already.
    decide(space, (const char[]){'o', 'p', 't', '=', past_tuning->level, '\0'}, &point);
    for (int i = 0; i < past_tuning->winners->count; i++)
        decide(space, past_tuning->winners->items[i], &point);
    return point;
}

static int count_tries(const History *history, const Point *change) {
    int tries = 0;
    for (int i = 0; i < history->count; i++)
        tries += point_includes(&history->trials[i].point, change);
    return tries;
}

// Makes the change, if it has an effect and undoes nothing that this proposal has done.
static bool add_change(const ProposerContext *proposer_context, const Point *incumbent,
                       const Point *change, Point *point) {
    Point changed = *point, made = point_change(incumbent, point);
    point_apply(&changed, change);
    if (point_includes(point, change) || !subject_normalise(proposer_context->subject, &changed) ||
        !point_includes(&changed, change) || !point_includes(&changed, &made) ||
        (made.count && !point_is_same_base(proposer_context->history->space, incumbent, &changed)))
        return false;
    *point = changed;
    return true;
}

// Each hunch is first tried along with others, and if that loses, once more alone.
bool propose_nearest(const ProposerContext *proposer_context, Point *point) {
    const Predictor *recall = proposer_context->subject->recall;
    const History *history = proposer_context->history;
    const Point *incumbent = &history->trials[history->incumbent].point;
    int taken = 0;
    *point = *incumbent;
    for (int i = 0; recall && i < recall->predicted_effect_count && taken < BUNDLE &&
                    recall->predicted_effects[i].hope > 0;
         i++) {
        Point change = {0};
        decide(history->space, recall->predicted_effects[i].decision, &change);
        int tries = count_tries(history, &change);
        bool alone = tries || recall->predicted_effects[i].expected <= 0 ||
                     !point_is_same_base(history->space, &(Point){0}, &change);
        if (tries > 1 || (alone && taken) ||
            !add_change(proposer_context, incumbent, &change, point))
            continue;
        taken = alone ? BUNDLE : taken + 1;
        if (alone && history_find(history, point) >= 0) {
            *point = *incumbent;
            taken = 0;
        }
    }
    return taken > 0;
}

bool propose_belief(const ProposerContext *proposer_context, Point *point) {
    const History *history = proposer_context->history;
    if (!proposer_context->subject->recall)
        return false;
    Strings decisions = {0};
    predictor_draw(proposer_context->subject->recall, proposer_context->random, &decisions);
    *point = history->trials[history->incumbent].point;
    // Of two values for one knob, the one that wins more often comes first.
    for (int i = decisions.count - 1; i >= 0; i--)
        decide(history->space, decisions.items[i], point);
    strings_release(&decisions);
    return true;
}
