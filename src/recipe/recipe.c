#include "recipe/recipe.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "recipe/format.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { RECIPE_LIMIT = 16 << 20 };

Decision *recipe_decide(Recipe *recipe, const char *file, const char *knob, const char *value) {
    Decision *decision = APPEND(recipe->decisions, recipe->decision_count);
    *decision = (Decision){
        .file = file ? text_copy(file) : NULL, .knob = text_copy(knob), .value = text_copy(value)};
    return decision;
}

void recipe_decide_in(Recipe *recipe, const Function *function, const char *knob,
                      const char *value) {
    recipe_decide(recipe, function->file, knob, value)->function = text_copy(function->symbol);
    recipe_name_function(recipe, function);
}

static int compare_functions(const Function *a, const Function *b) {
    int order = strcmp(a->file, b->file);
    return order ? order : strcmp(a->symbol, b->symbol);
}

// Sorted, since the order of the pieces shows in the program.
void recipe_name_function(Recipe *recipe, const Function *function) {
    int at = 0;
    while (at < recipe->function_count && compare_functions(&recipe->functions[at], function) < 0)
        at++;
    if (at < recipe->function_count && compare_functions(&recipe->functions[at], function) == 0)
        return;
    (void)APPEND(recipe->functions, recipe->function_count);
    memmove(&recipe->functions[at + 1], &recipe->functions[at],
            (size_t)(recipe->function_count - 1 - at) * sizeof *function);
    recipe->functions[at] = (Function){text_copy(function->file), text_copy(function->symbol),
                                       function->checksum, function->apart};
}

bool decision_is_in(const Decision *decision, const Function *function) {
    return text_equal(decision->function, function->symbol) &&
           text_equal(decision->file, function->file);
}

const char *recipe_value_in(const Recipe *recipe, const Function *function, const char *knob) {
    for (int i = 0; i < recipe->decision_count; i++)
        if (decision_is_in(&recipe->decisions[i], function) &&
            text_equal(recipe->decisions[i].knob, knob))
            return recipe->decisions[i].value;
    return NULL;
}

const char *recipe_value(const Recipe *recipe, const char *file, const char *knob) {
    return recipe_value_in(recipe, &(Function){.file = (char *)file}, knob);
}

const Function *recipe_function_of(const Recipe *recipe, const Decision *decision) {
    for (int i = 0; i < recipe->function_count; i++)
        if (decision_is_in(decision, &recipe->functions[i]))
            return &recipe->functions[i];
    return NULL;
}

char *decision_label(const Decision *decision) {
    if (decision->function)
        return text_format("%s:%s:%s", decision->file, decision->function, decision->knob);
    return decision->file ? text_format("%s:%s", decision->file, decision->knob)
                          : text_copy(decision->knob);
}

Family recipe_family(const Recipe *recipe) {
    return family_of(recipe->other ? recipe->other : recipe->compiler);
}

bool recipe_shares_llvm(const Recipe *recipe) {
    return text_starts(recipe->other ? recipe->other : recipe->compiler,
                       "clang " HONECC_LLVM_VERSION ".");
}

bool recipe_links_library(const Recipe *recipe) {
    for (int i = 0; i < recipe->link_count; i++)
        if (text_ends(recipe->links[i].name, ".so") || strstr(recipe->links[i].name, ".so."))
            return true;
    return false;
}

bool recipe_is_whole(const Recipe *recipe) {
    const char *lto = recipe_value(recipe, NULL, "lto");
    return lto && recipe_family(recipe) == FAMILY_CLANG &&
           (recipe->function_count || text_equal(lto, "whole") ||
            (recipe_links_library(recipe) && recipe_shares_llvm(recipe)));
}

const Tuned *recipe_find(const Tuned *list, int count, const char *name, Hash flags) {
    for (int i = 0; i < count; i++)
        if (list[i].flags == flags && text_equal(list[i].name, name))
            return &list[i];
    return NULL;
}

Hash recipe_hash(const Recipe *recipe) {
    Hash hash = recipe->profile_hash;
    for (const Decision *at = recipe->decisions; at < recipe->decisions + recipe->decision_count;
         at++)
        hash += hash_text(hash_text(hash_text(hash_text(0, at->file), at->function), at->knob),
                          at->value);
    return hash;
}

const char *profile_extension(Family family) {
    return family == FAMILY_GCC ? ".gcdas" : ".profdata";
}

// Named by content, so that a new profile can be in place before the recipe that names it.
static char *profile_path(const char *folder, const Recipe *recipe) {
    return text_format("%s/" HASH_FORMAT "%s", folder, recipe->profile_hash,
                       profile_extension(recipe_family(recipe)));
}

RecipeState recipe_load(const char *folder, Recipe *recipe, Error *error) {
    *recipe = (Recipe){0};
    char *path = path_join(folder, RECIPE_FILE);
    Buffer text = {0};
    RecipeState state = RECIPE_DAMAGED;
    if (!file_exists(path)) {
        state = RECIPE_ABSENT;
        error_set(error, ERROR_USAGE, "there is no recipe in %s", folder);
        error_note(error, "To make one: honecc tune --build CMD --run CMD");
    } else if (file_read(path, RECIPE_LIMIT, &text, error)) {
        state = format_parse(&text, recipe, error);
    }
    if (state == RECIPE_NEWER)
        error_context(error, "%s", path);
    if (state == RECIPE_DAMAGED) {
        error->kind = ERROR_USAGE;
        error_context(error, "%s is damaged", path);
        error_note(error, "Restore it from version control, or run `honecc tune` again.");
    }
    if (state != RECIPE_LOADED)
        recipe_release(recipe);
    else if (recipe->profile_hash)
        recipe->profile = profile_path(folder, recipe);
    buffer_release(&text);
    free(path);
    return state;
}

bool recipe_check_profile(const Recipe *recipe, Error *error) {
    if (!recipe->profile)
        return true;
    struct stat status;
    if (lstat(recipe->profile, &status) == 0 && S_ISREG(status.st_mode) &&
        hash_file(recipe->profile) == recipe->profile_hash)
        return true;
    error_set(error, ERROR_USAGE, "the recipe's profile %s is missing or damaged", recipe->profile);
    return error_note(error, "Restore it from version control, or run `honecc tune` again.");
}

static bool save_profile(const Recipe *recipe, const char *path, Error *error) {
    Mapping content;
    if (!file_map(recipe->profile, &content, error))
        return false;
    bool saved = file_replace(path, content.data, content.size, error);
    mapping_release(&content);
    return saved;
}

static bool is_ours(const char *name) {
    char *stem = text_slice(name, (size_t)(path_extension(name) - name));
    Hash hash;
    bool profile = hash_parse(stem, &hash) && (text_ends(name, profile_extension(FAMILY_CLANG)) ||
                                               text_ends(name, profile_extension(FAMILY_GCC)));
    free(stem);
    return profile || text_ends(name, ".new");
}

// Removes earlier profiles, and the drafts of a tuning that was killed.
static void sweep(const char *folder, const char *profile) {
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *path = text_format("%s/%s", folder, names.items[i]);
        if (is_ours(names.items[i]) && !text_equal(path, profile))
            file_remove(path);
        free(path);
    }
    strings_release(&names);
}

// One beyond the reader's limits would take the place of a recipe that works.
static bool check_readable(const Buffer *text, Error *error) {
    if (text->size > RECIPE_LIMIT)
        return error_set(error, ERROR_USAGE, "it would be larger than the limit of 16 MiB");
    Recipe again = {0};
    bool readable = format_parse(text, &again, error) == RECIPE_LOADED;
    recipe_release(&again);
    return readable;
}

bool recipe_save(const Recipe *recipe, const char *folder, Error *error) {
    char *path = path_join(folder, RECIPE_FILE);
    char *profile = recipe->profile ? profile_path(folder, recipe) : NULL;
    Buffer text = {0};
    format_print(recipe, &text);
    bool saved = check_readable(&text, error) && folder_make(folder, error) &&
                 (!profile || save_profile(recipe, profile, error)) &&
                 file_replace(path, text.data, text.size, error);
    if (saved)
        sweep(folder, profile);
    buffer_release(&text);
    free(profile);
    free(path);
    return saved || error_context(error, "saving the recipe");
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

static void release_list(Tuned *list, int count) {
    for (int i = 0; i < count; i++)
        free(list[i].name);
    free(list);
}

void recipe_release(Recipe *recipe) {
    for (int i = 0; i < recipe->decision_count; i++) {
        free(recipe->decisions[i].file);
        free(recipe->decisions[i].knob);
        free(recipe->decisions[i].value);
        free(recipe->decisions[i].function);
        free(recipe->decisions[i].place);
    }
    for (int i = 0; i < recipe->function_count; i++) {
        free(recipe->functions[i].file);
        free(recipe->functions[i].symbol);
    }
    exclusions_release(&recipe->exclusions);
    free(recipe->functions);
    free(recipe->other);
    free(recipe->decisions);
    release_list(recipe->sources, recipe->source_count);
    release_list(recipe->links, recipe->link_count);
    free(recipe->compiler);
    free(recipe->target);
    free(recipe->profile);
    *recipe = (Recipe){0};
}
