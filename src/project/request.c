#include "project/request.h"

#include "util/path.h"

#include <stdlib.h>

void request_release(Request *request) {
    free(request->build);
    free(request->rebuild_hint);
    free(request->recipe);
    free(request->names);
    workloads_release(&request->workloads);
    strings_release(&request->artifacts);
    cluster_options_release(&request->cluster);
    *request = (Request){0};
}

// A recipe that the launcher may find by itself is read from the folder above it. Any other is
// matched by the ends of paths, which works best with short names.
void request_set_recipe(Request *request, const char *folder) {
    char *here = path_current();
    request->recipe = path_resolve(here, folder);
    char *above = path_parent(request->recipe);
    bool findable = text_ends(request->recipe, "/" RECIPE_FOLDER) &&
                    (path_within(above, here) || path_within(here, above));
    request->names = findable ? above : here;
    free(findable ? here : above);
}

CostKind request_cost_kind(const Request *request) {
    if (request->workloads.metric.text && request->goal->takes_metric)
        return COST_KIND_METRIC;
    return request->goal->cost;
}

bool request_has_limit(const Request *request, bool (*test)(CostKind)) {
    for (int i = 0; i < request->limit_count; i++)
        if (test(request->limits[i].cost_kind))
            return true;
    return false;
}

bool request_has_cost(const Request *request, bool (*test)(CostKind)) {
    return request_has_limit(request, test) || test(request_cost_kind(request));
}

static bool is_energy(CostKind kind) {
    return kind == COST_KIND_ENERGY;
}

const char *request_typed_build(const Request *request) {
    return request->rebuild_hint ? request->rebuild_hint : request->build;
}

bool request_is_only_for_speed(const Request *request) {
    return !request_has_cost(request, cost_kind_is_bytes) &&
           !request_has_cost(request, cost_kind_is_compile_time);
}

bool request_has_class(const Request *request, const GoalClass *class) {
    if (class == request->goal->class)
        return true;
    if (class == request->goal->class->ignored_class)
        return false;
    for (int i = 0; i < request->limit_count; i++)
        if (goal_of_cost(request->limits[i].cost_kind)->class == class)
            return true;
    return false;
}

static bool is_listed(const GoalClasses *classes, const GoalClass *class) {
    for (int i = 0; i < classes->count; i++)
        if (classes->items[i] == class)
            return true;
    return false;
}

GoalClasses request_classes(const Request *request) {
    GoalClasses classes = {0};
    for (const Goal *const *goal = goals; *goal; goal++) {
        const GoalClass *class = (*goal)->class;
        if (request_has_class(request, class) && !is_listed(&classes, class))
            classes.items[classes.count++] = class;
    }
    return classes;
}

bool request_needs(const Request *request, unsigned analysis) {
    GoalClasses classes = request_classes(request);
    unsigned needed = 0;
    for (int i = 0; i < classes.count; i++)
        needed |= classes.items[i]->analyses;
    return needed & ~request->goal->class->skipped_analyses & analysis;
}

static bool check_limit(const Request *request, const Limit *limit, Error *error) {
    const Metric *metric = &request->workloads.metric;
    if (cost_kind_needs_runs(limit->cost_kind) && !request->workloads.commands.count)
        return error_set(error, ERROR_USAGE, "--limit '%s' needs a workload; give one by --run",
                         limit->text);
    if (limit->cost_kind == COST_KIND_METRIC && !metric->text)
        return error_set(error, ERROR_USAGE, "--limit '%s' needs --metric REGEX", limit->text);
    if (limit->cost_kind == COST_KIND_METRIC && !limit->relative &&
        request->workloads.commands.count > 1)
        return error_set(error, ERROR_USAGE,
                         "--limit '%s' is for one --run; with several, give it as a share of "
                         "today's, such as +3%%",
                         limit->text);
    if (limit->cost_kind == COST_KIND_METRIC && limit->floor != metric->higher)
        return error_set(
            error, ERROR_USAGE,
            "--limit '%s' points the wrong way: write >= with --higher-is-better, and <= without",
            limit->text);
    return true;
}

static bool needs_single_runs(CostKind cost_kind) {
    return cost_kind_needs_runs(cost_kind) && cost_kind != COST_KIND_TIME;
}

bool request_complete(Request *request, Error *error) {
    const Goal *goal = request->goal;
    Workloads *workloads = &request->workloads;
    if (!workloads->commands.count && !goal_counts_bytes(goal))
        return error_set(error, ERROR_USAGE, "the goal %s needs a workload; give one by --run",
                         goal->name);
    if (goal->default_limit && !request_has_limit(request, cost_kind_follows_speed) &&
        request->limit_count < MOST_LIMITS)
        limit_parse(goal->default_limit, &request->limits[request->limit_count++], error);
    for (int i = 0; i < request->limit_count; i++)
        if (!check_limit(request, &request->limits[i], error))
            return false;
    workloads->untimed = !request_has_cost(request, cost_kind_needs_runs);
    workloads->measures_memory = true;
    workloads->may_repeat = !workloads->untimed && !request_has_cost(request, needs_single_runs);
    workloads->metered = request_has_cost(request, is_energy);
    if (workloads->metered)
        return meter_open(&workloads->meter, error);
    return true;
}

// The default budget grows for a long workload, which shows only once it has run.
double request_study_seconds(const Request *request) {
    return request->budget * (request->has_default_budget ? 4 : 1);
}

bool request_allows_rounding(const Request *request) {
    return allowance_is_given(request->allowed, "rounding");
}
