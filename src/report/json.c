#include "report/json.h"

#include "recipe/format.h"
#include "recipe/programs.h"
#include "report/exclusions.h"
#include "report/format.h"
#include "report/kernels.h"
#include "report/memory.h"
#include "report/not_allowed.h"
#include "report/text.h"
#include "report/time_split.h"

#include <math.h>
#include <stdlib.h>

static void print(json_t *object, Buffer *text) {
    format_print(object, 6, text);
}

// Returns null if the cost was not measured.
static json_t *limited_value(const Limit *limit, double cost) {
    bool in_bytes = cost_kind_is_bytes(limit->cost_kind) || cost_kind_is_memory(limit->cost_kind);
    if (cost > 0 && in_bytes && !limit->relative)
        return json_integer((json_int_t)cost);
    return format_figure(cost > 0 ? limit_value(limit, cost) : 0);
}

static json_t *limits_array(const Request *request, const double *costs) {
    json_t *limits = json_array();
    for (int i = 0; i < request->limit_count; i++)
        json_array_append_new(limits, json_pack("{s:o,s:o}", "limit",
                                                format_string(request->limits[i].text), "value",
                                                limited_value(&request->limits[i], costs[i])));
    return limits;
}

static json_t *elf_size_object(ElfSize elf_size) {
    json_int_t flash = (json_int_t)elf_size.flash;
    return json_pack("{s:I,s:I,s:I}", "size", flash, "flash", flash, "ram",
                     (json_int_t)elf_size.ram);
}

static const char *unit_name(CostKind kind, bool by_metric) {
    if (by_metric)
        return "metric";
    if (kind == COST_KIND_ENERGY)
        return "joules";
    return cost_kind_is_bytes(kind) || cost_kind_is_memory(kind) ? "bytes" : "seconds";
}

static json_t *wall_object(Interval wall) {
    if (wall.gain == 0)
        return json_null();
    return json_pack("{s:f,s:f,s:f}", "gain", wall.gain, "low", wall.low, "high", wall.high);
}

static json_t *result_object(const Request *request, const Result *result) {
    static const char *const verdicts[] = {
        [VERDICT_GAIN] = "gain",         [VERDICT_NO_GAIN] = "no-gain", [VERDICT_LOSS] = "loss",
        [VERDICT_MISMATCH] = "mismatch", [VERDICT_FITS] = "fits",
    };
    const Strings *commands = &request->workloads.commands;
    json_t *workloads = json_array();
    for (int i = 0; i < commands->count && result->workload_gains[i] > 0; i++)
        json_array_append_new(workloads,
                              json_pack("{s:o,s:f}", "run", format_string(commands->items[i]),
                                        "gain", result->workload_gains[i]));
    json_t *object =
        json_pack("{s:s,s:s,s:f,s:f,s:f,s:s,s:i,s:o,s:i,s:o}", "verdict", verdicts[result->verdict],
                  "goal", request->goal->name, "gain", result->interval.gain, "low",
                  result->interval.low, "high", result->interval.high, "method",
                  method_name(result->method), "pairs", result->rounds, "workloads", workloads,
                  "decisions", result->decisions, "detail", format_string(result->detail));
    json_object_update_new(
        object, json_pack("{s:b,s:o,s:o,s:b,s:o}", "unchecked", result->unchecked, "before",
                          elf_size_object(result->before), "after", elf_size_object(result->after),
                          "limits_met", result->within_limits, "limits",
                          limits_array(request, result->costs)));
    json_object_set_new(object, "excluded", recipe_exclusions_json(&result->exclusions));
    json_object_set_new(object, "wall", wall_object(result->wall));
    json_object_update_new(object, format_compared(&result->compared));
    json_object_update_new(object, report_memory_json(request, result));
    CostKind kind = request_cost_kind(request);
    const Metric *metric = &request->workloads.metric;
    bool by_metric = kind == COST_KIND_METRIC || (kind == COST_KIND_WORST_CASE && metric->text);
    json_object_set_new(object, "unit", json_string(unit_name(kind, by_metric)));
    json_object_set_new(object, "measurements",
                        format_rounds(&result->shown, by_metric && metric->higher));
    return object;
}

static json_t *hot_array(const Result *result) {
    json_t *list = json_array();
    for (const HotSpot *spot = result->hot; spot < result->hot + result->hot_count; spot++)
        json_array_append_new(list,
                              json_pack("{s:o?,s:o?,s:f}", "file",
                                        spot->file ? format_string(spot->file) : NULL, "function",
                                        spot->function ? format_string(spot->function) : NULL,
                                        "share", spot->share));
    return list;
}

static json_t *phases_array(const Phases *phases) {
    json_t *list = json_array();
    for (const Phase *phase = phases->items; phase < phases->items + phases->count; phase++)
        json_array_append_new(
            list, json_pack("{s:s,s:f}", "name", phase->name, "seconds", phase->seconds));
    return list;
}

json_t *report_tuning_json(const Request *request, const Result *result) {
    json_t *object = result_object(request, result);
    json_object_update_new(object, format_search_stats(&result->search.stats));
    json_t *front = json_array();
    for (const ParetoPoint *row = result->front; row < result->front + result->front_count; row++)
        json_array_append_new(front,
                              json_pack("{s:f,s:b,s:o}", "gain", row->gain, "limits_met",
                                        row->allowed, "limits", limits_array(request, row->costs)));
    json_object_set_new(object, "front", front);
    json_object_set_new(object, "not_allowed", report_not_allowed_json(result));
    json_object_set_new(object, "held_by_rounding", json_real(report_held_by_rounding(result)));
    json_object_update_new(
        object, json_pack("{s:f,s:o,s:o,s:f,s:f}", "seconds", result->seconds, "milestones",
                          format_improvements(&result->search.improvements), "hot",
                          hot_array(result), "seconds_building", result->search.building,
                          "seconds_racing", result->search.racing));
    json_object_set_new(object, "time_split", report_time_split_json(request, &result->time_split));
    json_object_set_new(object, "phases", phases_array(&result->phases));
    const ClusterStats *cluster = &result->cluster_stats;
    if (request->cluster.wanted)
        json_object_set_new(object, "cluster",
                            json_pack("{s:i,s:f,s:f,s:I,s:I}", "tasks", cluster->tasks, "seconds",
                                      cluster->seconds, "seconds_working", cluster->working,
                                      "bytes_sent", (json_int_t)cluster->sent, "bytes_received",
                                      (json_int_t)cluster->received));
    return object;
}

json_t *report_verification_json(const Request *request, const Result *result) {
    json_t *object = result_object(request, result);
    json_object_set_new(object, "lapsed", format_strings(&result->stale_decisions));
    json_t *misfits = json_array();
    for (int i = 0; i + 1 < result->misfits.count; i += 2)
        json_array_append_new(misfits, json_pack("{s:o,s:o}", "file",
                                                 format_string(result->misfits.items[i]), "cause",
                                                 format_string(result->misfits.items[i + 1])));
    json_object_set_new(object, "misfits", misfits);
    return object;
}

void report_suggestion_json(const Request *request, const Suggestion *suggestion, Buffer *text) {
    format_print(json_pack("{s:s,s:b,s:i,s:i,s:i,s:o,s:o,s:o,s:o}", "goal", request->goal->name,
                           "unchecked", true, "files", suggestion->files, "ordered",
                           suggestion->ordered, "decisions", suggestion->decisions, "bytes_before",
                           format_figure(suggestion->own), "bytes_at_oz",
                           format_figure(suggestion->stock), "bytes_after",
                           format_figure(suggestion->best), "excluded",
                           recipe_exclusions_json(&suggestion->exclusions)),
                 12, text);
}

static const char *comparison_verdict(Interval gain) {
    if (gain.low > 1)
        return "b-better";
    return gain.high < 1 ? "a-better" : "no-difference";
}

void report_comparison_json(const Comparison *comparison, const Compared *compared, Method method,
                            const Metric *metric, Buffer *text) {
    Interval gain = comparison->interval;
    // The cost of a metric of which more is better is 1 over its value.
    double power = metric->higher ? -1 : 1;
    json_t *object =
        json_pack("{s:s,s:f,s:f,s:f,s:s,s:i,s:f,s:f}", "verdict", comparison_verdict(gain), "gain",
                  gain.gain, "low", gain.low, "high", gain.high, "method", method_name(method),
                  "pairs", comparison->rounds.count, metric->text ? "metric_a" : "seconds_a",
                  pow(comparison->costs[SIDE_A], power), metric->text ? "metric_b" : "seconds_b",
                  pow(comparison->costs[SIDE_B], power));
    json_object_set_new(object, "wall", wall_object(comparison->wall));
    json_object_update_new(object, format_compared(compared));
    print(object, text);
}

static json_t *program_object(const Recipe *recipe) {
    json_t *decisions = json_array();
    for (const Decision *decision = recipe->decisions;
         decision < recipe->decisions + recipe->decision_count; decision++)
        json_array_append_new(
            decisions,
            json_pack("{s:s?,s:s?,s:s?,s:s,s:s,s:s,s:s?,s:o,s:s?}", "file", decision->file,
                      "function", decision->function, "place", decision->place, "knob",
                      decision->knob, "value", decision->value, "about",
                      report_decision_meaning(decision), "reason", decision->reason, "buys",
                      format_figure(decision->buys), "together", decision->together));
    return json_pack("{s:s,s:b,s:s?,s:s?,s:o,s:o,s:o,s:o,s:o}", "goal",
                     goal_of_recipe(recipe)->name, "unchecked", recipe->unchecked, "compiler",
                     recipe->compiler, "target", recipe->target, "gain",
                     format_figure(recipe->gain), "low", format_figure(recipe->low), "high",
                     format_figure(recipe->high), "decisions", decisions, "excluded",
                     recipe_exclusions_json(&recipe->exclusions));
}

json_t *report_recipe_json(const Recipes *recipes, const Kernels *kernels) {
    json_t *object = program_object(recipes->count ? recipes->items : &(Recipe){0});
    json_t *programs = json_array();
    for (int i = 0; i < recipes->count; i++) {
        json_t *program = program_object(&recipes->items[i]);
        char *name = program_name(&recipes->items[i]);
        json_object_set_new(program, "name", format_string(name));
        json_array_append_new(programs, program);
        free(name);
    }
    json_object_set_new(object, "kernels", report_kernels_array(kernels));
    json_object_set_new(object, "programs", programs);
    return object;
}

void report_diagnoses_json(const Diagnosis *diagnoses, int count, Buffer *text) {
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, diagnoses[i].name,
                            json_pack("{s:b,s:o}", "ok", diagnoses[i].present, "note",
                                      format_string(diagnoses[i].note)));
    print(object, text);
}

void report_score_json(const Table *table, const Simulation *simulation, const Score *score,
                       Buffer *text) {
    double error = sample_error(&score->fractions);
    print(json_pack("{s:f,s:o,s:f,s:s,s:i,s:i,s:f,s:f,s:f,s:i,s:o*}", "fraction_of_optimum",
                    score->fractions.mean, "standard_error",
                    isfinite(error) ? json_real(error) : json_null(), "worst", score->worst,
                    "strategy", simulation->strategy.name, "evals", simulation->evals, "repeats",
                    simulation->repeats, "noise", simulation->noise, "tries", score->tries, "pairs",
                    score->pairs, "points", table->row_count, "time",
                    simulation->workers ? json_real(score->time) : NULL),
          text);
}
