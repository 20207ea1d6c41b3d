#include "proposers/experience.h"

#include "proposers/strategies.h"

#include <math.h>
#include <string.h>

enum { MOST_TOGETHER = 3 };

// Of several knobs with one role, those with less than this share of the greatest stake are left
// out.
static const double least_cost_share = 0.3;

static bool has_role(const Knob *knob, const char *decision, size_t length) {
    return knob->role && strncmp(knob->role, decision, length) == 0 && !knob->role[length];
}

// `decision` is ROLE=VALUE.
static void apply_decision(const Space *space, const char *decision, Point *point) {
    size_t length = strcspn(decision, "=");
    double most = 0;
    for (int i = 0; i < space->count; i++)
        if (has_role(&space->knobs[i], decision, length))
            most = fmax(most, space->knobs[i].cost_share);
    for (int i = 0; i < space->count; i++) {
        const Knob *knob = &space->knobs[i];
        if (!has_role(knob, decision, length) || knob->cost_share < least_cost_share * most)
            continue;
        int value = space_intern(space, i, decision + length + 1);
        if (value != UNSET)
            point_set(point, i, value);
    }
}

Point past_tuning_point(const PastTuning *past_tuning, const Space *space) {
    Point point = {0};
    // A recipe does not state the level if its build had that level already.
    apply_decision(space, (const char[]){'o', 'p', 't', '=', past_tuning->level, '\0'}, &point);
    for (int i = 0; i < past_tuning->winners->count; i++)
        apply_decision(space, past_tuning->winners->items[i], &point);
    return point;
}

static int count_tries(const History *history, const Point *change) {
    int tries = 0;
    for (int i = 0; i < history->count; i++)
        tries += point_includes(&history->trials[i].point, change);
    return tries;
}

// Makes the change, if it has an effect and undoes nothing that this proposal has done.
static bool add_change(const ProposerContext *context, const Point *incumbent, const Point *change,
                       Point *point) {
    if (point_includes(point, change))
        return false;
    Point made = point_change(incumbent, point);
    Point changed = *point;
    point_apply(&changed, change);
    if (!subject_normalise(context->subject, &changed))
        return false;
    if (!point_includes(&changed, change) || !point_includes(&changed, &made))
        return false;
    if (made.count && !point_is_same_base(context->history->space, incumbent, &changed))
        return false;
    *point = changed;
    return true;
}

// Each promising decision is first tried along with others, and if that loses, once more alone.
bool propose_nearest(const ProposerContext *context, Point *point) {
    const Predictor *predictor = context->subject->recall;
    const History *history = context->history;
    const Point *incumbent = &history->trials[history->incumbent].point;
    *point = *incumbent;
    if (!predictor)
        return false;
    int taken = 0;
    for (int i = 0; i < predictor->predicted_effect_count && taken < MOST_TOGETHER; i++) {
        const PredictedEffect *effect = &predictor->predicted_effects[i];
        if (effect->upside <= 0)
            break;
        Point change = {0};
        apply_decision(history->space, effect->decision, &change);
        int tries = count_tries(history, &change);
        bool alone = tries || effect->expected <= 0 ||
                     !point_is_same_base(history->space, &(Point){0}, &change);
        if (tries > 1 || (alone && taken))
            continue;
        if (!add_change(context, incumbent, &change, point))
            continue;
        taken = alone ? MOST_TOGETHER : taken + 1;
        if (alone && history_find(history, point) >= 0) {
            *point = *incumbent;
            taken = 0;
        }
    }
    return taken > 0;
}

bool propose_belief(const ProposerContext *context, Point *point) {
    const History *history = context->history;
    if (!context->subject->recall)
        return false;
    Strings decisions = {0};
    predictor_draw(context->subject->recall, context->random, &decisions);
    *point = history->trials[history->incumbent].point;
    // Of two values for one knob, the one that wins more often comes first.
    for (int i = decisions.count - 1; i >= 0; i--)
        apply_decision(history->space, decisions.items[i], point);
    strings_release(&decisions);
    return true;
}
