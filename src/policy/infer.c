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
} OrderPrefix;

typedef struct {
    OrderPrefix *items;
    int count;
} OrderPrefixes;

// Adds a prefix for each action other than the best one at this step.
static void add_alternatives(const PolicyRun *run, const OrderPrefix *prefix, int best,
                             OrderPrefixes *others) {
    const float *values = run->values;
    for (int other = 0; other < run->policy->actions.count; other++) {
        if (other == best || isinf(values[other]))
            continue;
        OrderPrefix *added = APPEND(others->items, others->count);
        *added = *prefix;
        added->actions[run->step] = other;
        added->length = run->step + 1;
        added->regret += values[best] - values[other];
    }
}

// Follows the prefix and goes on greedily, adding each alternative on the way to `others`.
static bool play(const Policy *policy, Environment *environment, OrderPrefix prefix,
                 OrderPrefixes *others, Error *error) {
    PolicyRun run;
    policy_run_init(&run, policy, environment);
    bool going = environment_begin(environment, error);
    while (going && run.step < policy->steps) {
        const float *values = policy_run_observe(&run);
        if (run.step >= prefix.length) {
            int best = best_action(values, policy->actions.count);
            add_alternatives(&run, &prefix, best, others);
            prefix.actions[run.step] = best;
        }
        if (prefix.actions[run.step] == STOP)
            break;
        going = policy_run_act(&run, prefix.actions[run.step], error);
    }
    policy_run_release(&run);
    return going;
}

static OrderPrefix take_likeliest(OrderPrefixes *prefixes) {
    int best = 0;
    for (int i = 1; i < prefixes->count; i++)
        if (prefixes->items[i].regret < prefixes->items[best].regret)
            best = i;
    OrderPrefix taken = prefixes->items[best];
    prefixes->items[best] = prefixes->items[--prefixes->count];
    return taken;
}

static bool play_attempt(const Policy *policy, Environment *environment, int attempt,
                         OrderPrefixes *prefixes, Error *error) {
    if (attempt > 0 && attempt <= policy->portfolio.count)
        return environment_follow(environment, policy->portfolio.items[attempt - 1], error);
    return play(policy, environment, take_likeliest(prefixes), prefixes, error);
}

// The result of `all` is the baseline, so an order with the same result is not worth suggesting.
static bool note_baseline(Environment *environment, Index *results, Error *error) {
    if (!environment_follow(environment, ORDER_ALL, error))
        return error->kind == ERROR_PROJECT;
    index_put(results, features_hash(&environment_state(environment)->features), 0);
    return true;
}

static bool is_trivial(const Strings *steps) {
    return !steps->count || (steps->count == 1 && text_equal(steps->items[0], ORDER_ALL));
}

bool infer_orders(const Policy *policy, Environment *environment, int wanted, TakeOrder *take,
                  void *context, Error *error) {
    OrderPrefixes prefixes = {0};
    Index results = {0};
    (void)APPEND(prefixes.items,
                 prefixes.count); // the empty prefix, which leads to the greedy order
    bool done = true;
    if (!environment->uncached)
        done = note_baseline(environment, &results, error);
    int attempts = wanted == 1 ? 1 : ATTEMPTS_PER_ORDER * wanted;
    for (int attempt = 0; done && prefixes.count && wanted && attempt < attempts; attempt++) {
        if (!play_attempt(policy, environment, attempt, &prefixes, error)) {
            done = error->kind == ERROR_PROJECT;
            if (done)
                done = take(context, attempt, NULL, error);
            continue;
        }
        Hash result = features_hash(&environment_state(environment)->features);
        if (is_trivial(&environment->steps) || index_get(&results, result) >= 0)
            continue;
        index_put(&results, result, 0);
        wanted--;
        done = take(context, attempt, environment, error);
    }
    index_release(&results);
    free(prefixes.items);
    return done;
}

static bool list_order(void *orders, int attempt, Environment *environment, Error *error) {
    (void)attempt;
    (void)error;
    if (environment)
        strings_adopt(orders, environment_order(environment));
    return true;
}

bool infer_orders_for_bitcode(const Policy *policy, PoolWorker *worker, const char *bitcode,
                              bool preprocessed, int wanted, Strings *orders, Error *error) {
    CorpusProgram program = {.path = text_copy(bitcode)};
    Environment environment = {
        .pool_worker = worker, .corpus_program = &program, .uncached = wanted == 1};
    bool opened = corpus_program_open(worker, bitcode, preprocessed, error);
    if (opened && !environment.uncached)
        opened = corpus_program_save(&program, worker, error);
    bool done;
    if (opened)
        done = infer_orders(policy, &environment, wanted, list_order, orders, error);
    else
        done = error->kind == ERROR_PROJECT;
    if (program.start)
        file_remove(program.start);
    environment_release(&environment);
    corpus_program_release(&program);
    return done;
}
