#include "recipe/recipe.h"

#include "recipe/compilers.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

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

// The functions stay sorted, since the order of the partitions shows in the program.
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

const char *recipe_compiler(const Recipe *recipe) {
    return recipe->other ? recipe->other : recipe->compiler;
}

CompilerKind recipe_compiler_kind(const Recipe *recipe) {
    return compiler_kind_of(recipe_compiler(recipe));
}

bool recipe_file_is_library(const RecipeFile *link) {
    return text_ends(link->name, ".so") || strstr(link->name, ".so.");
}

// A version is a number after a dot or a dash. A Python extension has one in its tag.
char *recipe_unversioned_name(const char *name) {
    Buffer plain = {0};
    while (*name) {
        size_t digits = strchr(".-", *name) ? strspn(name + 1, "0123456789") : 0;
        if (!digits)
            buffer_append(&plain, name, 1);
        name += 1 + digits;
    }
    return buffer_take(&plain);
}

bool recipe_links_library(const Recipe *recipe) {
    for (int i = 0; i < recipe->link_count; i++)
        if (recipe_file_is_library(&recipe->links[i]))
            return true;
    return false;
}

bool recipe_is_whole(const Recipe *recipe) {
    const char *lto = recipe_value(recipe, NULL, KNOB_LTO);
    return lto && recipe_compiler_kind(recipe) == COMPILER_CLANG &&
           (recipe->function_count || text_equal(lto, LTO_WHOLE) ||
            (recipe_links_library(recipe) && compiler_has_passes(recipe_compiler(recipe))));
}

const RecipeFile *recipe_find(const RecipeFile *list, int count, const char *name, Hash flags) {
    for (int i = 0; i < count; i++)
        if (list[i].flags == flags && text_equal(list[i].name, name))
            return &list[i];
    return NULL;
}

const char *recipe_flags(const Recipe *recipe, Hash fingerprint) {
    char *key = text_format(HASH_FORMAT, fingerprint);
    const char *flags = strings_value(&recipe->flags, key);
    free(key);
    return flags;
}

void recipe_add_flags(Recipe *recipe, Hash fingerprint, const char *flags) {
    if (recipe_flags(recipe, fingerprint))
        return;
    strings_adopt(&recipe->flags, text_format(HASH_FORMAT, fingerprint));
    strings_add(&recipe->flags, flags);
}

static bool has_name(const RecipeFile *list, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (text_equal(list[i].name, name))
            return true;
    return false;
}

bool recipe_lists_source(const Recipe *recipe, const char *name) {
    return has_name(recipe->sources, recipe->source_count, name);
}

bool recipe_lists_link(const Recipe *recipe, const char *name) {
    return has_name(recipe->links, recipe->link_count, name);
}

void recipe_copy_decisions(Recipe *recipe, const Recipe *from) {
    for (const Decision *decision = from->decisions;
         decision < from->decisions + from->decision_count; decision++) {
        const Function *function = recipe_function_of(from, decision);
        if (decision->file && !recipe_lists_source(recipe, decision->file))
            continue;
        if (function && !recipe_value_in(recipe, function, decision->knob))
            recipe_decide_in(recipe, function, decision->knob, decision->value);
        else if (!function && !recipe_value(recipe, decision->file, decision->knob))
            recipe_decide(recipe, decision->file, decision->knob, decision->value);
    }
}

Hash recipe_hash(const Recipe *recipe) {
    Hash hash = 0;
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        hash += recipe->profiles[kind].hash;
    for (const Decision *at = recipe->decisions; at < recipe->decisions + recipe->decision_count;
         at++)
        hash += hash_text(hash_text(hash_text(hash_text(0, at->file), at->function), at->knob),
                          at->value);
    return hash;
}

bool recipes_have_hash(const Recipes *recipes, Hash hash) {
    for (int i = 0; i < recipes->count; i++)
        if (recipe_hash(&recipes->items[i]) == hash)
            return true;
    return false;
}

const char *profile_extension(ProfileKind kind, CompilerKind compiler_kind) {
    static const char *const extensions[PROFILE_KIND_COUNT][COMPILER_COUNT] = {
        [PROFILE_COUNTS] = {[COMPILER_CLANG] = ".profdata", [COMPILER_GCC] = ".gcdas"},
        [PROFILE_CONTEXT] = {[COMPILER_CLANG] = ".profdata", [COMPILER_GCC] = ".profdata"},
    };
    return extensions[kind][compiler_kind];
}

const char *profile_knob(ProfileKind kind) {
    static const char *const knobs[PROFILE_KIND_COUNT] = {
        [PROFILE_COUNTS] = KNOB_PGO,
        [PROFILE_CONTEXT] = KNOB_CSPGO,
    };
    return knobs[kind];
}

void profile_release(Profile *profile) {
    free(profile->path);
    *profile = (Profile){0};
}

void recipe_set_profile(Recipe *recipe, ProfileKind kind, const Profile *profile) {
    Profile copy = {.path = profile->path ? text_copy(profile->path) : NULL, .hash = profile->hash};
    profile_release(&recipe->profiles[kind]);
    recipe->profiles[kind] = copy;
}

void recipe_copy_profiles(Recipe *recipe, const Recipe *from) {
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        recipe_set_profile(recipe, kind, &from->profiles[kind]);
}

static void release_list(RecipeFile *list, int count) {
    for (int i = 0; i < count; i++)
        free(list[i].name);
    free(list);
}

void decision_release(Decision *decision) {
    free(decision->file);
    free(decision->knob);
    free(decision->value);
    free(decision->function);
    free(decision->place);
    free(decision->reason);
    free(decision->together);
}

void recipe_release(Recipe *recipe) {
    for (int i = 0; i < recipe->decision_count; i++)
        decision_release(&recipe->decisions[i]);
    for (int i = 0; i < recipe->function_count; i++) {
        free(recipe->functions[i].file);
        free(recipe->functions[i].symbol);
    }
    exclusions_release(&recipe->exclusions);
    free(recipe->functions);
    free(recipe->other);
    free(recipe->untuned);
    strings_release(&recipe->flags);
    free(recipe->decisions);
    release_list(recipe->sources, recipe->source_count);
    release_list(recipe->links, recipe->link_count);
    free(recipe->compiler);
    free(recipe->target);
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        profile_release(&recipe->profiles[kind]);
    *recipe = (Recipe){0};
}

void recipes_release(Recipes *recipes) {
    for (int i = 0; i < recipes->count; i++)
        recipe_release(&recipes->items[i]);
    free(recipes->items);
    *recipes = (Recipes){0};
}
