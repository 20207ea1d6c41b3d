#include "tune/constraints.h"

#include "optimise/optimisation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A race takes about this many runs, and starting the tools for one piece this many seconds.
static const double runs_in_race = 4, piece_seconds = 0.3;

// The share of a build under LTO that is the link's.
static const double link_share = 0.7;

static const char *wide(const BuildSpace *choices, const Point *point, const char *name) {
    return build_space_value(choices, point, NULL, name);
}

// Whether the file, or with NULL the whole build, has a value other than "off" for the knob.
static bool is_on(const BuildSpace *choices, const Point *point, const char *file,
                  const char *knob) {
    const char *own = build_space_value(choices, point, file, knob);
    return own ? !text_equal(own, "off") : wide(choices, point, knob) != NULL;
}

static bool is_linked_later(const BuildSpace *choices, const Point *point) {
    return wide(choices, point, KNOB_LTO) || choices->analyses.builder->sample->call.own_lto;
}

static bool needs_pieces(const KnobTarget *meaning) {
    return meaning->function.symbol ||
           (meaning->spec && text_equal(meaning->spec->name, KNOB_SPLIT));
}

// Returns the bits of BuildCondition for a file, or with NULL for the whole build.
static unsigned conditions_at(const BuildSpace *choices, const Point *point, const char *file) {
    unsigned conditions = 0;
    if (build_space_family(choices, point) == COMPILER_CLANG)
        conditions |= WITH_CLANG;
    if (is_on(choices, point, file, KNOB_PGO))
        conditions |= WITH_PROFILE;
    if (is_on(choices, point, file, KNOB_LTO))
        conditions |= WITH_LTO;
    if ((conditions & WITH_LTO) && text_equal(wide(choices, point, KNOB_LTO), LTO_WHOLE))
        conditions |= WITH_WHOLE_LTO;
    if (is_on(choices, point, file, KNOB_SECTIONS))
        conditions |= WITH_SECTIONS;
    if (is_on(choices, point, file, KNOB_POLLY))
        conditions |= WITH_POLLY;
    return conditions;
}

// Whether a compiler's knob for the whole build or a file is given where its stage runs, which PGO
// and LTO decide.
static bool stage_is_open(const BuildSpace *choices, const KnobTarget *meaning,
                          unsigned conditions) {
    const KnobSpec *spec = meaning->spec;
    bool gcc = !(conditions & WITH_CLANG);
    bool lto = conditions & WITH_LTO;
    if (gcc != meaning->of_gcc)
        return false;
    if (conditions & WITH_WHOLE_LTO) {
        if (spec && spec->stage == STAGE_DRIVER)
            return !text_equal(spec->name, KNOB_POLLY);
        return !meaning->file;
    }
    if (!spec)
        return !(conditions & WITH_POLLY) && !choices->analyses.builder->sample->call.own_lto;
    if (spec->stage == STAGE_EARLY)
        return !(conditions & WITH_PROFILE) || (!gcc && !meaning->file && lto);
    return spec->stage != STAGE_MACHINE || !meaning->file || !lto;
}

// Under LTO, functions can be compiled apart only from the joined module.
static bool can_split(const BuildSpace *choices, const Point *point, unsigned conditions) {
    return optimisation_applies(optimisation_of(KNOB_SPLIT), conditions) &&
           (choices->analyses.hot_functions->whole || !is_linked_later(choices, point));
}

bool constraints_is_active(const BuildSpace *choices, const Point *point, int knob) {
    const KnobTarget *meaning = &choices->meanings[knob];
    const KnobSpec *spec = meaning->spec;
    unsigned conditions = conditions_at(choices, point, meaning->file);
    if (needs_pieces(meaning))
        return can_split(choices, point, conditions);
    const Optimisation *optimisation = spec ? optimisation_of(spec->name) : NULL;
    if (optimisation && !optimisation_applies(optimisation, conditions))
        return false;
    if (!optimisation || !optimisation->knob)
        return stage_is_open(choices, meaning, conditions);
    if (!meaning->file)
        return true;
    if (spec->per_file == PER_FILE_OFF)
        return wide(choices, point, spec->name) != NULL;
    return !(conditions & optimisation->excludes_per_file);
}

// Whether the decision could slow code that never ran. Under GCC with a profile, the guards see to
// that file by file.
static bool may_slow_unexecuted(const BuildSpace *choices, const Point *point, Choice choice) {
    static const char speeds[] = "0gzs123f";
    const Builder *builder = choices->analyses.builder;
    const Knob *knob = &choices->space.knobs[choice.knob];
    const KnobTarget *meaning = &choices->meanings[choice.knob];
    const char *value = knob->values.items[choice.value];
    if (request_aims(builder->baseline->request) != AIM_SPEED || meaning->function.symbol)
        return false;
    bool profiled = is_on(choices, point, meaning->file, KNOB_PGO);
    if (text_equal(knob->name, KNOB_LEVEL))
        return !builder->all_ran && !profiled &&
               strchr(speeds, *value) < strchr(speeds, builder->sample->call.level);
    if ((meaning->spec && meaning->spec->group == GROUP_BUILD) ||
        !(knob_effects(knob->name, value) & KNOB_EFFECT_SLOWDOWN))
        return false;
    if (!profiled)
        return !builder->all_ran;
    return build_space_family(choices, point) == COMPILER_CLANG &&
           !wide(choices, point, KNOB_SPLIT);
}

static bool has_effect(const BuildSpace *choices, const Point *point, Choice choice) {
    const Builder *builder = choices->analyses.builder;
    const Knob *knob = &choices->space.knobs[choice.knob];
    const KnobTarget *meaning = &choices->meanings[choice.knob];
    const char *value = knob->values.items[choice.value];
    const char *inherited = meaning->function.symbol
                                ? build_space_value(choices, point, meaning->file, knob->name)
                                : NULL;
    inherited = inherited || !knob->scope ? inherited : wide(choices, point, knob->name);
    // These values are there to take back a decision of the whole build.
    char *decision = text_format("%s=%s", knob->name, value);
    bool idle = !inherited && text_among(decision, (const char *const[]){"fast-isel=false",
                                                                         "optimize-regalloc=true",
                                                                         "skim=off", NULL});
    free(decision);
    if (idle || text_equal(value, inherited) ||
        !constraints_is_active(choices, point, choice.knob) ||
        may_slow_unexecuted(choices, point, choice))
        return false;
    return !text_equal(knob->name, KNOB_LEVEL) || inherited || builder->mixed_levels ||
           *value != builder->sample->call.level;
}

static void settle_profile(const BuildSpace *choices, Point *point) {
    CompilerKind compiler_kind = build_space_family(choices, point);
    const char *pgo = wide(choices, point, KNOB_PGO);
    bool earlier = pgo && text_starts(pgo, EARLIER_PROFILE) &&
                   recipe_family(choices->analyses.earlier) == compiler_kind;
    if (pgo && !earlier)
        build_space_set(choices, point, NULL, KNOB_PGO,
                        choices->analyses.profiles[compiler_kind].path ? "on" : NULL);
    if (wide(choices, point, KNOB_PGO))
        build_space_set(choices, point, NULL, KNOB_LEVEL, PROFILE_LEVEL);
}

static bool is_split(const BuildSpace *choices, const Point *point) {
    for (int i = 0; i < point->count; i++)
        if (needs_pieces(&choices->meanings[point->choices[i].knob]) &&
            constraints_is_active(choices, point, point->choices[i].knob))
            return true;
    return false;
}

static void settle_link(const BuildSpace *choices, Point *point) {
    if (is_split(choices, point))
        build_space_set(choices, point, NULL, KNOB_SPLIT, "on");
    if (build_space_family(choices, point) == COMPILER_GCC && wide(choices, point, KNOB_LTO))
        build_space_set(choices, point, NULL, KNOB_LTO,
                        choices->analyses.builder->toolchains[COMPILER_GCC].lto ? "full" : NULL);
    else if (is_linked_later(choices, point) && is_split(choices, point))
        build_space_set(choices, point, NULL, KNOB_LTO, LTO_WHOLE);
}

void constraints_normalise(const BuildSpace *choices, Point *point) {
    // Whatever is changed in such a recipe starts afresh.
    if (point->count > 1)
        build_space_set(choices, point, NULL, EARLIER_KNOB, NULL);
    if (wide(choices, point, EARLIER_KNOB))
        return;
    settle_profile(choices, point);
    settle_link(choices, point);
    Point all = *point;
    for (const Choice *choice = all.choices; choice < all.choices + all.count; choice++)
        if (!has_effect(choices, point, *choice))
            point_set(point, choice->knob, UNSET);
}

double constraints_expected_seconds(const BuildSpace *choices, const Point *from, const Point *to) {
    const Builder *builder = choices->analyses.builder;
    double build = builder->replays
                       ? builder->replay.total_seconds * (1 - builder->unexecuted.share)
                       : builder->baseline->project->build_seconds;
    double bulk = builder->replays ? 0 : 1, overhead = 0;
    Point change = point_change(from, to);
    for (int i = 0; i < change.count; i++) {
        const Knob *knob = &choices->space.knobs[change.choices[i].knob];
        const KnobTarget *meaning = &choices->meanings[change.choices[i].knob];
        bool counted = false;
        for (int k = 0; k < i; k++)
            counted |= choices->space.knobs[change.choices[k].knob].batch == knob->batch;
        if (counted)
            continue;
        if (meaning->function.symbol) {
            bulk += meaning->bulk;
            overhead += piece_seconds;
        } else if (is_linked_later(choices, to)) {
            bool machine = meaning->spec && meaning->spec->stage == STAGE_MACHINE;
            bulk += machine ? link_share / 2 : link_share + (1 - link_share) * meaning->bulk;
        } else {
            bulk += meaning->bulk;
        }
    }
    return (builder->baseline->request->workloads.untimed ? 0 : runs_in_race) *
               runner_seconds(&builder->baseline->runner) +
           overhead + build * fmin(1, bulk);
}
