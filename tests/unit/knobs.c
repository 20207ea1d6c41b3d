// Every row of the knob tables says what it may change.
#include "recipe/knobs.h"

#include "goal/goal.h"
#include "unit.h"
#include "util/memory.h"

static const KnobTable *const tables[] = {&clang_knobs, &gcc_knobs, &function_knobs, &loop_knobs,
                                          &call_knobs};

static void check_each_knob(void (*check)(const KnobSpec *spec)) {
    for (int i = 0; build_knob_at(i); i++)
        check(build_knob_at(i));
    for (int i = 0; i < COUNT(tables); i++)
        EACH_SPEC (spec, tables[i])
            check(spec);
}

static void check_has_effects(const KnobSpec *spec) {
    if (!spec->effects)
        fail_msg("%s has no effects", spec->name);
}

TEST(every_knob_has_effects) {
    check_each_knob(check_has_effects);
}

static void check_none_stands_alone(const KnobSpec *spec) {
    if ((spec->effects & KNOB_EFFECT_NONE) && spec->effects != KNOB_EFFECT_NONE)
        fail_msg("%s has KNOB_EFFECT_NONE beside another effect", spec->name);
}

TEST(no_effect_stands_alone) {
    check_each_knob(check_none_stands_alone);
}

static void check_wrong_code_is_not_tried(const KnobSpec *spec) {
    int promise = spec->priority;
    for (const Goal *const *goal = goals; *goal; goal++) {
        const KnobPriority *priority = goal_class_priority((*goal)->class, spec->name);
        promise += priority ? priority->priority : 0;
    }
    if ((spec->effects & KNOB_EFFECT_WRONG_CODE) && promise)
        fail_msg("%s miscompiles, and would be tried", spec->name);
}

TEST(a_knob_that_miscompiles_has_no_promise) {
    check_each_knob(check_wrong_code_is_not_tried);
}

RUN_TESTS(CASE(every_knob_has_effects), CASE(no_effect_stands_alone),
          CASE(a_knob_that_miscompiles_has_no_promise))
