// Chooses a policy's repertoire: a few orders that between them win where its greedy order does
// not.
//
// The routes that won during the training compete in heats. Each heat has half the competitors of
// the one before and twice its programs, and a competitor is worth what it adds to those ranked
// above it.
#include "train/internal.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COMPETITORS = 48, HEATS = 3, GREEDY = 0 };

// The logarithm of a gain that is preferred to a smaller one, when competitors are drawn.
static const float clear_gain = 0.01F;

typedef struct {
    ActionSequence route;
    float *rewards; // for each program; 0 for a loss, since clang's own order is always there
} Competitor;

typedef struct {
    Training *training;
    Competitor competitors[1 + COMPETITORS]; // GREEDY, and then the best first
    int count;
    int played; // programs, before the present heat
} Heats;

static bool has_entered(const Heats *heats, const ActionSequence *route) {
    for (int i = 0; i < heats->count; i++) {
        const ActionSequence *other = &heats->competitors[i].route;
        if (other->length == route->length &&
            !memcmp(other->actions, route->actions, (size_t)route->length * sizeof(int)))
            return true;
    }
    return false;
}

static void enter(Heats *heats, ActionSequence route) {
    heats->competitors[heats->count++] =
        (Competitor){route, memory_new((size_t)heats->training->count, sizeof(float))};
}

// From the last programs, because the heats start at the first.
static void enter_winners(Heats *heats, float least_gain) {
    const Training *training = heats->training;
    for (int i = training->count - 1; i >= 0 && heats->count <= COMPETITORS; i--)
        if (training->bests[i].gain > least_gain && !has_entered(heats, &training->bests[i]))
            enter(heats, training->bests[i]);
}

static bool play_program(void *context, int job, PoolWorker *pool_worker, Error *error) {
    Heats *heats = context;
    int program = heats->played + job;
    CorpusProgram *corpus_program = heats->training->corpus_programs[program];
    Environment environment = {pool_worker, corpus_program};
    progress_standing("%d programs", program);
    bool done = corpus_program_prepare(corpus_program, pool_worker, error);
    for (int i = 0; done && !corpus_program->unusable && i < heats->count; i++) {
        Rollout game = {.scripted = i != GREEDY, .route = heats->competitors[i].route};
        done = rollout_play(&game, &heats->training->policy, REWARD_OUTCOME, &environment, error);
        heats->competitors[i].rewards[program] = fmaxf(0, outcome_reward(game.route.gain));
        free(game.episode.observations);
    }
    environment_release(&environment);
    state_cache_release(&corpus_program->memo);
    return done;
}

// A little of its own worth breaks the ties between those that add nothing.
static double worth(const Competitor *competitor, const float *reached, int programs) {
    double sum = 0;
    for (int i = 0; i < programs; i++)
        sum += fmaxf(0, competitor->rewards[i] - reached[i]) + 0.01 * competitor->rewards[i];
    return sum;
}

static void keep_best(Heats *heats, int most) {
    Competitor *competitors = heats->competitors;
    float *reached = memory_new((size_t)heats->played, sizeof *reached);
    for (int place = 1; place < heats->count; place++) {
        for (int i = 0; i < heats->played; i++)
            reached[i] = fmaxf(reached[i], competitors[place - 1].rewards[i]);
        int best = place;
        for (int i = place + 1; i < heats->count; i++)
            if (worth(&competitors[i], reached, heats->played) >
                worth(&competitors[best], reached, heats->played))
                best = i;
        SWAP(competitors[place], competitors[best]);
    }
    while (heats->count > 1 + most)
        free(heats->competitors[--heats->count].rewards);
    free(reached);
}

bool portfolio_choose(Training *training, Error *error) {
    Heats heats = {training};
    enter(&heats, (ActionSequence){0});
    enter_winners(&heats, clear_gain);
    enter_winners(&heats, 0);
    progress_phase("choosing the repertoire");
    bool done = true;
    for (int heat = 0; done && heats.count > 1 && heat < HEATS; heat++) {
        int programs =
            (int)fmin((1 + training->train_options->episodes / (HEATS * COMPETITORS)) << heat,
                      training->count - heats.played);
        done = worker_pool_run(training->pool, programs, play_program, &heats, error);
        heats.played += programs;
        keep_best(&heats, heat + 1 < HEATS ? COMPETITORS >> (heat + 1) : MOST_PORTFOLIO);
    }
    for (int i = 0; i < heats.count; i++) {
        if (done && i != GREEDY)
            strings_adopt(&training->policy.portfolio,
                          action_sequence_order(&heats.competitors[i].route, &training->policy));
        free(heats.competitors[i].rewards);
    }
    return done;
}
