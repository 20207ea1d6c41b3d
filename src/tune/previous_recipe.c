#include "tune/previous_recipe.h"

#include "recipe/folder.h"
#include "recipe/programs.h"
#include "toolchain/gcda.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>
#include <string.h>

static void warn_of_loss(const Error *error) {
    progress_warn("starting without the earlier recipe: %.*s", (int)strcspn(error->message, "\n"),
                  error->message);
}

bool previous_recipe_load(PreviousRecipe *previous, const Request *request, Error *error) {
    RecipeState state = recipes_load(request->recipe, &previous->all, error);
    if (state == RECIPE_DAMAGED)
        warn_of_loss(error);
    return state != RECIPE_NEWER && state != RECIPE_FOREIGN;
}

// Returns what the previous recipe needs and this tuning lacks, or NULL.
static const char *missing_for(const Recipe *previous, const Builder *builder) {
    const Request *request = builder->baseline->request;
    unsigned allowed = request->allowed;
    if (goal_of_recipe(previous) != request->goal)
        return "another goal";
    if (!builder->offers[recipe_compiler_kind(previous)])
        return "another compiler";
    if (recipe_value(previous, NULL, KNOB_NATIVE) && !(allowed & ALLOW_NATIVE))
        return "--allow native";
    if (recipe_value(previous, NULL, KNOB_ROUNDING) && !request_allows_rounding(request))
        return "--allow rounding";
    if (recipe_value(previous, NULL, KNOB_FAST_MATH) && !(allowed & ALLOW_FAST_MATH))
        return "--allow fast-math";
    return NULL;
}

// GCC's profile from an earlier release may hold the workload's values, and must not be written
// again.
static bool repack_profile(Profile *profile, const char *scratch, Error *error) {
    Mapping old;
    Buffer packed = {0};
    bool done = file_map(profile->path, &old, error);
    gcda_repack(old, &packed);
    profile_release(profile);
    profile->path = path_join(scratch, "earlier.gcdas");
    profile->hash = hash_bytes(0, buffer_text(&packed), packed.size);
    if (done)
        done = file_write(profile->path, buffer_text(&packed), packed.size, error);
    buffer_release(&packed);
    mapping_release(&old);
    return done;
}

bool previous_recipe_choose(PreviousRecipe *previous, const Builder *builder, Error *error) {
    Recipe *own = NULL;
    for (int i = 0; !own && i < previous->all.count; i++)
        if (programs_are_same(&previous->all.items[i], &builder->blank))
            own = &previous->all.items[i];
    if (!own)
        return true;
    if (!recipe_check_profile(own, error)) {
        warn_of_loss(error);
        return true;
    }
    if (missing_for(own, builder)) {
        progress_warn("starting without the earlier recipe: it needs %s",
                      missing_for(own, builder));
        return true;
    }
    previous->own = own;
    Profile *profile = &own->profiles[PROFILE_COUNTS];
    if (!profile->path || recipe_compiler_kind(own) != COMPILER_GCC)
        return true;
    return repack_profile(profile, builder->baseline->project->scratch, error);
}
