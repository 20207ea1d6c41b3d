#include "recipe/folder.h"

#include "recipe/format.h"
#include "recipe/kernels.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RECIPE_LIMIT = 16 << 20 };

// A profile is named by its content, so that a new profile can be in place before the recipe that
// names it.
static char *profile_path(const char *folder, const Recipe *recipe, ProfileKind kind) {
    return text_format("%s/" HASH_FORMAT "%s", folder, recipe->profiles[kind].hash,
                       profile_extension(kind, recipe_compiler_kind(recipe)));
}

static void locate_profiles(const char *folder, Recipe *recipe) {
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        if (recipe->profiles[kind].hash)
            recipe->profiles[kind].path = profile_path(folder, recipe, kind);
}

RecipeState recipes_load(const char *folder, Recipes *recipes, Error *error) {
    *recipes = (Recipes){0};
    char *path = path_join(folder, RECIPE_FILE);
    Buffer text = {0};
    RecipeState state = RECIPE_DAMAGED;
    if (!file_exists(path)) {
        state = RECIPE_ABSENT;
        error_set(error, ERROR_USAGE, "there is no recipe in %s", folder);
        error_note(error, "To make one: honecc tune --build CMD --run CMD");
    } else if (file_read(path, RECIPE_LIMIT, &text, error)) {
        state = recipe_parse(&text, recipes, error);
    }
    if (state == RECIPE_NEWER || state == RECIPE_FOREIGN)
        error_context(error, "%s", path);
    if (state == RECIPE_DAMAGED) {
        error->kind = ERROR_USAGE;
        error_context(error, "%s is damaged", path);
        error_note(error, "Restore it from version control, or run `honecc tune` again.");
    }
    if (state != RECIPE_LOADED)
        recipes_release(recipes);
    for (int i = 0; i < recipes->count; i++)
        locate_profiles(folder, &recipes->items[i]);
    buffer_release(&text);
    free(path);
    return state;
}

static bool check_profile(const Profile *profile, Error *error) {
    struct stat status;
    if (lstat(profile->path, &status) == 0 && S_ISREG(status.st_mode) &&
        hash_file(profile->path) == profile->hash)
        return true;
    error_set(error, ERROR_USAGE, "the recipe's profile %s is missing or damaged", profile->path);
    return error_note(error, "Restore it from version control, or run `honecc tune` again.");
}

bool recipe_check_profile(const Recipe *recipe, Error *error) {
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        if (recipe->profiles[kind].path && !check_profile(&recipe->profiles[kind], error))
            return false;
    return true;
}

bool recipes_check_profiles(const Recipes *recipes, Error *error) {
    for (int i = 0; i < recipes->count; i++)
        if (!recipe_check_profile(&recipes->items[i], error))
            return false;
    return true;
}

static bool save_profile(const Profile *profile, const char *path, Error *error) {
    // The profile of a program that was tuned earlier is in its place, or missing as it was.
    if (text_equal(profile->path, path))
        return true;
    Mapping content;
    bool saved = file_map(profile->path, &content, error);
    if (saved)
        saved = file_replace(path, content.data, content.size, error);
    mapping_release(&content);
    return saved;
}

// Adds the path of each profile in the folder to `paths`.
static bool save_profiles(const Recipe *recipe, const char *folder, Strings *paths, Error *error) {
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++) {
        if (!recipe->profiles[kind].path)
            continue;
        char *path = profile_path(folder, recipe, kind);
        strings_adopt(paths, path);
        if (!save_profile(&recipe->profiles[kind], path, error))
            return false;
    }
    return true;
}

static bool is_profile_extension(const char *extension) {
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
            if (text_equal(extension, profile_extension(kind, compiler_kind)))
                return true;
    return false;
}

// Sets `hash` to what the name says that the content is.
static bool is_named_as_profile(const char *name, Hash *hash) {
    char *stem = text_slice(name, (size_t)(path_extension(name) - name));
    bool named = hash_parse(stem, hash) && is_profile_extension(path_extension(name));
    free(stem);
    return named;
}

static bool is_profile(const char *path) {
    Hash hash;
    return is_named_as_profile(path_base(path), &hash) && hash_file(path) == hash;
}

// A draft is named NAME.NUMBER.new. file_replace leaves one behind if it is killed.
static bool is_draft(const char *name) {
    if (!text_ends(name, ".new"))
        return false;
    char *stem = text_slice(name, strlen(name) - strlen(".new")), *dot = strrchr(stem, '.');
    bool numbered = dot && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")];
    if (numbered)
        *dot = '\0';
    bool draft = numbered && (text_among(stem, LIST(RECIPE_FILE, KERNELS_FILE)) ||
                              is_named_as_profile(stem, &(Hash){0}));
    free(stem);
    return draft;
}

// Removes earlier profiles, and the drafts of a tuning that was killed.
static void sweep(const char *folder, const Strings *profiles) {
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *path = text_format("%s/%s", folder, names.items[i]);
        if (is_draft(names.items[i]) || (strings_find(profiles, path) < 0 && is_profile(path)))
            unlink(path);
        free(path);
    }
    strings_release(&names);
}

void recipe_list_files(const char *folder, Strings *paths) {
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        bool ours = text_among(names.items[i], LIST(RECIPE_FILE, KERNELS_FILE)) ||
                    is_named_as_profile(names.items[i], &(Hash){0});
        if (ours && file_exists(path))
            strings_add(paths, path);
        free(path);
    }
    strings_release(&names);
}

// A recipe beyond the reader's limits must not replace one that works.
static bool check_readable(const Buffer *text, Error *error) {
    if (text->size > RECIPE_LIMIT)
        return error_set(error, ERROR_USAGE, "it would be larger than the limit of 16 MiB");
    Recipes again = {0};
    bool readable = recipe_parse(text, &again, error) == RECIPE_LOADED;
    recipes_release(&again);
    return readable;
}

static bool write_all(const Recipes *recipes, const char *folder, const char *path,
                      Strings *profiles, Error *error) {
    Buffer text = {0};
    recipe_print(recipes, &text);
    bool saved = check_readable(&text, error);
    if (saved)
        saved = folder_make(folder, error);
    for (int i = 0; saved && i < recipes->count; i++)
        saved = save_profiles(&recipes->items[i], folder, profiles, error);
    if (saved)
        saved = file_replace(path, text.data, text.size, error);
    buffer_release(&text);
    return saved;
}

bool recipes_save(const Recipes *recipes, const char *folder, Error *error) {
    char *path = path_join(folder, RECIPE_FILE);
    Strings profiles = {0};
    bool saved = true;
    if (recipes->count)
        saved = write_all(recipes, folder, path, &profiles, error);
    else
        unlink(path);
    if (saved)
        sweep(folder, &profiles);
    strings_release(&profiles);
    free(path);
    if (!saved)
        error_context(error, "saving the recipe");
    return saved;
}

bool recipe_save(const Recipe *recipe, const char *folder, Error *error) {
    return recipes_save(&(Recipes){(Recipe *)recipe, 1}, folder, error);
}

char *recipe_search(const char *start) {
    return recipe_search_for(start, RECIPE_FILE);
}

char *recipe_search_for(const char *start, const char *name) {
    for (char *folder = text_copy(start);;) {
        char *candidate = path_join(folder, RECIPE_FOLDER);
        char *file = path_join(candidate, name);
        char *parent = path_parent(folder);
        bool found = file_exists(file), at_top = text_equal(parent, folder);
        free(file);
        free(folder);
        if (found) {
            free(parent);
            return candidate;
        }
        free(candidate);
        if (at_top) {
            free(parent);
            return NULL;
        }
        folder = parent;
    }
}
