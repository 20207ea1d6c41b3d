#include "program/choices.h"

#include "base/memory.h"
#include "base/progress.h"
#include "compile/apply.h"

#include <stdlib.h>

// The value of `pgo` that stands for an earlier recipe's profile; its hash follows.
#define EARLIER_PROFILE "earlier profile "

// Of a hot file's knob, as a share of the whole build's, before the file's own share of the
// profile.
static const double file_promise = 0.3;

// Of each of the pipeline's hundred places, beside the squared promise of a knob in the table.
static const double place_promise = 0.5;

static const char *const run_edits[] = {"drop 1",      "repeat 1",    "drop 3",
                                        "repeat 4",    "move 1 by 4", "move 1 by -4",
                                        "move 3 by 8", "move 3 by -8"};

// What an expert would try. A knob that this toolchain lacks is left out.
static const char *const stock_builds[STOCK_COUNT] = {
    "opt=3 pgo=on lto=full",
    "opt=3 pgo=on lto=thin",
    "opt=3 pgo=on",
    "opt=3 lto=full",
    "opt=3",
    "opt=3 polly=on",
    "opt=2",
    "opt=s",
    "opt=3 pgo=on lto=full inline-threshold=1000 hot-callsite-threshold=12000",
    "opt=3 pgo=on lto=full vectorize-loops=false vectorize-slp=false",
};

typedef struct {
    const char *file; // NULL for the whole build
    int number;
    double promise;
} Scope;

static bool is_possible(const Choices *choices, const KnobSpec *spec, const char *value,
                        const char *file) {
    const Factory *factory = choices->factory;
    const Call *sample = &factory->sample->call;
    if (text_equal(spec->name, "pgo") && !choices->profile->path)
        return false;
    if (text_equal(spec->name, "lto") && (sample->own_lto || !factory->blank.link_count))
        return false;
    return knob_accepts(spec->name, value, file != NULL) &&
           toolchain_has(&factory->toolchain, spec, value);
}

static void add_table(Choices *choices, Scope scope) {
    for (const KnobSpec *spec = knob_specs; spec < knob_specs + knob_spec_count; spec++) {
        for (const char *const *value = spec->values; *value; value++) {
            if (!is_possible(choices, spec, *value, scope.file))
                continue;
            Knob *knob = space_knob(&choices->space, scope.file, spec->name);
            strings_add(&knob->values, *value);
            knob->promise = spec->promise * spec->promise * scope.promise;
            knob->group = (int)spec->group;
            // Under LTO, the code generator's knobs cost only a link.
            knob->batch = 2 * scope.number + (spec->stage == STAGE_MACHINE);
            knob->major = !scope.file && spec->group == GROUP_BUILD;
        }
    }
}

static void add_places(Choices *choices, Scope scope, const Strings *places, bool insertions) {
    for (int i = 0; i < places->count; i++) {
        Knob *knob = space_knob(&choices->space, scope.file, places->items[i]);
        for (int e = 0; e < COUNT(run_edits); e++)
            strings_add(&knob->values, run_edits[e]);
        for (int r = 0; insertions && r < pass_run_count; r++)
            strings_adopt(&knob->values, text_format("insert %s", pass_runs[r].name));
        // One file's pipeline is far cheaper to try than all files'.
        knob->promise = place_promise * (scope.file ? scope.promise / file_promise : 1);
        knob->group = GROUP_PIPELINE;
        knob->batch = -1 - scope.number;
    }
}

static bool find_places(const Choices *choices, Strings *places, Strings *loop_places,
                        Error *error) {
    const Node *sample = choices->factory->sample;
    if (!choices->factory->toolchain.pipelines || sample->call.own_lto || sample->call.own_profile)
        return true;
    Plan plan = {.profile = choices->profile->path};
    strings_add(&plan.flags, "-O" PROFILE_LEVEL);
    Pass pipeline = {0};
    bool asked = apply_ask_pipeline(&sample->call, &plan, &(Job){.folder = sample->step.folder},
                                    &pipeline, error);
    pipeline_places(&pipeline, places, loop_places);
    pipeline_release(&pipeline);
    plan_release(&plan);
    if (!asked && error->kind == ERROR_MACHINE)
        progress_warn("leaving the order of passes as it is: %s", error->message);
    return asked || error->kind == ERROR_MACHINE;
}

static const char *value_of(const Choices *choices, const Point *point, const char *file,
                            const char *name) {
    int knob = space_find(&choices->space, file, name);
    int value = knob < 0 ? UNSET : point_get(point, knob);
    return value == UNSET ? NULL : choices->space.knobs[knob].values.items[value];
}

static void choose(const Choices *choices, Point *point, const char *file, const char *name,
                   const char *value) {
    int knob = space_find(&choices->space, file, name);
    if (knob >= 0)
        point_set(point, knob,
                  value ? strings_find(&choices->space.knobs[knob].values, value) : UNSET);
}

static Point stock_point(const Choices *choices, const char *decisions) {
    Point point = {0};
    Strings words = {0};
    strings_split(&words, decisions, " =");
    for (int i = 0; i + 1 < words.count; i += 2)
        choose(choices, &point, NULL, words.items[i], words.items[i + 1]);
    strings_release(&words);
    return point;
}

static bool is_tuned(const Recipe *blank, const char *file) {
    for (int i = 0; i < blank->source_count; i++)
        if (text_equal(blank->sources[i].name, file))
            return true;
    return false;
}

// The earlier recipe may hold decisions that this space would not offer. They are added, and never
// proposed.
static void add_earlier(Choices *choices, const Recipe *earlier) {
    for (const Decision *decision = earlier->decisions;
         decision < earlier->decisions + earlier->decision_count; decision++) {
        if (decision->file && !is_tuned(&choices->factory->blank, decision->file))
            continue;
        bool own_profile = !decision->file && text_equal(decision->knob, "pgo") &&
                           earlier->profile_hash != choices->profile->hash;
        char *value = own_profile ? text_format(EARLIER_PROFILE HASH_FORMAT, earlier->profile_hash)
                                  : text_copy(decision->value);
        Knob *knob = space_knob(&choices->space, decision->file, decision->knob);
        if (strings_find(&knob->values, value) < 0)
            strings_add(&knob->values, value);
        choose(choices, &choices->earlier, decision->file, decision->knob, value);
        free(value);
    }
}

bool choices_make(Choices *choices, const Factory *factory, const Profile *profile,
                  const Recipe *earlier, Error *error) {
    *choices = (Choices){.factory = factory, .profile = profile, .earlier_recipe = earlier};
    Strings places = {0}, loop_places = {0};
    bool made = find_places(choices, &places, &loop_places, error);
    int hot_count = factory->blank.source_count > 1 ? profile->hot_count : 0;
    for (int i = 0; i <= hot_count; i++) {
        Scope scope =
            i ? (Scope){profile->hot[i - 1].name, i, file_promise * profile->hot[i - 1].share}
              : (Scope){NULL, 0, 1};
        add_table(choices, scope);
        add_places(choices, scope, &places, true);
        add_places(choices, scope, &loop_places, false);
    }
    strings_release(&places);
    strings_release(&loop_places);
    for (int i = 0; i < STOCK_COUNT; i++)
        choices->stock[i] = stock_point(choices, stock_builds[i]);
    if (earlier)
        add_earlier(choices, earlier);
    return made;
}

void choices_release(Choices *choices) {
    space_release(&choices->space);
}

// Whether the file, or with NULL the whole build, gets `knob`, which is pgo, lto or polly.
static bool is_on(const Choices *choices, const Point *point, const char *file, const char *knob) {
    const char *own = value_of(choices, point, file, knob);
    return own ? !text_equal(own, "off") : value_of(choices, point, NULL, knob) != NULL;
}

// The same conditions as compile/plan.c's, so that no build is spent on finding them out.
static bool has_effect(const Choices *choices, const Point *point, Choice choice) {
    const Knob *knob = &choices->space.knobs[choice.knob];
    const char *file = knob->scope, *value = knob->values.items[choice.value];
    const char *wide = value_of(choices, point, NULL, knob->name);
    const KnobSpec *spec = knob_spec_named(knob->name);
    bool profiled = is_on(choices, point, file, "pgo"), lto = is_on(choices, point, file, "lto");
    if (file && text_equal(value, wide))
        return false;
    if (!spec)
        return !is_on(choices, point, file, "polly");
    if (text_equal(knob->name, "opt")) {
        bool as_built =
            !choices->factory->mixed_levels && *value == choices->factory->sample->call.level;
        return file ? !profiled && (wide || !as_built) : !as_built;
    }
    if (spec->group == GROUP_BUILD)
        return wide != NULL;
    if (spec->stage == STAGE_EARLY)
        return !profiled || (!file && lto);
    return spec->stage != STAGE_MACHINE || !file || !lto;
}

void choices_settle(const Choices *choices, Point *point) {
    if (value_of(choices, point, NULL, "pgo"))
        choose(choices, point, NULL, "opt", PROFILE_LEVEL);
    for (int i = point->count - 1; i >= 0; i--)
        if (!has_effect(choices, point, point->choices[i]))
            point_set(point, point->choices[i].knob, UNSET);
}

void choices_recipe(const Choices *choices, const Point *point, Recipe *recipe) {
    factory_blank_recipe(choices->factory, recipe);
    for (int i = 0; i < point->count; i++) {
        const Knob *knob = &choices->space.knobs[point->choices[i].knob];
        const char *value = knob->values.items[point->choices[i].value];
        bool earlier = text_starts(value, EARLIER_PROFILE);
        recipe_decide(recipe, knob->scope, knob->name, earlier ? "on" : value);
        if (!knob->scope && text_equal(knob->name, "pgo")) {
            recipe->profile =
                text_copy(earlier ? choices->earlier_recipe->profile : choices->profile->path);
            recipe->profile_hash =
                earlier ? choices->earlier_recipe->profile_hash : choices->profile->hash;
        }
    }
}
