#include "tune/suggest.h"

#include "analysis/pass_orders.h"
#include "build/replay_step.h"
#include "measure/elf_size.h"
#include "measure/symbols.h"
#include "optimise/planner.h"
#include "recipe/folder.h"
#include "recipe/programs.h"
#include "tune/suggest_knobs.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

// What is found out about one name of a source, which the build may compile several times.
typedef struct {
    const Node *node;        // the first compile
    char *order;             // or NULL
    char level[2];           // its own, if it is to keep that; else ""
    unsigned switches;       // a bit for each of the guesses that it takes
    double own, stock, best; // bytes; INFINITY for what does not compile, or might not link
    Strings needs;           // the symbols that its own objects leave undefined
} Pick;

typedef struct {
    Adviser adviser;
    Builder builder;
    const Goal *goal;
    Strings guesses; // see suggest_knobs.h
    Pick *picks;
    int count;
} Suggester;

// A C function that is `inline` may be defined nowhere, and its program then links only as long as
// every call is inlined. C++ has no such functions, and the compiler's runtime is always there.
static bool needs_more(const Pick *pick, const Strings *needs) {
    for (char *const *name = needs->items; name && *name; name++)
        if (**name != '_' && strings_find(&pick->needs, *name) < 0 && !dlsym(RTLD_DEFAULT, *name))
            return true;
    return false;
}

// Compiles the pick's source wherever the build does, under a recipe or none.
static bool weigh(const Suggester *suggester, Pick *pick, const Recipe *recipe,
                  const PoolWorker *pool_worker, double *bytes, Error *error) {
    const Recording *recording = &suggester->builder.baseline->recording;
    char *folder = path_join(pool_worker->folder, "compile"),
         *object = path_join(folder, "object.o");
    Strings needs = {0};
    bool ran = true;
    *bytes = 0;
    for (const Node *node = pick->node; ran && node < recording->nodes + recording->count; node++) {
        if (node->call.links || !text_equal(node->name, pick->node->name))
            continue;
        Plan plan = {0};
        CompileResult applied;
        if (recipe)
            plan_compile(recipe, node->name, &node->call, &plan);
        ran = replay_step(&(StepReplay){node, &plan, .folder = folder, .output = object,
                                        .limits.seconds = adviser_patience(&suggester->builder)},
                          &applied, error);
        ElfSize elf_size = {0};
        elf_size_add(object, &elf_size);
        symbols_add_needed(object, recipe ? &needs : &pick->needs);
        *bytes += applied.succeeded && !needs_more(pick, &needs) ? elf_size.code + elf_size.data
                                                                 : INFINITY;
        compile_result_release(&applied);
        plan_release(&plan);
    }
    strings_release(&needs);
    free(object);
    free(folder);
    return ran;
}

static void decide(const Suggester *suggester, const Pick *pick, const char *order,
                   Recipe *recipe) {
    if (order || *pick->level)
        recipe_decide(recipe, pick->node->name, order ? ORDER_KNOB : KNOB_LEVEL,
                      order ? order : pick->level);
    char *const *guess = suggester->guesses.items;
    for (unsigned bits = pick->switches; bits; bits >>= 1, guess += 2)
        if (bits & 1)
            recipe_decide(recipe, pick->node->name, guess[0], guess[1]);
}

// `order` may be NULL.
static bool weigh_order(const Suggester *suggester, Pick *pick, const char *order,
                        const PoolWorker *pool_worker, double *bytes, Error *error) {
    Recipe recipe;
    adviser_base_recipe(&suggester->adviser, &suggester->builder, &recipe);
    decide(suggester, pick, order, &recipe);
    bool ran = weigh(suggester, pick, &recipe, pool_worker, bytes, error);
    recipe_release(&recipe);
    return ran;
}

static bool take_best(const Suggester *suggester, Pick *pick, const Strings *orders,
                      const PoolWorker *pool_worker, Error *error) {
    const char level[2] = {pick->node->call.level};
    bool for_size = goal_counts_bytes(suggester->goal),
         ran = weigh(suggester, pick, NULL, pool_worker, &pick->own, error);
    pick->stock = pick->own;
    if (*level != suggester->adviser.pool.stock.level)
        ran = ran && weigh_order(suggester, pick, NULL, pool_worker, &pick->stock, error);
    pick->best = pick->stock;
    if ((for_size ? pick->own < pick->stock : isinf(pick->stock)) &&
        knob_accepts(KNOB_LEVEL, level, SCOPE_FILE)) {
        *pick->level = *level;
        pick->best = pick->own;
    }
    for (int i = 0; ran && i < orders->count; i++) {
        double bytes;
        ran = weigh_order(suggester, pick, orders->items[i], pool_worker, &bytes, error);
        if (for_size ? bytes < pick->best : isfinite(bytes)) {
            pick->best = bytes;
            free(pick->order);
            pick->order = text_copy(orders->items[i]);
        }
    }
    return ran;
}

static bool try_switches(const Suggester *suggester, Pick *pick, const PoolWorker *pool_worker,
                         Error *error) {
    for (int i = 0; i < suggester->guesses.count / 2; i++) {
        double bytes;
        pick->switches |= 1U << i;
        if (!weigh_order(suggester, pick, pick->order, pool_worker, &bytes, error))
            return false;
        if (bytes < pick->best)
            pick->best = bytes;
        else
            pick->switches &= ~(1U << i);
    }
    return true;
}

static bool choose(void *context, int job, PoolWorker *pool_worker, Error *error) {
    const Suggester *suggester = context;
    Pick *pick = &suggester->picks[job];
    Strings orders = {0};
    progress_search_status("%d of %d files", job, suggester->count);
    bool done =
        adviser_on_file(&suggester->adviser, pool_worker, &suggester->builder, pick->node,
                        goal_counts_bytes(suggester->goal) ? INFERRED_ORDERS : 1, &orders, error) &&
        take_best(suggester, pick, &orders, pool_worker, error) &&
        (!goal_counts_bytes(suggester->goal) || try_switches(suggester, pick, pool_worker, error));
    strings_release(&orders);
    strings_release(&pick->needs);
    return done;
}

static bool list_picks(Suggester *suggester, Error *error) {
    const Recording *recording = &suggester->builder.baseline->recording;
    Index named = {0};
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (!adviser_takes(node) || index_get(&named, hash_text(0, node->name)) >= 0)
            continue;
        index_put(&named, hash_text(0, node->name), 0);
        APPEND(suggester->picks, suggester->count)->node = node;
    }
    index_release(&named);
    return (suggester->count && suggester->builder.own == COMPILER_CLANG &&
            adviser_fits(&suggester->builder)) ||
           adviser_refuse(error);
}

static int by_saving(const void *one, const void *other) {
    const Pick *a = one, *b = other;
    double lead = (b->stock - b->best) - (a->stock - a->best);
    if (lead > 0)
        return 1;
    if (lead < 0)
        return -1;
    return a->node < b->node ? -1 : 1;
}

// In a build with more files than a recipe has room for, those that save most are taken.
static void take_picks(Suggester *suggester, Recipe *recipe, Suggestion *suggestion) {
    qsort(suggester->picks, (size_t)suggester->count, sizeof(Pick), by_saving);
    for (const Pick *pick = suggester->picks; pick < suggester->picks + suggester->count; pick++) {
        bool room = recipe->decision_count + MOST_SWITCHES < MOST_DECISIONS;
        if (room)
            decide(suggester, pick, pick->order, recipe);
        suggestion->ordered += room && pick->order;
        if (goal_counts_bytes(suggester->goal) && isfinite(pick->own + pick->best)) {
            suggestion->own += pick->own;
            double stock = isinf(pick->stock) ? pick->own : pick->stock;
            suggestion->stock += stock;
            suggestion->best += room ? pick->best : stock;
        }
    }
    const Builder *builder = &suggester->builder;
    bool idle =
        goal_counts_bytes(suggester->goal)
            ? suggestion->best >= suggestion->own
            : !suggestion->ordered && builder->sample->call.level == '3' && !builder->mixed_levels;
    suggestion->files = suggester->count;
    suggestion->decisions = idle ? 0 : recipe->decision_count;
}

// Only an earlier suggestion: one that is unchecked, or for size when that is the goal again.
static bool may_replace(const Request *request, Error *error) {
    Recipes all;
    RecipeState state = recipes_load(request->recipe, &all, error);
    bool precious = false;
    for (int i = 0; i < all.count; i++) {
        const Recipe *earlier = &all.items[i];
        bool checked = !earlier->unchecked && (!goal_counts_bytes(goal_of_recipe(earlier)) ||
                                               !goal_counts_bytes(request->goal));
        precious |= checked || earlier->gain > 0;
    }
    recipes_release(&all);
    if (precious)
        error_set(
            error, ERROR_USAGE,
            "%s holds a recipe that has been checked or tuned, which a guess should not replace",
            request->recipe);
    if (precious || state == RECIPE_DAMAGED)
        return error_note(error, "Remove it, or name another folder by --recipe.");
    return state != RECIPE_NEWER && state != RECIPE_FOREIGN;
}

static bool ship(Suggester *suggester, const Request *request, Recipe *recipe, Error *error) {
    Builder *builder = &suggester->builder;
    Baseline *baseline = builder->baseline;
    Built built = {0};
    progress_phase("running your build with the recipe");
    bool done = baseline_capture(baseline, &baseline->executable, &baseline->content, error) &&
                builder_full_build(builder, recipe, &built, error);
    if (done && built.failed && project_restore(baseline->project, request, error)) {
        error_set(error, ERROR_PROJECT, "your build %s with the model's recipe, so none is written",
                  builder->first_difference ? "makes another program" : "fails");
        if (builder->first_difference)
            error_note(error, "%s", builder->first_difference);
        process_quote(&builder->last_failure, error);
        error_note(error, "See whether it builds at -O%c by itself, or try --no-experience.",
                   suggester->adviser.pool.stock.level);
    }
    return done && !built.failed && builder_publish(builder, recipe, error);
}

static bool pick_by_file(Suggester *suggester, Recipe *recipe, Suggestion *suggestion,
                         Error *error) {
    progress_phase("asking the model");
    adviser_base_recipe(&suggester->adviser, &suggester->builder, recipe);
    if (!worker_pool_run(&suggester->adviser.pool, suggester->count, choose, suggester, error))
        return false;
    take_picks(suggester, recipe, suggestion);
    return true;
}

static void take_guesses(const Suggester *suggester, Recipe *recipe, Suggestion *suggestion) {
    if (goal_times_builds(suggester->goal))
        builder_empty_recipe(&suggester->builder, COMPILER_CLANG, recipe);
    else
        adviser_base_recipe(&suggester->adviser, &suggester->builder, recipe);
    for (char *const *guess = suggester->guesses.items; guess && *guess; guess += 2)
        recipe_decide(recipe, NULL, guess[0], guess[1]);
    suggestion->files = suggester->count;
    suggestion->decisions = recipe->decision_count;
}

static bool withdraw(const Suggester *suggester, const Request *request, Error *error) {
    char *path = path_join(request->recipe, RECIPE_FILE);
    Hash before = hash_file(path);
    RecipeAddition nothing = {.blank = &suggester->builder.blank, .names = request->names};
    bool done = !before || programs_add(nothing, request->recipe, &(int){0}, error);
    if (hash_file(path) != before)
        progress_note("the earlier suggestion is removed");
    free(path);
    return done;
}

static bool make_recipe(Suggester *suggester, const Request *request, Suggestion *suggestion,
                        Error *error) {
    // Unmeasured, the policy's order is a worse bet than what has been measured on other programs.
    bool by_file =
        goal_counts_bytes(request->goal) ||
        (!goal_times_builds(request->goal) && (request->model || !suggester->guesses.count));
    Recipe recipe;
    if (!by_file) {
        take_guesses(suggester, &recipe, suggestion);
    } else if (!pick_by_file(suggester, &recipe, suggestion, error)) {
        recipe_release(&recipe);
        return false;
    }
    recipe.unchecked = true;

    bool done = suggestion->decisions ? ship(suggester, request, &recipe, error)
                                      : withdraw(suggester, request, error);
    exclusions_add_all(&suggestion->exclusions, &recipe.exclusions);

    recipe_release(&recipe);
    return done;
}

bool suggest_build(Project *project, const Request *request, Suggestion *suggestion, Error *error) {
    Suggester suggester = {.goal = request->goal};
    Baseline baseline = {0};
    *suggestion = (Suggestion){0};
    if (request->limit_count) {
        error_set(error, ERROR_USAGE,
                  "suggest measures nothing, and so cannot keep to --limit '%s'",
                  request->limits[0].text);
        return error_note(
            error, "Use `honecc tune`, which needs no --run for size; or leave the limit out.");
    }
    bool done = may_replace(request, error) && adviser_open(&suggester.adviser, request, error) &&
                baseline_build(&baseline, project, request, error) &&
                builder_list_sources(&suggester.builder, &baseline, error) &&
                list_picks(&suggester, error) &&
                suggest_knobs(&suggester.builder, &suggester.guesses, error) &&
                make_recipe(&suggester, request, suggestion, error);
    for (int i = 0; i < suggester.count; i++)
        free(suggester.picks[i].order);
    free(suggester.picks);
    strings_release(&suggester.guesses);
    builder_close(&suggester.builder);
    baseline_release(&baseline);
    adviser_close(&suggester.adviser);
    return done;
}
