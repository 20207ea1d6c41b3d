#include "report/text.h"

#include "ir/heuristic.h"
#include "recipe/knobs.h"
#include "recipe/pass_order.h"
#include "recipe/programs.h"
#include "report/exclusions.h"
#include "report/format.h"
#include "report/not_allowed.h"
#include "report/time_split.h"
#include "toolchain/compiler.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void report_ratio(Buffer *text, Interval interval, const char *word) {
    int decimals = fabs(interval.low - 1) < 0.02 || fabs(interval.high - 1) < 0.02 ? 3 : 2;
    buffer_format(text, "%.*f×%s (%.*f to %.*f)", decimals, interval.gain, word, decimals,
                  interval.low, decimals, interval.high);
}

void report_gain(const Goal *goal, bool by_metric, Interval interval, Buffer *text) {
    const char *words = interval.gain < 1 && goal->loss_words ? goal->loss_words : goal->gain_words;
    if (goal_counts_bytes(goal))
        buffer_format(text, "%.1f%%%s", fabs(100 * (1 - 1 / interval.gain)), words);
    else
        report_ratio(text, interval, by_metric ? " better by your metric" : words);
}

const char *report_output_check(const Compared *compared) {
    return compared->status_only ? "only the exit status was compared" : "same output";
}

void report_left_out(const Compared *compared, Buffer *text) {
    if (!compared->left_out.count)
        return;
    char *names = written_list_names(&compared->left_out);
    buffer_format(text, "Not compared, since they vary from one run to the next: %s\n", names);
    free(names);
}

static void add_limits(const Request *request, const Result *result, Buffer *text) {
    for (int i = 0; i < request->limit_count && result->costs[i] > 0; i++) {
        char *value = limit_describe(&request->limits[i], result->costs[i]);
        buffer_format(text, "  limit %s: %s\n", request->limits[i].text, value);
        free(value);
    }
}

static void add_wall_gain(Interval wall, Buffer *text) {
    if (wall.gain == 0)
        return;
    buffer_add(text, "  by the CPU time of all threads; by wall time ");
    report_ratio(text, wall, "");
    buffer_add(text, "\n");
}

static void add_memory(const Request *request, const Result *result, Buffer *text) {
    double before = peak_memory_greatest(result->peaks.before);
    double after = peak_memory_greatest(result->peaks.after);
    if (after > 0)
        buffer_format(text, "  peak memory %.1f MiB, from %.1f\n", after / MEBIBYTE,
                      before / MEBIBYTE);
    if (!result->has_memory_decision)
        return;
    if (result->without_memory.gain > 0) {
        buffer_add(text, "  without the memory decisions: ");
        report_gain(request->goal, request_cost_kind(request) == COST_KIND_METRIC,
                    result->without_memory, text);
    } else {
        buffer_add(text, "  the gain without the memory decisions was not measured");
    }
    const char *setting = result->huge_pages.word;
    buffer_format(text, "; transparent huge pages: %s\n", *setting ? setting : "none");
}

void report_result_gain(const Request *request, const Result *result, Buffer *text) {
    const Strings *commands = &request->workloads.commands;
    if (result->verdict == VERDICT_FITS)
        buffer_add(text, "Within the limits, which your own build is not: ");
    report_gain(request->goal, request_cost_kind(request) == COST_KIND_METRIC, result->interval,
                text);
    if (result->unchecked)
        buffer_add(text, "; with no --run, its behaviour is unchecked");
    else
        buffer_format(text, ", %s", report_output_check(&result->compared));
    buffer_add(text, request->check ? ", check passed\n" : "\n");
    add_wall_gain(result->wall, text);
    for (int i = 0; commands->count > 1 && i < commands->count && result->workload_gains[i] > 0;
         i++)
        buffer_format(text, "  %.2f×  %s\n", result->workload_gains[i], commands->items[i]);
    if (request_has_cost(request, cost_kind_is_bytes))
        buffer_format(text, "  flash %.0f bytes, from %.0f; ram %.0f, from %.0f\n",
                      result->after.flash, result->before.flash, result->after.ram,
                      result->before.ram);
    if (request->goal->caveat)
        buffer_format(text, "  %s\n", request->goal->caveat);
    add_memory(request, result, text);
    add_limits(request, result, text);
}

static void add_front(const Request *request, const Result *result, Buffer *text) {
    if (result->front_count <= 1)
        return;
    buffer_add(text, "The trade-off, by the search's own estimates:\n");
    for (const ParetoPoint *row = result->front; row < result->front + result->front_count; row++) {
        buffer_format(text, "  %s gain %.3f×", request->goal->name, row->gain);
        for (int i = 0; i < request->limit_count; i++) {
            char *value = limit_describe(&request->limits[i], row->costs[i]);
            buffer_format(text, ", %s %s", cost_kind_names[request->limits[i].cost_kind], value);
            free(value);
        }
        buffer_add(text, row->allowed ? "\n" : " (beyond a limit)\n");
    }
}

void report_search_stats(const SearchStats *stats, Buffer *text) {
    buffer_format(text, "%d candidate%s: %d duplicate%s, %d rejected", stats->candidates,
                  format_plural(stats->candidates), stats->duplicates,
                  format_plural(stats->duplicates), stats->rejected);
    const char *separator = " (";
    for (int cause = REJECTED_BUILD; cause < REJECTION_COUNT; cause++) {
        if (!stats->causes[cause])
            continue;
        buffer_format(text, "%s%s %d", separator, rejection_name((Rejection)cause),
                      stats->causes[cause]);
        separator = ", ";
    }
    buffer_add(text, stats->rejected ? ")\n" : "\n");
}

// Ninja may stand for CMake, Meson or another, which each take a launcher in their own way.
static const char *launcher_advice(const char *build) {
    if (strstr(build, "cmake"))
        return "Configure with -DCMAKE_PROJECT_INCLUDE=\"$(honecc --cmake-file)\", or build "
               "with:\n";
    if (strstr(build, "ninja") || strstr(build, "meson"))
        return "Build with:\n";
    if (strstr(build, "clang"))
        return "Put honecc before the compiler, as in CC='honecc " CLANG "', or build with:\n";
    return "Put honecc before the compiler, as in CC='honecc cc' or CXX='honecc c++', or build "
           "with:\n";
}

static void add_build_command(const Request *request, const char *folder, Buffer *text) {
    const char *build = request_typed_build(request);
    Buffer command = {0};
    buffer_add(&command, "honecc exec");
    if (!text_equal(folder, RECIPE_FOLDER)) {
        buffer_add(&command, " --recipe");
        buffer_add_word(&command, folder);
    }
    bool assigns = strcspn(build, "=") < strcspn(build, " ");
    if (assigns || strpbrk(build, ";&|()\n")) {
        buffer_add(&command, " -- sh -c");
        buffer_add_word(&command, build);
    } else {
        buffer_format(&command, " -- %s", build);
    }
    buffer_add(text, launcher_advice(build));
    buffer_add(text, "  ");
    if (request->clean)
        buffer_format(text, "%s; ", request->clean);
    buffer_format(text, "%s\n", command.data);
    buffer_release(&command);
}

void report_tuning(const Request *request, const Result *result, Buffer *text) {
    char *here = path_current(), *folder = path_relative(here, request->recipe);
    if (verdict_is_good(result->verdict)) {
        report_result_gain(request, result, text);
    } else {
        buffer_format(text, "%s; your build%s as before.\n",
                      result->within_limits ? "No gain found"
                                            : "Nothing meets the limits, so no recipe is written",
                      result->previous_stays ? " and the earlier recipe are" : " is");
        add_limits(request, result, text);
    }
    report_left_out(&result->compared, text);
    add_front(request, result, text);
    report_exclusions(&result->exclusions, false, text);
    report_rounding(result, text);
    report_time_split(request, &result->time_split, text);
    report_not_allowed(result, text);
    report_search_stats(&result->search.stats, text);
    if (verdict_is_good(result->verdict)) {
        buffer_format(text,
                      "%s in %s/ has %d decision%s; commit it, and see them with `honecc explain` "
                      "or `report`.\n",
                      result->previous_stays ? "Nothing beat the earlier recipe. It stays, and"
                                             : "The recipe",
                      folder, result->decisions, format_plural(result->decisions));
        add_build_command(request, folder, text);
    }
    free(folder);
    free(here);
}

void report_suggestion(const Request *request, const Suggestion *suggestion, Buffer *text) {
    if (!suggestion->decisions) {
        buffer_add(text, "The model has nothing better to suggest; your build is as before.\n");
        return;
    }
    char *here = path_current(), *folder = path_relative(here, request->recipe);
    if (goal_counts_bytes(request->goal))
        buffer_format(text,
                      "The %s code and data go from %.0f to %.0f bytes: %.1f%% smaller, and "
                      "%.1f%% smaller than at -Oz.\n",
                      suggestion->linked ? "linked" : "objects'", suggestion->own, suggestion->best,
                      100 * (1 - suggestion->best / suggestion->own),
                      100 * (1 - suggestion->best / suggestion->stock));
    report_exclusions(&suggestion->exclusions, false, text);
    buffer_format(
        text,
        "The recipe in %s/ has %d decision%s for %d file%s. Nothing was run, so it is unchecked.\n"
        "To check it%s: honecc verify%s\n",
        folder, suggestion->decisions, format_plural(suggestion->decisions), suggestion->files,
        format_plural(suggestion->files),
        goal_counts_bytes(request->goal) ? "" : ", and see whether it gains",
        request->workloads.commands.count ? "" : " --run CMD");
    add_build_command(request, folder, text);
    free(folder);
    free(here);
}

static void add_verdict(const Request *request, const Result *result, Buffer *text) {
    if (verdict_is_good(result->verdict)) {
        buffer_add(text, "The recipe holds: ");
        report_result_gain(request, result, text);
        return;
    }
    if (result->verdict == VERDICT_MISMATCH) {
        buffer_format(
            text,
            "Mismatch: %s\nDo not build with this recipe: remove it, or run `honecc tune` again.\n",
            result->detail);
        return;
    }
    buffer_add(text, result->verdict == VERDICT_LOSS ? "Loss" : "No gain");
    if (*result->detail) {
        buffer_format(text, ": %s", result->detail);
    } else {
        bool timed = request_cost_kind(request) == COST_KIND_TIME;
        buffer_add(text, timed ? ": with the recipe it runs " : ": with the recipe the gain is ");
        report_ratio(text, result->interval, timed ? " as fast" : "");
        buffer_format(text, ", %s", report_output_check(&result->compared));
    }
    buffer_add(text, "\nTo take a new profile for its decisions: honecc refresh"
                     "\nTo tune for the code as it is now: honecc tune");
    if (request->goal != goal_default())
        buffer_format(text, " --goal %s", request->goal->name);
    buffer_add(text, "\n");
}

void report_verification(const Request *request, const Result *result, Buffer *text) {
    add_verdict(request, result, text);
    report_exclusions(&result->exclusions, false, text);
    report_left_out(&result->compared, text);
    Buffer mangled = {0};
    if (result->misfits.count)
        buffer_add(&mangled, "Not as at the tuning:\n");
    for (int i = 0; i + 1 < result->misfits.count; i += 2)
        buffer_format(&mangled, "  %s: %s\n", result->misfits.items[i],
                      result->misfits.items[i + 1]);
    if (result->stale_decisions.count)
        buffer_format(&mangled,
                      "%d of %d decisions no longer apply, since their functions have changed:\n",
                      result->stale_decisions.count, result->decisions);
    for (int i = 0; i < result->stale_decisions.count; i++)
        buffer_format(&mangled, "  %s\n", result->stale_decisions.items[i]);
    format_add_demangled(text, &mangled);
}

void report_refresh(const Request *request, const Result *result, Buffer *text) {
    if (!verdict_is_good(result->verdict)) {
        buffer_add(text, "With a new profile, the recipe's decisions ");
        if (*result->detail) {
            buffer_format(text, "do not hold: %s", result->detail);
        } else {
            buffer_add(text, "gain ");
            report_ratio(text, result->interval, "");
        }
        buffer_add(text, "\nThe recipe is as before. To search for new decisions: honecc tune\n");
        return;
    }
    report_result_gain(request, result, text);
    report_exclusions(&result->exclusions, false, text);
    Buffer mangled = {0};
    if (result->stale_decisions.count)
        buffer_add(&mangled,
                   "Dropped, since their code has changed or this compiler lacks them:\n");
    for (int i = 0; i < result->stale_decisions.count; i++)
        buffer_format(&mangled, "  %s\n", result->stale_decisions.items[i]);
    format_add_demangled(text, &mangled);
    buffer_format(text, "The recipe is refreshed, and has %d decision%s; commit it.\n",
                  result->decisions, format_plural(result->decisions));
}

// An interval of 0, which was not measured, stays as it is.
static Interval inverse(Interval interval) {
    if (interval.gain == 0)
        return interval;
    return (Interval){
        .gain = 1 / interval.gain, .low = 1 / interval.high, .high = 1 / interval.low};
}

void report_comparison(char *const commands[2], const Comparison *comparison,
                       const Compared *compared, Method method, const Metric *metric,
                       Buffer *text) {
    const char *word = metric->text ? " better" : " faster";
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        double cost = comparison->costs[side];
        if (metric->text)
            buffer_format(text, "%c  %11.6g  %s\n", 'A' + side, metric->higher ? 1 / cost : cost,
                          commands[side]);
        else
            buffer_format(text, "%c  %8.1f ms  %s\n", 'A' + side, cost * 1e3, commands[side]);
    }
    Interval gain = comparison->interval;
    if (gain.low > 1) {
        buffer_add(text, "B is ");
        report_ratio(text, gain, word);
    } else if (gain.high < 1) {
        buffer_add(text, "A is ");
        report_ratio(text, inverse(gain), word);
    } else {
        buffer_add(text, "No difference found: B runs ");
        report_ratio(text, gain, " as fast as A");
    }
    buffer_format(text, ", %s; %d pairs, %s\n", report_output_check(compared),
                  comparison->rounds.count, method_name(method));
    add_wall_gain(gain.high < 1 ? inverse(comparison->wall) : comparison->wall, text);
    report_left_out(compared, text);
}

const char *report_decision_meaning(const Decision *decision) {
    const KnobSpec *spec = knob_spec_named(decision->knob);
    if (heuristic_named(decision->knob))
        return heuristic_named(decision->knob)->about;
    if (spec)
        return spec->about;
    if (text_equal(decision->knob, ORDER_KNOB))
        return "which passes run, in which order";
    return "an edit of the pass pipeline";
}

static bool share_scope(const Decision *a, const Decision *b) {
    return text_equal(a->file, b->file) && text_equal(a->function, b->function);
}

static void add_heading(const Decision *decision, Buffer *text) {
    if (decision->function)
        buffer_format(text, "\n%s in %s\n", decision->function, decision->file);
    else
        buffer_format(text, "\n%s\n", decision->file ? decision->file : "whole build");
}

static void add_decision(const Decision *decision, Buffer *text) {
    char *setting = text_format("%s = %s", decision->knob, decision->value);
    if (decision->buys > 0)
        buffer_format(text, "  %.3f×", decision->buys);
    else
        buffer_add(text, "       -");
    buffer_format(text, "  %-38s  %s%s%s\n", setting, decision->place ? decision->place : "",
                  decision->place ? ": " : "", report_decision_meaning(decision));
    if (decision->together)
        buffer_format(text, "%10stogether with %s\n", "", decision->together);
    if (decision->reason)
        buffer_format(text, "%10s%s\n", "", decision->reason);
    free(setting);
}

static void add_recipe(const Recipe *recipe, Buffer *text) {
    buffer_format(text, "For %s on %s, %d source%s", recipe->compiler, recipe->target,
                  recipe->source_count, format_plural(recipe->source_count));
    const Goal *goal = goal_of_recipe(recipe);
    if (recipe->gain > 0) {
        buffer_add(text, "; measured ");
        report_gain(goal, false,
                    (Interval){.gain = recipe->gain, .low = recipe->low, .high = recipe->high},
                    text);
    }
    if (goal != goal_default())
        buffer_format(text, "; for %s", goal->name);
    buffer_add(text, recipe->unchecked ? "; unchecked until `honecc verify` passes\n" : "\n");
    // A recipe that was read lists the decisions of one scope together.
    for (int i = 0; i < recipe->decision_count; i++) {
        if (i == 0 || !share_scope(&recipe->decisions[i], &recipe->decisions[i - 1]))
            add_heading(&recipe->decisions[i], text);
        add_decision(&recipe->decisions[i], text);
    }
    buffer_add(
        text,
        "\nEach figure estimates, from a few runs, the gain with that decision over "
        "the recipe\nwithout it. Decisions that were only measured together share a figure.\n");
    if (recipe->exclusions.count)
        buffer_add(text, "\n");
    report_exclusions(&recipe->exclusions, true, text);
}

void report_recipes(const Recipes *recipes, Buffer *text) {
    for (int i = 0; i < recipes->count; i++) {
        char *name = program_name(&recipes->items[i]);
        if (recipes->count > 1)
            buffer_format(text, "%s== %s ==\n", i ? "\n" : "", name);
        Buffer mangled = {0};
        add_recipe(&recipes->items[i], &mangled);
        format_add_demangled(text, &mangled);
        free(name);
    }
}

void report_score(const Table *table, const Simulation *simulation, const Score *score,
                  Buffer *text) {
    buffer_format(text, "%.3f of the optimum", score->fractions.mean);
    if (simulation->repeats > 1)
        buffer_format(text, " (standard error %.3f, worst of %d searches %.3f)",
                      sample_error(&score->fractions), simulation->repeats, score->worst);
    buffer_format(text, "\nThe %s search tried %.0f of %d points, in %.0f pairs of runs.\n",
                  simulation->strategy.name, score->tries, table->row_count, score->pairs);
    if (simulation->workers)
        buffer_format(text,
                      "With --workers %d, that took as long as %.1f pairs, builds included.\n",
                      simulation->workers, score->time);
}
