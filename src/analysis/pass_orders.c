#include "analysis/pass_orders.h"

#include "build/replay_step.h"
#include "compile/partition.h"
#include "optimise/planner.h"
#include "proposers/strategies.h"
#include "recipe/compilers.h"
#include "toolchain/compiler.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>

// Colder code is not worth a try of another order.
static const double least_share = 0.05;

bool adviser_open(Adviser *adviser, const Request *request, Error *error) {
    // The pool measures nothing here, so its cost only sets the level.
    PoolOptions setup = {.cost = goal_counts_bytes(request->goal) ? COST_SIZE : COST_TIME,
                         .workers = request->jobs};
    char *path = policy_path(request->model, setup.cost);
    bool opened = policy_load(path, &adviser->policy, error);
    if (opened)
        opened = worker_pool_open(&adviser->pool, setup, error);
    if (opened)
        opened = policy_prepare_pool(&adviser->policy, path, &adviser->pool, error);
    free(path);
    adviser->is_open = opened;
    return opened;
}

void adviser_close(Adviser *adviser) {
    worker_pool_close(&adviser->pool);
    policy_release(&adviser->policy);
    *adviser = (Adviser){0};
}

bool adviser_is_essential(const Request *request) {
    return strategy_has(&request->strategy, propose_advice) && !request->strategy.presets_first;
}

bool adviser_fits(const Builder *builder) {
    const Toolchain *clang = &builder->toolchains[COMPILER_CLANG];
    return builder->offers[COMPILER_CLANG] && clang->pipelines &&
           compiler_is_latest_clang(clang->compiler.name);
}

bool adviser_takes(const Node *node) {
    return node->name && !node->call.links && !node->call.own_lto && !node->call.own_profile;
}

bool adviser_refuse(Error *error) {
    error_set(error, ERROR_PROJECT,
              "the models order the passes of " CLANG
              ", and the build has no compile that they fit");
    return error_note(
        error, "Build with CC=" CLANG
               ", and without flags for LTO or PGO; or use `honecc tune` with its own strategy.");
}

void adviser_base_recipe(const Adviser *adviser, const Builder *builder, Recipe *recipe) {
    builder_empty_recipe(builder, COMPILER_CLANG, recipe);
    recipe_decide(recipe, NULL, KNOB_LEVEL, (const char[]){adviser->pool.stock.level, '\0'});
}

double adviser_patience(const Builder *builder) {
    return 60 + 50 * builder->baseline->project->build_seconds;
}

bool adviser_on_file(const Adviser *adviser, PoolWorker *pool_worker, const Builder *builder,
                     const Node *node, int wanted, Strings *orders, Error *error) {
    Recipe recipe;
    Plan plan;
    CompileResult applied;
    char *folder = path_join(pool_worker->folder, "front-end"),
         *bitcode = path_join(folder, "module.bc");
    adviser_base_recipe(adviser, builder, &recipe);
    plan_compile(&recipe, node->name, &node->call, &plan);
    StepReplay front_end = {.node = node,
                            .plan = &plan,
                            .folder = folder,
                            .output = bitcode,
                            .extent = EXTENT_FRONT_END};
    bool done = replay_step(&front_end, &applied, error);
    if (done && applied.succeeded)
        done = infer_orders_for_bitcode(&adviser->policy, pool_worker, bitcode, false, wanted,
                                        orders, error);
    plan_release(&plan);
    recipe_release(&recipe);
    free(bitcode);
    free(folder);
    return done;
}

typedef struct {
    const Adviser *adviser;
    const Builder *builder;
    const HotFiles *hot_files;
    const HotFunctions *hot_functions;
    Advice *advice;
} Inference;

static bool on_hot_function(const Inference *inference, int index, PoolWorker *pool_worker,
                            Error *error) {
    const HotFunction *hot = &inference->hot_functions->hot[index];
    Strings *orders = &inference->advice->of_functions[index];
    if (hot->share < least_share || orders->count)
        return true;
    char *partition = partitions_find(inference->builder->replay.folder, hot->function.checksum);
    if (!partition)
        return true;
    bool done = infer_orders_for_bitcode(&inference->adviser->policy, pool_worker, partition, true,
                                         INFERRED_ORDERS, orders, error);
    free(partition);
    return done;
}

static bool on_hot_file(const Inference *inference, int index, PoolWorker *pool_worker,
                        Error *error) {
    const Recording *recording = &inference->builder->baseline->recording;
    const HotFile *hot = &inference->hot_files->files[index];
    if (hot->share < least_share || inference->advice->of_files[index].count)
        return true;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (adviser_takes(node) && text_equal(node->name, hot->name))
            return adviser_on_file(inference->adviser, pool_worker, inference->builder, node,
                                   INFERRED_ORDERS, &inference->advice->of_files[index], error);
    return true;
}

// Functions come first: they are smaller, and their orders hold under LTO.
static bool infer_one(void *context, int job, PoolWorker *pool_worker, Error *error) {
    const Inference *inference = context;
    int functions = inference->hot_functions->count;
    return job < functions ? on_hot_function(inference, job, pool_worker, error)
                           : on_hot_file(inference, job - functions, pool_worker, error);
}

typedef enum { ORDERS_LOAD, ORDERS_SAVE } Direction;

static bool transfer_list(Store *store, Hash key, Direction direction, Strings *orders,
                          Error *error) {
    char *name = text_format("orders of " HASH_FORMAT, key);
    bool done = direction == ORDERS_SAVE ? store_put_list(store, name, orders, error)
                                         : store_get_list(store, name, orders, error);
    free(name);
    return done;
}

// The store has a list of orders for each hot function and each hot file.
static bool transfer_orders(const Inference *inference, Hash key, Direction direction,
                            Error *error) {
    Store *store = inference->builder->baseline->project->store;
    for (int i = 0; i < inference->hot_functions->count; i++) {
        Hash own = hash_number(key, inference->hot_functions->hot[i].function.checksum);
        if (!transfer_list(store, own, direction, &inference->advice->of_functions[i], error))
            return false;
    }
    for (int i = 0; i < inference->hot_files->count; i++) {
        Hash own = hash_text(key, inference->hot_files->files[i].name);
        if (!transfer_list(store, own, direction, &inference->advice->of_files[i], error))
            return false;
    }
    return true;
}

bool adviser_on_hot_code(Adviser *adviser, const Builder *builder, const HotFiles *hot_files,
                         const HotFunctions *hot_functions, Hash tuning, Advice *advice,
                         Error *error) {
    // Asking the network about a whole program would take as long as trying its whole portfolio.
    if (goal_counts_bytes(builder->baseline->request->goal)) {
        strings_add_all(&advice->of_build, &adviser->policy.portfolio);
        return true;
    }
    const Network *network = &adviser->policy.network;
    Hash key = hash_bytes(hash_strings(tuning, &adviser->policy.portfolio), network->parameters,
                          (size_t)network->count * sizeof(float));
    Inference inference = {.adviser = adviser,
                           .builder = builder,
                           .hot_files = hot_files,
                           .hot_functions = hot_functions,
                           .advice = advice};
    progress_phase("asking the model for orders of passes");
    if (!transfer_orders(&inference, key, ORDERS_LOAD, error))
        return false;
    int jobs = hot_functions->count + hot_files->count;
    if (!worker_pool_run(&adviser->pool, jobs, infer_one, &inference, error) &&
        error->kind != ERROR_DEADLINE)
        return false;
    return transfer_orders(&inference, key, ORDERS_SAVE, error);
}

void advice_release(Advice *advice) {
    strings_release(&advice->of_build);
    for (int i = 0; i < MOST_HOT_FILES; i++)
        strings_release(&advice->of_files[i]);
    for (int i = 0; i < MOST_HOT_FUNCTIONS; i++)
        strings_release(&advice->of_functions[i]);
}
