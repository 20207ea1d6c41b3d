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
    static const CostKind kinds[GOAL_COUNT] = {
        [GOAL_TIME] = COST_KIND_TIME,
        [GOAL_SIZE] = COST_KIND_SIZE,
        [GOAL_COMPILE_TIME] = COST_KIND_COMPILE_TIME,
        [GOAL_ENERGY] = COST_KIND_ENERGY,
        [GOAL_WORST_CASE] = COST_KIND_WORST_CASE,
    };
    bool uses_metric = request->workloads.metric.text &&
                       (request->goal == GOAL_TIME || request->goal == GOAL_ENERGY);
    return uses_metric ? COST_KIND_METRIC : kinds[request->goal];
}

// Whether the goal or one of the limits has a kind of cost that passes the test.
static bool has_cost(const Request *request, bool (*test)(CostKind)) {
    for (int i = 0; i < request->limit_count; i++)
        if (test(request->limits[i].quantity))
            return true;
    return test(request_cost_kind(request));
}

static bool is_compile_time(CostKind kind) {
    return kind == COST_KIND_COMPILE_TIME;
}

static bool is_energy(CostKind kind) {
    return kind == COST_KIND_ENERGY;
}

const char *request_typed_build(const Request *request) {
    return request->rebuild_hint ? request->rebuild_hint : request->build;
}

unsigned request_aims(const Request *request) {
    unsigned aims = 0;
    // PGO and LTO never make a build quicker, so a limit on speed does not bring them in.
    if (has_cost(request, cost_kind_needs_runs) && request->goal != GOAL_COMPILE_TIME)
        aims |= AIM_SPEED;
    if (has_cost(request, cost_kind_is_bytes))
        aims |= AIM_SIZE;
    if (has_cost(request, is_compile_time))
        aims |= AIM_COMPILE_TIME;
    return aims;
}

static bool check_limit(const Request *request, const Limit *limit, Error *error) {
    const Metric *metric = &request->workloads.metric;
    if (cost_kind_needs_runs(limit->quantity) && !request->workloads.commands.count)
        return error_set(error, ERROR_USAGE, "--limit '%s' needs a workload; give one by --run",
                         limit->text);
    if (limit->quantity == COST_KIND_METRIC && !metric->text)
        return error_set(error, ERROR_USAGE, "--limit '%s' needs --metric REGEX", limit->text);
    if (limit->quantity == COST_KIND_METRIC && !limit->relative &&
        request->workloads.commands.count > 1)
        return error_set(error, ERROR_USAGE,
                         "--limit '%s' is for one --run; with several, give it as a share of "
                         "today's, such as +3%%",
                         limit->text);
    if (limit->quantity == COST_KIND_METRIC && limit->floor != metric->higher)
        return error_set(
            error, ERROR_USAGE,
            "--limit '%s' points the wrong way: write >= with --higher-is-better, and <= without",
            limit->text);
    return true;
}

bool request_complete(Request *request, Error *error) {
    Workloads *workloads = &request->workloads;
    if (!workloads->commands.count && request->goal != GOAL_SIZE)
        return error_set(error, ERROR_USAGE, "the goal %s needs a workload; give one by --run",
                         goal_names[request->goal]);
    // Without a limit on speed, the quickest build would be one that hardly optimises.
    if (request->goal == GOAL_COMPILE_TIME && !has_cost(request, cost_kind_needs_runs) &&
        request->limit_count < MOST_BOUNDS)
        limit_parse("time<=+2%", &request->limits[request->limit_count++], error);
    for (int i = 0; i < request->limit_count; i++)
        if (!check_limit(request, &request->limits[i], error))
            return false;
    workloads->untimed = !has_cost(request, cost_kind_needs_runs);
    workloads->metered = has_cost(request, is_energy);
    if (workloads->metered)
        return meter_open(&workloads->meter, error);
    return true;
}

bool request_allows_rounding(const Request *request) {
    return request->allowed & (ALLOW_ROUNDING | ALLOW_FAST_MATH);
}
