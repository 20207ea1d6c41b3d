#include "tune/internal.h"

#include "process/threads.h"
#include "project/edits.h"
#include "search/confirm.h"
#include "search/minimise.h"
#include "tune/final_measure.h"
#include "tune/stale_decisions.h"
#include "util/cancel.h"
#include "util/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FINALISTS = 8 };

// A trial that seems to gain less than this is not worth a build of the user's.
static const double least_log_gain = 0.003;

// With a --check, or a limit that only runs can show, time is kept for the next best as well.
static const double spare_attempts = 2, most_spare_share = 0.15;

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
    for (int i = 0; i < request->bound_count; i++)
        if (cost_kind_needs_runs(request->bounds[i].quantity))
            return spare_attempts *
                   (attempt + final_measure_seconds(&tuning->baseline, request->budget));
    return request->check ? spare_attempts * attempt : 0;
}

double finalists_seconds(const Tuning *tuning, const Built *winner) {
    double budget = tuning->request->budget, attempt = attempt_seconds(tuning, winner);
    double spare = fmin(spare_seconds(tuning, attempt), most_spare_share * budget);
    double restoring = tuning->baseline.project->build_seconds;
    double duel = tuning->earlier.own ? final_measure_least_seconds(&tuning->baseline) / 2 : 0;
    return duel + attempt + spare + final_measure_seconds(&tuning->baseline, budget) + restoring;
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
    int best = -1;
    for (int i = 0; failures->count && i < history->count; i++)
        if (is_eligible(search->subject, &history->trials[i], failures) &&
            (best < 0 || history->trials[i].gain > history->trials[best].gain))
            best = i;
    return best;
}

typedef struct {
    Search *search;
    int trials[2];
    bool beaten;
} PreviousRace;

static bool run_duel(void *context, int worker, Error *error) {
    PreviousRace *duel = context;
    const History *history = &duel->search->history;
    if (!search_build(duel->search, duel->trials[SIDE_A], error) ||
        !search_build(duel->search, duel->trials[SIDE_B], error))
        return false;
    const Built *earlier = &history->trials[duel->trials[SIDE_A]].built,
                *new = &history->trials[duel->trials[SIDE_B]].built;
    duel->beaten = earlier->failed;
    if (earlier->failed || new->failed || earlier->binary == new->binary)
        return true;
    Comparison verdict;
    bool raced = search_race(duel->search, worker, duel->trials, &verdict, &duel->beaten, error);
    duel->beaten |= raced && verdict.fault.rejection && verdict.faulty == SIDE_A;
    return raced;
}

// The trial of the earlier recipe, or -1.
static int earlier_trial(const Tuning *tuning) {
    return tuning->earlier.own ? history_find(&tuning->search.history, &tuning->choices.earlier)
                               : -1;
}

// An earlier recipe stays unless the finalist beats it face to face.
static bool defend_earlier(Tuning *tuning, const Failures *failures, int *finalist, bool *stays,
                           Error *error) {
    History *history = &tuning->search.history;
    int earlier = earlier_trial(tuning);
    *stays = false;
    if (earlier <= BASELINE)
        return true;
    Trial standing = history->trials[earlier];
    if (standing.state == TRIAL_DUPLICATE)
        standing = history->trials[history_claim_binary(history, earlier)];
    standing.point = tuning->choices.earlier;
    if (!is_eligible(&tuning->subject, &standing, failures))
        return true;
    PreviousRace duel = {&tuning->search, {earlier, *finalist}, false};
    if (earlier != *finalist && !workers_run(1, run_duel, &duel, error))
        return false;
    *stays = !duel.beaten;
    if (*stays)
        *finalist = earlier;
    return true;
}

static void keep_earlier_figures(const Recipe *earlier, Recipe *recipe) {
    for (Decision *new = recipe->decisions; new < recipe->decisions + recipe->decision_count; new++)
        for (const Decision *old = earlier->decisions;
             old < earlier->decisions + earlier->decision_count; old++)
            if (text_equal(old->file, new->file) && text_equal(old->function, new->function) &&
                text_equal(old->knob, new->knob))
                new->buys = old->buys;
}

// Makes the finalist's recipe. `finalist` becomes the trial that the recipe is of.
static bool write_up(Tuning *tuning, const Failures *failures, int *finalist, Recipe *recipe,
                     Result *result, Error *error) {
    Search *search = &tuning->search;
    if (!defend_earlier(tuning, failures, finalist, &result->earlier_stays, error))
        return false;
    Minimised stripped = {.trial = *finalist};
    if (!result->earlier_stays) {
        progress_phase("stripping decisions that buy nothing");
        if (!minimise_trial(search, *finalist, &stripped, error))
            return false;
    }
    *finalist = stripped.trial;
    build_space_recipe(&tuning->choices, &search->history.trials[*finalist].point, recipe);
    for (int i = 0; i < search->history.trials[*finalist].point.count && i < recipe->decision_count;
         i++)
        recipe->decisions[i].buys = stripped.buys[i];
    if (result->earlier_stays)
        keep_earlier_figures(tuning->earlier.own, recipe);
    return stale_decisions_find(&tuning->baseline, recipe, NULL, error);
}

static bool check_rebuilt(const Tuning *tuning, const Built *shipped, Error *error) {
    if (shipped->binary != tuning->baseline.content || tuning->request->goal == GOAL_COMPILE_TIME)
        return true;
    error_set(error, ERROR_PROJECT,
              "your build made the same program under the recipe, so it did not compile again: %s",
              tuning->request->build);
    return error_note(error, "Add --clean 'make clean' and run honecc again; the search is kept.");
}

// Builds, checks and measures a recipe. `rejection` is set if it turns out to be unsound.
static bool attempt(Tuning *tuning, Recipe *recipe, Rejection *rejection, Result *result,
                    Error *error) {
    Project *project = tuning->baseline.project;
    progress_phase("running your build with the recipe");
    Built shipped;
    if (!builder_full_build(&tuning->builder, recipe, &shipped, error))
        return false;
    *rejection = REJECTED_BUILD;
    snprintf(result->detail, sizeof result->detail, "your build fails with it");
    if (shipped.failed)
        return true;
    char *staged = builder_staged_recipe(&tuning->builder);
    CommandResult check = {0};
    bool done =
        check_rebuilt(tuning, &shipped, error) &&
        project_check(project, tuning->request, (BuildEnv){.recipe = staged}, &check, error) &&
        edits_check(&tuning->builder, error);
    buffer_release(&check.printed);
    *rejection = REJECTED_CHECK;
    snprintf(result->detail, sizeof result->detail, "your check fails with it");
    if (done && check.succeeded) {
        double left = tuning->deadline - clock_now() - project->build_seconds;
        double seconds =
            fmin(left, 2 * final_measure_seconds(&tuning->baseline, tuning->request->budget));
        done = final_measure_run(
                   &tuning->baseline,
                   &(FinalBuild){shipped.runnable, shipped.binary, staged, tuning->identity, true},
                   seconds, result, error) &&
               edits_check(&tuning->builder, error);
        *rejection = result->finding == VERDICT_MISMATCH ? REJECTED_OUTPUT : REJECTED_NOT;
    }
    free(staged);
    return done;
}

static bool keep_recipe(Tuning *tuning, Recipe *recipe, Result *result, Error *error) {
    recipe->goal = result->goal;
    recipe->unchecked = result->unchecked;
    recipe->gain = result->gain;
    recipe->low = result->low;
    recipe->high = result->high;
    result->decisions = recipe->decision_count;
    exclusions_add_all(&result->exclusions, &recipe->exclusions);
    return builder_publish(&tuning->builder, recipe, error);
}

// `again` is set if this finalist has failed in a way that the next best may not.
static bool try_finalist(Tuning *tuning, int chosen, Failures *failures, Result *result,
                         bool *again, Error *error) {
    Search *search = &tuning->search;
    Recipe recipe = {0};
    Rejection rejection = REJECTED_NOT;
    int finalist = chosen;
    result->finding = VERDICT_NO_GAIN;
    result->gain_refuted = false;
    *result->detail = '\0';
    bool done = write_up(tuning, failures, &finalist, &recipe, result, error) &&
                (!recipe.decision_count || attempt(tuning, &recipe, &rejection, result, error));
    if (done && verdict_is_good(result->finding)) {
        done = keep_recipe(tuning, &recipe, result, error);
        tuning->winner = finalist;
    }
    // Measuring others until one of them is confirmed would turn noise into a claim.
    bool failed = done && recipe.decision_count && !verdict_is_good(result->finding);
    *again = failed && !result->gain_refuted;
    if (failed && *result->detail)
        progress_note("dropping the best candidate: %.*s", (int)strcspn(result->detail, "\n"),
                      result->detail);
    else if (failed)
        confirmation_note_unconfirmed(result->gain, result->low, result->high);
    if (*again)
        note_failure(failures, &search->history.trials[finalist].point);
    if (done && rejection)
        done = search_reject(search, result->earlier_stays ? finalist : chosen, rejection, error);
    recipe_release(&recipe);
    return done;
}

// With no gain to replace it the earlier recipe is left in place, so the user must hear if it is
// bad.
static void judge_earlier(const Tuning *tuning, Result *result) {
    const History *history = &tuning->search.history;
    int earlier = earlier_trial(tuning);
    if (earlier <= BASELINE)
        return;
    const Trial *trial = &history->trials[earlier];
    bool slower =
        trial->slows || compare_is_slowdown(trial->gain, noise_deviation(tuning->search.noise), 1);
    if (trial->state == TRIAL_REJECTED)
        snprintf(result->detail, sizeof result->detail,
                 "the earlier recipe is no longer sound (rejected for: %s)",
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

// These may be why nothing was gained. A knob that some candidate went without is not.
static void list_untuned(const Exclusions *all, Result *result) {
    for (int i = 0; i < all->count; i++)
        if (text_among(all->items[i].from, LIST(FROM_ALL, FROM_LTO)))
            exclusions_add(&result->exclusions, all->items[i].file, all->items[i].from,
                           all->items[i].reason);
}

bool finalists_run(Tuning *tuning, Result *result, Error *error) {
    const History *history = &tuning->search.history;
    Failures failures = {0};
    *result = (Result){.finding = VERDICT_NO_GAIN};
    for (bool again = true; again && failures.count < MOST_FINALISTS;) {
        int finalist = next_finalist(&tuning->search, &failures);
        if (finalist < 0)
            break;
        double needed = attempt_seconds(tuning, &history->trials[finalist].built) +
                        final_measure_least_seconds(&tuning->baseline);
        if (failures.count && clock_now() + needed > tuning->deadline) {
            progress_note(
                "no time is left to try the next best; running honecc again goes on from here");
            break;
        }
        if (!try_finalist(tuning, finalist, &failures, result, &again, error))
            return false;
    }
    if (!verdict_is_good(result->finding)) {
        const Baseline *baseline = &tuning->baseline;
        ElfSize elf_size = costs_elf_size(baseline, &baseline->executable);
        *result = (Result){.finding = VERDICT_NO_GAIN,
                           .goal = tuning->request->goal,
                           .shown = result->shown,
                           .before = elf_size,
                           .after = elf_size,
                           .within_limits = costs_baseline_fits(baseline),
                           .gain = 1,
                           .low = 1,
                           .high = 1,
                           .method = tuning->baseline.runner.method,
                           .earlier_stays = tuning->earlier.all.count > 0};
        memcpy(result->costs, baseline->usual, sizeof result->costs);
        list_untuned(&tuning->builder.exclusions, result);
        judge_earlier(tuning, result);
    }
    result->search_stats = history_search_stats(history);
    return project_restore(tuning->baseline.project, tuning->request, error);
}
