#include "analysis/context_profile.h"

#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>

// The profile costs as much as a candidate, and helps only some programs.
enum { LEAST_EVALS = 5 };
static const double most_budget_share = 0.06;

// A program that counts takes about this many times as long.
static const double counting_slowdown = 2;

static bool is_affordable(const Builder *builder, const HotFunctions *hot_functions) {
    const Request *request = builder->baseline->request;
    double seconds = hot_functions->link_seconds[COMPILER_CLANG] +
                     counting_slowdown * runner_seconds(&builder->baseline->runner);
    if (request->evals && request->evals < LEAST_EVALS)
        return false;
    return seconds <= most_budget_share * request->budget;
}

static bool take(Builder *builder, const Recipe *recipe, const char *path, Error *error) {
    progress_phase("taking a second profile");
    Built built;
    if (!builder_add_late_counters(builder, recipe, LATE_COUNTERS_CONTEXTS, &built, error))
        return false;
    const char *obstacle;
    if (!profile_collect_sparse(builder, built, path, &obstacle, error))
        return false;
    if (!file_exists(path))
        progress_note("tuning without a second profile: %s", obstacle);
    return true;
}

bool context_profile_take(Builder *builder, Hash tuning, const Profile *counts,
                          const HotFunctions *hot_functions, Profile *profile, Error *error) {
    char *path = text_format("%s/profiles/" HASH_FORMAT ".context",
                             builder->baseline->project->home, tuning);
    bool done = true;
    if (!file_exists(path) && is_affordable(builder, hot_functions)) {
        Recipe recipe;
        hot_functions_recipe(hot_functions, builder, counts, &recipe);
        done = take(builder, &recipe, path, error);
        recipe_release(&recipe);
    }
    if (file_exists(path))
        *profile = (Profile){.path = text_copy(path), .hash = hash_file(path)};
    free(path);
    return done || error->kind == ERROR_DEADLINE;
}
