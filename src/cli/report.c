#include "cli/ini.h"
#include "cli/output.h"
#include "cli/results.h"
#include "report/format.h"
#include "report/page.h"
#include "util/file.h"

#include <stdlib.h>

#define DEFAULT_PAGE "honecc-report.html"

static bool check_target(const char *path, Error *error) {
    Mapping content;
    if (!output_check_path(path, error))
        return false;
    if (!file_exists(path))
        return true;
    bool replaceable = file_map(path, &content, error);
    if (replaceable) {
        replaceable = !content.size || page_is_ours(content.data, content.size);
        mapping_release(&content);
    }
    if (replaceable)
        return true;
    error_set(error, ERROR_USAGE, "%s is there, and is not a honecc report", path);
    return error_note(error, "Give -o another file, or - to print the page.");
}

static bool gather(const Settings *settings, json_t *results, json_t **recipe, Error *error) {
    RecipeState state;
    if (!saved_result_load(results, error))
        return false;
    char *folder = results_recipe_folder(settings);
    *recipe = results_recipe_json(folder, &state, error);
    free(folder);
    if (*recipe || state != RECIPE_ABSENT)
        return *recipe != NULL;
    if (json_array_size(results))
        return true;
    error_set(error, ERROR_USAGE,
              "there is nothing to report: this folder has no results, and no recipe");
    return error_note(error,
                      "Run it where `honecc tune`, `verify`, `cl tune`, `omp` or `train` was run.");
}

static bool deliver(Invocation *invocation, const char *path, const Buffer *page,
                    const Strings *sections, Error *error) {
    if (output_is_printed(path)) {
        buffer_add(&invocation->output, page->data);
        return true;
    }
    if (!file_replace(path, page->data, page->size, error))
        return false;
    if (settings_is_on(&invocation->settings, "json"))
        format_print(json_pack("{s:o,s:o}", "file", format_string(path), "sections",
                               format_strings(sections)),
                     6, &invocation->output);
    else
        buffer_format(&invocation->output, "The report is in %s; open it in a browser.\n", path);
    return true;
}

static bool run(Invocation *invocation, Error *error) {
    Settings *settings = &invocation->settings;
    if (!ini_merge_defaults(settings, error))
        return false;
    const char *named = settings_get(settings, "out"), *path = named ? named : DEFAULT_PAGE;
    if (!output_check_alone(settings, "out", error))
        return false;
    json_t *results = json_array(), *recipe = NULL;
    Buffer page = {0};
    Strings sections = {0};
    bool done = (output_is_printed(path) || check_target(path, error)) &&
                gather(settings, results, &recipe, error);
    if (done)
        page_write(results, recipe, &page, &sections);
    done = done && deliver(invocation, path, &page, &sections, error);
    strings_release(&sections);
    buffer_release(&page);
    json_decref(recipe);
    json_decref(results);
    return done;
}

const Subcommand report_command = {
    .name = "report",
    .summary = "write the latest results in this folder as one web page",
    .usage = "  honecc report [-o FILE] [OPTIONS]\n",
    .examples = "The page shows the last tune, verify, cl tune, omp trace, fix and tune, and "
                "train, and the\nrecipe. It needs no network.\n\n"
                "Examples:\n  honecc report\n  honecc report -o public/tuning.html\n",
    .scope = FOR_REPORT,
    .run = run,
};
