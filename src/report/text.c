#include "report/text.h"

#include "base/path.h"
#include "compile/compiler.h"
#include "recipe/knobs.h"
#include "recipe/order.h"
#include "report/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Two decimals, or three where two would round an end of the interval to 1.
static void add_ratio(Buffer *text, double gain, double low, double high, const char *word) {
    int decimals = fabs(low - 1) < 0.02 || fabs(high - 1) < 0.02 ? 3 : 2;
    buffer_format(text, "%.*f×%s (%.*f to %.*f)", decimals, gain, word, decimals, low, decimals,
                  high);
}

static void add_gain(const Request *request, const Result *result, Buffer *text) {
    const Strings *commands = &request->workloads.commands;
    if (result->goal == GOAL_SIZE)
        buffer_format(text, "%.1f%% smaller", 100 * (1 - 1 / result->gain));
    else
        add_ratio(text, result->gain, result->low, result->high, " faster");
    buffer_format(text, ", same output%s\n", request->check ? ", check passed" : "");
    for (int i = 0; result->rounds && commands->count > 1 && i < commands->count; i++)
        buffer_format(text, "  %.2f×  %s\n", result->workload_gains[i], commands->items[i]);
}

static void add_tally(const Tally *tally, Buffer *text) {
    buffer_format(text, "%d candidate%s: %d duplicate%s, %d rejected", tally->candidates,
                  cells_plural(tally->candidates), tally->duplicates,
                  cells_plural(tally->duplicates), tally->rejected);
    const char *lead = " (";
    for (int cause = REJECTED_BUILD; cause < REJECTION_COUNT; cause++) {
        if (!tally->causes[cause])
            continue;
        buffer_format(text, "%s%s %d", lead, rejection_name((Rejection)cause),
                      tally->causes[cause]);
        lead = ", ";
    }
    buffer_add(text, tally->rejected ? ")\n" : "\n");
}

static void add_build_command(const Request *request, const char *folder, Buffer *text) {
    const char *build = request->rebuild_hint ? request->rebuild_hint : request->build;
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
    buffer_add(text,
               strstr(build, "cmake") || strstr(build, "ninja")
                   ? "Set both CMAKE_C_COMPILER_LAUNCHER and CMAKE_C_LINKER_LAUNCHER (or "
                     "CXX's) to honecc, or build with:\n"
               : strstr(build, "clang")
                   ? "Put honecc before the compiler, as in CC='honecc " CLANG "', or build with:\n"
                   : "Put honecc before the compiler, as in CC='honecc cc', or build with:\n");
    buffer_format(text, "  %s%s%s\n", request->clean ? request->clean : "",
                  request->clean ? "; " : "", command.data);
    buffer_release(&command);
}

void report_tuning(const Request *request, const Result *result, Buffer *text) {
    char *here = path_current(), *folder = path_relative(here, request->recipe);
    if (result->finding == FINDING_GAIN)
        add_gain(request, result, text);
    else
        buffer_format(text, "No gain found; your build%s as before.\n",
                      result->earlier_stays ? " and the earlier recipe are" : " is");
    add_tally(&result->tally, text);
    if (result->finding == FINDING_GAIN) {
        buffer_format(
            text, "%s in %s/ has %d decision%s; commit it, and see them with `honecc explain`.\n",
            result->earlier_stays ? "Nothing beat the earlier recipe. It stays, and" : "The recipe",
            folder, result->decisions, cells_plural(result->decisions));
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
    if (request->goal == GOAL_SIZE)
        buffer_format(text,
                      "The objects' code and data go from %.0f to %.0f bytes: %.1f%% smaller, and "
                      "%.1f%% smaller than at -Oz.\n",
                      suggestion->own, suggestion->best,
                      100 * (1 - suggestion->best / suggestion->own),
                      100 * (1 - suggestion->best / suggestion->stock));
    buffer_format(text,
                  "The recipe in %s/ orders the passes for %d of %d file%s. Nothing was run, so it "
                  "is unchecked.\n"
                  "To check it%s: honecc verify%s\n",
                  folder, suggestion->ordered, suggestion->files, cells_plural(suggestion->files),
                  request->goal == GOAL_TIME ? ", and see whether it is faster" : "",
                  request->workloads.commands.count ? "" : " --run CMD");
    add_build_command(request, folder, text);
    free(folder);
    free(here);
}

static void add_finding(const Request *request, const Result *result, Buffer *text) {
    if (result->finding == FINDING_GAIN) {
        buffer_add(text, "The recipe holds: ");
        add_gain(request, result, text);
        return;
    }
    if (result->finding == FINDING_MISMATCH) {
        buffer_format(
            text,
            "Mismatch: %s\nDo not build with this recipe: remove it, or run `honecc tune` again.\n",
            result->detail);
        return;
    }
    buffer_add(text, result->finding == FINDING_LOSS ? "Loss" : "No gain");
    if (*result->detail) {
        buffer_format(text, ": %s", result->detail);
    } else {
        buffer_add(text, ": with the recipe it runs ");
        add_ratio(text, result->gain, result->low, result->high, " as fast");
        buffer_add(text, ", same output");
    }
    buffer_add(text, result->goal == GOAL_SIZE
                         ? "\nFor the code as it is now: honecc suggest --goal size\n"
                         : "\nTo tune for the code as it is now: honecc tune\n");
}

void report_verification(const Request *request, const Result *result, Buffer *text) {
    add_finding(request, result, text);
    if (result->lapsed.count)
        buffer_format(text,
                      "%d of %d decisions no longer apply, since their functions have changed:\n",
                      result->lapsed.count, result->decisions);
    for (int i = 0; i < result->lapsed.count; i++)
        buffer_format(text, "  %s\n", result->lapsed.items[i]);
}

void report_comparison(char *const commands[2], const Verdict *verdict, Method method,
                       Buffer *text) {
    for (int side = SIDE_A; side <= SIDE_B; side++)
        buffer_format(text, "%c  %8.1f ms  %s\n", 'A' + side, verdict->costs[side] * 1e3,
                      commands[side]);
    if (verdict->low > 1) {
        buffer_add(text, "B is ");
        add_ratio(text, verdict->gain, verdict->low, verdict->high, " faster");
    } else if (verdict->high < 1) {
        buffer_add(text, "A is ");
        add_ratio(text, 1 / verdict->gain, 1 / verdict->high, 1 / verdict->low, " faster");
    } else {
        buffer_add(text, "No difference found: B runs ");
        add_ratio(text, verdict->gain, verdict->low, verdict->high, " as fast as A");
    }
    buffer_format(text, ", same output; %d pairs, %s\n", verdict->rounds.count,
                  method_name(method));
}

const char *report_about(const Decision *decision) {
    const KnobSpec *spec = knob_spec_named(decision->knob);
    return spec                                     ? spec->about
           : text_equal(decision->knob, ORDER_KNOB) ? "which passes run, in which order"
                                                    : "an edit of the pass pipeline";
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
                  decision->place ? ": " : "", report_about(decision));
    free(setting);
}

void report_recipe(const Recipe *recipe, Buffer *text) {
    buffer_format(text, "For %s on %s, %d source%s", recipe->compiler, recipe->target,
                  recipe->source_count, cells_plural(recipe->source_count));
    if (recipe->gain > 0) {
        buffer_add(text, "; measured ");
        add_ratio(text, recipe->gain, recipe->low, recipe->high, " faster");
    }
    buffer_add(text, recipe->goal == GOAL_SIZE ? "; for size" : "");
    buffer_add(text, recipe->unchecked ? "; unchecked until `honecc verify` passes\n" : "\n");
    // A recipe that was read lists the decisions of one scope together.
    for (int i = 0; i < recipe->decision_count; i++) {
        if (i == 0 || !share_scope(&recipe->decisions[i], &recipe->decisions[i - 1]))
            add_heading(&recipe->decisions[i], text);
        add_decision(&recipe->decisions[i], text);
    }
    buffer_add(text, "\nEach figure estimates, from a few runs, the gain with that decision over "
                     "the recipe\nwithout it; - means that it was not measured alone.\n");
}

void report_score(const Table *table, const Simulation *simulation, const Score *score,
                  Buffer *text) {
    buffer_format(text, "%.3f of the optimum", score->fractions.mean);
    if (simulation->repeats > 1)
        buffer_format(text, " (standard error %.3f, worst of %d searches %.3f)",
                      sample_error(&score->fractions), simulation->repeats, score->worst);
    buffer_format(text, "\nThe %s search tried %.0f of %d points, in %.0f pairs of runs.\n",
                  simulation->strategy->name, score->tries, table->row_count, score->pairs);
}
