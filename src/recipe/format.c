#include "recipe/format.h"

#include "recipe/pass_order.h"
#include "util/json.h"
#include "util/memory.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The key that holds each profile's hash.
static const char *const profile_keys[PROFILE_KIND_COUNT] = {
    [PROFILE_COUNTS] = "profile",
    [PROFILE_CONTEXT] = "context_profile",
};

bool recipe_can_name(const char *name) {
    json_t *text = json_string(name);
    json_decref(text);
    return text && *name && *name != '/';
}

static bool made_of(const char *text, const char *allowed) {
    return *text && !text[strspn(text, allowed)];
}

static bool wrong(Error *error, const char *what, const char *text) {
    return error_set(error, ERROR_USAGE, "\"%.200s\" is not %s", text, what);
}

static bool unpack_failed(Error *error, const char *where, const json_error_t *problem) {
    return error_set(error, ERROR_USAGE, "%s: %s", where, problem->text);
}

// `file` and `function` may be NULL.
static bool read_decisions(json_t *knobs, const char *file, const Function *function,
                           Recipe *recipe, Error *error) {
    KnobScope scope = knob_scope_of(file, function ? function->symbol : NULL);
    if (!json_is_object(knobs))
        return wrong(error, "an object of decisions", file ? file : "build");
    const char *knob;
    json_t *entry;
    json_object_foreach (knobs, knob, entry) {
        const char *value = json_string_value(entry);
        if (!value || !knob_accepts(knob, value, scope))
            return error_set(error, ERROR_USAGE,
                             "%.200s=%.200s is not a decision that honecc knows", knob,
                             value ? value : "(not a string)");
        if (recipe->decision_count == MOST_DECISIONS)
            return error_set(error, ERROR_USAGE, "it has more than %d decisions", MOST_DECISIONS);
        if (function)
            recipe_decide_in(recipe, function, knob, value);
        else
            recipe_decide(recipe, file, knob, value);
    }
    return true;
}

static bool read_files(json_t *files, Recipe *recipe, Error *error) {
    if (!json_is_object(files))
        return wrong(error, "an object", "files");
    const char *file;
    json_t *knobs;
    json_object_foreach (files, file, knobs) {
        if (!recipe_can_name(file))
            return wrong(error, "a relative path", file);
        if (!read_decisions(knobs, file, NULL, recipe, error))
            return false;
    }
    return true;
}

static bool read_function(json_t *entry, Function function, Recipe *recipe, Error *error) {
    const char *checksum;
    json_t *knobs;
    int apart;
    json_error_t problem;
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{s:b,s:s,s:o}", "apart", &apart, "checksum",
                       &checksum, "decisions", &knobs) != 0)
        return unpack_failed(error, function.symbol, &problem);
    if (!hash_parse(checksum, &function.checksum) || !function.checksum)
        return wrong(error, "a checksum", checksum);
    if (recipe->function_count == MOST_FUNCTIONS)
        return error_set(error, ERROR_USAGE, "it names more than %d functions", MOST_FUNCTIONS);
    function.apart = apart;
    recipe_name_function(recipe, &function);
    return read_decisions(knobs, function.file, &function, recipe, error);
}

static bool read_functions(json_t *files, Recipe *recipe, Error *error) {
    if (files && !json_is_object(files))
        return wrong(error, "an object", "functions");
    const char *file, *symbol;
    json_t *functions, *entry;
    json_object_foreach (files, file, functions) {
        if (!recipe_can_name(file) || !json_is_object(functions))
            return wrong(error, "a relative path with its functions", file);
        json_object_foreach (functions, symbol, entry)
            if (!read_function(entry, (Function){.file = (char *)file, .symbol = (char *)symbol},
                               recipe, error))
                return false;
    }
    return true;
}

static bool read_compiler(const char *name, char **kept, Error *error) {
    const char *compiler_kind = compiler_kind_name(compiler_kind_of(name));
    if (!text_starts(name, compiler_kind) || name[strlen(compiler_kind)] != ' ' ||
        !made_of(name + strlen(compiler_kind) + 1, "0123456789."))
        return wrong(error, "clang or gcc and a version", name);
    *kept = text_copy(name);
    return true;
}

// The decisions `compiler` and `pgo` need the keys `other` and `profile`. An `other` without its
// decision is dropped.
static bool check_needs(Recipe *recipe, Error *error) {
    const char *chosen = recipe_value(recipe, NULL, KNOB_COMPILER);
    if (chosen && !(recipe->other && text_starts(recipe->other, chosen)))
        return error_set(error, ERROR_USAGE, "it decides on compiler=%s, but `other` names no such",
                         chosen);
    if (!chosen) {
        free(recipe->other);
        recipe->other = NULL;
    }
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++) {
        const char *knob = profile_knob(kind);
        if (recipe_value(recipe, NULL, knob) && !recipe->profiles[kind].hash)
            return error_set(error, ERROR_USAGE, "it decides on %s, but names no profile", knob);
    }
    return true;
}

enum { SKETCH_DIGITS = 16 };

// A group's sketches stand in one string. They are dropped if its list has been edited by hand.
static Hash sketch_at(const json_t *sketches, size_t index, size_t count) {
    char digits[SKETCH_DIGITS + 1] = "";
    Hash sketch = 0;
    if (json_string_length(sketches) == count * SKETCH_DIGITS)
        memcpy(digits, json_string_value(sketches) + index * SKETCH_DIGITS, SKETCH_DIGITS);
    hash_parse(digits, &sketch);
    return sketch;
}

static bool read_sources(json_t *groups, const json_t *known, Recipe *recipe, Error *error) {
    if (!json_is_object(groups))
        return wrong(error, "an object", "sources");
    const char *key;
    json_t *names;
    json_object_foreach (groups, key, names) {
        Hash flags;
        if (!hash_parse(key, &flags) || !json_is_array(names))
            return wrong(error, "a fingerprint with a list of sources", key);
        const json_t *group = json_object_get(known, key);
        const json_t *sketches = json_object_get(group, "sketches");
        if (json_is_string(json_object_get(group, "flags")))
            recipe_add_flags(recipe, flags, json_string_value(json_object_get(group, "flags")));
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            if (!name || !*name || *name == '/')
                return wrong(error, "a relative path", name ? name : key);
            *APPEND(recipe->sources, recipe->source_count) =
                (RecipeFile){.name = text_copy(name),
                             .flags = flags,
                             .sketch = sketch_at(sketches, i, json_array_size(names))};
        }
    }
    return true;
}

static bool read_links(json_t *links, Recipe *recipe, Error *error) {
    if (!json_is_array(links))
        return wrong(error, "a list", "links");
    for (size_t i = 0; i < json_array_size(links); i++) {
        const char *key, *level, *name;
        json_error_t problem;
        Hash flags;
        if (json_unpack_ex(json_array_get(links, i), &problem, JSON_STRICT, "{s:s,s:s,s:s}",
                           "flags", &key, "level", &level, "name", &name) != 0)
            return unpack_failed(error, "links", &problem);
        if (!hash_parse(key, &flags))
            return wrong(error, "a fingerprint", key);
        if (strlen(level) != 1 || !made_of(level, "123sz"))
            return wrong(error, "an optimisation level", level);
        *APPEND(recipe->links, recipe->link_count) =
            (RecipeFile){.name = text_copy(name), .flags = flags, .level = *level};
    }
    return true;
}

static bool read_exclusions(json_t *list, Recipe *recipe, Error *error) {
    if (list && !json_is_array(list))
        return wrong(error, "a list", "excluded");
    recipe->guarded = list != NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *file, *from, *reason;
        json_error_t problem;
        if (json_unpack_ex(json_array_get(list, i), &problem, JSON_STRICT, "{s:s,s:s,s:s}", "file",
                           &file, "from", &from, "reason", &reason) != 0)
            return unpack_failed(error, "excluded", &problem);
        exclusions_add(&recipe->exclusions, file, from, reason);
    }
    return true;
}

static char *read_note(const json_t *measured, const char *key, const char *label) {
    const char *note = json_string_value(json_object_get(json_object_get(measured, key), label));
    return note ? text_copy(note) : NULL;
}

// These are notes for people, and no build depends on them; so whatever is missing is just 0.
static void read_measured(const json_t *measured, Recipe *recipe) {
    recipe->gain = json_number_value(json_object_get(measured, "gain"));
    recipe->low = json_number_value(json_object_get(measured, "low"));
    recipe->high = json_number_value(json_object_get(measured, "high"));
    const json_t *buys = json_object_get(measured, "buys");
    for (int i = 0; i < recipe->decision_count; i++) {
        char *label = decision_label(&recipe->decisions[i]);
        recipe->decisions[i].buys = json_number_value(json_object_get(buys, label));
        recipe->decisions[i].place = read_note(measured, "places", label);
        recipe->decisions[i].reason = read_note(measured, "reasons", label);
        recipe->decisions[i].together = read_note(measured, "together", label);
        free(label);
    }
}

// read_recipe has checked that each of the keys holds a string.
static bool read_profiles(const json_t *root, Recipe *recipe, Error *error) {
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++) {
        const char *name = json_string_value(json_object_get(root, profile_keys[kind]));
        if (name && !hash_parse(name, &recipe->profiles[kind].hash))
            return wrong(error, "the name of a profile", name);
    }
    return true;
}

// Each version only adds: 2 `functions` and `other`; 3 `goal`, `unchecked` and orders; 4 more
// goals, knobs and levels of links; 5 more knobs; 6 `excluded` and the knob `rounding`; 7
// `programs`, `context_profile`, `fingerprints`, `untuned`, and variants in GCC's profiles.
static bool read_recipe(json_t *root, Recipe *recipe, Error *error) {
    const char *compiler, *target, *profile = NULL, *other = NULL, *goal = RECIPE_DEFAULT_GOAL;
    json_t *build, *files, *sources, *links, *measured = NULL, *functions = NULL, *excluded = NULL;
    json_t *fingerprints = NULL;
    const char *untuned = NULL;
    int version, unchecked = false;
    json_error_t problem;
    if (json_unpack_ex(root, &problem, JSON_STRICT,
                       "{s?i,s:s,s:s,s:o,s:o,s:o,s:o,s?s,s?o,s?o,s?s,s?s,s?b,s?o,s?s,s?o,s?s}",
                       "version", &version, "compiler", &compiler, "target", &target, "build",
                       &build, "files", &files, "sources", &sources, "links", &links, "profile",
                       &profile, "measured", &measured, "functions", &functions, "other", &other,
                       "goal", &goal, "unchecked", &unchecked, "excluded", &excluded,
                       "context_profile", &profile, "fingerprints", &fingerprints, "untuned",
                       &untuned) != 0)
        return unpack_failed(error, "its keys", &problem);

    if (!read_profiles(root, recipe, error))
        return false;
    recipe->goal = recipe_goal_name(goal);
    if (!recipe->goal)
        return wrong(error, "a goal", goal);
    recipe->unchecked = unchecked;
    recipe->target = text_copy(target);
    recipe->untuned = untuned ? text_copy(untuned) : NULL;
    if (!read_compiler(compiler, &recipe->compiler, error))
        return false;
    if (other && !read_compiler(other, &recipe->other, error))
        return false;
    if (!read_decisions(build, NULL, NULL, recipe, error))
        return false;
    if (!read_files(files, recipe, error))
        return false;
    if (!read_functions(functions, recipe, error))
        return false;
    if (!read_sources(sources, fingerprints, recipe, error))
        return false;
    if (!read_links(links, recipe, error))
        return false;
    if (!read_exclusions(excluded, recipe, error))
        return false;
    if (!check_needs(recipe, error))
        return false;
    read_measured(measured, recipe);
    return true;
}

// A recipe for one program is that program's object itself.
static bool read_programs(json_t *root, Recipes *recipes, Error *error) {
    json_t *programs = json_object_get(root, "programs");
    if (json_integer_value(json_object_get(root, "version")) < 1)
        return error_set(error, ERROR_USAGE,
                         "its `version` is missing, or not a version of the format");
    if (!programs)
        return read_recipe(root, APPEND(recipes->items, recipes->count), error);
    if (json_object_size(root) != 2 || !json_array_size(programs))
        return wrong(error, "a list that stands alone beside the version", "programs");
    if (json_array_size(programs) > MOST_PROGRAMS)
        return error_set(error, ERROR_USAGE, "it has more than %d programs", MOST_PROGRAMS);
    for (size_t i = 0; i < json_array_size(programs); i++)
        if (!read_recipe(json_array_get(programs, i), APPEND(recipes->items, recipes->count),
                         error))
            return error_context(error, "program %zu", i + 1);
    return true;
}

static bool is_foreign(const json_t *root) {
    static const char *const keys[] = {"compiler", "programs", "sources", "links"};
    for (int i = 0; i < COUNT(keys); i++)
        if (json_object_get(root, keys[i]))
            return false;
    return json_object_size(root) || json_array_size(root);
}

RecipeState recipe_parse(const Buffer *text, Recipes *recipes, Error *error) {
    json_t *root = json_parse_text(text, JSON_REJECT_DUPLICATES, error);
    if (!root)
        return RECIPE_DAMAGED;
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    RecipeState state = RECIPE_DAMAGED;
    if (version > RECIPE_VERSION) {
        state = RECIPE_NEWER;
        error_set(error, ERROR_USAGE, "its format is version %lld, and this honecc reads up to %d",
                  version, RECIPE_VERSION);
        error_note(error, "It was written by a newer honecc: upgrade to use it.");
    } else if (is_foreign(root)) {
        state = RECIPE_FOREIGN;
        error_set(error, ERROR_USAGE, "it is not a honecc recipe");
        error_note(error, "Name another folder by --recipe.");
    } else if (read_programs(root, recipes, error)) {
        state = RECIPE_LOADED;
    }
    json_decref(root);
    return state;
}

static json_t *member(json_t *object, const char *key, json_t *(*make)(void)) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static json_t *entry_of(json_t *root, const char *file, const char *symbol) {
    return member(member(member(root, "functions", json_object), file, json_object), symbol,
                  json_object);
}

static void write_functions(const Recipe *recipe, json_t *root) {
    for (int i = 0; i < recipe->function_count; i++) {
        const Function *function = &recipe->functions[i];
        json_object_update_new(entry_of(root, function->file, function->symbol),
                               json_pack("{s:b,s:o,s:{}}", "apart", function->apart, "checksum",
                                         json_sprintf(HASH_FORMAT, function->checksum),
                                         "decisions"));
    }
}

static void write_decisions(const Recipe *recipe, json_t *root) {
    json_t *build = member(root, "build", json_object), *files = member(root, "files", json_object);
    for (int i = 0; i < recipe->decision_count; i++) {
        const Decision *decision = &recipe->decisions[i];
        json_t *scope = build;
        if (decision->function)
            scope =
                json_object_get(entry_of(root, decision->file, decision->function), "decisions");
        else if (decision->file)
            scope = member(files, decision->file, json_object);
        json_object_set_new(scope, decision->knob, json_string(decision->value));
    }
}

static void write_fingerprints(const Recipe *recipe, json_t *root) {
    for (int i = 0; i + 1 < recipe->flags.count; i += 2) {
        Hash fingerprint = 0;
        Buffer sketches = {0};
        hash_parse(recipe->flags.items[i], &fingerprint);
        for (int k = 0; k < recipe->source_count; k++)
            if (recipe->sources[k].flags == fingerprint)
                buffer_format(&sketches, HASH_FORMAT, recipe->sources[k].sketch);
        if (sketches.size)
            json_object_set_new(member(root, "fingerprints", json_object), recipe->flags.items[i],
                                json_pack("{s:s,s:s}", "flags", recipe->flags.items[i + 1],
                                          "sketches", sketches.data));
        buffer_release(&sketches);
    }
    if (recipe->untuned)
        json_object_set_new(root, "untuned", json_string(recipe->untuned));
}

static void write_tuned(const Recipe *recipe, json_t *root) {
    json_t *sources = member(root, "sources", json_object),
           *links = member(root, "links", json_array);
    char flags[17];
    for (int i = 0; i < recipe->source_count; i++) {
        snprintf(flags, sizeof flags, HASH_FORMAT, recipe->sources[i].flags);
        json_array_append_new(member(sources, flags, json_array),
                              json_string(recipe->sources[i].name));
    }
    for (int i = 0; i < recipe->link_count; i++) {
        const RecipeFile *link = &recipe->links[i];
        snprintf(flags, sizeof flags, HASH_FORMAT, link->flags);
        json_array_append_new(links, json_pack("{s:s,s:s#,s:s}", "flags", flags, "level",
                                               &link->level, 1, "name", link->name));
    }
}

json_t *recipe_exclusions_json(const Exclusions *exclusions) {
    json_t *list = json_array();
    for (int i = 0; i < exclusions->count; i++)
        json_array_append_new(list, json_pack("{s:s,s:s,s:s}", "file", exclusions->items[i].file,
                                              "from", exclusions->items[i].from, "reason",
                                              exclusions->items[i].reason));
    return list;
}

static void write_note(json_t *measured, const char *key, const char *label, const char *note) {
    if (note)
        json_object_set_new(member(measured, key, json_object), label, json_string(note));
}

static void write_measured(const Recipe *recipe, json_t *root) {
    json_t *measured = json_pack("{s:f,s:f,s:f,s:{}}", "gain", recipe->gain, "low", recipe->low,
                                 "high", recipe->high, "buys");
    for (int i = 0; i < recipe->decision_count; i++) {
        char *label = decision_label(&recipe->decisions[i]);
        if (recipe->decisions[i].buys > 0)
            json_object_set_new(json_object_get(measured, "buys"), label,
                                json_real(recipe->decisions[i].buys));
        write_note(measured, "places", label, recipe->decisions[i].place);
        write_note(measured, "reasons", label, recipe->decisions[i].reason);
        write_note(measured, "together", label, recipe->decisions[i].together);
        free(label);
    }
    json_object_set_new(root, "measured", measured);
}

static json_t *write_recipe(const Recipe *recipe) {
    json_t *root = json_pack("{s:s,s:s}", "compiler", recipe->compiler, "target", recipe->target);
    if (recipe->other)
        json_object_set_new(root, "other", json_string(recipe->other));
    if (recipe->goal && !text_equal(recipe->goal, RECIPE_DEFAULT_GOAL))
        json_object_set_new(root, "goal", json_string(recipe->goal));
    if (recipe->unchecked)
        json_object_set_new(root, "unchecked", json_true());
    if (recipe->guarded)
        json_object_set_new(root, "excluded", recipe_exclusions_json(&recipe->exclusions));
    write_functions(recipe, root);
    write_decisions(recipe, root);
    write_tuned(recipe, root);
    write_fingerprints(recipe, root);
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        if (recipe->profiles[kind].path)
            json_object_set_new(root, profile_keys[kind],
                                json_sprintf(HASH_FORMAT, recipe->profiles[kind].hash));
    if (recipe->gain > 0)
        write_measured(recipe, root);
    return root;
}

void recipe_print(const Recipes *recipes, Buffer *text) {
    json_t *root = recipes->count == 1 ? write_recipe(recipes->items) : json_object();
    for (int i = 0; recipes->count > 1 && i < recipes->count; i++)
        json_array_append_new(member(root, "programs", json_array),
                              write_recipe(&recipes->items[i]));

    json_object_set_new(root, "version", json_integer(RECIPE_VERSION));
    char *printed = json_dumps(root, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(6));
    buffer_format(text, "%s\n", printed);
    free(printed);
    json_decref(root);
}
