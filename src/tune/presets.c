#include "tune/presets.h"

#include "project/costs.h"
#include "proposers/experience.h"
#include "proposers/strategies.h"
#include "util/memory.h"

#include <string.h>

static const double ample_builds = 40;

static void set_in_hot_functions(const BuildSpace *build_space, Point *point, const char *name,
                                 const char *value) {
    const Space *space = &build_space->space;
    for (int i = 0; i < space->count; i++)
        if (build_space->targets[i].function.symbol && text_equal(space->knobs[i].name, name))
            build_space_set(build_space, point, space->knobs[i].scope, name, value);
}

static void add_build(BuildSpace *build_space, CompilerKind compiler_kind, const char *decisions) {
    const HotFiles *hot_files = &build_space->analyses->hot_files;
    Point *point = APPEND(build_space->presets, build_space->preset_count);
    Strings words = {0};
    strings_split(&words, decisions, " =");
    build_space_set(build_space, point, NULL, KNOB_COMPILER, compiler_kind_name(compiler_kind));
    build_space_set(build_space, point, NULL, KNOB_ROUNDING, "on");
    for (int i = 0; i + 1 < words.count; i += 2) {
        const char *knob = words.items[i], *value = words.items[i + 1];
        build_space_set(build_space, point, NULL, knob,
                        text_equal(value, LTO_WHOLE) && !build_space->analyses->hot_functions.whole
                            ? "full"
                            : value);
        for (int k = 0; text_starts(knob, "hot:") && k < hot_files->count; k++)
            build_space_set(build_space, point, hot_files->files[k].name, knob + strlen("hot:"),
                            value);
        if (text_starts(knob, "function:"))
            set_in_hot_functions(build_space, point, knob + strlen("function:"), value);
    }
    strings_release(&words);
}

static void add_past_tunings(BuildSpace *build_space) {
    const Predictor *recall = &build_space->analyses->similar_programs.recall;
    if (!strategy_has(&build_space->builder->baseline->request->strategy, propose_nearest))
        return;
    for (int i = 0; i < MOST_NEAREST && recall->nearest[i]; i++) {
        Point point = past_tuning_point(recall->nearest[i], &build_space->space);
        // Splitting costs GCC no other decision, and what follows from this point is then cheaper.
        if (build_space_compiler(build_space, &point) == COMPILER_GCC)
            build_space_set(build_space, &point, NULL, KNOB_SPLIT, "on");
        *APPEND(build_space->presets, build_space->preset_count) = point;
    }
}

// Where only a few builds fit, they are better spent on finding out whether LTO is needed.
static bool has_time_for_past_tunings(const Builder *builder) {
    const Request *request = builder->baseline->request;
    double ample = ample_builds * builder_usual_seconds(builder) * (1 - builder->unexecuted.share);
    return !request_is_only_for_speed(request) || request->budget >= ample;
}

static void add_class(BuildSpace *build_space, const GoalClass *class) {
    const Builder *builder = build_space->builder;
    if (class->presets_only_if_needed && class != builder->baseline->request->goal->class &&
        costs_baseline_fits(builder->baseline))
        return;
    for (const Preset *preset = class->presets; preset->decisions; preset++) {
        if (!builder->offers[preset->compiler_kind])
            continue;
        if (preset->only_with && !request_has_class(builder->baseline->request, preset->only_with))
            continue;
        bool is_sure = preset->is_sure && build_space->sure_presets == build_space->preset_count;
        // Past tunings follow the sure presets, or else the first one.
        int leading = build_space->sure_presets ? build_space->sure_presets : 1;
        bool follows_sure = build_space->preset_count == leading;
        if (follows_sure && !is_sure && has_time_for_past_tunings(builder))
            add_past_tunings(build_space);
        add_build(build_space, preset->compiler_kind, preset->decisions);
        build_space->sure_presets += is_sure;
    }
}

// The classes come in reverse order, so that the presets for speed are the last.
void presets_add(BuildSpace *build_space) {
    GoalClasses classes = request_classes(build_space->builder->baseline->request);
    for (int i = classes.count - 1; i >= 0; i--)
        add_class(build_space, classes.items[i]);
}
