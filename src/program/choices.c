#include "program/choices.h"

#include "base/heuristic.h"
#include "base/memory.h"
#include "base/progress.h"
#include "compile/apply.h"
#include "program/haste.h"
#include "program/portfolio.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A knob's promise is the square of its table's, times one of these and its code's share of the
// time.
static const double file_promise = 0.8, function_promise = 1.5, loop_promise = 3, call_promise = 10;

// Of each of the pipeline's hundred places, and of a model's orders, beside the squared promise of
// a knob in the table.
static const double place_promise = 0.5, order_promise = 16;

// On the promise of a knob that serves a limit, and not the goal.
static const double limit_emphasis = 0.5;
// A loop or call with a smaller share of the program's work gets no knobs.
static const double least_site_share = 0.01;

// The instructions that a call is taken to cost, with what it keeps the optimiser from.
static const double call_work = 10;

static const char *const run_edits[] = {"drop 1",      "repeat 1",    "drop 3",
                                        "repeat 4",    "move 1 by 4", "move 1 by -4",
                                        "move 3 by 8", "move 3 by -8"};

// The code that some knobs are for.
typedef struct {
    Meaning meaning;
    const char *site; // "loop.2", or NULL
    int number;       // knobs of one number are compiled together
    double promise, stake;
} Scope;

typedef struct {
    Strings of_functions, of_loops;
} Places;

// Experience knows code only as a hot file, function or loop. Calls differ too much to learn from.
static char *role_of(Meaning meaning, const char *name) {
    if (text_starts(name, "call.") || text_equal(name, EARLIER_KNOB))
        return NULL;
    if (text_starts(name, "loop."))
        return text_format("loop:%s", meaning.spec->name);
    return text_format("%s%s",
                       meaning.function.symbol ? "function:"
                       : meaning.file          ? "hot:"
                                               : "",
                       name);
}

static Knob *add_knob(Choices *choices, Meaning meaning, const char *name) {
    char *scope = meaning.function.symbol
                      ? text_format("%s:%s", meaning.file, meaning.function.symbol)
                      : NULL;
    int count = choices->space.count;
    Knob *knob = space_knob(&choices->space, scope ? scope : meaning.file, name);
    meaning.spec = knob_spec_named(name);
    meaning.of_gcc = knob_in(&gcc_knobs, name) != NULL;
    if (choices->space.count > count) {
        *APPEND(choices->meanings, count) = meaning;
        knob->role = role_of(meaning, name);
        knob->terms = heuristic_named(name) ? heuristic_named(name)->terms : NULL;
    }
    knob->tier = scope ? REACH_FUNCTION : meaning.file ? REACH_FILE : REACH_BUILD;
    free(scope);
    return knob;
}

static bool family_has(const Choices *choices, Family family, const KnobSpec *spec,
                       const char *value) {
    const Factory *factory = choices->grounds.factory;
    const Call *sample = &factory->sample->call;
    if (!factory->offers[family] || !toolchain_has(&factory->toolchains[family], spec, value) ||
        spec->effects & EFFECTS_BANNED)
        return false;
    if (text_equal(spec->name, "compiler"))
        return family != factory->own && text_equal(value, family_name(family));
    if (text_equal(spec->name, "opt"))
        return !text_equal(value, "z") || request_aims(factory->baseline->request) & AIM_SIZE;
    if (text_equal(spec->name, "sections") || text_equal(spec->name, "fold"))
        return factory->blank.link_count && (*spec->name == 's' || factory->toolchains[family].lto);
    if (text_among(spec->name, (const char *const[]){"cold", "bare", NULL}))
        return haste_is_possible(choices->grounds.heat, family, spec->name);
    if (text_equal(spec->name, "skim"))
        return factory->toolchains[family].pipelines;
    if (text_equal(spec->name, "calls"))
        return family == FAMILY_CLANG && choices->grounds.calls->decision_count;
    if (text_equal(spec->name, "pgo"))
        return choices->grounds.profiles[family].path != NULL;
    if (text_equal(spec->name, "lto"))
        return text_equal(value, "whole") ? choices->grounds.survey->whole
                                          : !sample->own_lto && factory->blank.link_count;
    if (text_equal(spec->name, "split"))
        return family == FAMILY_CLANG && choices->grounds.survey->count;
    unsigned allowed = factory->baseline->request->allowed;
    if (text_equal(spec->name, "native"))
        return allowed & ALLOW_NATIVE;
    if (text_equal(spec->name, "rounding"))
        return request_allows_rounding(factory->baseline->request);
    return !text_equal(spec->name, "fast-math") || allowed & ALLOW_FAST_MATH;
}

static bool is_possible(const Choices *choices, const KnobTable *table, const KnobSpec *spec,
                        const char *value) {
    return (table != &gcc_knobs && family_has(choices, FAMILY_CLANG, spec, value)) ||
           ((table == &gcc_knobs || table == &common_knobs) &&
            family_has(choices, FAMILY_GCC, spec, value));
}

// Inlining moves work from one function into another.
static int part_of(Scope scope, Group group) {
    return scope.meaning.function.symbol && group != GROUP_INLINING ? scope.number - MOST_HOT_FILES
                                                                    : 0;
}

// `promise` is as in the knob tables.
static void add_values(Choices *choices, Scope scope, const KnobTable *table, const KnobSpec *spec,
                       const char *const *values, double promise) {
    Reach reach = scope.meaning.function.symbol ? REACH_FUNCTION
                  : scope.meaning.file          ? REACH_FILE
                                                : REACH_BUILD;
    char *name = scope.site ? text_format("%s.%s", scope.site, spec->name) : text_copy(spec->name);
    for (const char *const *value = values; *value; value++) {
        if (!knob_accepts(name, *value, reach) || !is_possible(choices, table, spec, *value))
            continue;
        Knob *knob = add_knob(choices, scope.meaning, name);
        if (strings_find(&knob->values, *value) < 0)
            strings_add(&knob->values, *value);
        knob->promise = fmax(knob->promise, promise * promise * scope.promise);
        knob->stake = scope.stake;
        knob->group = (int)spec->group;
        knob->part = part_of(scope, spec->group);
        // Under LTO, the code generator's knobs cost only a link.
        knob->batch = 2 * scope.number + (spec->stage == STAGE_MACHINE && reach != REACH_FUNCTION);
        knob->major = reach == REACH_BUILD && spec->group == GROUP_BUILD;
    }
    free(name);
}

static double emphasis_on(const Choices *choices, Aim aim) {
    const Request *request = choices->grounds.factory->baseline->request;
    Aim chief = request->goal == GOAL_SIZE           ? AIM_SIZE
                : request->goal == GOAL_COMPILE_TIME ? AIM_HASTE
                                                     : AIM_SPEED;
    return !(request_aims(request) & aim) ? 0 : aim == chief ? 1 : limit_emphasis;
}

static void add_table(Choices *choices, Scope scope, const KnobTable *table) {
    static const Aim aims[SAVING_COUNT] = {AIM_SIZE, AIM_HASTE};
    EACH_SPEC (spec, table) {
        if (emphasis_on(choices, AIM_SPEED) > 0 && (spec->promise || !spec->since))
            add_values(choices, scope, table, spec, spec->values,
                       spec->promise * emphasis_on(choices, AIM_SPEED));
        for (Saving saving = 0; !scope.meaning.function.symbol && saving < SAVING_COUNT; saving++) {
            const Saver *saver = saver_named(saving, spec->name);
            bool wanted =
                saving == SAVING_SECONDS || !scope.meaning.file || text_equal(spec->name, "opt");
            if (saver && wanted && emphasis_on(choices, aims[saving]) > 0)
                add_values(choices, scope, table, spec,
                           saver->values ? saver->values : spec->values,
                           saver->promise * emphasis_on(choices, aims[saving]));
        }
    }
}

static void add_places(Choices *choices, Scope scope, const Strings *places, bool insertions) {
    for (int i = 0; i < places->count; i++) {
        Knob *knob = add_knob(choices, scope.meaning, places->items[i]);
        for (int e = 0; e < COUNT(run_edits); e++)
            strings_add(&knob->values, run_edits[e]);
        for (int r = 0; insertions && r < pass_run_count; r++)
            strings_adopt(&knob->values, text_format("insert %s", pass_runs[r].name));
        knob->promise = place_promise * scope.promise;
        knob->stake = scope.stake;
        knob->group = GROUP_PIPELINE;
        knob->part = part_of(scope, GROUP_PIPELINE);
        knob->batch = -1 - scope.number;
    }
}

static void add_scope(Choices *choices, Scope scope, const Places *places) {
    add_table(choices, scope, &common_knobs);
    add_table(choices, scope, &clang_knobs);
    add_table(choices, scope, &function_knobs);
    add_places(choices, scope, &places->of_functions, true);
    add_places(choices, scope, &places->of_loops, false);
    // GCC has no pieces, and what its hot files can try is far dearer to try on all files.
    const Heat *heat = choices->grounds.heat;
    for (int i = 0;
         !scope.meaning.file && choices->grounds.factory->blank.source_count > 1 && i < heat->count;
         i++)
        scope.promise -= file_promise * heat->files[i].share;
    add_table(choices, scope, &gcc_knobs);
}

static void add_orders(Choices *choices, Scope scope, const Strings *orders) {
    for (int i = 0; i < orders->count; i++) {
        Knob *knob = add_knob(choices, scope.meaning, ORDER_KNOB);
        strings_add(&knob->values, orders->items[i]);
        knob->promise = order_promise * scope.promise;
        knob->stake = scope.stake;
        knob->group = GROUP_PIPELINE;
        knob->part = part_of(scope, GROUP_PIPELINE);
        knob->batch = -1 - scope.number;
    }
}

// Their values are bred by the search. All but inlining only ever add bytes.
static void add_formulas(Choices *choices, Scope scope) {
    for (int i = 0;
         i < (emphasis_on(choices, AIM_SPEED) > 0 ? HEURISTIC_COUNT : HEURISTIC_INLINE + 1); i++) {
        Knob *knob = add_knob(choices, scope.meaning, heuristics[i].knob);
        knob->group = GROUP_PIPELINE;
        knob->batch = -1 - scope.number;
    }
}

// Each scope's first order comes before any scope's second.
static void add_tips(Choices *choices) {
    for (int rank = 0; rank < ADVISED_ORDERS; rank++)
        for (int i = 0; i < choices->space.count; i++) {
            const Knob *knob = &choices->space.knobs[i];
            if (!text_equal(knob->name, ORDER_KNOB) || rank >= knob->values.count)
                continue;
            Tip *tip = APPEND(choices->tips, choices->tip_count);
            point_set(&tip->change, i, rank);
            choices_set(choices, &tip->setting, NULL, "compiler", family_name(FAMILY_CLANG));
            choices_set(choices, &tip->setting, NULL, "opt", knob->scope ? "3" : "z");
            if (!knob->scope)
                choices_set(choices, &tip->setting, NULL, "lto", "whole");
        }
}

static bool find_places(const Choices *choices, Places *places, Error *error) {
    const Factory *factory = choices->grounds.factory;
    const Node *sample = factory->sample;
    if (!factory->offers[FAMILY_CLANG] || !factory->toolchains[FAMILY_CLANG].pipelines ||
        sample->call.own_profile || factory->baseline->request->goal == GOAL_COMPILE_TIME)
        return true;
    Recipe recipe;
    Plan plan;
    factory_blank_recipe(factory, FAMILY_CLANG, &recipe);
    if (emphasis_on(choices, AIM_SIZE) == 1)
        recipe_decide(&recipe, NULL, "opt", "z");
    else
        profile_use(factory, &choices->grounds.profiles[FAMILY_CLANG], &recipe);
    plan_compile(&recipe, "", &sample->call, &plan);
    strings_add(&plan.flags, "-fno-lto");
    Pass pipeline = {0};
    bool asked = apply_ask_pipeline(
        &sample->call, &plan,
        &(Workplace){{.folder = sample->step.folder}, factory->baseline->project->scratch},
        &pipeline, error);
    pipeline_places(&pipeline, &places->of_functions, &places->of_loops);
    if (asked && !pipeline.inner_count)
        progress_warn("leaving the order of passes as it is: clang does not print its pipeline");
    pipeline_release(&pipeline);
    plan_release(&plan);
    recipe_release(&recipe);
    return asked;
}

static int piece_number(const Survey *survey, Hash checksum) {
    for (int i = 0; i < survey->count; i++)
        if (survey->hot[i].function.checksum == checksum)
            return i;
    return -1;
}

static void add_site(Choices *choices, const Site *site) {
    const Survey *survey = choices->grounds.survey;
    int piece = piece_number(survey, site->piece);
    bool loop = text_starts(site->name, "loop."),
         call = text_starts(site->name, "call.") && site->size;
    double share = (call ? site->calls * call_work : site->work) / survey->work;
    if (piece < 0 || (!call && (!loop || site->outer)) || !(share >= least_site_share))
        return;
    Function function = {site->file, site->symbol, site->checksum};
    add_table(choices,
              (Scope){{NULL, site->file, function, survey->hot[piece].bulk},
                      site->name,
                      1 + MOST_HOT_FILES + piece,
                      fmin(2, share * (loop ? loop_promise : call_promise)),
                      fmin(1, share * (loop ? loop_promise : call_promise))},
              loop ? &loop_knobs : &call_knobs);
}

static void add_scopes(Choices *choices, const Places *places) {
    const Heat *heat = choices->grounds.heat;
    const Survey *survey = choices->grounds.survey;
    const Factory *factory = choices->grounds.factory;
    int sources = factory->blank.source_count - factory->unrun.count;
    Scope all = {{.bulk = 1}, NULL, 0, 1, 1};
    add_scope(choices, all, places);
    add_orders(choices, all, &choices->grounds.advice->of_build);
    if (places->of_functions.count)
        add_formulas(choices, all);
    for (int i = 0; i < heat->count; i++) {
        const HotFile *hot = &heat->files[i];
        Scope scope = {{NULL, hot->name, .bulk = fmin(1, 3.0 / sources)},
                       NULL,
                       1 + i,
                       file_promise * hot->share,
                       hot->share};
        if (sources > 1)
            add_scope(choices, scope, places);
        add_orders(choices, scope, &choices->grounds.advice->of_files[i]);
    }
    for (int i = 0; i < survey->count; i++) {
        const HotFunction *hot = &survey->hot[i];
        Scope scope = {{NULL, hot->function.file, hot->function, hot->bulk},
                       NULL,
                       1 + MOST_HOT_FILES + i,
                       function_promise * hot->share,
                       hot->share};
        add_scope(choices, scope, places);
        add_orders(choices, scope, &choices->grounds.advice->of_functions[i]);
    }
    for (int i = 0; i < survey->sites.count; i++)
        add_site(choices, &survey->sites.items[i]);
}

const char *choices_value(const Choices *choices, const Point *point, const char *scope,
                          const char *name) {
    int knob = space_find(&choices->space, scope, name);
    int value = knob < 0 ? UNSET : point_get(point, knob);
    return value == UNSET ? NULL : choices->space.knobs[knob].values.items[value];
}

void choices_set(const Choices *choices, Point *point, const char *scope, const char *name,
                 const char *value) {
    int knob = space_find(&choices->space, scope, name);
    if (knob >= 0)
        point_set(point, knob,
                  value ? strings_find(&choices->space.knobs[knob].values, value) : UNSET);
}

Family choices_family(const Choices *choices, const Point *point) {
    const char *other = choices_value(choices, point, NULL, "compiler");
    return other ? family_of(other) : choices->grounds.factory->own;
}

static bool is_tuned(const Recipe *blank, const char *file) {
    for (int i = 0; i < blank->source_count; i++)
        if (text_equal(blank->sources[i].name, file))
            return true;
    return false;
}

static bool has_changed(const Survey *survey, const Function *function) {
    for (const Site *site = survey->sites.items; site < survey->sites.items + survey->sites.count;
         site++)
        if (text_equal(site->symbol, function->symbol) && text_equal(site->file, function->file))
            return site->checksum != function->checksum;
    return false;
}

// The earlier recipe may hold decisions that this space would not offer. They are added, and never
// proposed.
static void add_earlier(Choices *choices, const Recipe *earlier) {
    Family family = recipe_family(earlier);
    if (earlier->decision_count > MOST_CHOICES || recipe_value(earlier, NULL, "calls") ||
        recipe_value(earlier, NULL, "cold") || recipe_value(earlier, NULL, "bare")) {
        Knob *knob = add_knob(choices, (Meaning){.bulk = 1}, EARLIER_KNOB);
        knob->major = true;
        strings_adopt(&knob->values, text_format(HASH_FORMAT, recipe_hash(earlier)));
        point_set(&choices->earlier, choices->space.count - 1, 0);
        return;
    }
    choices_set(choices, &choices->earlier, NULL, "compiler", family_name(family));
    for (const Decision *decision = earlier->decisions;
         decision < earlier->decisions + earlier->decision_count; decision++) {
        const Function *function = recipe_function_of(earlier, decision);
        if (text_equal(decision->knob, "compiler") ||
            (decision->file && !is_tuned(&choices->grounds.factory->blank, decision->file)) ||
            (function && has_changed(choices->grounds.survey, function)))
            continue;
        bool own_profile = !decision->file && text_equal(decision->knob, "pgo") &&
                           earlier->profile_hash != choices->grounds.profiles[family].hash;
        char *value = own_profile ? text_format(EARLIER_PROFILE HASH_FORMAT, earlier->profile_hash)
                                  : text_copy(decision->value);
        Knob *knob = add_knob(
            choices, (Meaning){NULL, decision->file, function ? *function : (Function){0}, 1},
            decision->knob);
        if (space_coin(&choices->space, (int)(knob - choices->space.knobs), value) == UNSET)
            strings_add(&knob->values, value);
        choices_set(choices, &choices->earlier, knob->scope, knob->name, value);
        free(value);
    }
}

bool choices_make(Choices *choices, Grounds grounds, Error *error) {
    *choices = (Choices){.grounds = grounds};
    Places places = {0};
    bool made = find_places(choices, &places, error);
    add_scopes(choices, &places);
    add_tips(choices);
    strings_release(&places.of_functions);
    strings_release(&places.of_loops);
    portfolio_add(choices);
    if (grounds.earlier)
        add_earlier(choices, grounds.earlier);
    return made;
}

void choices_release(Choices *choices) {
    space_release(&choices->space);
    free(choices->meanings);
    free(choices->stock);
    free(choices->tips);
}

// All hot functions are compiled apart as soon as any has a decision, so that the rest of the
// program is the same for every such point, and is compiled once.
static void set_apart(const Choices *choices, const Point *point, Recipe *recipe) {
    const Recipe *earlier = choices->grounds.earlier;
    bool as_earlier = earlier && point_equal(point, &choices->earlier);
    for (int i = 0; as_earlier && i < earlier->function_count; i++)
        recipe_name_function(recipe, &earlier->functions[i]);
    for (int i = 0; !as_earlier && i < choices->grounds.survey->count; i++)
        recipe_name_function(recipe, &choices->grounds.survey->hot[i].function);
}

// Those of `from` that the recipe has no word on, in the files that it names.
static void copy_decisions(const Recipe *from, Recipe *recipe) {
    for (const Decision *decision = from->decisions;
         decision < from->decisions + from->decision_count; decision++) {
        const Function *function = recipe_function_of(from, decision);
        if (decision->file && !is_tuned(recipe, decision->file))
            continue;
        if (function && !recipe_value_in(recipe, function, decision->knob))
            recipe_decide_in(recipe, function, decision->knob, decision->value);
        else if (!function && !recipe_value(recipe, decision->file, decision->knob))
            recipe_decide(recipe, decision->file, decision->knob, decision->value);
    }
}

static void copy_earlier(const Grounds *grounds, Recipe *recipe) {
    const Recipe *earlier = grounds->earlier;
    factory_blank_recipe(grounds->factory, recipe_family(earlier), recipe);
    for (int i = 0; i < earlier->function_count; i++)
        recipe_name_function(recipe, &earlier->functions[i]);
    copy_decisions(earlier, recipe);
    recipe->profile = earlier->profile ? text_copy(earlier->profile) : NULL;
    recipe->profile_hash = earlier->profile_hash;
}

void choices_recipe(const Choices *choices, const Point *point, Recipe *recipe) {
    const Grounds *grounds = &choices->grounds;
    if (choices_value(choices, point, NULL, EARLIER_KNOB)) {
        copy_earlier(grounds, recipe);
        return;
    }
    Family family = choices_family(choices, point);
    factory_blank_recipe(grounds->factory, family, recipe);
    for (int i = 0; i < point->count; i++) {
        const Knob *knob = &choices->space.knobs[point->choices[i].knob];
        const Meaning *meaning = &choices->meanings[point->choices[i].knob];
        const char *value = knob->values.items[point->choices[i].value];
        bool earlier = text_starts(value, EARLIER_PROFILE);
        if ((meaning->function.symbol || text_equal(knob->name, "split")) &&
            !recipe->function_count)
            set_apart(choices, point, recipe);
        if (meaning->function.symbol)
            recipe_decide_in(recipe, &meaning->function, knob->name, value);
        else if (!text_equal(knob->name, "compiler"))
            recipe_decide(recipe, meaning->file, knob->name, earlier ? "on" : value);
        if (!knob->scope && text_equal(knob->name, "pgo")) {
            recipe->profile =
                text_copy(earlier ? grounds->earlier->profile : grounds->profiles[family].path);
            recipe->profile_hash =
                earlier ? grounds->earlier->profile_hash : grounds->profiles[family].hash;
        }
    }
    if (choices_value(choices, point, NULL, "calls"))
        copy_decisions(grounds->calls, recipe);
    haste_spell_out(grounds->heat, recipe);
}
