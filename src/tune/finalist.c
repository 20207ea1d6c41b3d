// The finalists of a build. Each is minimised, made into a recipe, built by the user's own build
// command, checked and measured.
#include "tune/internal.h"

#include "process/threads.h"
#include "project/edits.h"
#include "project/peak_memory.h"
#include "search/confirm.h"
#include "search/fallback.h"
#include "search/minimise.h"
#include "search/race.h"
#include "tune/final_measure.h"
#include "tune/reasons.h"
#include "tune/stale_decisions.h"
#include "tune/worth.h"
#include "util/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FINALISTS = 8 };

// A trial that seems to gain less than this is not worth a build of the user's.
static const double least_log_gain = 0.003;

// With a --check, or a limit that only runs can show, time is kept for the next best as well.
static const double spare_attempts = 2;

// The finalists that have failed, and so the points to avoid.
typedef struct {
    Point points[MOST_FINALISTS];
    int count;
} Failures;

static double attempt_seconds(const Tuning *tuning, const Built *built) {
    return builder_full_build_seconds(&tuning->builder, built) +
           tuning->baseline.project->check_seconds;
}

static double spare_seconds(const Tuning *tuning, double attempt) {
    const Request *request = tuning->request;
    for (int i = 0; i < request->limit_count; i++)
        if (cost_kind_needs_runs(request->limits[i].cost_kind))
            return spare_attempts *
                   (attempt + final_measure_seconds(&tuning->baseline, request->budget));
    return request->check ? spare_attempts * attempt : 0;
}

double finalists_seconds(const Tuning *tuning, const Built *winner) {
    double budget = tuning->request->budget, attempt = attempt_seconds(tuning, winner);
    double spare = fmin(spare_seconds(tuning, attempt), budget_shares.spare_finalists * budget);
    double restoring = tuning->baseline.project->build_seconds;
    double race = tuning->previous.own ? final_measure_least_seconds(&tuning->baseline) / 2 : 0;
    return race + attempt + spare + final_measure_seconds(&tuning->baseline, budget) + restoring;
}

// What two failures have in common is the likely cause, and a third try goes without it.
static void note_failure(Failures *failures, const Point *point) {
    Point common = {0};
    for (int i = 0; failures->count && i < point->count; i++)
        if (point_get(&failures->points[failures->count - 1], point->choices[i].knob) ==
            point->choices[i].value)
            point_set(&common, point->choices[i].knob, point->choices[i].value);
    failures->points[failures->count++] = common.count ? common : *point;
}

static bool is_eligible(const Subject *subject, const Trial *trial, const Failures *failures) {
    for (int i = 0; i < failures->count; i++)
        if (point_includes(&trial->point, &failures->points[i]))
            return false;
    return trial->state == TRIAL_MEASURED && !trial->slows &&
           trial->gain > (subject->exact ? 0 : least_log_gain) &&
           subject_allows(subject, trial->gain);
}

static int next_finalist(const Search *search, const Failures *failures) {
    const History *history = &search->history;
    if (is_eligible(search->subject, &history->trials[history->incumbent], failures))
        return history->incumbent;
    if (!failures->count)
        return -1;
    int best = -1;
    for (int i = 0; i < history->count; i++)
        if (is_eligible(search->subject, &history->trials[i], failures) &&
            (best < 0 || history->trials[i].gain > history->trials[best].gain))
            best = i;
    return best;
}

typedef struct {
    Search *search;
    int trials[2]; // the previous recipe's, and the finalist
    bool previous_beaten;
} PreviousRace;

static bool race_previous(void *context, int worker, Error *error) {
    PreviousRace *race = context;
    for (int side = SIDE_A; side <= SIDE_B; side++)
        if (!search_build(race->search, race->trials[side], error))
            return false;
    const Trial *trials = race->search->history.trials;
    const Built *previous = &trials[race->trials[SIDE_A]].built;
    const Built *finalist = &trials[race->trials[SIDE_B]].built;
    race->previous_beaten = previous->failed;
    if (previous->failed || finalist->failed || previous->binary == finalist->binary)
        return true;
    Comparison comparison;
    if (!search_race(race->search, worker, race->trials, &comparison, &race->previous_beaten,
                     error))
        return false;
    if (comparison.fault.rejection && comparison.faulty == SIDE_A)
        race->previous_beaten = true;
    return true;
}

// Returns the trial of the previous recipe, or -1.
static int previous_trial(const Tuning *tuning) {
    if (!tuning->previous.own)
        return -1;
    return history_find(&tuning->search.history, &tuning->build_space.earlier);
}

// The finalist that is being tried, and those that have failed before it.
typedef struct {
    Tuning *tuning;
    Result *result;
    Failures failures;
    int chosen; // the search's trial
    int trial;  // the trial behind `recipe`: `chosen` after minimising, or the previous recipe's
    Recipe recipe;
    Built built;         // by the user's build
    Rejection rejection; // set if the recipe has turned out to be invalid
    bool blames_memory;  // it has failed in a way that its memory decisions may explain
} BuildFinalist;

// The previous recipe takes the finalist's place, unless the finalist beats it in a race.
static bool prefer_previous(BuildFinalist *finalist, Error *error) {
    Tuning *tuning = finalist->tuning;
    History *history = &tuning->search.history;
    int previous = previous_trial(tuning);
    finalist->result->previous_stays = false;
    if (previous <= BASELINE)
        return true;
    Trial measured = history->trials[previous];
    if (measured.state == TRIAL_DUPLICATE)
        measured = history->trials[history_register_binary(history, previous)];
    measured.point = tuning->build_space.earlier;
    if (!is_eligible(&tuning->subject, &measured, &finalist->failures))
        return true;
    PreviousRace race = {.search = &tuning->search, .trials = {previous, finalist->trial}};
    if (previous != finalist->trial && !workers_run(1, race_previous, &race, error))
        return false;
    if (!race.previous_beaten) {
        finalist->result->previous_stays = true;
        finalist->trial = previous;
    }
    return true;
}

static void copy_contributions(const Recipe *previous, Recipe *recipe) {
    for (Decision *new = recipe->decisions; new < recipe->decisions + recipe->decision_count; new++)
        for (const Decision *old = previous->decisions;
             old < previous->decisions + previous->decision_count; old++)
            if (text_equal(old->file, new->file) && text_equal(old->function, new->function) &&
                text_equal(old->knob, new->knob) && !old->together)
                new->buys = old->buys;
}

static bool make_recipe(BuildFinalist *finalist, Error *error) {
    Tuning *tuning = finalist->tuning;
    Recipe *recipe = &finalist->recipe;
    if (!prefer_previous(finalist, error))
        return false;
    Minimised minimised = {.trial = finalist->trial};
    if (!finalist->result->previous_stays) {
        progress_phase("removing decisions that gain nothing");
        if (!minimise_trial(&tuning->search, finalist->trial, &minimised, error))
            return false;
    }
    finalist->trial = minimised.trial;
    const Point *point = &tuning->search.history.trials[finalist->trial].point;
    build_space_recipe(&tuning->build_space, point, recipe);
    reasons_add(&tuning->build_space, point, recipe);
    for (int i = 0; i < point->count && i < recipe->decision_count; i++)
        recipe->decisions[i].buys = minimised.contributions[i];
    if (finalist->result->previous_stays)
        copy_contributions(tuning->previous.own, recipe);
    worth_add_shared(&tuning->search.history, finalist->trial, recipe);
    return stale_decisions_find(&tuning->baseline, recipe, NULL, error);
}

static bool has_time_for(const Tuning *tuning, int trial) {
    double needed = attempt_seconds(tuning, &tuning->search.history.trials[trial].built) +
                    final_measure_least_seconds(&tuning->baseline);
    return needed <= budget_left(&tuning->budget);
}

// Finds the trial of the last finalist without its memory decisions, or -1 if that is no candidate.
static bool find_fallback(const BuildFinalist *finalist, int *fallback, Error *error) {
    Search *search = &finalist->tuning->search;
    History *history = &search->history;
    Point point = fallback_without_memory(history->space, &history->trials[finalist->trial].point);
    subject_normalise(search->subject, &point);
    int trial = history_find(history, &point);
    if (trial < 0) {
        trial = history_add(history, &point, history->incumbent);
        history->trials[trial].is_ablation = true;
    }
    if (!search_build(search, trial, error))
        return false;
    const Trial *found = &history->trials[trial];
    bool is_new =
        trial != finalist->trial && found->built.binary != search->subject->baseline.binary;
    *fallback = is_new && found->state != TRIAL_REJECTED ? trial : -1;
    return true;
}

// The fallback's decisions have been through minimising already.
static bool make_fallback_recipe(BuildFinalist *finalist, const Recipe *failed, Error *error) {
    Tuning *tuning = finalist->tuning;
    const Point *point = &tuning->search.history.trials[finalist->trial].point;
    finalist->result->previous_stays = false;
    build_space_recipe(&tuning->build_space, point, &finalist->recipe);
    reasons_add(&tuning->build_space, point, &finalist->recipe);
    copy_contributions(failed, &finalist->recipe);
    worth_add_shared(&tuning->search.history, finalist->trial, &finalist->recipe);
    return stale_decisions_find(&tuning->baseline, &finalist->recipe, NULL, error);
}

static bool prepare_finalist(void *self, bool *found, Error *error) {
    BuildFinalist *finalist = self;
    int fallback = -1;
    if (finalist->blames_memory && !find_fallback(finalist, &fallback, error))
        return false;
    int chosen =
        fallback >= 0 ? fallback : next_finalist(&finalist->tuning->search, &finalist->failures);
    if (chosen < 0)
        return true;
    if (finalist->failures.count && !has_time_for(finalist->tuning, chosen)) {
        progress_note(
            "no time is left to try the next best; running honecc again goes on from here");
        return true;
    }
    Recipe failed = finalist->recipe;
    finalist->recipe = (Recipe){0};
    finalist->chosen = chosen;
    finalist->trial = chosen;
    finalist->rejection = REJECTED_NOT;
    finalist->result->verdict = VERDICT_NO_GAIN;
    *finalist->result->detail = '\0';
    bool made = fallback >= 0 ? make_fallback_recipe(finalist, &failed, error)
                              : make_recipe(finalist, error);
    recipe_release(&failed);
    *found = finalist->recipe.decision_count > 0;
    return made;
}

static bool check_rebuilt(const Tuning *tuning, const Built *built, Error *error) {
    if (built->binary != tuning->baseline.content || goal_times_builds(tuning->request->goal))
        return true;
    error_set(error, ERROR_PROJECT,
              "your build made the same program under the recipe, so it did not compile again: %s",
              tuning->request->build);
    return error_note(error, "Add --clean 'make clean' and run honecc again; the search is kept.");
}

static FinalistOutcome mark_invalid(BuildFinalist *finalist, Rejection rejection,
                                    const char *reason) {
    finalist->rejection = rejection;
    snprintf(finalist->result->detail, sizeof finalist->result->detail, "%s", reason);
    return FINALIST_INVALID;
}

static bool check_and_measure(BuildFinalist *finalist, const FinalBuild *build,
                              FinalistOutcome *outcome, Error *error) {
    Tuning *tuning = finalist->tuning;
    Project *project = tuning->baseline.project;
    CommandResult check = {0};
    bool ran =
        project_check(project, tuning->request, (BuildEnv){.recipe = build->recipe}, &check, error);
    buffer_release(&check.printed);
    if (!ran)
        return false;
    if (!builder_check_edits(&tuning->builder, error))
        return false;
    if (!check.succeeded) {
        *outcome = mark_invalid(finalist, REJECTED_CHECK, "your check fails with it");
        return true;
    }
    double left = budget_left(&tuning->budget) - project->build_seconds;
    double seconds =
        fmin(left, 2 * final_measure_seconds(&tuning->baseline, tuning->request->budget));
    if (!final_measure_run(&tuning->baseline, build, seconds, finalist->result, outcome, error))
        return false;
    if (finalist->result->verdict == VERDICT_MISMATCH)
        finalist->rejection = REJECTED_OUTPUT;
    else if (finalist->result->takes_too_much_memory &&
             recipe_has_memory_decision(&finalist->recipe))
        finalist->rejection = REJECTED_MEMORY;
    return builder_check_edits(&tuning->builder, error);
}

static bool measure_finalist(void *self, FinalistOutcome *outcome, Error *error) {
    BuildFinalist *finalist = self;
    Tuning *tuning = finalist->tuning;
    progress_phase("running your build with the recipe");
    Built built;
    if (!builder_full_build(&tuning->builder, &finalist->recipe, &built, error))
        return false;
    if (built.failed) {
        *outcome = mark_invalid(finalist, REJECTED_BUILD, "your build fails with it");
        return true;
    }
    if (!check_rebuilt(tuning, &built, error))
        return false;
    finalist->built = built;
    char *staged = builder_staged_recipe(&tuning->builder);
    FinalBuild build = {.executable = built.runnable,
                        .content = built.binary,
                        .recipe = staged,
                        .tuning = tuning->identity,
                        .finalist = true,
                        .has_memory_decision = recipe_has_memory_decision(&finalist->recipe),
                        .bounds_memory =
                            peak_memory_is_bounded(tuning->request, &finalist->recipe)};
    bool done = check_and_measure(finalist, &build, outcome, error);
    free(staged);
    return done;
}

static bool drop_finalist(void *self, FinalistOutcome outcome, Error *error) {
    BuildFinalist *finalist = self;
    finalist->blames_memory =
        finalist->rejection == REJECTED_MEMORY || outcome == FINALIST_SLOWER_ALONE;
    Search *search = &finalist->tuning->search;
    const Result *result = finalist->result;
    if (*result->detail)
        progress_note("dropping the best candidate: %.*s", (int)strcspn(result->detail, "\n"),
                      result->detail);
    else
        confirm_note_not_significant(result->interval);
    note_failure(&finalist->failures, &search->history.trials[finalist->trial].point);
    if (!finalist->rejection)
        return true;
    int rejected = result->previous_stays ? finalist->trial : finalist->chosen;
    return search_reject(search, rejected, finalist->rejection, error);
}

static bool publish_winner(BuildFinalist *finalist, Error *error) {
    Recipe *recipe = &finalist->recipe;
    Result *result = finalist->result;
    result_describe_recipe(result, recipe);
    result->has_memory_decision = recipe_has_memory_decision(recipe);
    finalist->tuning->winner = finalist->trial;
    finalist->tuning->winning_build = finalist->built;
    return builder_publish(&finalist->tuning->builder, recipe, NULL, error);
}

// Without a gain the previous recipe stays in place, so the user must hear if it has become bad.
static void warn_of_bad_previous(const Tuning *tuning, Result *result) {
    const History *history = &tuning->search.history;
    int previous = previous_trial(tuning);
    if (previous <= BASELINE)
        return;
    const Trial *trial = &history->trials[previous];
    bool slower =
        trial->slows || compare_is_slowdown(trial->gain, noise_deviation(tuning->search.noise), 1);
    if (trial->state == TRIAL_REJECTED)
        snprintf(result->detail, sizeof result->detail,
                 "the earlier recipe is no longer valid (rejected for: %s)",
                 rejection_name(trial->rejection));
    else if (trial->state == TRIAL_MEASURED && !subject_allows(&tuning->subject, trial->gain))
        snprintf(result->detail, sizeof result->detail,
                 "the earlier recipe does not keep the limits");
    else if (trial->state == TRIAL_MEASURED && slower)
        snprintf(result->detail, sizeof result->detail, "the earlier recipe now seems to %s",
                 tuning->subject.exact ? "cost more than it saves" : "slow the program");
    if (*result->detail)
        progress_warn(
            "%s\n  Builds through honecc still apply it. Remove %s, or see `honecc verify`.",
            result->detail, tuning->request->recipe);
}

// Lists the files that were excluded from all tuning or from LTO, which may be why nothing was
// gained. An exclusion from a single knob would not explain that.
static void list_untuned(const Exclusions *all, Result *result) {
    for (int i = 0; i < all->count; i++)
        if (text_among(all->items[i].from, LIST(FROM_ALL, FROM_LTO)))
            exclusions_add(&result->exclusions, all->items[i].file, all->items[i].from,
                           all->items[i].reason);
}

static void describe_no_gain(const Tuning *tuning, Result *result) {
    const Baseline *baseline = &tuning->baseline;
    ElfSize size = costs_elf_size(baseline, &baseline->executable);
    *result = (Result){.verdict = VERDICT_NO_GAIN,
                       .peaks = peak_memory_of_baseline(baseline),
                       .shown = result->shown,
                       .before = size,
                       .after = size,
                       .within_limits = costs_baseline_fits(baseline),
                       .interval = {.gain = 1, .low = 1, .high = 1},
                       .method = baseline->runner.method,
                       .previous_stays = tuning->previous.all.count > 0};
    memcpy(result->costs, baseline->usual, sizeof result->costs);
    list_untuned(&tuning->builder.exclusions, result);
    warn_of_bad_previous(tuning, result);
}

bool finalists_run(Tuning *tuning, Result *result, Error *error) {
    *result = (Result){.verdict = VERDICT_NO_GAIN};
    tuning->winning_build =
        (Built){.binary = tuning->baseline.content, .runnable = &tuning->baseline.executable};
    BuildFinalist finalist = {.tuning = tuning, .result = result};
    Finalists finalists = {.self = &finalist,
                           .most = MOST_FINALISTS,
                           .prepare = prepare_finalist,
                           .measure = measure_finalist,
                           .drop = drop_finalist};
    FinalistOutcome outcome;
    bool done = confirm_finalists(&finalists, &outcome, error);
    if (done && outcome == FINALIST_CONFIRMED)
        done = publish_winner(&finalist, error);
    recipe_release(&finalist.recipe);
    if (!done)
        return false;
    if (outcome != FINALIST_CONFIRMED)
        describe_no_gain(tuning, result);
    return project_restore(tuning->baseline.project, tuning->request, error);
}
