#include "report/saved.h"

#include "project/project.h"
#include "report/format.h"
#include "util/file.h"
#include "util/json.h"

#include <stdlib.h>
#include <time.h>

#define FOLDER PROJECT_FOLDER "/results"

enum { MOST_BYTES = 64 << 20 };

const char *const kind_names[] = {"tune",    "verify",   "cl-tune", "omp-trace",
                                  "omp-fix", "omp-tune", "train",   NULL};

// Returns NULL if the file is absent or unusable. Only the latter sets `error`.
static json_t *load(const char *path, RecipeState *state, Error *error) {
    *state = file_exists(path) ? RECIPE_DAMAGED : RECIPE_ABSENT;
    if (*state == RECIPE_ABSENT)
        return NULL;
    json_t *saved = json_read_file(path, MOST_BYTES, 0, error);
    json_int_t version = json_integer_value(json_object_get(saved, "version"));
    if (version == SAVED_VERSION && json_is_object(json_object_get(saved, "result"))) {
        *state = RECIPE_LOADED;
        return saved;
    }
    json_decref(saved);
    if (version > SAVED_VERSION) {
        *state = RECIPE_NEWER;
        error_set(error, ERROR_USAGE,
                  "%s is from a newer honecc, in version %lld; upgrade honecc, or remove the file",
                  path, version);
    } else {
        error_set(error, ERROR_USAGE, "%s cannot be read as a result; remove it", path);
    }
    return NULL;
}

static bool write_result(const char *path, const Buffer *text, Error *error) {
    if (!project_make_home(PROJECT_FOLDER, error))
        return false;
    if (!folder_make(FOLDER, error))
        return false;
    return file_replace(path, text->data, text->size, error);
}

bool saved_result_save(ResultKind kind, const char *about, json_t *result, json_t *recipe,
                       Error *error) {
    char *path = text_format(FOLDER "/%s.json", kind_names[kind]);
    RecipeState state;
    json_decref(load(path, &state, error));
    if (state == RECIPE_NEWER) {
        free(path);
        return false;
    }
    struct timespec now;
    Buffer text = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    format_print(json_pack("{s:i,s:o,s:f,s:O,s:O*}", "version", SAVED_VERSION, "about",
                           format_string(about), "time",
                           (double)now.tv_sec + 1e-9 * (double)now.tv_nsec, "result", result,
                           "recipe", recipe),
                 15, &text);
    bool saved = write_result(path, &text, error);
    buffer_release(&text);
    free(path);
    return saved;
}

static double time_of(const json_t *saved) {
    return json_number_value(json_object_get(saved, "time"));
}

bool saved_result_load(json_t *list, Error *error) {
    for (ResultKind kind = 0; kind < KIND_COUNT; kind++) {
        char *path = text_format(FOLDER "/%s.json", kind_names[kind]);
        RecipeState state;
        json_t *saved = load(path, &state, error);
        free(path);
        if (state == RECIPE_ABSENT)
            continue;
        if (!saved)
            return false;
        size_t place = 0;
        while (place < json_array_size(list) &&
               time_of(json_array_get(list, place)) > time_of(saved))
            place++;
        json_object_set_new(saved, "kind", json_string(kind_names[kind]));
        json_array_insert_new(list, place, saved);
    }
    return true;
}
