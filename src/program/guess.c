#include "program/guess.h"

#include "base/heuristic.h"
#include "program/hindsight.h"
#include "recipe/order.h"

#include <stdlib.h>
#include <string.h>

// Switches of the code generator that often save bytes which no order can.
static const char *const savers[] = {"disable-lsr",          "apply-ext-tsp-for-size",
                                     "disable-machine-licm", "disable-machine-sink",
                                     "disable-machine-cse",  NULL};

// Of the major knobs only LTO: the others need a run, or the user's leave. A quick code generator
// has won only where hot files were spared it, and a formula for speed only with a profile.
static bool is_fit(Factory *factory, const char *knob, const char *value) {
    static const char *const unfit[] = {ORDER_KNOB,          "fold",   "polly", "tune", "fast-isel",
                                        "optimize-regalloc", "passes", NULL};
    const KnobSpec *spec = knob_spec_named(knob);
    Goal goal = factory->baseline->request->goal;
    if (!knob_accepts(knob, value, REACH_BUILD) || text_among(knob, unfit) ||
        knob_in(&gcc_knobs, knob) || (heuristic_named(knob) && goal != GOAL_SIZE))
        return false;
    if (spec && spec->group == GROUP_BUILD)
        return text_equal(knob, "lto") && goal != GOAL_SIZE && goal != GOAL_COMPILE_TIME &&
               factory->blank.link_count && factory->toolchains[FAMILY_CLANG].lto;
    return !spec || toolchain_has(&factory->toolchains[FAMILY_CLANG], spec, value);
}

static void add(Factory *factory, const char *knob, const char *value, Strings *pairs) {
    if (pairs->count < 2 * MOST_SWITCHES && strings_find(pairs, knob) < 0 &&
        is_fit(factory, knob, value))
        strings_add_each(pairs, knob, value, NULL);
}

static void add_decision(Factory *factory, const char *decision, Strings *pairs) {
    char *knob = text_slice(decision, strcspn(decision, "="));
    add(factory, knob, decision + strlen(knob) + 1, pairs);
    free(knob);
}

bool guess_decisions(Factory *factory, Strings *pairs, Error *error) {
    Goal goal = factory->baseline->request->goal;
    Hindsight hindsight = {0};
    const Recall *recall = &hindsight.recall;
    Strings guessed = {0};
    bool done = hindsight_take(&hindsight, factory, &(Heat){0}, error);
    recall_guess(recall, &guessed);
    if (goal == GOAL_COMPILE_TIME)
        add(factory, "skim", "on", pairs);
    for (const char *const *saver = savers; goal == GOAL_SIZE && *saver; saver++)
        add(factory, *saver, "true", pairs);
    for (int i = 0; i < guessed.count; i++)
        add_decision(factory, guessed.items[i], pairs);
    // An object can be weighed, so a mere hope is worth a compile.
    for (int i = 0; goal == GOAL_SIZE && i < recall->hunch_count && recall->hunches[i].hope > 0;
         i++)
        add_decision(factory, recall->hunches[i].decision, pairs);
    strings_release(&guessed);
    hindsight_release(&hindsight);
    return done;
}
