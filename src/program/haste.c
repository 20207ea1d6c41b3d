#include "program/haste.h"

#include <stdlib.h>

bool haste_is_possible(const Heat *heat, Family family, const char *knob) {
    return heat->all_count > 1 && (family == FAMILY_CLANG || text_equal(knob, "cold"));
}

// A source may be compiled several times, and is cold only if it is so in all.
static void decide_below(const Heat *heat, const char *percentage, const char *knob,
                         const char *value, Recipe *recipe) {
    if (!percentage)
        return;
    double least = strtod(percentage, NULL) / 100;
    Index warm = {0};
    for (int i = 0; i < heat->all_count; i++)
        if (heat->all[i].share >= least)
            index_put(&warm, hash_text(0, heat->all[i].name), 0);
    for (const HotFile *file = heat->all; file < heat->all + heat->all_count; file++)
        if (index_get(&warm, hash_text(0, file->name)) < 0 &&
            recipe->decision_count < MOST_DECISIONS && !recipe_value(recipe, file->name, knob) &&
            !recipe_value(recipe, file->name, "passes"))
            recipe_decide(recipe, file->name, knob, value);
    index_release(&warm);
}

void haste_spell_out(const Heat *heat, Recipe *recipe) {
    const char *cold = recipe_value(recipe, NULL, "cold");
    decide_below(heat, recipe_value(recipe, NULL, "bare"), "passes", "off", recipe);
    decide_below(heat, cold, "opt", "1", recipe);
    if (recipe_family(recipe) == FAMILY_CLANG) {
        decide_below(heat, cold, "fast-isel", "true", recipe);
        decide_below(heat, cold, "optimize-regalloc", "false", recipe);
    }
}
