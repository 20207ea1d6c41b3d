#include "experience/database.h"

#include "store/store.h"
#include "util/file.h"
#include "util/json.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <stdlib.h>

#define KIND "honecc experience"
enum { FILE_LIMIT = 128 << 20 };

// NULL if the user has no home.
static char *store_path(void) {
    return path_of_data("experience.sqlite");
}

static const char *purpose_of(Goal goal) {
    return goal_names[goal == GOAL_SIZE || goal == GOAL_COMPILE_TIME ? goal : GOAL_TIME];
}

static bool read_stored(const char *pattern, PastTunings *past_tunings, Error *error) {
    char *path = store_path();
    if (!path || !file_exists(path)) {
        free(path);
        return true;
    }
    Strings texts = {0};
    Store *store = store_open(path, error);
    bool read = store && store_get_texts(store, pattern, MOST_PAST_TUNINGS, &texts, error);
    for (int i = 0; read && i < texts.count; i++) {
        json_t *object = json_loads(texts.items[i], 0, NULL);
        PastTuning *past_tuning = APPEND(past_tunings->items, past_tunings->count);
        read = past_tuning_read(object, past_tuning, error) ||
               error_context(error, "%s is damaged; move it away", path);
        json_decref(object);
    }
    strings_release(&texts);
    store_close(store);
    free(path);
    return read;
}

static bool is_ours(const json_t *root) {
    return text_equal(json_string_value(json_object_get(root, "kind")), KIND);
}

static bool check_version(const json_t *root, Error *error) {
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!is_ours(root) || version < 1)
        return error_set(error, ERROR_USAGE, "it is not from `honecc experience export`");
    return version <= EXPERIENCE_VERSION ||
           error_set(error, ERROR_USAGE,
                     "its format is version %lld, and this honecc reads up to %d: upgrade", version,
                     EXPERIENCE_VERSION);
}

// NULL on failure.
static json_t *load_file(const char *path, Error *error) {
    json_t *root = json_read_file(path, FILE_LIMIT, JSON_REJECT_DUPLICATES, error);
    if (!root || check_version(root, error))
        return root;
    error_context(error, "%s", path);
    json_decref(root);
    return NULL;
}

static bool read_file(const char *path, PastTunings *past_tunings, Error *error) {
    json_t *root = load_file(path, error), *list = json_object_get(root, "tunings");
    bool read = root && ((json_is_array(list) && json_array_size(list) <= MOST_PAST_TUNINGS) ||
                         error_set(error, ERROR_USAGE, "%s: \"tunings\" is no list of up to %d",
                                   path, MOST_PAST_TUNINGS));
    for (size_t i = 0; read && i < json_array_size(list); i++) {
        PastTuning *past_tuning = APPEND(past_tunings->items, past_tunings->count);
        read = past_tuning_read(json_array_get(list, i), past_tuning, error) ||
               error_context(error, "%s, tuning %zu", path, i + 1);
    }
    json_decref(root);
    return read;
}

bool experience_load(Goal goal, CompilerKind compiler_kind, PastTunings *past_tunings,
                     Error *error) {
    char *pattern =
        text_format("precedent %s %s *", purpose_of(goal), compiler_kind_name(compiler_kind));
    char *starting = path_of_model("experience.json");
    PastTunings all = {0};
    Index seen = {0};
    bool read =
        read_stored(pattern, &all, error) &&
        (text_equal(getenv(EXPERIENCE_VARIABLE), "own") || read_file(starting, &all, error));
    for (PastTuning *one = all.items; read && one < all.items + all.count; one++) {
        if (purpose_of(one->goal) != purpose_of(goal) || one->compiler_kind != compiler_kind ||
            index_get(&seen, one->id) >= 0)
            continue;
        index_put(&seen, one->id, 0);
        *APPEND(past_tunings->items, past_tunings->count) = *one;
        *one = (PastTuning){0};
    }
    index_release(&seen);
    past_tunings_release(&all);
    free(starting);
    free(pattern);
    return read;
}

bool experience_add(const PastTunings *past_tunings, Error *error) {
    char *path = store_path();
    if (!path)
        return error_set(error, ERROR_MACHINE,
                         "there is no folder for experience; set XDG_DATA_HOME or HOME");
    Strings names = {0}, texts = {0};
    for (const PastTuning *one = past_tunings->items;
         one < past_tunings->items + past_tunings->count; one++) {
        strings_adopt(&names, text_format("precedent %s %s " HASH_FORMAT, purpose_of(one->goal),
                                          compiler_kind_name(one->compiler_kind), one->id));
        strings_adopt(&texts, past_tuning_print(one));
    }
    Store *store = folder_make_above(path, error) ? store_open(path, error) : NULL;
    bool added = store && store_put_texts(store, &names, &texts, error);
    store_close(store);
    strings_release(&names);
    strings_release(&texts);
    free(path);
    return added;
}

// Only an earlier export is replaced.
static bool may_replace(const char *path, Error *error) {
    if (!file_exists(path) || hash_file(path) == hash_bytes(0, "", 0))
        return true;
    json_t *root = load_file(path, error);
    json_decref(root);
    return root || error_note(error, "It is left as it is. Name another file, or remove it.");
}

bool experience_export(const char *path, int *count, Error *error) {
    PastTunings past_tunings = {0};
    Buffer text = {0};
    bool done = may_replace(path, error) && read_stored("precedent *", &past_tunings, error);
    buffer_format(&text, "{\"kind\":\"" KIND "\",\"version\":%d,\"tunings\":[", EXPERIENCE_VERSION);
    for (int i = past_tunings.count - 1; done && i >= 0; i--) {
        char *line = past_tuning_print(&past_tunings.items[i]);
        buffer_format(&text, "\n%s%s", line, i ? "," : "");
        free(line);
    }
    buffer_add(&text, "\n]}\n");
    *count = past_tunings.count;
    done = done && file_replace(path, text.data, text.size, error);
    buffer_release(&text);
    past_tunings_release(&past_tunings);
    return done;
}

bool experience_import(const char *path, int *count, Error *error) {
    PastTunings past_tunings = {0};
    bool done = (read_file(path, &past_tunings, error) ||
                 error_note(error, "Nothing is imported. Export it again where it came from.")) &&
                experience_add(&past_tunings, error);
    *count = past_tunings.count;
    past_tunings_release(&past_tunings);
    return done;
}
