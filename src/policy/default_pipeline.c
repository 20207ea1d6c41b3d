#include "policy/default_pipeline.h"

#include "process/process.h"
#include "recipe/pass_order.h"
#include "toolchain/compiler.h"

#include <stdlib.h>

bool default_pipeline_query(DefaultPipeline *defaults, char level, Error *error) {
    *defaults = (DefaultPipeline){.level = level};
    char *const argv[] = {(CLANG),
                          level == 'z' ? "-Oz" : "-O3",
                          "-w",
                          "-c",
                          "-x",
                          "ir",
                          "/dev/null",
                          "-o",
                          "/dev/null",
                          "-mllvm",
                          "-print-pipeline-passes",
                          NULL};
    Buffer text = {0}, early = {0}, late = {0};
    bool asked = process_output(argv, &text, error);
    if (asked)
        asked = pipeline_parse(buffer_text(&text), &defaults->pipeline, error);
    buffer_release(&text);
    if (!asked) {
        if (error->kind == ERROR_MACHINE)
            error_note(error, "The models need " CLANG ": install it.");
        return false;
    }
    pass_order_init(&defaults->ordering, &defaults->pipeline);
    pipeline_print(&defaults->pipeline, &early, &late);
    defaults->early = buffer_take(&early);
    defaults->late = buffer_take(&late);
    defaults->prefix = pass_order_prefix(&defaults->ordering);
    defaults->suffix = pass_order_suffix(&defaults->ordering);
    pipeline_add_thresholds(level, &defaults->thresholds);
    if (!defaults->ordering.places.count)
        return error_set(error, ERROR_MACHINE,
                         "the pipeline of " CLANG " has no inliner or no vectoriser");
    return true;
}

void default_pipeline_release(DefaultPipeline *defaults) {
    pass_order_release(&defaults->ordering);
    pipeline_release(&defaults->pipeline);
    strings_release(&defaults->thresholds);
    free(defaults->early);
    free(defaults->late);
    free(defaults->prefix);
    free(defaults->suffix);
}

char *default_pipeline_missing_pass(const DefaultPipeline *defaults, const char *step) {
    Strings words = {0}; // passes alternate with their numbers
    char *missing = NULL;
    if (!text_equal(step, ORDER_ALL))
        strings_split(&words, step, ".,");
    for (int i = 0; !missing && i + 1 < words.count; i += 2) {
        missing = text_format("%s.%s", words.items[i], words.items[i + 1]);
        if (strings_find(&defaults->ordering.places, missing) >= 0) {
            free(missing);
            missing = NULL;
        }
    }
    strings_release(&words);
    return missing;
}
