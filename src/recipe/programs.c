#include "recipe/programs.h"

#include "recipe/folder.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>
#include <string.h>

// Programs may share a library, and its name changes with its version.
static void list_main_links(const Recipe *recipe, Strings *names) {
    for (int i = 0; i < recipe->link_count; i++)
        if (!recipe_file_is_library(&recipe->links[i]))
            strings_add(names, recipe->links[i].name);
    bool has_executable = names->count > 0;
    for (int i = 0; !has_executable && i < recipe->link_count; i++)
        strings_adopt(names, recipe_unversioned_name(recipe->links[i].name));
    strings_sort(names);
}

char *program_name(const Recipe *recipe) {
    Strings names = {0};
    list_main_links(recipe, &names);
    char *name = names.count ? strings_join(&names, ", ") : text_copy("the sources");
    strings_release(&names);
    return name;
}

// Counts the recipe's main links that the blank has too, and those that it lacks.
static void compare_links(const Recipe *recipe, const Recipe *blank, int *shared, int *own) {
    Strings names = {0}, of_blank = {0};
    list_main_links(recipe, &names);
    list_main_links(blank, &of_blank);
    *shared = 0;
    for (int i = 0; i < names.count; i++)
        *shared += strings_find(&of_blank, names.items[i]) >= 0 ||
                   recipe_lists_link(blank, names.items[i]);
    *own = names.count - *shared;
    strings_release(&of_blank);
    strings_release(&names);
}

static Hash key_of(const RecipeFile *source, bool with_flags) {
    return hash_text(with_flags ? source->flags : 0, source->name);
}

static Index index_sources(const Recipe *recipe, bool with_flags) {
    Index names = {0};
    for (int i = 0; i < recipe->source_count; i++)
        index_put(&names, key_of(&recipe->sources[i], with_flags), i);
    return names;
}

static int count_shared_sources(const Recipe *a, const Recipe *b, bool with_flags) {
    Index names = index_sources(b, with_flags);
    int shared = 0;
    for (int i = 0; i < a->source_count; i++)
        shared += index_get(&names, key_of(&a->sources[i], with_flags)) >= 0;
    index_release(&names);
    return shared;
}

bool programs_are_same(const Recipe *recipe, const Recipe *blank) {
    int shared, own;
    compare_links(recipe, blank, &shared, &own);
    return (shared || !own) &&
           (!recipe->source_count || count_shared_sources(recipe, blank, false));
}

static bool is_same_item(const Recipe *a, const Recipe *b) {
    return recipe_hash(a) == recipe_hash(b) && a->source_count == b->source_count &&
           count_shared_sources(a, b, true) == a->source_count;
}

static bool is_covered(const Recipe *recipe, RecipeAddition addition) {
    if (addition.replaced && is_same_item(recipe, addition.replaced))
        return true;
    int shared, own;
    compare_links(recipe, addition.blank, &shared, &own);
    Index names = index_sources(addition.blank, true);
    bool covered = true;
    for (int i = 0; i < recipe->source_count; i++) {
        char *path = path_join(addition.names, recipe->sources[i].name);
        covered &= !file_exists(path) || index_get(&names, key_of(&recipe->sources[i], true)) >= 0;
        free(path);
    }
    index_release(&names);
    return covered && !own;
}

// An object can be compiled only one way.
static void warn_of_sharing(const Recipe *earlier, const Recipe *recipe) {
    int shared = recipe && earlier->gain > 0 ? count_shared_sources(earlier, recipe, true) : 0;
    if (!shared)
        return;
    char *name = program_name(earlier);
    progress_warn("%s shares %d of its %d sources with this program, and an object that both link "
                  "is now compiled as tuned here\n"
                  "  To see what is left of its gain: honecc verify --run CMD. To tune both as "
                  "one, give a --run for each.",
                  name, shared, earlier->source_count);
    free(name);
}

// A damaged file may hold other programs' recipes, which a person can still rescue.
static bool keep_damaged(const char *folder, Error *error) {
    char *path = path_join(folder, RECIPE_FILE);
    char *copy = text_format("%s.damaged-%08x", path, (unsigned)hash_file(path));
    bool kept = file_copy(path, copy, error);
    if (kept)
        progress_note("the damaged recipe is kept as %s", copy);
    free(copy);
    free(path);
    return kept;
}

bool programs_add(RecipeAddition addition, const char *folder, int *others, Error *error) {
    Recipes earlier, all = {0};
    RecipeState state = recipes_load(folder, &earlier, error);
    if (state == RECIPE_NEWER || state == RECIPE_FOREIGN)
        return false;
    if (state == RECIPE_DAMAGED && !keep_damaged(folder, error))
        return false;
    if (addition.recipe)
        *APPEND(all.items, all.count) = *addition.recipe;
    *others = 0;
    for (int i = 0; i < earlier.count; i++) {
        if (is_covered(&earlier.items[i], addition))
            continue;
        warn_of_sharing(&earlier.items[i], addition.recipe);
        *APPEND(all.items, all.count) = earlier.items[i];
        ++*others;
    }
    bool saved = recipes_save(&all, folder, error);
    free(all.items);
    recipes_release(&earlier);
    return saved;
}
