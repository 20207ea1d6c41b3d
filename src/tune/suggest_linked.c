#include "tune/suggest_linked.h"

#include "analysis/inline_search.h"
#include "analysis/late_orders.h"
#include "policy/infer.h"
#include "project/costs.h"
#include "recipe/pass_order.h"
#include "util/budget.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>

// Each linked file costs a run of the code generator in every trial.
enum { MOST_LINKED_FILES = 16 };
enum { INLINING_BUILDS = 8 };

// The shares of the budget. There are two kinds of marks.
static const double build_wide_share = 0.5, marks_share = 0.25;

typedef struct {
    Builder *builder;
    Recipe best;
    double bytes; // under `best`; INFINITY until something has been built
} SizeSearch;

bool suggest_linked_fits(const Baseline *baseline) {
    const Recording *recording = &baseline->recording;
    if (baseline->request->artifacts.count)
        return true;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (call_is_compile(&node->call) && !node->used)
            return false;
    return recording->artifact_count && recording->artifact_count <= MOST_LINKED_FILES;
}

static double bytes_of(const Baseline *baseline, const Executable *executable) {
    return costs_bytes(costs_elf_size(baseline, executable), COST_KIND_SIZE);
}

// Builds the best recipe with these decisions in place of its own, and keeps them if they save.
static bool try_decisions(SizeSearch *search, const Recipe *decisions, Error *error) {
    Recipe recipe;
    Built built = {0};
    builder_empty_recipe(search->builder, COMPILER_CLANG, &recipe);
    recipe_copy_decisions(&recipe, decisions);
    recipe_copy_decisions(&recipe, &search->best);
    bool done = builder_build(search->builder, &recipe, &built, NULL, error);
    double bytes = built.runnable ? bytes_of(search->builder->baseline, built.runnable) : INFINITY;
    if (done && bytes < search->bytes) {
        search->bytes = bytes;
        SWAP(search->best, recipe);
        progress_search_status("%.0f bytes", bytes);
    }
    recipe_release(&recipe);
    return done;
}

static bool try_decision(SizeSearch *search, const char *knob, const char *value, Error *error) {
    const KnobSpec *spec = knob_spec_named(knob);
    if (spec && !toolchain_has(&search->builder->toolchains[COMPILER_CLANG], spec, value))
        return true;
    Recipe decision = {0};
    recipe_decide(&decision, NULL, knob, value);
    bool done = try_decisions(search, &decision, error);
    recipe_release(&decision);
    return done;
}

// A program that does not link at -Oz may do so at its own level.
static bool try_level(SizeSearch *search, Suggestion *suggestion, Error *error) {
    if (!try_decision(search, KNOB_LEVEL, "z", error))
        return false;
    suggestion->stock = isinf(search->bytes) ? suggestion->own : search->bytes;
    search->bytes = suggestion->stock;
    return true;
}

static bool try_build_wide(SizeSearch *search, const Strings *orders, const Strings *switches,
                           Error *error) {
    static const char *const linking[][2] = {
        {KNOB_SECTIONS, "on"}, {KNOB_LTO, LTO_WHOLE}, {KNOB_FOLD, "on"}};
    for (int i = 0; i < COUNT(linking); i++)
        if (!try_decision(search, linking[i][0], linking[i][1], error))
            return false;
    for (int i = 0; i + 1 < switches->count; i += 2)
        if (!try_decision(search, switches->items[i], switches->items[i + 1], error))
            return false;
    for (int i = 0; i < orders->count && i < INFERRED_ORDERS; i++)
        if (!try_decision(search, ORDER_KNOB, orders->items[i], error))
            return false;
    return true;
}

static bool find_inlining(const MarkSearch *search, Error *error) {
    return inline_search_run(search, 1 + (INLINING_BUILDS - 1) / search->builder->workers, error);
}

static bool try_marks(SizeSearch *search, bool (*find)(const MarkSearch *, Error *), Budget *budget,
                      Error *error) {
    Builder *builder = search->builder;
    Recipe marks = {0};
    budget_begin_share(budget, "marks", marks_share);
    bool done =
        find(&(MarkSearch){builder, &search->best, &marks, builder->baseline->content}, error);
    budget_end(budget);
    if (done && marks.decision_count) {
        recipe_decide(&marks, NULL, KNOB_CALLS, "on");
        done = try_decisions(search, &marks, error);
    }
    recipe_release(&marks);
    return done;
}

static bool run_search(SizeSearch *search, const Strings *orders, const Strings *switches,
                       Suggestion *suggestion, Error *error) {
    Budget budget;
    budget_init(&budget, clock_now(), search->builder->baseline->request->budget);
    progress_phase("trying decisions on the whole build");
    if (!try_level(search, suggestion, error))
        return false;
    budget_begin_share(&budget, "build-wide", build_wide_share);
    bool done = try_build_wide(search, orders, switches, error);
    budget_end(&budget);
    if (!done && error->kind != ERROR_DEADLINE)
        return false;
    if (!recipe_is_whole(&search->best))
        return true;
    if (!try_marks(search, find_inlining, &budget, error))
        return false;
    return try_marks(search, late_orders_run, &budget, error);
}

bool suggest_linked(Builder *builder, const Strings *orders, const Strings *switches,
                    Recipe *recipe, Suggestion *suggestion, Error *error) {
    SizeSearch search = {.builder = builder, .bytes = INFINITY};
    builder_empty_recipe(builder, COMPILER_CLANG, &search.best);
    builder->replay.step_jobs = builder->workers;
    suggestion->own = bytes_of(builder->baseline, &builder->baseline->executable);
    bool done = run_search(&search, orders, switches, suggestion, error);
    *recipe = search.best;
    suggestion->linked = true;
    suggestion->best = fmin(search.bytes, suggestion->own);
    suggestion->files = recipe->source_count;
    suggestion->ordered = recipe_value(recipe, NULL, ORDER_KNOB) ? recipe->source_count : 0;
    suggestion->decisions = search.bytes < suggestion->own ? recipe->decision_count : 0;
    return done;
}
