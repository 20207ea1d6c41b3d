#include "tune/suggest.h"

#include "analysis/pass_orders.h"
#include "build/replay_step.h"
#include "measure/elf_size.h"
#include "measure/symbols.h"
#include "optimise/planner.h"
#include "recipe/folder.h"
#include "recipe/programs.h"
#include "tune/suggest_knobs.h"
#include "tune/suggest_linked.h"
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
} FileChoice;

typedef struct {
    Adviser adviser;
    Builder builder;
    const Goal *goal;
    Strings guesses; // see suggest_knobs.h
    FileChoice *files;
    int count;
} Suggester;

// A C function that is `inline` may be defined nowhere, and its program then links only as long as
// every call is inlined. C++ has no such functions, and the compiler's runtime is always there.
static bool needs_more(const FileChoice *file, const Strings *needs) {
    for (char *const *name = needs->items; name && *name; name++)
        if (**name != '_' && strings_find(&file->needs, *name) < 0 && !dlsym(RTLD_DEFAULT, *name))
            return true;
    return false;
}

// Compiles the source wherever the build does, under a recipe or none.
static bool measure_bytes(const Suggester *suggester, FileChoice *file, const Recipe *recipe,
                          const PoolWorker *pool_worker, double *bytes, Error *error) {
    const Recording *recording = &suggester->builder.baseline->recording;
    char *folder = path_join(pool_worker->folder, "compile"),
         *object = path_join(folder, "object.o");
    Strings needs = {0};
    bool ran = true;
    *bytes = 0;
    for (const Node *node = file->node; ran && node < recording->nodes + recording->count; node++) {
        if (node->call.links || !text_equal(node->name, file->node->name))
            continue;
        Plan plan = {0};
        CompileResult applied;
        if (recipe)
            plan_compile(recipe, node->name, &node->call, &plan);
        ran = replay_step(&(StepReplay){.node = node,
                                        .plan = &plan,
                                        .folder = folder,
                                        .output = object,
                                        .limits.seconds = adviser_patience(&suggester->builder)},
                          &applied, error);
        ElfSize elf_size = {0};
        elf_size_add(object, &elf_size);
        symbols_add_needed(object, recipe ? &needs : &file->needs);
        *bytes += applied.succeeded && !needs_more(file, &needs) ? elf_size.code + elf_size.data
                                                                 : INFINITY;
        compile_result_release(&applied);
        plan_release(&plan);
    }
    strings_release(&needs);
    free(object);
    free(folder);
    return ran;
}

static void decide(const Suggester *suggester, const FileChoice *file, const char *order,
                   Recipe *recipe) {
    if (order || *file->level)
        recipe_decide(recipe, file->node->name, order ? ORDER_KNOB : KNOB_LEVEL,
                      order ? order : file->level);
    char *const *guess = suggester->guesses.items;
    for (unsigned bits = file->switches; bits; bits >>= 1, guess += 2)
        if (bits & 1)
            recipe_decide(recipe, file->node->name, guess[0], guess[1]);
}

// `order` may be NULL.
static bool measure_order(const Suggester *suggester, FileChoice *file, const char *order,
                          const PoolWorker *pool_worker, double *bytes, Error *error) {
    Recipe recipe;
    adviser_base_recipe(&suggester->adviser, &suggester->builder, &recipe);
    decide(suggester, file, order, &recipe);
    bool ran = measure_bytes(suggester, file, &recipe, pool_worker, bytes, error);
    recipe_release(&recipe);
    return ran;
}

static bool take_best(const Suggester *suggester, FileChoice *file, const Strings *orders,
                      const PoolWorker *pool_worker, Error *error) {
    const char level[2] = {file->node->call.level};
    bool for_size = goal_counts_bytes(suggester->goal);
    bool ran = measure_bytes(suggester, file, NULL, pool_worker, &file->own, error);
    file->stock = file->own;
    if (ran && *level != suggester->adviser.pool.stock.level)
        ran = measure_order(suggester, file, NULL, pool_worker, &file->stock, error);
    file->best = file->stock;
    if ((for_size ? file->own < file->stock : isinf(file->stock)) &&
        knob_accepts(KNOB_LEVEL, level, SCOPE_FILE)) {
        *file->level = *level;
        file->best = file->own;
    }
    for (int i = 0; ran && i < orders->count; i++) {
        double bytes;
        ran = measure_order(suggester, file, orders->items[i], pool_worker, &bytes, error);
        if (for_size ? bytes < file->best : isfinite(bytes)) {
            file->best = bytes;
            free(file->order);
            file->order = text_copy(orders->items[i]);
        }
    }
    return ran;
}

static bool try_switches(const Suggester *suggester, FileChoice *file,
                         const PoolWorker *pool_worker, Error *error) {
    for (int i = 0; i < suggester->guesses.count / 2; i++) {
        double bytes;
        file->switches |= 1U << i;
        if (!measure_order(suggester, file, file->order, pool_worker, &bytes, error))
            return false;
        if (bytes < file->best)
            file->best = bytes;
        else
            file->switches &= ~(1U << i);
    }
    return true;
}

static bool choose(void *context, int job, PoolWorker *pool_worker, Error *error) {
    const Suggester *suggester = context;
    FileChoice *file = &suggester->files[job];
    Strings orders = {0};
    progress_search_status("%d of %d files", job, suggester->count);
    bool for_size = goal_counts_bytes(suggester->goal);
    bool done = adviser_on_file(&suggester->adviser, pool_worker, &suggester->builder, file->node,
                                for_size ? INFERRED_ORDERS : 1, &orders, error);
    if (done)
        done = take_best(suggester, file, &orders, pool_worker, error);
    if (done && for_size)
        done = try_switches(suggester, file, pool_worker, error);
    strings_release(&orders);
    strings_release(&file->needs);
    return done;
}

static bool list_files(Suggester *suggester, Error *error) {
    const Recording *recording = &suggester->builder.baseline->recording;
    Index named = {0};
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (!adviser_takes(node) || index_get(&named, hash_text(0, node->name)) >= 0)
            continue;
        index_put(&named, hash_text(0, node->name), 0);
        APPEND(suggester->files, suggester->count)->node = node;
    }
    index_release(&named);
    if (!suggester->count || suggester->builder.own != COMPILER_CLANG ||
        !adviser_fits(&suggester->builder))
        return adviser_refuse(error);
    return true;
}

static int by_saving(const void *one, const void *other) {
    const FileChoice *a = one, *b = other;
    double lead = (b->stock - b->best) - (a->stock - a->best);
    if (lead > 0)
        return 1;
    if (lead < 0)
        return -1;
    return a->node < b->node ? -1 : 1;
}

// In a build with more files than a recipe has room for, those that save most are taken.
static void decide_files(Suggester *suggester, Recipe *recipe, Suggestion *suggestion) {
    qsort(suggester->files, (size_t)suggester->count, sizeof(FileChoice), by_saving);
    for (const FileChoice *file = suggester->files; file < suggester->files + suggester->count;
         file++) {
        bool room = recipe->decision_count + MOST_SWITCHES < MOST_DECISIONS;
        if (room)
            decide(suggester, file, file->order, recipe);
        suggestion->ordered += room && file->order;
        if (goal_counts_bytes(suggester->goal) && isfinite(file->own + file->best)) {
            suggestion->own += file->own;
            double stock = isinf(file->stock) ? file->own : file->stock;
            suggestion->stock += stock;
            suggestion->best += room ? file->best : stock;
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

// A suggestion may replace only an earlier suggestion: one that is unchecked, or one for size if
// that is the goal again.
static bool may_replace(const Request *request, Error *error) {
    Recipes all;
    RecipeState state = recipes_load(request->recipe, &all, error);
    bool worth_keeping = false;
    for (int i = 0; i < all.count; i++) {
        const Recipe *earlier = &all.items[i];
        bool checked = !earlier->unchecked && (!goal_counts_bytes(goal_of_recipe(earlier)) ||
                                               !goal_counts_bytes(request->goal));
        worth_keeping |= checked || earlier->gain > 0;
    }
    recipes_release(&all);
    if (worth_keeping)
        error_set(
            error, ERROR_USAGE,
            "%s holds a recipe that has been checked or tuned, which a guess should not replace",
            request->recipe);
    if (worth_keeping || state == RECIPE_DAMAGED)
        return error_note(error, "Remove it, or name another folder by --recipe.");
    return state != RECIPE_NEWER && state != RECIPE_FOREIGN;
}

static bool build_and_publish(Suggester *suggester, const Request *request, Recipe *recipe,
                              Error *error) {
    Builder *builder = &suggester->builder;
    Baseline *baseline = builder->baseline;
    Built built = {0};
    progress_phase("running your build with the recipe");
    bool done = true;
    if (!baseline->content)
        done = baseline_capture(baseline, &baseline->executable, &baseline->content, error);
    if (done)
        done = builder_full_build(builder, recipe, &built, error);
    if (done && built.failed && project_restore(baseline->project, request, error)) {
        error_set(error, ERROR_PROJECT, "your build %s with the model's recipe, so none is written",
                  builder->first_difference ? "makes another program" : "fails");
        if (builder->first_difference)
            error_note(error, "%s", builder->first_difference);
        process_quote(&builder->last_failure, error);
        error_note(error, "See whether it builds at -O%c by itself, or try --no-experience.",
                   suggester->adviser.pool.stock.level);
    }
    if (!done || built.failed)
        return false;
    return builder_publish(builder, recipe, NULL, error);
}

static bool choose_by_file(Suggester *suggester, Recipe *recipe, Suggestion *suggestion,
                           Error *error) {
    progress_phase("asking the model");
    adviser_base_recipe(&suggester->adviser, &suggester->builder, recipe);
    if (!worker_pool_run(&suggester->adviser.pool, suggester->count, choose, suggester, error))
        return false;
    decide_files(suggester, recipe, suggestion);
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
    bool done = true;
    if (before)
        done = programs_add(nothing, request->recipe, &(int){0}, error);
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
    bool chosen = true;
    if (suggester->builder.replays)
        chosen = suggest_linked(&suggester->builder, &suggester->adviser.policy.portfolio,
                                &suggester->guesses, &recipe, suggestion, error);
    else if (by_file)
        chosen = choose_by_file(suggester, &recipe, suggestion, error);
    else
        take_guesses(suggester, &recipe, suggestion);
    if (!chosen) {
        recipe_release(&recipe);
        return false;
    }
    recipe.unchecked = true;

    bool done = suggestion->decisions ? build_and_publish(suggester, request, &recipe, error)
                                      : withdraw(suggester, request, error);
    exclusions_add_all(&suggestion->exclusions, &recipe.exclusions);

    recipe_release(&recipe);
    return done;
}

// The builder replays the build only where the size of linked files is to be measured.
static bool open_builder(Builder *builder, Baseline *baseline, Error *error) {
    if (!goal_counts_bytes(baseline->request->goal) || !suggest_linked_fits(baseline))
        return builder_list_sources(builder, baseline, error);
    if (!baseline_study_unrun(baseline, error))
        return false;
    return builder_open(builder, baseline, error);
}

static bool run_steps(Suggester *suggester, Baseline *baseline, Project *project,
                      const Request *request, Suggestion *suggestion, Error *error) {
    if (!may_replace(request, error))
        return false;
    if (!adviser_open(&suggester->adviser, request, error))
        return false;
    if (!baseline_build(baseline, project, request, error))
        return false;
    if (!open_builder(&suggester->builder, baseline, error))
        return false;
    if (!list_files(suggester, error))
        return false;
    if (!suggest_knobs(&suggester->builder, &suggester->guesses, error))
        return false;
    return make_recipe(suggester, request, suggestion, error);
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
    bool done = run_steps(&suggester, &baseline, project, request, suggestion, error);
    for (int i = 0; i < suggester.count; i++)
        free(suggester.files[i].order);
    free(suggester.files);
    strings_release(&suggester.guesses);
    builder_close(&suggester.builder);
    baseline_release(&baseline);
    adviser_close(&suggester.adviser);
    return done;
}
