// Prints each knob with each of its values, for the tests that try them on the real compiler.
#include "recipe/knobs.h"

#include <stdio.h>

int main(void) {
    for (const KnobSpec *spec = knob_specs; spec < knob_specs + knob_spec_count; spec++)
        for (const char *const *value = spec->values; *value; value++)
            printf("%s %s\n", spec->name, *value);
    return 0;
}
