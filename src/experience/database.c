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

// A model is trained on the records of sites in every tuning, and that must stay quick.
enum { MOST_LEARNED_RECORDS = 300 };

typedef bool ReadItem(json_t *object, Experience *experience, Error *error);

static bool read_tuning(json_t *object, Experience *experience, Error *error) {
    PastTunings *tunings = &experience->tunings;
    return past_tuning_read(object, APPEND(tunings->items, tunings->count), error);
}

static bool read_site_record(json_t *object, Experience *experience, Error *error) {
    SiteRecords *records = &experience->site_records;
    return site_record_read(object, APPEND(records->items, records->count), error);
}

void experience_release(Experience *experience) {
    past_tunings_release(&experience->tunings);
    site_records_release(&experience->site_records);
}

// Returns NULL if the user has no home.
static char *store_path(void) {
    return path_of_data("experience.sqlite");
}

static bool read_stored(const char *pattern, int most, ReadItem *read_item, Experience *experience,
                        Error *error) {
    char *path = store_path();
    if (!path || !file_exists(path)) {
        free(path);
        return true;
    }
    Strings texts = {0};
    Store *store = store_open(path, error);
    bool read = store && store_get_texts(store, pattern, most, &texts, error);
    for (int i = 0; read && i < texts.count; i++) {
        json_t *object = json_loads(texts.items[i], 0, NULL);
        read = read_item(object, experience, error);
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

static bool read_list(const json_t *root, const char *key, ReadItem *read_item,
                      Experience *experience, Error *error) {
    const json_t *list = json_object_get(root, key);
    if (!json_is_array(list) || json_array_size(list) > MOST_PAST_TUNINGS)
        return error_set(error, ERROR_USAGE, "\"%s\" is not a list of up to %d", key,
                         MOST_PAST_TUNINGS);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_item(json_array_get(list, i), experience, error))
            return error_context(error, "item %zu of \"%s\"", i + 1, key);
    return true;
}

bool experience_read_file(const char *path, Experience *experience, Error *error) {
    json_t *root = load_file(path, error);
    if (!root)
        return false;
    bool read = read_list(root, "tunings", read_tuning, experience, error);
    if (read && json_object_get(root, "site_records"))
        read = read_list(root, "site_records", read_site_record, experience, error);
    if (!read)
        error_context(error, "%s", path);
    json_decref(root);
    return read;
}

static bool read_starting_set(const char *name, Experience *experience, Error *error) {
    if (text_equal(getenv(EXPERIENCE_VARIABLE), "own"))
        return true;
    char *path = path_of_model(name);
    bool read = experience_read_file(path, experience, error);
    free(path);
    return read;
}

bool experience_load(const Goal *goal, CompilerKind compiler_kind, PastTunings *tunings,
                     Error *error) {
    char *pattern =
        text_format("precedent %s %s *", goal->class->name, compiler_kind_name(compiler_kind));
    Experience all = {0};
    Index seen = {0};
    bool read = read_stored(pattern, MOST_PAST_TUNINGS, read_tuning, &all, error);
    if (read)
        read = read_starting_set("experience.json", &all, error);
    for (int i = 0; read && i < all.tunings.count; i++) {
        PastTuning *one = &all.tunings.items[i];
        if (one->goal->class != goal->class || one->compiler_kind != compiler_kind ||
            index_get(&seen, one->id) >= 0)
            continue;
        index_put(&seen, one->id, 0);
        *APPEND(tunings->items, tunings->count) = *one;
        *one = (PastTuning){0};
    }
    index_release(&seen);
    experience_release(&all);
    free(pattern);
    return read;
}

bool experience_load_sites(SiteRecords *records, Error *error) {
    Experience all = {0};
    bool read = read_stored("sites *", MOST_LEARNED_RECORDS, read_site_record, &all, error);
    if (read)
        read = read_starting_set("sites.json", &all, error);
    if (read)
        SWAP(*records, all.site_records);
    experience_release(&all);
    return read;
}

static char *name_of_site_record(Hash id) {
    return text_format("sites " HASH_FORMAT, id);
}

bool experience_load_site_record(Hash id, SiteRecord *record, Error *error) {
    char *name = name_of_site_record(id);
    Experience found = {0};
    bool read = read_stored(name, 1, read_site_record, &found, error);
    if (read && found.site_records.count)
        SWAP(*record, found.site_records.items[0]);
    experience_release(&found);
    free(name);
    return read;
}

bool experience_add(const Experience *experience, Error *error) {
    char *path = store_path();
    if (!path)
        return error_set(error, ERROR_MACHINE,
                         "there is no folder for experience; set XDG_DATA_HOME or HOME");
    Strings names = {0}, texts = {0};
    for (int i = 0; i < experience->tunings.count; i++) {
        const PastTuning *one = &experience->tunings.items[i];
        strings_adopt(&names, text_format("precedent %s %s " HASH_FORMAT, one->goal->class->name,
                                          compiler_kind_name(one->compiler_kind), one->id));
        strings_adopt(&texts, past_tuning_print(one));
    }
    for (int i = 0; i < experience->site_records.count; i++) {
        strings_adopt(&names, name_of_site_record(experience->site_records.items[i].id));
        strings_adopt(&texts, site_record_print(&experience->site_records.items[i]));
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

// Takes ownership of `item`.
static void add_line(char *item, bool is_last, Buffer *text) {
    buffer_format(text, "\n%s%s", item, is_last ? "" : ",");
    free(item);
}

static bool write_file(const char *path, const Experience *experience, Error *error) {
    Buffer text = {0};
    buffer_format(&text, "{\"kind\":\"" KIND "\",\"version\":%d,\"tunings\":[", EXPERIENCE_VERSION);
    for (int i = experience->tunings.count - 1; i >= 0; i--)
        add_line(past_tuning_print(&experience->tunings.items[i]), i == 0, &text);
    buffer_add(&text, "\n],\"site_records\":[");
    for (int i = experience->site_records.count - 1; i >= 0; i--)
        add_line(site_record_print(&experience->site_records.items[i]), i == 0, &text);
    buffer_add(&text, "\n]}\n");
    bool written = file_replace(path, text.data, text.size, error);
    buffer_release(&text);
    return written;
}

bool experience_export(const char *path, Experience *experience, Error *error) {
    if (!may_replace(path, error))
        return false;
    if (!read_stored("precedent *", MOST_PAST_TUNINGS, read_tuning, experience, error))
        return false;
    if (!read_stored("sites *", MOST_PAST_TUNINGS, read_site_record, experience, error))
        return false;
    return write_file(path, experience, error);
}

bool experience_import(const char *path, Experience *experience, Error *error) {
    if (!experience_read_file(path, experience, error))
        return error_note(error, "Nothing is imported. Export it again where it came from.");
    return experience_add(experience, error);
}
