// Every row of the knob tables says what it may change.
#include "recipe/knobs.h"

#include "unit.h"
#include "util/memory.h"

static const KnobTable *const tables[] = {&common_knobs,   &clang_knobs, &gcc_knobs,
                                          &function_knobs, &loop_knobs,  &call_knobs};

TEST(every_knob_has_effects) {
    for (int i = 0; i < COUNT(tables); i++)
        EACH_SPEC (spec, tables[i])
            if (!spec->effects)
                fail_msg("%s has no effects", spec->name);
}

TEST(no_effect_stands_alone) {
    for (int i = 0; i < COUNT(tables); i++)
        EACH_SPEC (spec, tables[i])
            if ((spec->effects & KNOB_EFFECT_NONE) && spec->effects != KNOB_EFFECT_NONE)
                fail_msg("%s has EFFECT_NONE beside another effect", spec->name);
}

TEST(a_knob_that_miscompiles_has_no_promise) {
    for (int i = 0; i < COUNT(tables); i++)
        EACH_SPEC (spec, tables[i]) {
            int promise = spec->promise;
            for (Saving saving = 0; saving < SAVING_COUNT; saving++) {
                const Priority *priority = priority_named(saving, spec->name);
                promise += priority ? priority->promise : 0;
            }
            if ((spec->effects & KNOB_EFFECT_WRONG_CODE) && promise)
                fail_msg("%s miscompiles, and would be tried", spec->name);
        }
}

RUN_TESTS(CASE(every_knob_has_effects), CASE(no_effect_stands_alone),
          CASE(a_knob_that_miscompiles_has_no_promise))
