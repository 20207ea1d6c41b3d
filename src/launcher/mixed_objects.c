#include "launcher/mixed_objects.h"

#include "launcher/status.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <sys/stat.h>

#define CLEAN_ADVICE "Clean, and build again through honecc."

// An object of a source that the recipe does not list may be of another project.
static bool check_stamps(const Lookup *lookup, const Recipe *recipe, Error *error) {
    const LinkedObjects *objects = &lookup->objects;
    Hash known = recipe_hash(recipe);
    for (const LinkedObject *at = objects->items; at < objects->items + objects->count; at++) {
        if (!at->recipe || at->recipe == known || recipes_have_hash(&lookup->recipes, at->recipe) ||
            !recipe_lists_source(recipe, at->source))
            continue;
        error_set(error, ERROR_PROJECT, "it takes an object of %s from another recipe", at->source);
        return error_note(error, CLEAN_ADVICE);
    }
    return true;
}

static double modified_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_mtime : 0;
}

// An object may have lost its stamp to a tool such as objcopy, or be of a debug build. So it counts
// only if it is older than the recipe, or if an optimised link has no stamp at all.
static bool is_suspect(const Lookup *lookup, const CompilerCommand *call,
                       const LinkedObject *object) {
    bool is_optimised = !match_is_debug(call);
    if (!lookup->objects.stamped)
        return is_optimised && !call->source_count;
    char *path = path_join(lookup->folder, RECIPE_FILE);
    bool is_older = modified_at(object->path) < modified_at(path);
    free(path);
    return is_older;
}

// The object of a source that is left alone has no stamp.
static bool has_exclusion(const Recipe *recipe, const char *name) {
    for (int i = 0; i < recipe->exclusions.count; i++)
        if (text_equal(recipe->exclusions.items[i].file, name))
            return true;
    return false;
}

static bool check_unstamped(const Lookup *lookup, const Recipe *recipe, const CompilerCommand *call,
                            const Index *stamped, Error *error) {
    Index missing = {0};
    for (int i = 0; i < recipe->source_count; i++)
        if (index_get(stamped, hash_text(0, recipe->sources[i].name)) < 0 &&
            !has_exclusion(recipe, recipe->sources[i].name))
            index_put(&missing, hash_text(0, path_base(recipe->sources[i].name)), i);
    const LinkedObjects *objects = &lookup->objects;
    int found = -1;
    for (const LinkedObject *at = objects->items; found < 0 && at < objects->items + objects->count;
         at++) {
        int source = at->recipe || !at->source ? -1 : index_get(&missing, hash_text(0, at->source));
        if (source >= 0 && is_suspect(lookup, call, at))
            found = source;
    }
    index_release(&missing);
    if (found < 0)
        return true;
    error_set(error, ERROR_PROJECT, "it takes an object of %s that was compiled without the recipe",
              recipe->sources[found].name);
    return error_note(error, CLEAN_ADVICE);
}

static bool was_built_renamed(const Lookup *lookup, const Recipe *recipe, const char *name) {
    char *folder = status_folder(lookup->folder);
    StatusEntry entry;
    bool found = status_read(folder, name, false, &entry);
    bool is_renamed =
        found && entry.recipe == recipe_hash(recipe) && !text_equal(entry.built_as, name);
    if (found)
        status_entry_release(&entry);
    free(folder);
    return is_renamed;
}

// All sources have been compiled only by the time that a recipe's one program is linked.
static bool is_last_link(const Recipe *recipe, const CompilerCommand *call) {
    int programs = 0;
    for (int i = 0; i < recipe->link_count; i++)
        programs += !recipe_file_is_library(&recipe->links[i]);
    return recipe->link_count == 1 || (programs == 1 && !call_has_option(call, LIST("-shared")));
}

static bool check_gone(const Lookup *lookup, const Recipe *recipe, const Index *stamped,
                       Error *error) {
    for (const RecipeFile *at = recipe->sources; at < recipe->sources + recipe->source_count;
         at++) {
        // A source without a sketch was not there after the tuning's own build either.
        if (index_get(stamped, hash_text(0, at->name)) >= 0 || (recipe->untuned && !at->sketch))
            continue;
        char *path = path_join(lookup->project, at->name);
        bool gone = !file_exists(path) && !was_built_renamed(lookup, recipe, at->name);
        free(path);
        if (gone) {
            error_set(error, ERROR_PROJECT, "%s is gone, and no other source is like it", at->name);
            return error_note(error,
                              "To fit the recipe to the sources as they are: honecc refresh");
        }
    }
    return true;
}

bool mixed_objects_check(const Lookup *lookup, const Recipe *recipe, const CompilerCommand *call,
                         Error *error) {
    const LinkedObjects *objects = &lookup->objects;
    Index stamped = {0};
    for (int i = 0; i < objects->count; i++)
        if (objects->items[i].recipe)
            index_put(&stamped, hash_text(0, objects->items[i].source), i);
    bool sound = check_stamps(lookup, recipe, error);
    if (sound && !call->own_lto)
        sound = check_unstamped(lookup, recipe, call, &stamped, error);
    if (sound && objects->stamped && !call->source_count && !lookup->foreign &&
        is_last_link(recipe, call))
        sound = check_gone(lookup, recipe, &stamped, error);
    index_release(&stamped);
    return sound;
}
