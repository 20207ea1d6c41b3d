#include "tune/previous_recipe.h"

#include "optimise/optimisation.h"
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

// Returns what the previous recipe needs and this tuning lacks, or NULL. The caller frees it.
static char *missing_for(const Recipe *previous, const Builder *builder) {
    const Request *request = builder->baseline->request;
    if (goal_of_recipe(previous) != request->goal)
        return text_copy("another goal");
    if (!builder->offers[recipe_compiler_kind(previous)])
        return text_copy("another compiler");
    for (int i = 0; i < previous->decision_count; i++) {
        const Optimisation *optimisation = optimisation_of(previous->decisions[i].knob);
        if (optimisation && !allowance_is_given(request->allowed, optimisation->allowance))
            return text_format("--allow %s", optimisation->allowance);
    }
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
    char *missing = missing_for(own, builder);
    if (missing) {
        progress_warn("starting without the earlier recipe: it needs %s", missing);
        free(missing);
        return true;
    }
    previous->own = own;
    Profile *profile = &own->profiles[PROFILE_COUNTS];
    if (!profile->path || recipe_compiler_kind(own) != COMPILER_GCC)
        return true;
    return repack_profile(profile, builder->baseline->project->scratch, error);
}
