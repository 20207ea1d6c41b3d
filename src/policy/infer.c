#include "policy/infer.h"

#include "policy/rollout.h"
#include "recipe/pass_order.h"
#include "util/file.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

enum { ATTEMPTS_PER_ORDER = 3 };

typedef struct {
    int actions[MOST_STEPS + 1];
    int length;
    float regret; // by how much the policy thinks it worse than the greedy order
} Opening;

typedef struct {
    Opening *items;
    int count;
} Openings;

// Plays the opening and goes on greedily, noting each other action on the way as an opening.
static bool play(const Policy *policy, Environment *environment, Opening opening, Openings *others,
                 Error *error) {
    Player player;
    player_init(&player, policy, environment);
    bool going = environment_begin(environment, error);
    while (going && player.step < policy->steps) {
        const float *values = player_look(&player);
        int best = best_action(values, policy->actions.count), step = player.step;
        for (int other = 0; step >= opening.length && other < policy->actions.count; other++) {
            if (other == best || isinf(values[other]))
                continue;
            Opening *added = APPEND(others->items, others->count);
            *added = opening;
            added->actions[step] = other;
            added->length = step + 1;
            added->regret += values[best] - values[other];
        }
        if (step >= opening.length)
            opening.actions[step] = best;
        if (opening.actions[step] == STOP)
            break;
        going = player_act(&player, opening.actions[step], error);
    }
    player_release(&player);
    return going;
}

static Opening take_likeliest(Openings *openings) {
    int best = 0;
    for (int i = 1; i < openings->count; i++)
        best = openings->items[i].regret < openings->items[best].regret ? i : best;
    Opening taken = openings->items[best];
    openings->items[best] = openings->items[--openings->count];
    return taken;
}

static bool play_attempt(const Policy *policy, Environment *environment, int attempt,
                         Openings *openings, Error *error) {
    return attempt && attempt <= policy->portfolio.count
               ? environment_follow(environment, policy->portfolio.items[attempt - 1], error)
               : play(policy, environment, take_likeliest(openings), openings, error);
}

// What `all` gives is the baseline, and no advice.
static bool note_stock(Environment *environment, Index *results, Error *error) {
    bool noted = environment_follow(environment, ORDER_ALL, error);
    if (noted)
        index_put(results, features_hash(&environment_state(environment)->features), 0);
    return noted || error->kind == ERROR_PROJECT;
}

static bool is_idle(const Strings *steps) {
    return !steps->count || (steps->count == 1 && text_equal(steps->items[0], ORDER_ALL));
}

bool infer_orders(const Policy *policy, Environment *environment, int wanted, TakeOrder *take,
                  void *context, Error *error) {
    Openings openings = {0};
    Index results = {0};
    (void)APPEND(openings.items, openings.count);
    bool done = environment->uncached || note_stock(environment, &results, error);
    int attempts = wanted == 1 ? 1 : ATTEMPTS_PER_ORDER * wanted;
    for (int attempt = 0; done && openings.count && wanted && attempt < attempts; attempt++) {
        if (!play_attempt(policy, environment, attempt, &openings, error)) {
            done = error->kind == ERROR_PROJECT && take(context, attempt, NULL, error);
            continue;
        }
        Hash result = features_hash(&environment_state(environment)->features);
        if (is_idle(&environment->steps) || index_get(&results, result) >= 0)
            continue;
        index_put(&results, result, 0);
        wanted--;
        done = take(context, attempt, environment, error);
    }
    index_release(&results);
    free(openings.items);
    return done;
}

static bool list_order(void *orders, int attempt, Environment *environment, Error *error) {
    (void)attempt;
    (void)error;
    if (environment)
        strings_adopt(orders, environment_order(environment));
    return true;
}

bool infer_orders_for_bitcode(const Policy *policy, PoolWorker *pool_worker, const char *bitcode,
                              bool preprocessed, int wanted, Strings *orders, Error *error) {
    CorpusProgram corpus_program = {text_copy(bitcode)};
    Environment environment = {pool_worker, &corpus_program, .uncached = wanted == 1};
    bool done =
        corpus_program_open(pool_worker, bitcode, preprocessed, error) &&
                (environment.uncached || corpus_program_save(&corpus_program, pool_worker, error))
            ? infer_orders(policy, &environment, wanted, list_order, orders, error)
            : error->kind == ERROR_PROJECT;
    if (corpus_program.start)
        file_remove(corpus_program.start);
    environment_release(&environment);
    corpus_program_release(&corpus_program);
    return done;
}
