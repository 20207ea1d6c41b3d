#include "tune/constraints.h"

#include "optimise/optimisation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A race takes about this many runs, and starting the tools for one partition this many seconds.
static const double runs_in_race = 4, partition_seconds = 0.3;

static const char *build_wide(const BuildSpace *build_space, const Point *point, const char *name) {
    return build_space_value(build_space, point, NULL, name);
}

// Whether the file, or with NULL the whole build, has a value other than "off" for the knob.
static bool is_on(const BuildSpace *build_space, const Point *point, const char *file,
                  const char *knob) {
    const char *own = build_space_value(build_space, point, file, knob);
    return own ? !text_equal(own, "off") : build_wide(build_space, point, knob) != NULL;
}

static bool is_linked_later(const BuildSpace *build_space, const Point *point) {
    return build_wide(build_space, point, KNOB_LTO) || build_space->builder->sample->call.own_lto;
}

static bool needs_split(const KnobTarget *target) {
    return target->function.symbol || (target->spec && text_equal(target->spec->name, KNOB_SPLIT));
}

// Returns the bits of BuildCondition for a file, or with NULL for the whole build.
static unsigned conditions_at(const BuildSpace *build_space, const Point *point, const char *file) {
    unsigned conditions = 0;
    if (build_space_compiler(build_space, point) == COMPILER_CLANG)
        conditions |= WITH_CLANG;
    if (is_on(build_space, point, file, KNOB_PGO))
        conditions |= WITH_PROFILE;
    if (is_on(build_space, point, file, KNOB_LTO))
        conditions |= WITH_LTO;
    if ((conditions & WITH_LTO) && text_equal(build_wide(build_space, point, KNOB_LTO), LTO_WHOLE))
        conditions |= WITH_WHOLE_LTO;
    if (is_on(build_space, point, file, KNOB_SECTIONS))
        conditions |= WITH_SECTIONS;
    if (is_on(build_space, point, file, KNOB_POLLY))
        conditions |= WITH_POLLY;
    for (const Optimisation *const *row = optimisations; *row; row++)
        if ((*row)->provides && build_wide(build_space, point, (*row)->knob->name))
            conditions |= (*row)->provides;
    return conditions;
}

// Whether a compiler's knob for the whole build or a file is given where its stage runs, which PGO
// and LTO decide.
static bool stage_is_open(const BuildSpace *build_space, const KnobTarget *target,
                          unsigned conditions) {
    const KnobSpec *spec = target->spec;
    bool gcc = !(conditions & WITH_CLANG);
    bool lto = conditions & WITH_LTO;
    if (gcc != target->of_gcc)
        return false;
    if (conditions & WITH_WHOLE_LTO) {
        if (spec && spec->stage == STAGE_DRIVER)
            return !text_equal(spec->name, KNOB_POLLY);
        return !target->file;
    }
    if (!spec)
        return !(conditions & WITH_POLLY) && !build_space->builder->sample->call.own_lto;
    if (spec->stage == STAGE_EARLY)
        return !(conditions & WITH_PROFILE) || (!gcc && !target->file && lto);
    return spec->stage != STAGE_MACHINE || !target->file || !lto;
}

// GCC compiles functions apart only in its LTO. Clang can do it under LTO only from the joined
// module.
static bool can_split(const BuildSpace *build_space, const Point *point, unsigned conditions) {
    const HotFunctions *hot_functions = &build_space->analyses->hot_functions;
    const Recipe *previous = build_space->previous_recipe;
    CompilerKind compiler_kind = build_space_compiler(build_space, point);
    int count;
    hot_functions_of(hot_functions, compiler_kind, &count);
    if (previous && recipe_compiler_kind(previous) == compiler_kind)
        count += previous->function_count;
    if (!count || !optimisation_applies(optimisation_of(KNOB_SPLIT), conditions))
        return false;
    if (compiler_kind == COMPILER_GCC)
        return conditions & WITH_LTO;
    return hot_functions->whole || !is_linked_later(build_space, point);
}

bool constraints_is_active(const BuildSpace *build_space, const Point *point, int knob) {
    const KnobTarget *target = &build_space->targets[knob];
    const KnobSpec *spec = target->spec;
    unsigned conditions = conditions_at(build_space, point, target->file);
    if (target->function.symbol && target->of_gcc == ((conditions & WITH_CLANG) != 0))
        return false;
    if (needs_split(target))
        return can_split(build_space, point, conditions);
    const Optimisation *optimisation = spec ? optimisation_of(spec->name) : NULL;
    if (optimisation && !optimisation_applies(optimisation, conditions))
        return false;
    if (!optimisation || !optimisation->knob)
        return stage_is_open(build_space, target, conditions);
    if (!target->file)
        return true;
    if (spec->per_file == PER_FILE_OFF)
        return build_wide(build_space, point, spec->name) != NULL;
    return !(conditions & optimisation->excludes_per_file);
}

// Whether the decision could slow code that never ran. Under GCC with a profile, the guards see to
// that file by file.
static bool may_slow_unexecuted(const BuildSpace *build_space, const Point *point, Choice choice) {
    static const char speeds[] = "0gzs123f";
    const Builder *builder = build_space->builder;
    const Knob *knob = &build_space->space.knobs[choice.knob];
    const KnobTarget *target = &build_space->targets[choice.knob];
    const char *value = knob->values.items[choice.value];
    if (!request_is_only_for_speed(builder->baseline->request) || target->function.symbol)
        return false;
    bool profiled = is_on(build_space, point, target->file, KNOB_PGO);
    if (text_equal(knob->name, KNOB_LEVEL))
        return !builder->all_ran && !profiled &&
               strchr(speeds, *value) < strchr(speeds, builder->sample->call.level);
    if ((target->spec && target->spec->group == GROUP_BUILD) ||
        !(knob_effects(knob->name, value) & KNOB_EFFECT_SLOWDOWN))
        return false;
    if (!profiled)
        return !builder->all_ran;
    return build_space_compiler(build_space, point) == COMPILER_CLANG &&
           !build_wide(build_space, point, KNOB_SPLIT);
}

static bool has_effect(const BuildSpace *build_space, const Point *point, Choice choice) {
    const Builder *builder = build_space->builder;
    const Knob *knob = &build_space->space.knobs[choice.knob];
    const KnobTarget *target = &build_space->targets[choice.knob];
    const char *value = knob->values.items[choice.value];
    const char *inherited = target->function.symbol
                                ? build_space_value(build_space, point, target->file, knob->name)
                                : NULL;
    if (!inherited && knob->scope)
        inherited = build_wide(build_space, point, knob->name);
    // These values are there to take back a decision of the whole build.
    char *decision = text_format("%s=%s", knob->name, value);
    bool idle =
        !inherited && text_among(decision, LIST("fast-isel=false", "optimize-regalloc=true"));
    free(decision);
    if (idle || text_equal(value, inherited) ||
        !constraints_is_active(build_space, point, choice.knob) ||
        may_slow_unexecuted(build_space, point, choice))
        return false;
    return !text_equal(knob->name, KNOB_LEVEL) || inherited || builder->mixed_levels ||
           *value != builder->sample->call.level;
}

static void settle_profile(const BuildSpace *build_space, Point *point) {
    CompilerKind compiler_kind = build_space_compiler(build_space, point);
    const char *pgo = build_wide(build_space, point, KNOB_PGO);
    bool earlier = pgo && text_starts(pgo, PREVIOUS_PROFILE) &&
                   recipe_compiler_kind(build_space->previous_recipe) == compiler_kind;
    if (pgo && !earlier)
        build_space_set(build_space, point, NULL, KNOB_PGO,
                        build_space->analyses->profiles[compiler_kind].path ? "on" : NULL);
    if (!build_wide(build_space, point, KNOB_PGO))
        return;
    build_space_set(build_space, point, NULL, KNOB_LEVEL, PROFILE_LEVEL);
    if (profile_binds_locally(build_space->builder))
        build_space_set(build_space, point, NULL, KNOB_LOCAL_BINDING, "all");
}

static bool is_split(const BuildSpace *build_space, const Point *point) {
    for (int i = 0; i < point->count; i++)
        if (needs_split(&build_space->targets[point->choices[i].knob]) &&
            constraints_is_active(build_space, point, point->choices[i].knob))
            return true;
    return false;
}

static void settle_link(const BuildSpace *build_space, Point *point) {
    if (is_split(build_space, point))
        build_space_set(build_space, point, NULL, KNOB_SPLIT, "on");
    if (build_space_compiler(build_space, point) == COMPILER_GCC &&
        build_wide(build_space, point, KNOB_LTO))
        build_space_set(build_space, point, NULL, KNOB_LTO,
                        build_space->builder->toolchains[COMPILER_GCC].lto ? "full" : NULL);
    else if (is_linked_later(build_space, point) && is_split(build_space, point))
        build_space_set(build_space, point, NULL, KNOB_LTO, LTO_WHOLE);
}

void constraints_normalise(const BuildSpace *build_space, Point *point) {
    // Whatever is changed in such a recipe starts afresh.
    if (point->count > 1)
        build_space_set(build_space, point, NULL, PREVIOUS_KNOB, NULL);
    if (build_wide(build_space, point, PREVIOUS_KNOB))
        return;
    settle_profile(build_space, point);
    settle_link(build_space, point);
    Point all = *point;
    for (const Choice *choice = all.choices; choice < all.choices + all.count; choice++)
        if (!has_effect(build_space, point, *choice))
            point_set(point, choice->knob, UNSET);
}

// A build with a profile and LTO can take several times as long as the user's own.
static double rebuild_seconds(const BuildSpace *build_space, const Point *point, double usual) {
    const HotFunctions *hot_functions = &build_space->analyses->hot_functions;
    if (!build_wide(build_space, point, KNOB_LTO))
        return usual;
    return fmax(usual,
                hot_functions->link_seconds[build_space_compiler(build_space, point)] / LINK_SHARE);
}

double constraints_expected_seconds(const BuildSpace *build_space, const Point *from,
                                    const Point *to) {
    const Builder *builder = build_space->builder;
    double usual = builder->replays
                       ? builder->replay.total_seconds * (1 - builder->unexecuted.share)
                       : builder->baseline->project->build_seconds;
    double bulk = builder->replays ? 0 : 1, partitions = 0;
    Point change = point_change(from, to);
    for (int i = 0; i < change.count; i++) {
        const Knob *knob = &build_space->space.knobs[change.choices[i].knob];
        const KnobTarget *target = &build_space->targets[change.choices[i].knob];
        bool counted = false;
        for (int k = 0; k < i; k++)
            counted |= build_space->space.knobs[change.choices[k].knob].batch == knob->batch;
        const Optimisation *optimisation = optimisation_of(knob->name);
        if (counted || (optimisation && optimisation->change_link && !optimisation->plan_compile))
            continue;
        if (target->function.symbol) {
            partitions += partition_seconds + usual * target->bulk;
        } else if (is_linked_later(build_space, to)) {
            bool machine = target->spec && target->spec->stage == STAGE_MACHINE;
            bulk += machine ? LINK_SHARE / 2 : LINK_SHARE + (1 - LINK_SHARE) * target->bulk;
        } else {
            bulk += target->bulk;
        }
    }
    return (builder->baseline->request->workloads.untimed ? 0 : runs_in_race) *
               runner_seconds(&builder->baseline->runner) +
           partitions + rebuild_seconds(build_space, to, usual) * fmin(1, bulk);
}
