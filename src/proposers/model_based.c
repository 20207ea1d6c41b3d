// Proposers that ask the model before anything is built.
#include "proposers/mutate.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PARENTS = 12, BEST_PARENTS = 5, MOST_HARVESTED = 8 };

// Points to rank: around the incumbent, around each other parent, from anywhere, and around the
// best of all those.
enum { AROUND_INCUMBENT = 120, AROUND_OTHERS = 30, ANYWHERE = 400, AROUND_BEST = 60 };

// In the model's unit: a step that is expected to give less is not worth a line in a recipe.
static const double least_credit = 0.01;

typedef struct {
    const ProposerContext *proposer_context;
    Index seen;
    Point best;
    double score;
} Ranking;

static void rank(Ranking *ranking, const Point *parent, Point point) {
    const ProposerContext *proposer_context = ranking->proposer_context;
    const History *history = proposer_context->history;
    if (!subject_normalise(proposer_context->subject, &point) ||
        history_find(history, &point) >= 0 || index_get(&ranking->seen, point_hash(&point)) >= 0)
        return;
    index_put(&ranking->seen, point_hash(&point), 0);
    double score = surrogate_expected_improvement(proposer_context->model, &point) /
                   subject_expected_seconds(proposer_context->subject, parent, &point);
    if (score > ranking->score) {
        ranking->score = score;
        ranking->best = point;
    }
}

static void rank_around(Ranking *ranking, Point parent, int count) {
    Mutator moves;
    mutator_init(&moves, ranking->proposer_context, &parent);
    for (int i = 0; i < count; i++) {
        rank(ranking, &parent, mutator_near(&moves));
        if (i % 3 == 0)
            rank(ranking, &parent, mutator_wide(&moves));
    }
    mutator_release(&moves);
}

static int add_parent(int *parents, int count, int trial) {
    for (int i = 0; i < count; i++)
        if (parents[i] == trial)
            return count;
    if (trial >= 0 && count < MOST_PARENTS)
        parents[count++] = trial;
    return count;
}

// The best trials, and for each major knob the best that disagrees with the incumbent on it.
static int choose_parents(const History *history, int *parents) {
    const Point *incumbent = &history->trials[history->incumbent].point;
    int count = history_best(history, BEST_PARENTS, parents);
    for (int knob = 0; knob < history->space->count; knob++) {
        int rival = -1;
        for (int i = 0; history->space->knobs[knob].major && i < history->count; i++) {
            const Trial *trial = &history->trials[i];
            if (trial->state == TRIAL_MEASURED &&
                point_get(&trial->point, knob) != point_get(incumbent, knob) &&
                (rival < 0 || trial->gain > history->trials[rival].gain))
                rival = i;
        }
        count = add_parent(parents, count, rival);
    }
    return count;
}

bool propose_surrogate(const ProposerContext *proposer_context, Point *point) {
    const History *history = proposer_context->history;
    surrogate_update(proposer_context->model, proposer_context->noise);
    Ranking ranking = {.proposer_context = proposer_context, .score = -1};
    int parents[MOST_PARENTS], count = choose_parents(history, parents);
    rank_around(&ranking, history->trials[history->incumbent].point, AROUND_INCUMBENT);
    for (int i = 0; i < count; i++)
        if (parents[i] != history->incumbent)
            rank_around(&ranking, history->trials[parents[i]].point, AROUND_OTHERS);
    for (int i = 0; proposer_context->subject->draw && i < ANYWHERE; i++)
        rank(&ranking, &history->trials[history->incumbent].point,
             proposer_context->subject->draw(proposer_context->subject->self,
                                             proposer_context->random));
    if (proposer_context->subject->draw && ranking.score > 0)
        rank_around(&ranking, ranking.best, AROUND_BEST);
    index_release(&ranking.seen);
    *point = ranking.best;
    return ranking.score >= 0;
}

// Takes the one step, of all that some trial has taken, that the model expects most of.
static bool take_best_step(const ProposerContext *proposer_context, Point *point) {
    const History *history = proposer_context->history;
    Point best = *point;
    double most = surrogate_mean(proposer_context->model, point) + least_credit;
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
            double expected = subject_normalise(proposer_context->subject, &next)
                                  ? surrogate_mean(proposer_context->model, &next)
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

bool propose_harvest(const ProposerContext *proposer_context, Point *point) {
    surrogate_update(proposer_context->model, proposer_context->noise);
    *point = proposer_context->history->trials[proposer_context->history->incumbent].point;
    int steps = 0;
    while (steps < MOST_HARVESTED && take_best_step(proposer_context, point))
        steps++;
    return steps > 0;
}
