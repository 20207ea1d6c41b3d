// Makes and scores the data of the inlining policy (experience/inline_policy.h).
//
//   inline_policy --measure BUILD   prints the changes that it has measured in this build, as JSON
//   inline_policy FILE              scores the policy on each family of FILE, trained on the others
#include "analysis/inline_search.h"
#include "util/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 12 };

static bool measure_build(Baseline *baseline, InlineChanges *changes, Error *error) {
    Builder builder = {0};
    Recipe base = {0};
    recipe_decide(&base, NULL, KNOB_LEVEL, "z");
    recipe_decide(&base, NULL, KNOB_LTO, LTO_WHOLE);
    bool done = baseline_study_unrun(baseline, error);
    if (done)
        done = builder_open(&builder, baseline, error);
    if (done)
        done = inline_search_measure(&(MarkSearch){&builder, &base, &(Recipe){0}}, ROUNDS, changes,
                                     error);
    recipe_release(&base);
    builder_close(&builder);
    return done;
}

static bool measure(const char *build, InlineChanges *changes, Error *error) {
    Request request = {.build = text_copy(build), .goal = goal_named("size"), .jobs = 1};
    request_set_recipe(&request, RECIPE_FOLDER);
    Project project = {0};
    Baseline baseline = {0};
    bool done = project_open(&project, error);
    if (done)
        done = baseline_build(&baseline, &project, &request, error);
    if (done)
        done = measure_build(&baseline, changes, error);
    baseline_release(&baseline);
    project_close(&project);
    request_release(&request);
    for (int i = 0; i < changes->count; i++) {
        for (int k = 0; k < INLINE_FEATURE_COUNT; k++)
            printf("%c%.3g", k ? ',' : '[', changes->items[i].features[k]);
        printf(",%.0f]\n", changes->items[i].saved);
    }
    return done;
}

typedef struct {
    double rank, saved;
} Ranked;

static int by_rank(const void *a, const void *b) {
    double lead = ((const Ranked *)b)->rank - ((const Ranked *)a)->rank;
    return (lead > 0) - (lead < 0);
}

// Returns the bytes that the best tenth of the changes saves.
static double saved_by_best(Ranked *ranked, int count) {
    qsort(ranked, (size_t)count, sizeof *ranked, by_rank);
    double saved = 0;
    for (int i = 0; i < (count + 9) / 10; i++)
        saved += fmax(0, ranked[i].saved);
    return saved;
}

// The rule takes away the functions whose inlining copies least, and then tries the rest.
static double rank_by_rule(const float *features) {
    if (features[INLINE_ALL_CALLS] == 0)
        return 0.01 / features[INLINE_CALLEE_SIZE];
    if (features[INLINE_CALLEE_BYTES] > 0)
        return 1 / (10 + features[INLINE_COPIED]);
    return features[INLINE_CALLS] > 1 ? 0.05 : 0.005;
}

typedef struct {
    double all, by_rule, by_policy;
} Savings;

static bool score_family(const InlineChanges *changes, int family, Savings *savings, Error *error) {
    InlineChanges known = {0}, own = {0};
    for (int i = 0; i < changes->count; i++) {
        InlineChanges *list = changes->items[i].family == family ? &own : &known;
        *APPEND(list->items, list->count) = changes->items[i];
    }
    Ranked *by_rule = memory_new((size_t)own.count, sizeof(Ranked));
    Ranked *by_policy = memory_new((size_t)own.count, sizeof(Ranked));
    for (int i = 0; i < own.count; i++) {
        by_rule[i] = by_policy[i] =
            (Ranked){rank_by_rule(own.items[i].features), own.items[i].saved};
        savings->all += fmax(0, own.items[i].saved);
    }
    bool done = inline_policy_predict(&known, &own, error);
    for (int i = 0; i < own.count; i++)
        by_policy[i].rank = own.items[i].saved;
    savings->by_rule += saved_by_best(by_rule, own.count);
    savings->by_policy += saved_by_best(by_policy, own.count);
    free(by_policy);
    free(by_rule);
    free(own.items);
    free(known.items);
    return done;
}

static bool score(const char *path, InlineChanges *changes, Error *error) {
    if (!inline_changes_load(path, changes, error))
        return false;
    Savings savings = {0};
    int families = changes->items[changes->count - 1].family + 1;
    for (int family = 0; family < families; family++)
        if (!score_family(changes, family, &savings, error))
            return false;
    printf("%d changes in %d families. Their best tenth has %.0f%% of the savings by the policy, "
           "and %.0f%% by the rule.\n",
           changes->count, families, 100 * savings.by_policy / savings.all,
           100 * savings.by_rule / savings.all);
    return true;
}

int main(int argc, char **argv) {
    bool measures = argc == 3 && text_equal(argv[1], "--measure");
    if (argc != 2 && !measures) {
        fputs("Usage: inline_policy --measure BUILD, or inline_policy FILE\n", stderr);
        return 2;
    }
    Error error;
    InlineChanges changes = {0};
    bool done = measures ? measure(argv[2], &changes, &error) : score(argv[1], &changes, &error);
    if (!done)
        fprintf(stderr, "inline_policy: %s\n", error.message);
    free(changes.items);
    return !done;
}
