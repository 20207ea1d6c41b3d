// Proposers that ask the model before anything is built.
#include "search/moves.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PARENTS = 12, BEST_PARENTS = 5, MOST_HARVESTED = 8 };

// Points to rank: around the leader, around each other parent, from anywhere, and around the best
// of all those.
enum { AROUND_LEADER = 120, AROUND_OTHERS = 30, ANYWHERE = 400, AROUND_BEST = 60 };

// In the model's unit: a step that is expected to give less is not worth a line in a recipe.
static const double least_credit = 0.01;

typedef struct {
    const Outlook *outlook;
    Index seen;
    Point best;
    double score;
} Ranking;

static void rank(Ranking *ranking, const Point *parent, Point point) {
    const Outlook *outlook = ranking->outlook;
    const History *history = outlook->history;
    if (!subject_settle(outlook->subject, &point) || history_find(history, &point) >= 0 ||
        index_get(&ranking->seen, point_hash(&point)) >= 0)
        return;
    index_put(&ranking->seen, point_hash(&point), 0);
    double score =
        model_hopes(outlook->model, &point) / subject_price(outlook->subject, parent, &point);
    if (score > ranking->score) {
        ranking->score = score;
        ranking->best = point;
    }
}

static void rank_around(Ranking *ranking, Point parent, int count) {
    Moves moves;
    moves_init(&moves, ranking->outlook, &parent);
    for (int i = 0; i < count; i++) {
        rank(ranking, &parent, moves_near(&moves));
        if (i % 3 == 0)
            rank(ranking, &parent, moves_wide(&moves));
    }
    moves_release(&moves);
}

static int add_parent(int *parents, int count, int trial) {
    for (int i = 0; i < count; i++)
        if (parents[i] == trial)
            return count;
    if (trial >= 0 && count < MOST_PARENTS)
        parents[count++] = trial;
    return count;
}

// The best trials, and for each major knob the best that disagrees with the leader on it.
static int choose_parents(const History *history, int *parents) {
    const Point *leader = &history->trials[history->leader].point;
    int count = history_best(history, BEST_PARENTS, parents);
    for (int knob = 0; knob < history->space->count; knob++) {
        int rival = -1;
        for (int i = 0; history->space->knobs[knob].major && i < history->count; i++) {
            const Trial *trial = &history->trials[i];
            if (trial->state == TRIAL_MEASURED &&
                point_get(&trial->point, knob) != point_get(leader, knob) &&
                (rival < 0 || trial->gain > history->trials[rival].gain))
                rival = i;
        }
        count = add_parent(parents, count, rival);
    }
    return count;
}

bool propose_surrogate(const Outlook *outlook, Point *point) {
    const History *history = outlook->history;
    model_update(outlook->model, outlook->noise);
    Ranking ranking = {.outlook = outlook, .score = -1};
    int parents[MOST_PARENTS], count = choose_parents(history, parents);
    rank_around(&ranking, history->trials[history->leader].point, AROUND_LEADER);
    for (int i = 0; i < count; i++)
        if (parents[i] != history->leader)
            rank_around(&ranking, history->trials[parents[i]].point, AROUND_OTHERS);
    for (int i = 0; outlook->subject->draw && i < ANYWHERE; i++)
        rank(&ranking, &history->trials[history->leader].point,
             outlook->subject->draw(outlook->subject->self, outlook->random));
    if (outlook->subject->draw && ranking.score > 0)
        rank_around(&ranking, ranking.best, AROUND_BEST);
    index_release(&ranking.seen);
    *point = ranking.best;
    return ranking.score >= 0;
}

// Takes the one step, of all that some trial has taken, that the model expects most of.
static bool take_best_step(const Outlook *outlook, Point *point) {
    const History *history = outlook->history;
    Point best = *point;
    double most = model_expects(outlook->model, point) + least_credit;
    Index seen = {0};
    for (int i = -1; i < history->count; i++) {
        Point steps = i < 0 ? point_change(point, &(Point){0}) : history->trials[i].change;
        for (const Choice *step = steps.choices; step < steps.choices + steps.count; step++) {
            Hash key = hash_bytes(0, step, sizeof *step);
            if (index_get(&seen, key) >= 0)
                continue;
            index_put(&seen, key, 0);
            Point next = *point;
            point_set(&next, step->knob, step->value);
            double expected = subject_settle(outlook->subject, &next)
                                  ? model_expects(outlook->model, &next)
                                  : most;
            if (expected > most) {
                most = expected;
                best = next;
            }
        }
    }
    index_release(&seen);
    bool stepped = !point_equal(point, &best);
    *point = best;
    return stepped;
}

bool propose_harvest(const Outlook *outlook, Point *point) {
    model_update(outlook->model, outlook->noise);
    *point = outlook->history->trials[outlook->history->leader].point;
    int steps = 0;
    while (steps < MOST_HARVESTED && take_best_step(outlook, point))
        steps++;
    return steps > 0;
}
