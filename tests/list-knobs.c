// Prints each knob of a table that is ever applied, with each of its values, for the tests that try
// them on the real compilers.
#include "recipe/knobs.h"
#include "util/memory.h"

#include <stdio.h>

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        const KnobTable *table;
    } tables[] = {{"clang", &clang_knobs},       {"gcc", &gcc_knobs},
                  {"gcc-pass", &gcc_pass_knobs}, {"function", &function_knobs},
                  {"loop", &loop_knobs},         {"call", &call_knobs}};
    for (int i = 0; argc == 2 && i < COUNT(tables); i++)
        EACH_SPEC (spec, tables[i].table)
            for (const char *const *value = spec->values;
                 *value && text_equal(argv[1], tables[i].name) && !(spec->effects & EFFECTS_BANNED);
                 value++)
                printf("%s %s\n", spec->name, *value);
    return 0;
}
