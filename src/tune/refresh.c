#include "tune/refresh.h"

#include "analysis/context_profile.h"
#include "tune/carry_over.h"
#include "tune/confirm_build.h"
#include "tune/recipe_study.h"
#include "tune/stale_decisions.h"
#include "util/progress.h"

#include <stdlib.h>

// A refresh keeps its profiles under this identity, in place of a tuning's.
enum { REFRESH_IDENTITY = 1 };

static void drop_decision(Recipe *recipe, const char *knob, Strings *dropped) {
    int kept = 0;
    for (int i = 0; i < recipe->decision_count; i++) {
        if (text_equal(recipe->decisions[i].knob, knob)) {
            strings_adopt(dropped, decision_label(&recipe->decisions[i]));
            decision_release(&recipe->decisions[i]);
        } else {
            recipe->decisions[kept++] = recipe->decisions[i];
        }
    }
    recipe->decision_count = kept;
}

static bool take_counts(Builder *builder, Recipe *recipe, Error *error) {
    Profile profiles[COMPILER_COUNT] = {0};
    bool done = profile_take(builder, REFRESH_IDENTITY, profiles, error);
    recipe_set_profile(recipe, PROFILE_COUNTS, &profiles[recipe_compiler_kind(recipe)]);
    for (CompilerKind kind = 0; kind < COMPILER_COUNT; kind++)
        profile_release(&profiles[kind]);
    return done;
}

static bool take_contexts(Builder *builder, Recipe *recipe, Error *error) {
    HotFunctions apart = {.whole = true};
    for (int i = 0; i < recipe->function_count && apart.count < MOST_HOT_FUNCTIONS; i++)
        if (recipe->functions[i].apart)
            apart.hot[apart.count++].function = recipe->functions[i];
    return context_profile_take(builder, REFRESH_IDENTITY, &recipe->profiles[PROFILE_COUNTS],
                                &apart, &recipe->profiles[PROFILE_CONTEXT], error);
}

static bool take_profiles(Builder *builder, Recipe *recipe, Strings *dropped, Error *error) {
    profile_forget(builder, REFRESH_IDENTITY);
    if (recipe_value(recipe, NULL, KNOB_PGO) && !take_counts(builder, recipe, error))
        return false;
    bool has_contexts = recipe_value(recipe, NULL, KNOB_CSPGO) &&
                        recipe->profiles[PROFILE_COUNTS].path && recipe_is_whole(recipe) &&
                        builder->replays;
    if (has_contexts && !take_contexts(builder, recipe, error))
        return false;
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        if (!recipe->profiles[kind].path)
            drop_decision(recipe, profile_knob(kind), dropped);
    return true;
}

bool refresh_take_profiles(Builder *builder, Recipe *recipe, Error *error) {
    Strings dropped = {0};
    bool done = take_profiles(builder, recipe, &dropped, error);
    strings_release(&dropped);
    return done;
}

// The profile is taken under the allowances of the request, and fits only a build that has them.
static void add_base(const Builder *builder, const Recipe *old, Recipe *recipe) {
    if (old && !recipe_value(old, NULL, KNOB_PGO))
        return;
    profile_use(builder, &(Profile){0}, recipe);
    recipe_decide(recipe, NULL, KNOB_PGO, "on");
    const Toolchain *toolchain = &builder->toolchains[recipe_compiler_kind(recipe)];
    if (!old && toolchain->lto && recipe->link_count)
        recipe_decide(recipe, NULL, KNOB_LTO, "full");
}

// The figures of the decisions are those of their tuning.
static void copy_notes(const Recipe *old, Recipe *recipe) {
    for (Decision *new = recipe->decisions; new < recipe->decisions + recipe->decision_count;
         new++) {
        for (const Decision *at = old->decisions; at < old->decisions + old->decision_count; at++) {
            if (!text_equal(at->knob, new->knob) || !text_equal(at->function, new->function) ||
                !text_equal(at->file, new->file))
                continue;
            new->buys = at->buys;
            new->together = at->together ? text_copy(at->together) : NULL;
            new->reason = at->reason ? text_copy(at->reason) : NULL;
        }
    }
}

static bool make_recipe(Builder *builder, const Recipe *old, Recipe *recipe, Strings *dropped,
                        Error *error) {
    builder->replay.step_jobs = builder->workers;
    builder_empty_recipe(builder, carry_over_sources(builder, old ? old : &(Recipe){0}), recipe);
    add_base(builder, old, recipe);
    if (old && !carry_over_decisions(builder, old, recipe, dropped, error))
        return false;
    if (old)
        copy_notes(old, recipe);
    if (!take_profiles(builder, recipe, dropped, error))
        return false;
    return stale_decisions_find(builder->baseline, recipe, NULL, error);
}

static void note_failed_build(const Builder *builder, Result *result) {
    if (builder->first_difference)
        confirm_build_note_difference(result, "the recipe", builder->first_difference);
    else
        confirm_build_note_failure(result, "your build",
                                   &(CommandResult){.printed = builder->last_failure});
}

static bool build_and_confirm(Builder *builder, Recipe *recipe, Result *result, Error *error) {
    Built built;
    progress_phase("running your build with the recipe");
    if (!builder_full_build(builder, recipe, &built, error))
        return false;
    if (built.failed) {
        note_failed_build(builder, result);
        return true;
    }
    char *staged = builder_staged_recipe(builder);
    bool done = confirm_build(builder->baseline, recipe, (BuildEnv){.recipe = staged},
                              built.runnable, built.binary, result, error);
    free(staged);
    return done && builder_check_edits(builder, error);
}

bool refresh_decisions(Builder *builder, const Recipe *old, Result *result, Error *error) {
    const Baseline *baseline = builder->baseline;
    *result = confirm_build_start(baseline);
    Recipe recipe;
    bool done = make_recipe(builder, old, &recipe, &result->stale_decisions, error);
    if (done)
        done = build_and_confirm(builder, &recipe, result, error);
    if (done && verdict_is_good(result->verdict)) {
        result_describe_recipe(result, &recipe);
        done = builder_publish(builder, &recipe, old, error);
    }
    recipe_release(&recipe);
    return done && project_restore(baseline->project, baseline->request, error);
}

bool refresh_build(Project *project, Request *request, Result *result, Error *error) {
    RecipeStudy study = {0};
    Builder builder = {0};
    bool done = recipe_study_run(&study, project, request, error);
    if (done)
        done = builder_open(&builder, &study.baseline, error);
    if (done)
        done = refresh_decisions(&builder, study.recipe, result, error);
    builder_close(&builder);
    recipe_study_release(&study);
    return done;
}
