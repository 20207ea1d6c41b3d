// Chooses a policy's repertoire: a few orders that between them win where its greedy order does
// not.
//
// The routes that won during the training compete in heats. Each heat has half the entrants of the
// one before and twice its programs, and an entrant is worth what it adds to those ranked above it.
#include "base/memory.h"
#include "base/progress.h"
#include "policy/training.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ENTRANTS = 48, HEATS = 3, GREEDY = 0 };

// The logarithm of a gain that is preferred to a smaller one, when entrants are drawn.
static const float clear_gain = 0.01F;

typedef struct {
    Route route;
    float *rewards; // for each program; 0 for a loss, since clang's own order is always there
} Entrant;

typedef struct {
    Training *training;
    Entrant entrants[1 + ENTRANTS]; // GREEDY, and then the best first
    int count;
    int played; // programs, before the present heat
} Contest;

static bool has_entered(const Contest *contest, const Route *route) {
    for (int i = 0; i < contest->count; i++) {
        const Route *other = &contest->entrants[i].route;
        if (other->length == route->length &&
            !memcmp(other->actions, route->actions, (size_t)route->length * sizeof(int)))
            return true;
    }
    return false;
}

static void enter(Contest *contest, Route route) {
    contest->entrants[contest->count++] =
        (Entrant){route, memory_new((size_t)contest->training->count, sizeof(float))};
}

// From the last programs, because the heats start at the first.
static void enter_winners(Contest *contest, float least_gain) {
    const Training *training = contest->training;
    for (int i = training->count - 1; i >= 0 && contest->count <= ENTRANTS; i--)
        if (training->bests[i].gain > least_gain && !has_entered(contest, &training->bests[i]))
            enter(contest, training->bests[i]);
}

static bool play_program(void *context, int job, Bench *bench, Error *error) {
    Contest *contest = context;
    int program = contest->played + job;
    Specimen *specimen = contest->training->specimens[program];
    Environment environment = {bench, specimen};
    progress_standing("%d programs", program);
    bool done = specimen_prepare(specimen, bench, error);
    for (int i = 0; done && !specimen->unusable && i < contest->count; i++) {
        Game game = {.scripted = i != GREEDY, .route = contest->entrants[i].route};
        done = game_play(&game, &contest->training->policy, REWARD_OUTCOME, &environment, error);
        contest->entrants[i].rewards[program] = fmaxf(0, outcome_reward(game.route.gain));
        free(game.episode.observations);
    }
    environment_release(&environment);
    memo_release(&specimen->memo);
    return done;
}

// A little of its own worth breaks the ties between those that add nothing.
static double worth(const Entrant *entrant, const float *reached, int programs) {
    double sum = 0;
    for (int i = 0; i < programs; i++)
        sum += fmaxf(0, entrant->rewards[i] - reached[i]) + 0.01 * entrant->rewards[i];
    return sum;
}

static void keep_best(Contest *contest, int most) {
    Entrant *entrants = contest->entrants;
    float *reached = memory_new((size_t)contest->played, sizeof *reached);
    for (int place = 1; place < contest->count; place++) {
        for (int i = 0; i < contest->played; i++)
            reached[i] = fmaxf(reached[i], entrants[place - 1].rewards[i]);
        int best = place;
        for (int i = place + 1; i < contest->count; i++)
            if (worth(&entrants[i], reached, contest->played) >
                worth(&entrants[best], reached, contest->played))
                best = i;
        Entrant displaced = entrants[place];
        entrants[place] = entrants[best];
        entrants[best] = displaced;
    }
    while (contest->count > 1 + most)
        free(contest->entrants[--contest->count].rewards);
    free(reached);
}

bool repertoire_choose(Training *training, Error *error) {
    Contest contest = {training};
    enter(&contest, (Route){0});
    enter_winners(&contest, clear_gain);
    enter_winners(&contest, 0);
    progress_phase("choosing the repertoire");
    bool done = true;
    for (int heat = 0; done && contest.count > 1 && heat < HEATS; heat++) {
        int programs = (int)fmin((1 + training->course->episodes / (HEATS * ENTRANTS)) << heat,
                                 training->count - contest.played);
        done = lab_run(training->lab, programs, play_program, &contest, error);
        contest.played += programs;
        keep_best(&contest, heat + 1 < HEATS ? ENTRANTS >> (heat + 1) : MOST_REPERTOIRE);
    }
    for (int i = 0; i < contest.count; i++) {
        if (done && i != GREEDY)
            strings_adopt(&training->policy.repertoire,
                          route_order(&contest.entrants[i].route, &training->policy));
        free(contest.entrants[i].rewards);
    }
    return done;
}
