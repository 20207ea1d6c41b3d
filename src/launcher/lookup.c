#include "launcher/lookup.h"

#include "launcher/variables.h"
#include "recipe/folder.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_INCLUDE_FOLDERS = 8 };

static char *search_above(const Lookup *lookup, const char *name) {
    char *path = path_resolve(lookup->working_folder, name);
    char *found = recipe_search(path);
    free(path);
    return found;
}

// A source that is generated in a build folder elsewhere still includes the project's headers.
static char *search_above_headers(const Lookup *lookup, const CompilerCommand *call) {
    char *found = NULL;
    int tried = 0;
    for (char *const *at = call->arguments.items; *at && !found && tried < MOST_INCLUDE_FOLDERS;
         at++) {
        const char *folder = (*at)[0] == '-' && (*at)[1] == 'I' ? *at + strlen("-I") : NULL;
        if (folder && (*folder || at[1])) {
            found = search_above(lookup, *folder ? folder : at[1]);
            tried++;
        }
    }
    return found;
}

static char *folder_in_stamps(const LinkedObjects *objects) {
    for (int i = 0; i < objects->count; i++)
        if (objects->items[i].folder && folder_exists(objects->items[i].folder))
            return text_copy(objects->items[i].folder);
    return NULL;
}

static char *nearest_recipe(const Lookup *lookup, const CompilerCommand *call) {
    const char *start = getenv(START_VARIABLE);
    char *found = call->source ? search_above(lookup, call->source) : NULL;
    if (!found)
        found = recipe_search(lookup->working_folder);
    if (!found && start)
        found = recipe_search(start);
    if (!found && call->source)
        found = search_above_headers(lookup, call);
    return found ? found : folder_in_stamps(&lookup->objects);
}

// Even a warning from honecc could change what a configure script concludes from its probe.
static bool is_configure_probe(const Lookup *lookup, const CompilerCommand *call) {
    const char *source = call->source, *output = call->output;
    return (source && text_starts(path_base(source), "conftest.")) ||
           (output && text_starts(path_base(output), "conftest")) ||
           strstr(lookup->working_folder, "/CMakeFiles/") ||
           strstr(lookup->working_folder, "/meson-private");
}

RecipeState lookup_load(const CompilerCommand *call, Lookup *lookup, Error *error) {
    const char *named = getenv(RECIPE_VARIABLE), *project = getenv(PROJECT_VARIABLE);
    *lookup = (Lookup){.working_folder = path_current(), .is_named = named && *named};
    if (text_equal(named, "off") || is_configure_probe(lookup, call))
        return RECIPE_ABSENT;
    if (call->links)
        linked_objects_read(call, lookup->working_folder, &lookup->objects);
    lookup->foreign = lookup->is_named && !project;
    lookup->folder = lookup->is_named ? path_resolve(lookup->working_folder, named)
                                      : nearest_recipe(lookup, call);
    if (!lookup->folder)
        return RECIPE_ABSENT;
    lookup->project = project ? text_copy(project) : path_parent(lookup->folder);
    return recipes_load(lookup->folder, &lookup->recipes, error);
}

void lookup_release(Lookup *lookup) {
    linked_objects_release(&lookup->objects);
    recipes_release(&lookup->recipes);
    free(lookup->working_folder);
    free(lookup->folder);
    free(lookup->project);
}

MatchPlace lookup_place(const Lookup *lookup, const CompilerCommand *call) {
    MatchPlace place = {lookup->project, lookup->working_folder, lookup->foreign};
    if (lookup->foreign && text_ends(lookup->folder, "/" RECIPE_FOLDER)) {
        char *path = path_resolve(lookup->working_folder, call->source ? call->source : ".");
        place.by_ending = !path_within(lookup->project, path);
        free(path);
    }
    return place;
}

const char *lookup_final_folder(const Lookup *lookup) {
    const char *final = getenv(FINAL_RECIPE_VARIABLE);
    return final && lookup->is_named ? final : lookup->folder;
}
