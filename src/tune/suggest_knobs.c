#include "tune/suggest_knobs.h"

#include "analysis/similar_programs.h"
#include "ir/heuristic.h"
#include "recipe/pass_order.h"

#include <stdlib.h>
#include <string.h>

// Of the build-level knobs only LTO is suggested, since the others need a run or the user's
// consent. A quick code generator has won only where it spared the hot files, and a formula for
// speed only with a profile.
static bool is_fit(Builder *builder, const char *knob, const char *value) {
    static const char *const unfit[] = {ORDER_KNOB,  KNOB_FOLD,           KNOB_POLLY,  "tune",
                                        "fast-isel", "optimize-regalloc", KNOB_PASSES, NULL};
    const KnobSpec *spec = knob_spec_named(knob);
    const Goal *goal = builder->baseline->request->goal;
    if (!knob_accepts(knob, value, SCOPE_BUILD) || text_among(knob, unfit) ||
        knob_in(&gcc_knobs, knob) || (heuristic_named(knob) && !goal_counts_bytes(goal)))
        return false;
    if (text_equal(knob, KNOB_LEVEL))
        return goal_times_builds(goal);
    if (spec && spec->group == GROUP_BUILD)
        return text_equal(knob, KNOB_LTO) && cost_kind_needs_runs(goal->cost) &&
               builder->blank.link_count && builder->toolchains[COMPILER_CLANG].lto;
    return !spec || toolchain_has(&builder->toolchains[COMPILER_CLANG], spec, value);
}

static void add(Builder *builder, const char *knob, const char *value, Strings *pairs) {
    if (pairs->count < 2 * MOST_SWITCHES && strings_find(pairs, knob) < 0 &&
        is_fit(builder, knob, value))
        strings_add_each(pairs, knob, value, NULL);
}

static void add_decision(Builder *builder, const char *decision, Strings *pairs) {
    char *knob = text_slice(decision, strcspn(decision, "="));
    add(builder, knob, decision + strlen(knob) + 1, pairs);
    free(knob);
}

bool suggest_knobs(Builder *builder, Strings *pairs, Error *error) {
    const Goal *goal = builder->baseline->request->goal;
    SimilarPrograms similar_programs = {0};
    const Predictor *recall = &similar_programs.recall;
    Strings guessed = {0};
    bool done = similar_programs_take(&similar_programs, builder, &(HotFiles){0}, error);
    predictor_predict(recall, &guessed);
    for (const char *const *decision = goal->class->suggestions; decision && *decision; decision++)
        add_decision(builder, *decision, pairs);
    for (int i = 0; i < guessed.count; i++)
        add_decision(builder, guessed.items[i], pairs);
    // An object's size can be measured, so even an unlikely gain is worth a compile.
    for (int i = 0; goal_counts_bytes(goal) && i < recall->predicted_effect_count &&
                    recall->predicted_effects[i].upside > 0;
         i++)
        add_decision(builder, recall->predicted_effects[i].decision, pairs);
    strings_release(&guessed);
    similar_programs_release(&similar_programs);
    return done;
}
