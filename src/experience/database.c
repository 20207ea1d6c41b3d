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

// Returns NULL if the user has no home.
static char *store_path(void) {
    return path_of_data("experience.sqlite");
}

static bool read_stored(const char *pattern, PastTunings *tunings, Error *error) {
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
        PastTuning *tuning = APPEND(tunings->items, tunings->count);
        read = past_tuning_read(object, tuning, error);
        if (!read)
            error_context(error, "%s is damaged; move it away", path);
        json_decref(object);
    }
    strings_release(&texts);
    store_close(store);
    free(path);
    return read;
}

static bool is_export(const json_t *root) {
    return text_equal(json_string_value(json_object_get(root, "kind")), KIND);
}

static bool check_version(const json_t *root, Error *error) {
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!is_export(root) || version < 1)
        return error_set(error, ERROR_USAGE, "it is not from `honecc experience export`");
    if (version > EXPERIENCE_VERSION)
        return error_set(error, ERROR_USAGE,
                         "its format is version %lld, and this honecc reads up to %d: upgrade",
                         version, EXPERIENCE_VERSION);
    return true;
}

// Returns NULL on failure.
static json_t *load_file(const char *path, Error *error) {
    json_t *root = json_read_file(path, FILE_LIMIT, JSON_REJECT_DUPLICATES, error);
    if (!root || check_version(root, error))
        return root;
    error_context(error, "%s", path);
    json_decref(root);
    return NULL;
}

static bool read_list(const json_t *list, const char *path, PastTunings *tunings, Error *error) {
    if (!json_is_array(list) || json_array_size(list) > MOST_PAST_TUNINGS)
        return error_set(error, ERROR_USAGE, "%s: \"tunings\" is not a list of up to %d", path,
                         MOST_PAST_TUNINGS);
    for (size_t i = 0; i < json_array_size(list); i++) {
        PastTuning *tuning = APPEND(tunings->items, tunings->count);
        if (!past_tuning_read(json_array_get(list, i), tuning, error))
            return error_context(error, "%s, tuning %zu", path, i + 1);
    }
    return true;
}

static bool read_file(const char *path, PastTunings *tunings, Error *error) {
    json_t *root = load_file(path, error);
    if (!root)
        return false;
    bool read = read_list(json_object_get(root, "tunings"), path, tunings, error);
    json_decref(root);
    return read;
}

bool experience_load(const Goal *goal, CompilerKind compiler_kind, PastTunings *tunings,
                     Error *error) {
    char *pattern =
        text_format("precedent %s %s *", goal->class->name, compiler_kind_name(compiler_kind));
    char *starting = path_of_model("experience.json");
    PastTunings all = {0};
    Index seen = {0};
    bool read = read_stored(pattern, &all, error);
    if (read && !text_equal(getenv(EXPERIENCE_VARIABLE), "own"))
        read = read_file(starting, &all, error);
    for (PastTuning *one = all.items; read && one < all.items + all.count; one++) {
        if (one->goal->class != goal->class || one->compiler_kind != compiler_kind ||
            index_get(&seen, one->id) >= 0)
            continue;
        index_put(&seen, one->id, 0);
        *APPEND(tunings->items, tunings->count) = *one;
        *one = (PastTuning){0};
    }
    index_release(&seen);
    past_tunings_release(&all);
    free(starting);
    free(pattern);
    return read;
}

bool experience_add(const PastTunings *tunings, Error *error) {
    char *path = store_path();
    if (!path)
        return error_set(error, ERROR_MACHINE,
                         "there is no folder for experience; set XDG_DATA_HOME or HOME");
    Strings names = {0}, texts = {0};
    for (const PastTuning *one = tunings->items; one < tunings->items + tunings->count; one++) {
        strings_adopt(&names, text_format("precedent %s %s " HASH_FORMAT, one->goal->class->name,
                                          compiler_kind_name(one->compiler_kind), one->id));
        strings_adopt(&texts, past_tuning_print(one));
    }
    Store *store = NULL;
    if (folder_make_above(path, error))
        store = store_open(path, error);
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
    if (!root)
        return error_note(error, "It is left as it is. Name another file, or remove it.");
    json_decref(root);
    return true;
}

static bool write_file(const char *path, const PastTunings *tunings, Error *error) {
    Buffer text = {0};
    buffer_format(&text, "{\"kind\":\"" KIND "\",\"version\":%d,\"tunings\":[", EXPERIENCE_VERSION);
    for (int i = tunings->count - 1; i >= 0; i--) {
        char *line = past_tuning_print(&tunings->items[i]);
        buffer_format(&text, "\n%s%s", line, i ? "," : "");
        free(line);
    }
    buffer_add(&text, "\n]}\n");
    bool written = file_replace(path, text.data, text.size, error);
    buffer_release(&text);
    return written;
}

bool experience_export(const char *path, int *count, Error *error) {
    *count = 0;
    if (!may_replace(path, error))
        return false;
    PastTunings tunings = {0};
    bool done = read_stored("precedent *", &tunings, error);
    if (done)
        done = write_file(path, &tunings, error);
    *count = tunings.count;
    past_tunings_release(&tunings);
    return done;
}

bool experience_import(const char *path, int *count, Error *error) {
    PastTunings tunings = {0};
    bool done = read_file(path, &tunings, error);
    if (done)
        done = experience_add(&tunings, error);
    else
        error_note(error, "Nothing is imported. Export it again where it came from.");
    *count = tunings.count;
    past_tunings_release(&tunings);
    return done;
}
