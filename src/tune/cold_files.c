#include "tune/cold_files.h"

#include <stdlib.h>

// A source may be compiled several times, and is cold only if it is so in all.
static void decide_below(const HotFiles *hot_files, const char *percentage, const char *knob,
                         const char *value, Recipe *recipe) {
    if (!percentage)
        return;
    double least = strtod(percentage, NULL) / 100;
    Index warm = {0};
    for (int i = 0; i < hot_files->all_count; i++)
        if (hot_files->all[i].share >= least)
            index_put(&warm, hash_text(0, hot_files->all[i].name), 0);
    for (const HotFile *file = hot_files->all; file < hot_files->all + hot_files->all_count; file++)
        if (index_get(&warm, hash_text(0, file->name)) < 0 &&
            recipe->decision_count < MOST_DECISIONS && !recipe_value(recipe, file->name, knob) &&
            !recipe_value(recipe, file->name, KNOB_PASSES))
            recipe_decide(recipe, file->name, knob, value);
    index_release(&warm);
}

void cold_files_expand(const HotFiles *hot_files, Recipe *recipe) {
    const char *cold = recipe_value(recipe, NULL, KNOB_COLD);
    decide_below(hot_files, recipe_value(recipe, NULL, KNOB_BARE), KNOB_PASSES, "off", recipe);
    decide_below(hot_files, cold, KNOB_LEVEL, "1", recipe);
    if (recipe_compiler_kind(recipe) == COMPILER_CLANG) {
        decide_below(hot_files, cold, "fast-isel", "true", recipe);
        decide_below(hot_files, cold, "optimize-regalloc", "false", recipe);
    }
}
