#include "analysis/analyses.h"

#include "analysis/context_profile.h"
#include "analysis/inline_search.h"
#include "analysis/late_orders.h"
#include "analysis/unexecuted.h"
#include "proposers/strategies.h"
#include "util/memory.h"
#include "util/progress.h"

enum { MOST_INLINING_ROUNDS = 60 };

typedef struct {
    const char *name;
    unsigned bit; // the ANALYSIS_ bit by which a goal asks for it; 0 if every goal needs it
    bool (*applies)(const AnalysisInputs *inputs, const Analyses *results); // may be NULL
    bool (*run)(const AnalysisInputs *inputs, Analyses *results, Error *error);
    // After this share of the budget it stops, and keeps what it has found. 0 for no share.
    double budget_share;
} Analysis;

static const Request *request_of(const AnalysisInputs *inputs) {
    return inputs->builder->baseline->request;
}

static bool take_profiles(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    return profile_take(inputs->builder, inputs->tuning, results->profiles, error);
}

static bool is_timed(const AnalysisInputs *inputs, const Analyses *results) {
    (void)results;
    return !request_of(inputs)->workloads.untimed;
}

static bool split_time(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    const Baseline *baseline = inputs->builder->baseline;
    if (!sampler_take(&baseline->runner, &baseline->executable, &results->samples, error))
        return false;
    results->time_split = time_split_find(inputs->builder, &results->samples);
    return true;
}

static bool find_hot_files(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    return hot_files_find(inputs->builder, &results->samples, results->profiles,
                          &results->hot_files, error);
}

static bool lacks_hot_files(const AnalysisInputs *inputs, const Analyses *results) {
    const Request *request = request_of(inputs);
    return !request_needs(request, ANALYSIS_PROFILES) && !results->hot_files.sampled &&
           !request->workloads.untimed;
}

// Without samples only a profile tells which files are cold. This profile is not kept, since the
// goal has no use for PGO.
static bool count_hot_files(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    Profile counts[COMPILER_COUNT] = {0};
    hot_files_release(&results->hot_files);
    bool found = profile_take(inputs->builder, inputs->tuning, counts, error);
    if (found)
        found =
            hot_files_find(inputs->builder, &results->samples, counts, &results->hot_files, error);
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        profile_release(&counts[compiler_kind]);
    return found;
}

// Code that never runs still has bytes, and takes time to compile.
static bool is_only_for_speed(const AnalysisInputs *inputs, const Analyses *results) {
    (void)results;
    return request_is_only_for_speed(request_of(inputs));
}

static bool find_unexecuted(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    Builder *builder = inputs->builder;
    unexecuted_keep_from_other(builder, &results->profiles[COMPILER_GCC]);
    if (!profile_covers_all(builder, results->profiles, &builder->all_ran, error))
        return false;
    return unexecuted_find(builder, results->profiles, &results->hot_files, inputs->previous,
                           error);
}

static bool find_hot_functions(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    return hot_functions_find(inputs->builder, results->profiles, &results->hot_files,
                              inputs->tuning, &results->hot_functions, error);
}

static bool can_add_late_counters(const AnalysisInputs *inputs, const Analyses *results) {
    return request_of(inputs)->goal->class == &speed_class && results->hot_functions.whole &&
           results->profiles[COMPILER_CLANG].path;
}

static bool can_count_contexts(const AnalysisInputs *inputs, const Analyses *results) {
    return can_add_late_counters(inputs, results) && !request_of(inputs)->is_survey;
}

static bool count_contexts(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    return context_profile_take(inputs->builder, inputs->tuning, &results->profiles[COMPILER_CLANG],
                                &results->hot_functions, &results->context_profile, error);
}

// The counters are not made for threads that run at the same time.
static bool can_profile_sites(const AnalysisInputs *inputs, const Analyses *results) {
    const Request *request = request_of(inputs);
    bool is_used = request->is_survey || strategy_has(&request->strategy, propose_parts);
    if (request->no_experience || !is_used)
        return false;
    return can_add_late_counters(inputs, results) && results->hot_functions.count &&
           inputs->builder->baseline->runner.method == METHOD_PAIRED;
}

static bool profile_sites(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    return site_profile_take(inputs->builder, &results->profiles[COMPILER_CLANG],
                             &results->hot_functions, &results->time_split, &results->site_profile,
                             error);
}

static bool is_for_search(const AnalysisInputs *inputs, const Analyses *results) {
    (void)results;
    return !request_of(inputs)->is_survey;
}

static bool find_similar_programs(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    return similar_programs_take(&results->similar_programs, inputs->builder, &results->hot_files,
                                 error);
}

// A model that cannot be used is an error only if the user has named it, or the strategy needs it.
static bool load_model(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    (void)results;
    const Request *request = request_of(inputs);
    // For speed, the orders of honecc's own model have never won, so they must be asked for.
    bool wanted =
        adviser_is_essential(request) || request->model || goal_counts_bytes(request->goal);
    bool usable = wanted && strategy_has(&request->strategy, propose_advice) &&
                  adviser_fits(inputs->builder) && request_needs(request, ANALYSIS_PASS_ORDERS);
    if (!usable && (adviser_is_essential(request) || request->model))
        return adviser_refuse(error);
    if (!usable || request->model || adviser_open(inputs->adviser, request, error))
        return true;
    if (adviser_is_essential(request) || error->kind == ERROR_INTERRUPTED ||
        error->kind == ERROR_DEADLINE)
        return false;
    progress_warn("tuning without the model: %s", error->message);
    return true;
}

static bool has_optional_model(const AnalysisInputs *inputs, const Analyses *results) {
    (void)results;
    return inputs->adviser->is_open && !adviser_is_essential(request_of(inputs));
}

static bool has_essential_model(const AnalysisInputs *inputs, const Analyses *results) {
    (void)results;
    return inputs->adviser->is_open && adviser_is_essential(request_of(inputs));
}

static bool predict_pass_orders(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    bool done =
        adviser_on_hot_code(inputs->adviser, inputs->builder, &results->hot_files,
                            &results->hot_functions, inputs->tuning, &results->advice, error);
    adviser_close(inputs->adviser);
    return done;
}

// The decisions on single calls and functions are judged by size alone, and only a preset tries
// them.
static bool can_mark_for_size(const AnalysisInputs *inputs, const Analyses *results) {
    const Request *request = request_of(inputs);
    return request->workloads.untimed && results->hot_functions.whole &&
           request->strategy.presets_first;
}

// The caller releases `base`.
static MarkSearch mark_search(const AnalysisInputs *inputs, Analyses *results, Recipe *base) {
    *base = (Recipe){0};
    recipe_decide(base, NULL, KNOB_LEVEL, "z");
    recipe_decide(base, NULL, KNOB_LTO, LTO_WHOLE);
    return (MarkSearch){inputs->builder, base, &results->calls, inputs->tuning};
}

static bool search_inlining(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    int evals = request_of(inputs)->evals;
    int rounds = evals && evals < MOST_INLINING_ROUNDS ? evals : MOST_INLINING_ROUNDS;
    Recipe base;
    MarkSearch search = mark_search(inputs, results, &base);
    bool done = inline_search_run(&search, rounds, error);
    recipe_release(&base);
    return done;
}

static bool search_late_orders(const AnalysisInputs *inputs, Analyses *results, Error *error) {
    Recipe base;
    MarkSearch search = mark_search(inputs, results, &base);
    bool done = late_orders_run(&search, error);
    recipe_release(&base);
    return done;
}

// Each analysis may use the results of those above it.
// clang-format off
static const Analysis analyses[] = {
    {"time-split",       0,                      is_timed,            split_time,            0},
    {"profiles",         ANALYSIS_PROFILES,      NULL,                take_profiles,         0},
    {"hot-files",        0,                      NULL,                find_hot_files,        0},
    {"file-counts",      ANALYSIS_FILE_COUNTS,   lacks_hot_files,     count_hot_files,       0},
    {"unexecuted",       ANALYSIS_UNEXECUTED,    is_only_for_speed,   find_unexecuted,       0},
    {"hot-functions",    ANALYSIS_HOT_FUNCTIONS, NULL,                find_hot_functions,    0},
    {"context-profile",  ANALYSIS_PROFILES,      can_count_contexts,  count_contexts,        0.15},
    {"site-profile",     ANALYSIS_PROFILES,      can_profile_sites,   profile_sites,         0.1},
    {"similar-programs", 0,                      is_for_search,       find_similar_programs, 0},
    {"model",            0,                      is_for_search,       load_model,            0},
    {"pass-orders",      ANALYSIS_PASS_ORDERS,   has_optional_model,  predict_pass_orders,   0.02},
    {"pass-orders",      ANALYSIS_PASS_ORDERS,   has_essential_model, predict_pass_orders,   0.3},
    {"inlining",         ANALYSIS_INLINING,      can_mark_for_size,   search_inlining,       0.3},
    {"late-orders",      ANALYSIS_INLINING,      can_mark_for_size,   search_late_orders,    0.1},
};
// clang-format on

static bool run_each(const AnalysisInputs *inputs, Budget *budget, Analyses *results,
                     Error *error) {
    for (const Analysis *analysis = analyses; analysis < analyses + COUNT(analyses); analysis++) {
        if (analysis->bit && !request_needs(request_of(inputs), analysis->bit))
            continue;
        if (analysis->applies && !analysis->applies(inputs, results))
            continue;
        if (analysis->budget_share > 0)
            budget_begin_share(budget, analysis->name, analysis->budget_share);
        else
            budget_begin_until_deadline(budget, analysis->name);
        bool done = analysis->run(inputs, results, error);
        budget_end(budget);
        if (!done)
            return false;
    }
    return true;
}

bool analyses_run(const AnalysisInputs *inputs, Budget *budget, Analyses *results, Error *error) {
    Builder *builder = inputs->builder;
    hot_functions_init(&results->hot_functions, builder);
    builder->replay.step_jobs = builder->workers;
    bool done = run_each(inputs, budget, results, error);
    builder->replay.step_jobs = 1;
    return done;
}

void analyses_release(Analyses *results) {
    recipe_release(&results->calls);
    advice_release(&results->advice);
    similar_programs_release(&results->similar_programs);
    site_profile_release(&results->site_profile);
    profile_release(&results->context_profile);
    hot_functions_release(&results->hot_functions);
    hot_files_release(&results->hot_files);
    samples_release(&results->samples);
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        profile_release(&results->profiles[compiler_kind]);
}
