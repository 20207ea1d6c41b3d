// The proposer that asks the surrogate before anything is built.
#include "proposers/mutate.h"
#include "proposers/strategies.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PARENTS = 12, BEST_PARENTS = 5 };

// Points to rank: around the incumbent, around each other parent, from anywhere, and around the
// best of all those.
enum { AROUND_INCUMBENT = 120, AROUND_OTHERS = 30, ANYWHERE = 400, AROUND_BEST = 60 };

// A process that is fitted to a few points is too sure of itself, and stays near the first good
// one. So in a space whose best point may lie anywhere, its deviation counts this many times in
// every other trial. The trials between still refine the best.
static const double wide_exploration = 2;

typedef struct {
    const ProposerContext *context;
    double exploration;
    Index seen;
    Point best;
    double score;
} PointRanking;

static void rank(PointRanking *ranking, const Point *parent, Point point) {
    const ProposerContext *context = ranking->context;
    const History *history = context->history;
    if (!subject_normalise(context->subject, &point))
        return;
    if (history_find(history, &point) >= 0 || index_get(&ranking->seen, point_hash(&point)) >= 0)
        return;
    index_put(&ranking->seen, point_hash(&point), 0);
    double score =
        surrogate_expected_improvement(context->surrogate, &point, ranking->exploration) /
        subject_expected_seconds(context->subject, parent, &point);
    if (score > ranking->score) {
        ranking->score = score;
        ranking->best = point;
    }
}

static void rank_around(PointRanking *ranking, Point parent, int count) {
    Mutator mutator;
    mutator_init(&mutator, ranking->context, &parent);
    for (int i = 0; i < count; i++) {
        rank(ranking, &parent, mutator_near(&mutator));
        if (i % 3 == 0)
            rank(ranking, &parent, mutator_wide(&mutator));
    }
    mutator_release(&mutator);
}

static int add_parent(int *parents, int count, int trial) {
    for (int i = 0; i < count; i++)
        if (parents[i] == trial)
            return count;
    if (trial >= 0 && count < MOST_PARENTS)
        parents[count++] = trial;
    return count;
}

// Lists the best trials, and for each major knob the best that disagrees with the incumbent on it.
static int choose_parents(const History *history, int *parents) {
    const Point *incumbent = &history->trials[history->incumbent].point;
    int count = history_best(history, BEST_PARENTS, parents);
    for (int knob = 0; knob < history->space->count; knob++) {
        if (!history->space->knobs[knob].is_base)
            continue;
        int best = -1;
        for (int i = 0; i < history->count; i++) {
            const Trial *trial = &history->trials[i];
            if (trial->state == TRIAL_MEASURED &&
                point_get(&trial->point, knob) != point_get(incumbent, knob) &&
                (best < 0 || trial->gain > history->trials[best].gain))
                best = i;
        }
        count = add_parent(parents, count, best);
    }
    return count;
}

bool propose_surrogate(const ProposerContext *context, Point *point) {
    const Subject *subject = context->subject;
    const History *history = context->history;
    const Point *incumbent = &history->trials[history->incumbent].point;
    surrogate_update(context->surrogate, context->noise);
    bool explores = subject->draw && history->count % 2;
    PointRanking ranking = {
        .context = context, .exploration = explores ? wide_exploration : 1, .score = -1};
    int parents[MOST_PARENTS];
    int count = choose_parents(history, parents);
    rank_around(&ranking, *incumbent, AROUND_INCUMBENT);
    for (int i = 0; i < count; i++)
        if (parents[i] != history->incumbent)
            rank_around(&ranking, history->trials[parents[i]].point, AROUND_OTHERS);
    if (subject->draw) {
        for (int i = 0; i < ANYWHERE; i++)
            rank(&ranking, incumbent, subject->draw(subject->self, context->random));
        if (ranking.score > 0)
            rank_around(&ranking, ranking.best, AROUND_BEST);
    }
    index_release(&ranking.seen);
    *point = ranking.best;
    return ranking.score >= 0;
}
