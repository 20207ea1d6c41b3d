#include "policy/default_pipeline.h"

#include "process/process.h"
#include "recipe/pass_order.h"
#include "toolchain/compiler.h"

#include <stdlib.h>

bool default_pipeline_ask(DefaultPipeline *stock, char level, Error *error) {
    *stock = (DefaultPipeline){level};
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
    bool asked = process_ask(argv, &text, error) &&
                 pipeline_parse(buffer_text(&text), &stock->pipeline, error);
    buffer_release(&text);
    if (!asked)
        return error->kind == ERROR_MACHINE &&
               error_note(error, "The models need " CLANG ": install it.");
    pass_order_init(&stock->ordering, &stock->pipeline);
    pipeline_print(&stock->pipeline, &early, &late);
    stock->early = buffer_take(&early);
    stock->late = buffer_take(&late);
    stock->opening = pass_order_prefix(&stock->ordering);
    stock->closing = pass_order_suffix(&stock->ordering);
    pipeline_add_thresholds(level, &stock->thresholds);
    return stock->ordering.places.count ||
           error_set(error, ERROR_MACHINE,
                     "the pipeline of " CLANG " has no inliner or no vectoriser");
}

void default_pipeline_release(DefaultPipeline *stock) {
    pass_order_release(&stock->ordering);
    pipeline_release(&stock->pipeline);
    strings_release(&stock->thresholds);
    free(stock->early);
    free(stock->late);
    free(stock->opening);
    free(stock->closing);
}

char *default_pipeline_lacks(const DefaultPipeline *stock, const char *step) {
    Strings words = {0}; // a pass and its number, by turns
    char *lacking = NULL;
    if (!text_equal(step, ORDER_ALL))
        strings_split(&words, step, ".,");
    for (int i = 0; !lacking && i + 1 < words.count; i += 2) {
        lacking = text_format("%s.%s", words.items[i], words.items[i + 1]);
        if (strings_find(&stock->ordering.places, lacking) >= 0) {
            free(lacking);
            lacking = NULL;
        }
    }
    strings_release(&words);
    return lacking;
}
