#include "recipe/kernels.h"

#include "util/file.h"
#include "util/json.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <stdlib.h>

enum { FILE_LIMIT = 64 << 20 };

Hash launch_key(Hash program, const char *kernel, const Range *range) {
    return range_hash(hash_text(program, kernel), range);
}

const TunedKernel *kernels_find(const Kernels *kernels, Hash key, const char *device) {
    for (const TunedKernel *entry = kernels->items; entry < kernels->items + kernels->count;
         entry++)
        if (launch_key(entry->program, entry->kernel, &entry->launch) == key &&
            text_equal(entry->device, device))
            return entry;
    return NULL;
}

void kernels_put(Kernels *kernels, TunedKernel *entry) {
    const TunedKernel *same = kernels_find(
        kernels, launch_key(entry->program, entry->kernel, &entry->launch), entry->device);
    TunedKernel *place =
        same ? &kernels->items[same - kernels->items] : APPEND(kernels->items, kernels->count);
    tuned_kernel_release(place);
    *place = *entry;
    *entry = (TunedKernel){0};
}

static bool read_entry(json_t *object, TunedKernel *entry) {
    const char *kernel, *device, *program;
    json_t *launch, *variant, *measured = json_object_get(object, "measured");
    if (json_unpack(object, "{s:s,s:s,s:s,s:o,s:o}", "kernel", &kernel, "device", &device,
                    "program", &program, "launch", &launch, "tuned", &variant) != 0)
        return false;
    *entry = (TunedKernel){text_copy(kernel), text_copy(device),
                           .macros = lines_read(json_object_get(object, "macros")),
                           .plain = lines_read(json_object_get(object, "plain"))};
    json_unpack(measured, "{s:F,s:F,s:F}", "gain", &entry->gain, "low", &entry->low, "high",
                &entry->high);
    char *decisions = lines_read(json_object_get(object, "decisions"));
    strings_split(&entry->decisions, decisions ? decisions : "", "\n");
    free(decisions);
    const json_t *general = json_object_get(object, "general");
    if (general && !variant_read(general, &entry->general))
        return false;
    const char *kinds = json_string_value(json_object_get(object, "dry_run"));
    entry->dry_run = kinds ? text_copy(kinds) : NULL;
    return hash_parse(program, &entry->program) && range_read(launch, &entry->launch) &&
           variant_read(variant, &entry->variant) &&
           entry->variant.range.dimensions == entry->launch.dimensions;
}

static RecipeState read_kernels(const json_t *root, Kernels *kernels, Error *error) {
    json_t *list = json_object_get(root, "kernels");
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version > KERNELS_VERSION) {
        error_set(error, ERROR_USAGE, "its format is version %lld, and this honecc reads up to %d",
                  version, KERNELS_VERSION);
        return RECIPE_NEWER;
    }
    if (version <= 0 || !json_is_array(list)) {
        error_set(error, ERROR_USAGE, "it lacks `version` or `kernels`");
        return RECIPE_DAMAGED;
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        TunedKernel *kernel = APPEND(kernels->items, kernels->count);
        if (!read_entry(json_array_get(list, i), kernel)) {
            error_set(error, ERROR_USAGE, "kernel %zu is not as honecc wrote it", i + 1);
            return RECIPE_DAMAGED;
        }
    }
    return RECIPE_LOADED;
}

static RecipeState parse(const Buffer *text, Kernels *kernels, Error *error) {
    json_t *root = json_parse_text(text, JSON_REJECT_DUPLICATES, error);
    if (!root)
        return RECIPE_DAMAGED;
    RecipeState state = read_kernels(root, kernels, error);
    json_decref(root);
    return state;
}

RecipeState kernels_load(const char *folder, Kernels *kernels, Error *error) {
    char *path = path_join(folder, KERNELS_FILE);
    Buffer text = {0};
    *kernels = (Kernels){0};
    RecipeState state = RECIPE_DAMAGED;
    if (!file_exists(path))
        state = RECIPE_ABSENT;
    else if (file_read(path, FILE_LIMIT, &text, error))
        state = parse(&text, kernels, error);
    if (state == RECIPE_ABSENT) {
        error_set(error, ERROR_USAGE, "there are no tuned kernels in %s", folder);
        error_note(error, "To tune them: honecc cl tune -- APP ARGS");
    } else if (state != RECIPE_LOADED) {
        error_context(error, "%s", path);
        error_note(error, state == RECIPE_NEWER
                              ? "It was written by a newer honecc: upgrade to use it."
                              : "Restore it from version control, or remove it and tune again.");
        kernels_release(kernels);
    }
    buffer_release(&text);
    free(path);
    return state;
}

static json_t *entry_json(const TunedKernel *entry) {
    char *decisions = strings_join(&entry->decisions, "\n");
    json_t *object = json_pack(
        "{s:s,s:s,s:o,s:o,s:o,s:o*,s:o,s:{s:f,s:f,s:f}}", "kernel", entry->kernel, "device",
        entry->device, "program", json_sprintf(HASH_FORMAT, entry->program), "launch",
        range_json(&entry->launch), "tuned", variant_json(&entry->variant), "plain",
        entry->plain ? lines_json(entry->plain) : NULL, "decisions", lines_json(decisions),
        "measured", "gain", entry->gain, "low", entry->low, "high", entry->high);
    if (entry->general.range.dimensions)
        json_object_set_new(object, "general", variant_json(&entry->general));
    if (entry->dry_run)
        json_object_set_new(object, "dry_run", json_string(entry->dry_run));
    if (entry->macros)
        json_object_set_new(object, "macros", lines_json(entry->macros));
    free(decisions);
    return object;
}

bool kernels_save(const Kernels *kernels, const char *folder, Error *error) {
    json_t *list = json_array(),
           *root = json_pack("{s:i,s:o}", "version", KERNELS_VERSION, "kernels", list);
    for (int i = 0; i < kernels->count; i++)
        json_array_append_new(list, entry_json(&kernels->items[i]));
    char *printed = json_dumps(root, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(6));
    char *path = path_join(folder, KERNELS_FILE);
    Buffer text = {0};
    buffer_format(&text, "%s\n", printed);
    bool saved = (text.size <= FILE_LIMIT ||
                  error_set(error, ERROR_MACHINE, "it would be larger than 64 MiB")) &&
                 folder_make(folder, error) && file_replace(path, text.data, text.size, error);
    buffer_release(&text);
    free(path);
    free(printed);
    json_decref(root);
    return saved || error_context(error, "saving the recipe");
}

void tuned_kernel_release(TunedKernel *entry) {
    free(entry->kernel);
    free(entry->device);
    free(entry->dry_run);
    free(entry->macros);
    free(entry->plain);
    variant_release(&entry->variant);
    variant_release(&entry->general);
    strings_release(&entry->decisions);
    *entry = (TunedKernel){0};
}

void kernels_release(Kernels *kernels) {
    for (int i = 0; i < kernels->count; i++)
        tuned_kernel_release(&kernels->items[i]);
    free(kernels->items);
    *kernels = (Kernels){0};
}
