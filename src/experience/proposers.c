#include "experience/proposers.h"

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
        int value = wanted ? space_coin(space, i, decision + length + 1) : UNSET;
        if (value != UNSET)
            point_set(point, i, value);
    }
}

Point precedent_point(const Precedent *precedent, const Space *space) {
    Point point = {0};
    // A recipe has no word on a level that its build had already.
    decide(space, (const char[]){'o', 'p', 't', '=', precedent->level, '\0'}, &point);
    for (int i = 0; i < precedent->winners->count; i++)
        decide(space, precedent->winners->items[i], &point);
    return point;
}

static int count_tries(const History *history, const Point *change) {
    int tries = 0;
    for (int i = 0; i < history->count; i++)
        tries += point_includes(&history->trials[i].point, change);
    return tries;
}

// Makes the change, if it has an effect and undoes nothing that this proposal has done.
static bool add_change(const Outlook *outlook, const Point *leader, const Point *change,
                       Point *point) {
    Point changed = *point, made = point_change(leader, point);
    point_apply(&changed, change);
    if (point_includes(point, change) || !subject_settle(outlook->subject, &changed) ||
        !point_includes(&changed, change) || !point_includes(&changed, &made) ||
        (made.count && !point_is_kin(outlook->history->space, leader, &changed)))
        return false;
    *point = changed;
    return true;
}

// Each hunch is first tried along with others, and if that loses, once more alone.
bool propose_nearest(const Outlook *outlook, Point *point) {
    const Recall *recall = outlook->subject->recall;
    const History *history = outlook->history;
    const Point *leader = &history->trials[history->leader].point;
    int taken = 0;
    *point = *leader;
    for (int i = 0;
         recall && i < recall->hunch_count && taken < BUNDLE && recall->hunches[i].hope > 0; i++) {
        Point change = {0};
        decide(history->space, recall->hunches[i].decision, &change);
        int tries = count_tries(history, &change);
        bool alone = tries || recall->hunches[i].expected <= 0 ||
                     !point_is_kin(history->space, &(Point){0}, &change);
        if (tries > 1 || (alone && taken) || !add_change(outlook, leader, &change, point))
            continue;
        taken = alone ? BUNDLE : taken + 1;
        if (alone && history_find(history, point) >= 0) {
            *point = *leader;
            taken = 0;
        }
    }
    return taken > 0;
}

bool propose_belief(const Outlook *outlook, Point *point) {
    const History *history = outlook->history;
    if (!outlook->subject->recall)
        return false;
    Strings decisions = {0};
    recall_draw(outlook->subject->recall, outlook->random, &decisions);
    *point = history->trials[history->leader].point;
    // Of two values for one knob, the one that wins more often comes first.
    for (int i = decisions.count - 1; i >= 0; i--)
        decide(history->space, decisions.items[i], point);
    strings_release(&decisions);
    return true;
}
