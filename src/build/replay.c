#include "build/replay.h"

#include "build/replay_step.h"
#include "optimise/pgo.h"
#include "optimise/planner.h"
#include "process/threads.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// A step may take this many times as long as in the baseline, and a margin more. A link under LTO
// is measured against the whole build.
static const double limit_factor = 5, margin_seconds = 10;

enum { MOST_TRIES = 5 };

typedef enum { PRODUCT_ABSENT, PRODUCT_IN_HAND, PRODUCT_MADE, PRODUCT_FAILED } ProductState;

struct Product {
    ProductState state;
    char *path;
    Hash content;
    double seconds;
    bool lto;   // it holds intermediate code for the link
    bool stale; // see Applied
    Exclusions exclusions;
};

typedef struct Product Product;

// One candidate on its way through the steps.
typedef struct {
    Replay *replay;
    BuildRequest order;
    Product *products; // for each node; their paths are the cache's
    int generation;    // of the sources
    char *cache;
    Index listed; // the recipe's sources, by the hashes of their names
} Round;

void replay_init(Replay *replay, const Recording *recording, const char *folder, int workers) {
    *replay = (Replay){.recording = recording,
                       .folder = text_copy(folder),
                       .workers = workers,
                       .sources.since = recording->started};
    replay->baseline_seconds = memory_new((size_t)recording->count, sizeof(double));
    pthread_mutex_init(&replay->lock, NULL);
    pthread_cond_init(&replay->finished, NULL);
}

void replay_release(Replay *replay) {
    if (!replay->folder)
        return;
    for (int i = 0; i < replay->product_count; i++) {
        free(replay->products[i].path);
        exclusions_release(&replay->products[i].exclusions);
    }
    free(replay->products);
    free(replay->first_failure);
    free(replay->baseline_seconds);
    free(replay->folder);
    index_release(&replay->by_key);
    sources_release(&replay->sources);
    pthread_mutex_destroy(&replay->lock);
    pthread_cond_destroy(&replay->finished);
    *replay = (Replay){0};
}

// The launcher's choices, made from the graph instead of from the files.
static void plan_node(const Round *round, const Node *node, bool lto_inputs, Plan *plan) {
    const Recipe *recipe = round->order.recipe;
    *plan = (Plan){0};
    if (!recipe || !tool_is_tuned(node->step.tool))
        return;
    if (node->name && !node->call.links) {
        if (index_get(&round->listed, hash_text(0, node->name)) < 0)
            return;
        plan_compile(recipe, node->name, &node->call, plan);
    } else if (node->name) {
        plan_link(recipe,
                  recipe_find(recipe->links, recipe->link_count, node->name, node->call.flags),
                  &node->call, lto_inputs, plan);
    }
    if (round->order.counts && (node->name || (node->call.links && !node->call.partial)))
        plan_instrument(recipe, &node->call, round->order.counts, plan);
}

static ProcessLimits limits_for(const Replay *replay, const Round *round, int index) {
    if (!round->order.recipe)
        return (ProcessLimits){0};
    bool links = replay->recording->nodes[index].call.links;
    double usual = links ? replay->total_seconds : replay->baseline_seconds[index];

    return (ProcessLimits){.seconds = limit_factor * usual + margin_seconds,
                           .memory = workers_memory() / (size_t)(replay->workers + 1)};
}

static void keep_first_failure(Replay *replay, char *complaint) {
    pthread_mutex_lock(&replay->lock);
    if (!replay->first_failure)
        SWAP(replay->first_failure, complaint);
    pthread_mutex_unlock(&replay->lock);
    free(complaint);
}

static bool make_product(const Round *round, int index, Plan *plan, Hash key, Product *product,
                         Error *error) {
    Replay *replay = round->replay;
    const Node *node = &replay->recording->nodes[index];
    const char **inputs = (const char **)memory_new((size_t)node->step.input_count, sizeof *inputs);
    for (int i = 0; i < node->step.input_count; i++)
        if (node->step.inputs[i].producer >= 0)
            inputs[i] = round->products[node->step.inputs[i].producer].path;
    char *folder = text_format("%s/" HASH_FORMAT, replay->folder, key);
    char *listing =
        !round->order.recipe && node->call.source ? path_join(folder, ".sources") : NULL;
    product->path = path_join(folder, path_base(node->step.output));
    StepReplay rerun = {node,
                        plan,
                        inputs,
                        folder,
                        product->path,
                        listing,
                        limits_for(replay, round, index),
                        round->cache,
                        round->order.sites,
                        round->order.lists_only};
    char *complaint = NULL;
    rerun.complaint = round->order.recipe && !round->order.sites ? &complaint : NULL;
    if (plan->recipe && !node->call.links)
        rerun.plain = replay_baseline_output(replay, index);
    double started = clock_now();
    CompileResult applied;
    bool ran = replay_step(&rerun, &applied, error);
    keep_first_failure(replay, complaint);
    product->seconds = clock_now() - started + applied.spared;
    // The launcher runs the user's own compile first, unless it does without the guards.
    if (plan->quick && !exclusions_have(&applied.exclusions, plan->name, FROM_ALL))
        product->seconds -= applied.checking;
    else if (rerun.plain && !plan_is_empty(plan))
        product->seconds = (plan->quick ? 0 : product->seconds) + replay->baseline_seconds[index];
    exclusions_release(&product->exclusions);
    product->exclusions = applied.exclusions;
    product->stale = applied.stale;
    product->content = applied.succeeded ? hash_file(product->path) : 0;
    product->state = PRODUCT_ABSENT;
    if (ran)
        product->state = product->content ? PRODUCT_MADE : PRODUCT_FAILED;
    if (listing) {
        pthread_mutex_lock(&replay->lock);
        sources_add_listed(&replay->sources, &node->step, listing);
        pthread_mutex_unlock(&replay->lock);
    }
    free(listing);
    free(folder);
    free((void *)inputs);
    return ran;
}

// Gives the product as the cache has it. If that is PRODUCT_ABSENT, the caller has to make it.
static Product reserve(Replay *replay, Hash key, bool wait, int *slot) {
    pthread_mutex_lock(&replay->lock);
    *slot = index_get(&replay->by_key, key);
    if (*slot < 0) {
        *slot = replay->product_count;
        index_put(&replay->by_key, key, *slot);
        (void)APPEND(replay->products, replay->product_count);
    }
    while (wait && replay->products[*slot].state == PRODUCT_IN_HAND)
        pthread_cond_wait(&replay->finished, &replay->lock);
    Product product = replay->products[*slot];
    if (product.state == PRODUCT_ABSENT)
        replay->products[*slot].state = PRODUCT_IN_HAND;
    pthread_mutex_unlock(&replay->lock);
    return product;
}

static void deliver(Replay *replay, int slot, const Product *product) {
    pthread_mutex_lock(&replay->lock);
    free(replay->products[slot].path);
    replay->products[slot] = *product;
    pthread_cond_broadcast(&replay->finished);
    pthread_mutex_unlock(&replay->lock);
}

static bool obtain(const Round *round, int index, bool wait, Error *error) {
    const Node *node = &round->replay->recording->nodes[index];
    Hash key = hash_number(0, (uint64_t)index);
    bool lto_inputs = false;
    for (const Input *input = node->step.inputs; input < node->step.inputs + node->step.input_count;
         input++) {
        key = hash_number(key, input->producer < 0 ? 0 : round->products[input->producer].content);
        lto_inputs |= input->producer >= 0 && round->products[input->producer].lto;
    }
    Plan plan;
    plan_node(round, node, lto_inputs, &plan);
    if (round->order.flags)
        strings_add_all(&plan.arguments.flags, &round->order.flags[index]);
    key = hash_number(key, plan_hash(&plan) + (plan_is_empty(&plan) ? 0 : (Hash)round->generation));
    // The listing comes only from running the step, whose stages are on the cache if it has run.
    if (round->order.sites && (plan.partition_count || node->call.links))
        key = hash_text(key, round->order.lists_only ? "only listed" : "listed");
    int slot;
    Product product = reserve(round->replay, key, wait, &slot);
    bool obtained = true;
    if (product.state == PRODUCT_ABSENT) {
        product.lto = plan.lto || lto_inputs;
        obtained = make_product(round, index, &plan, key, &product, error);
        deliver(round->replay, slot, &product);
    }
    round->products[index] = product;
    plan_release(&plan);
    return obtained;
}

// The first sweep makes the compiles that no other worker has in hand; the second waits for the
// rest.
static bool run_round(const Round *round, bool *failed, Error *error) {
    const Recording *recording = round->replay->recording;
    for (int sweep = 0; sweep < 2; sweep++) {
        for (int i = 0; i < recording->count && !*failed; i++) {
            const Node *node = &recording->nodes[i];
            bool due = node->live && round->products[i].state != PRODUCT_MADE &&
                       (sweep || !node->step.input_count);
            if (due && !obtain(round, i, sweep, error))
                return false;
            // When only listing, each file that is split fails, and the others are still wanted.
            *failed =
                round->products[i].state == PRODUCT_FAILED && (sweep || !round->order.lists_only);
        }
    }
    return true;
}

static bool check_sources(Replay *replay, int *generation, Error *error) {
    pthread_mutex_lock(&replay->lock);
    bool same = sources_check(&replay->sources, error);
    *generation = replay->sources.generation;
    pthread_mutex_unlock(&replay->lock);
    return same;
}

// Goes on until no source has been written during a round.
static bool run_rounds(Round *round, bool *failed, Error *error) {
    Replay *replay = round->replay;
    Buffer *sites = round->order.sites;
    int latest;
    bool ran = check_sources(replay, &latest, error);
    for (int tries = 0; ran && (!tries || latest != round->generation); tries++) {
        if (tries == MOST_TRIES) {
            error_set(error, ERROR_PROJECT,
                      "the sources are written again and again during the tuning");
            return error_note(error, "Stop what does that, and run it again.");
        }
        if (tries && sites)
            buffer_release(sites);
        memset(round->products, 0, (size_t)replay->recording->count * sizeof(Product));
        *failed = false;
        round->generation = latest;
        round->cache = text_format("%s/shelf-%d", replay->folder, latest);
        ran = folder_make(round->cache, error) && run_round(round, failed, error) &&
              check_sources(replay, &latest, error);
        free(round->cache);
    }
    return ran;
}

bool replay_build(Replay *replay, BuildRequest order, BuildResult *made, Error *error) {
    const Recording *recording = replay->recording;
    Round round = {replay, order, memory_new((size_t)recording->count, sizeof(Product))};
    *made = (BuildResult){0};
    for (int i = 0; order.recipe && i < order.recipe->source_count; i++)
        index_put(&round.listed, hash_text(0, order.recipe->sources[i].name), i);
    bool ran = run_rounds(&round, &made->failed, error);
    for (int i = 0; ran && !made->failed && i < recording->artifact_count; i++) {
        const Product *product = &round.products[recording->artifacts[i].producer];
        strings_add(&made->paths, product->path);
        made->content = hash_number(made->content, product->content);
    }
    pthread_mutex_lock(&replay->lock);
    for (int i = 0; i < recording->count; i++) {
        made->seconds += round.products[i].seconds;
        made->stale |= round.products[i].stale;
        exclusions_add_all(&made->exclusions, &round.products[i].exclusions);
        if (!order.recipe)
            replay->baseline_seconds[i] = round.products[i].seconds;
    }
    pthread_mutex_unlock(&replay->lock);
    index_release(&round.listed);
    free(round.products);
    return ran;
}

void build_result_release(BuildResult *made) {
    strings_release(&made->paths);
    exclusions_release(&made->exclusions);
}

typedef struct {
    Replay *replay;
    BuildResult made;
} Proof;

static bool build_share(void *context, int worker, Error *error) {
    Proof *proof = context;
    BuildResult own = {0};
    bool built =
        replay_build(proof->replay, (BuildRequest){0}, worker ? &own : &proof->made, error);
    build_result_release(&own);
    return built;
}

bool replay_verify(Replay *replay, bool *proved, Error *error) {
    Proof proof = {replay};
    bool ran = workers_run(replay->workers, build_share, &proof, error);
    BuildResult made = proof.made;
    Hash recorded = 0;
    for (int i = 0; i < replay->recording->artifact_count; i++)
        recorded = hash_number(recorded, replay->recording->artifacts[i].content);
    *proved = ran && !made.failed && made.content == recorded;
    replay->total_seconds = made.seconds;
    build_result_release(&made);
    return ran;
}

const char *replay_baseline_output(Replay *replay, int node) {
    pthread_mutex_lock(&replay->lock);
    int slot = index_get(&replay->by_key,
                         hash_number(hash_number(0, (uint64_t)node), plan_hash(&(Plan){0})));
    bool made = slot >= 0 && replay->products[slot].state == PRODUCT_MADE;
    const char *path = made ? replay->products[slot].path : NULL;
    pthread_mutex_unlock(&replay->lock);
    return path;
}
