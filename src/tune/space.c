#include "tune/space.h"

#include "compile/apply.h"
#include "ir/heuristic.h"
#include "optimise/optimisation.h"
#include "optimise/planner.h"
#include "project/peak_memory.h"
#include "tune/cold_files.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A knob's priority is the square of that in its table, times one of these weights and its code's
// share of the time.
static const double file_weight = 0.8, function_weight = 1.5, loop_weight = 3, call_weight = 10;

// These priorities are on the scale of the squared ones. The first is for each of the pipeline's
// hundred places, and the second for a model's orders.
static const double place_priority = 0.5, order_priority = 16;

// This factor lowers the priority of a knob that serves a limit, and not the goal.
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
    KnobTarget target;
    const char *site; // "loop.2", or NULL
    int number;       // knobs of one number are compiled together
    double priority, cost_share;
} KnobRegion;

typedef struct {
    Strings of_functions, of_loops;
} Places;

// Experience knows code only as a hot file, function or loop. Calls differ too much to learn from.
static char *role_of(KnobTarget target, const char *name) {
    if (text_starts(name, "call.") || text_equal(name, PREVIOUS_KNOB))
        return NULL;
    if (text_starts(name, "loop."))
        return text_format("loop:%s", target.spec->name);
    if (target.function.symbol)
        return text_format("function:%s", name);
    return target.file ? text_format("hot:%s", name) : text_copy(name);
}

static bool is_of_gcc(const char *knob) {
    return knob_in(&gcc_knobs, knob) || knob_in(&gcc_pass_knobs, knob);
}

static Knob *add_knob(BuildSpace *build_space, KnobTarget target, const char *name) {
    char *scope =
        target.function.symbol ? text_format("%s:%s", target.file, target.function.symbol) : NULL;
    int count = build_space->space.count;
    Knob *knob = space_knob(&build_space->space, scope ? scope : target.file, name);
    target.spec = knob_spec_named(name);
    target.of_gcc = is_of_gcc(name);
    if (build_space->space.count > count) {
        *APPEND(build_space->targets, count) = target;
        knob->role = role_of(target, name);
        knob->affects_memory = target.spec && (target.spec->effects & KNOB_EFFECT_MEMORY);
        knob->terms = heuristic_named(name) ? heuristic_named(name)->terms : NULL;
    }
    knob->scope_level = (int)knob_scope_of(target.file, target.function.symbol);
    free(scope);
    return knob;
}

static bool links_program(const Recipe *recipe) {
    for (int i = 0; i < recipe->link_count; i++)
        if (!recipe_file_is_library(&recipe->links[i]))
            return true;
    return false;
}

static ProjectFacts project_facts(const BuildSpace *build_space, CompilerKind compiler_kind) {
    const Analyses *analyses = build_space->analyses;
    const Builder *builder = build_space->builder;
    const Request *request = builder->baseline->request;
    PeakMemory peaks = peak_memory_of_baseline(builder->baseline);
    int hot_count;
    hot_functions_of(&analyses->hot_functions, compiler_kind, &hot_count);
    return (ProjectFacts){.toolchain = &builder->toolchains[compiler_kind],
                          .sample = &builder->sample->call,
                          .has_links = builder->blank.link_count > 0,
                          .links_program = links_program(&builder->blank),
                          .links_library = recipe_links_library(&builder->blank),
                          .has_profile = analyses->profiles[compiler_kind].path != NULL,
                          .has_context_profile = analyses->context_profile.path != NULL,
                          .can_join_modules = analyses->hot_functions.whole,
                          .has_hot_functions = hot_count > 0,
                          .has_file_shares = analyses->hot_files.all_count > 1,
                          .has_inline_decisions = analyses->calls.decision_count > 0,
                          .peak_bytes = peak_memory_greatest(peaks.before),

                          .aims_at_size = request_has_cost(request, cost_kind_is_bytes)};
}

static bool compiler_can(const BuildSpace *build_space, CompilerKind compiler_kind,
                         const KnobSpec *spec, const char *value) {
    const Builder *builder = build_space->builder;
    if (!builder->offers[compiler_kind] ||
        !toolchain_has(&builder->toolchains[compiler_kind], spec, value) ||
        spec->effects & EFFECTS_BANNED)
        return false;
    const Optimisation *optimisation = optimisation_of(spec->name);
    if (!optimisation)
        return true;
    if ((optimisation->requires & WITH_CLANG) && compiler_kind != COMPILER_CLANG)
        return false;
    if ((spec->effects & KNOB_EFFECT_MEMORY) &&
        !builder->baseline->request->workloads.commands.count)
        return false;
    ProjectFacts facts = project_facts(build_space, compiler_kind);
    return !optimisation->is_available || optimisation->is_available(&facts, value);
}

static bool compiler_offers(const BuildSpace *build_space, CompilerKind compiler_kind,
                            const KnobSpec *spec, const char *value) {
    const Optimisation *optimisation = optimisation_of(spec->name);
    unsigned allowed = build_space->builder->baseline->request->allowed;
    if (optimisation && !allowance_is_given(allowed, optimisation->allowance))
        return false;
    return compiler_can(build_space, compiler_kind, spec, value);
}

bool build_space_would_offer(const BuildSpace *build_space, CompilerKind compiler_kind,
                             const KnobSpec *spec, const char *value) {
    GoalClasses classes = request_classes(build_space->builder->baseline->request);
    bool serves = false;
    for (int i = 0; i < classes.count; i++)
        serves |= classes.items[i]->priorities
                      ? goal_class_priority(classes.items[i], spec->name) != NULL
                      : spec->priority > 0;
    return serves && compiler_can(build_space, compiler_kind, spec, value);
}

static bool is_possible(const BuildSpace *build_space, const KnobSpec *spec, const char *value) {
    if (spec->group == GROUP_BUILD)
        return compiler_offers(build_space, COMPILER_CLANG, spec, value) ||
               compiler_offers(build_space, COMPILER_GCC, spec, value);
    bool of_gcc = is_of_gcc(spec->name);
    return compiler_offers(build_space, of_gcc ? COMPILER_GCC : COMPILER_CLANG, spec, value);
}

// Inlining moves work from one function into another.
static int part_of(KnobRegion scope, Group group) {
    return scope.target.function.symbol && group != GROUP_INLINING ? scope.number - MOST_HOT_FILES
                                                                   : 0;
}

// `priority` is as in the knob tables.
static void add_values(BuildSpace *build_space, KnobRegion scope, const KnobSpec *spec,
                       const char *const *values, double priority) {
    KnobScope knob_scope = knob_scope_of(scope.target.file, scope.target.function.symbol);
    char *name = scope.site ? text_format("%s.%s", scope.site, spec->name) : text_copy(spec->name);
    for (const char *const *value = values; *value; value++) {
        if (!knob_accepts(name, *value, knob_scope) || !is_possible(build_space, spec, *value))
            continue;
        Knob *knob = add_knob(build_space, scope.target, name);
        if (strings_find(&knob->values, *value) < 0)
            strings_add(&knob->values, *value);
        knob->priority = fmax(knob->priority, priority * priority * scope.priority);
        knob->cost_share = scope.cost_share;
        knob->group = (int)spec->group;
        knob->part = part_of(scope, spec->group);
        // Under LTO, the code generator's knobs cost only a link.
        knob->batch =
            2 * scope.number + (spec->stage == STAGE_MACHINE && knob_scope != SCOPE_FUNCTION);
        knob->is_base = knob_scope == SCOPE_BUILD && spec->group == GROUP_BUILD;
    }
    free(name);
}

static const Request *request_of(const BuildSpace *build_space) {
    return build_space->builder->baseline->request;
}

static void add_spec_for_class(BuildSpace *build_space, KnobRegion scope, const KnobSpec *spec,
                               const GoalClass *class) {
    double emphasis = class == request_of(build_space)->goal->class ? 1 : limit_emphasis;
    if (!class->priorities) {
        if (spec->priority || spec->dormant)
            add_values(build_space, scope, spec, spec->values, spec->priority * emphasis);
        return;
    }
    const KnobPriority *row = goal_class_priority(class, spec->name);
    if (!row || scope.target.function.symbol)
        return;
    if (scope.target.file && class->build_wide_flags && spec->per_file != PER_FILE_ANY)
        return;
    add_values(build_space, scope, spec, row->values ? row->values : spec->values,
               row->priority * emphasis);
}

static void add_spec(BuildSpace *build_space, KnobRegion scope, const KnobSpec *spec) {
    GoalClasses classes = request_classes(request_of(build_space));
    for (int i = 0; i < classes.count; i++)
        add_spec_for_class(build_space, scope, spec, classes.items[i]);
}

static void add_table(BuildSpace *build_space, KnobRegion scope, const KnobTable *table) {
    EACH_SPEC (spec, table)
        add_spec(build_space, scope, spec);
}

static void add_places(BuildSpace *build_space, KnobRegion scope, const Strings *places,
                       bool insertions) {
    for (int i = 0; i < places->count; i++) {
        Knob *knob = add_knob(build_space, scope.target, places->items[i]);
        for (int e = 0; e < COUNT(run_edits); e++)
            strings_add(&knob->values, run_edits[e]);
        for (int r = 0; insertions && r < pass_run_count; r++)
            strings_adopt(&knob->values, text_format("insert %s", pass_runs[r].name));
        knob->priority = place_priority * scope.priority;
        knob->cost_share = scope.cost_share;
        knob->group = GROUP_PIPELINE;
        knob->part = part_of(scope, GROUP_PIPELINE);
        knob->batch = -1 - scope.number;
    }
}

static void add_scope(BuildSpace *build_space, KnobRegion scope, const Places *places) {
    for (int i = 0; build_knob_at(i); i++)
        add_spec(build_space, scope, build_knob_at(i));
    add_table(build_space, scope, &clang_knobs);
    add_table(build_space, scope, &function_knobs);
    add_places(build_space, scope, &places->of_functions, true);
    add_places(build_space, scope, &places->of_loops, false);
    // A flag of GCC's is far more expensive to try on all files than on the hot ones.
    const HotFiles *hot_files = &build_space->analyses->hot_files;
    for (int i = 0;
         !scope.target.file && build_space->builder->blank.source_count > 1 && i < hot_files->count;
         i++)
        scope.priority -= file_weight * hot_files->files[i].share;
    add_table(build_space, scope, &gcc_knobs);
}

static void add_orders(BuildSpace *build_space, KnobRegion scope, const Strings *orders) {
    for (int i = 0; i < orders->count; i++) {
        Knob *knob = add_knob(build_space, scope.target, ORDER_KNOB);
        strings_add(&knob->values, orders->items[i]);
        knob->priority = order_priority * scope.priority;
        knob->cost_share = scope.cost_share;
        knob->group = GROUP_PIPELINE;
        knob->part = part_of(scope, GROUP_PIPELINE);
        knob->batch = -1 - scope.number;
    }
}

// The search makes up the formulas. All of them but the inliner's can only add bytes.
static void add_formulas(BuildSpace *build_space, KnobRegion scope) {
    GoalClasses classes = request_classes(request_of(build_space));
    int count = HEURISTIC_INLINE + 1;
    for (int i = 0; i < classes.count; i++)
        if (classes.items[i]->all_formulas)
            count = HEURISTIC_COUNT;
    for (int i = 0; i < count; i++) {
        Knob *knob = add_knob(build_space, scope.target, heuristics[i].knob);
        knob->group = GROUP_PIPELINE;
        knob->batch = -1 - scope.number;
    }
}

// Each scope's first order comes before any scope's second.
static void add_order_suggestions(BuildSpace *build_space) {
    for (int rank = 0; rank < INFERRED_ORDERS; rank++)
        for (int i = 0; i < build_space->space.count; i++) {
            const Knob *knob = &build_space->space.knobs[i];
            if (!text_equal(knob->name, ORDER_KNOB) || rank >= knob->values.count)
                continue;
            OrderSuggestion *suggestion =
                APPEND(build_space->suggestions, build_space->suggestion_count);
            point_set(&suggestion->change, i, rank);
            build_space_set(build_space, &suggestion->setting, NULL, KNOB_COMPILER,
                            compiler_kind_name(COMPILER_CLANG));
            build_space_set(build_space, &suggestion->setting, NULL, KNOB_LEVEL,
                            knob->scope ? "3" : "z");
            if (!knob->scope)
                build_space_set(build_space, &suggestion->setting, NULL, KNOB_LTO, LTO_WHOLE);
        }
}

static bool find_places(const BuildSpace *build_space, Places *places, Error *error) {
    const Builder *builder = build_space->builder;
    const GoalClass *class = request_of(build_space)->goal->class;
    const Node *sample = builder->sample;
    if (!builder->offers[COMPILER_CLANG] || !builder->toolchains[COMPILER_CLANG].pipelines ||
        sample->call.own_profile || !class->edits_pipeline)
        return true;
    Recipe recipe;
    Plan plan;
    builder_empty_recipe(builder, COMPILER_CLANG, &recipe);
    if (class->pipeline_level)
        recipe_decide(&recipe, NULL, KNOB_LEVEL, class->pipeline_level);
    else
        profile_use(builder, &build_space->analyses->profiles[COMPILER_CLANG], &recipe);
    plan_compile(&recipe, "", &sample->call, &plan);
    strings_add(&plan.arguments.flags, "-fno-lto");
    Pass pipeline = {0};
    bool asked =
        apply_ask_pipeline(&sample->call, &plan,
                           &(CompileContext){.how = {.folder = sample->step.folder},
                                             .scratch = builder->baseline->project->scratch},
                           &pipeline, error);
    pipeline_places(&pipeline, &places->of_functions, &places->of_loops);
    if (asked && !pipeline.inner_count)
        progress_warn("leaving the order of passes as it is: clang does not print its pipeline");
    pipeline_release(&pipeline);
    plan_release(&plan);
    recipe_release(&recipe);
    return asked;
}

static int partition_number(const HotFunctions *hot_functions, Hash checksum) {
    for (int i = 0; i < hot_functions->count; i++)
        if (hot_functions->hot[i].function.checksum == checksum)
            return i;
    return -1;
}

static void add_site(BuildSpace *build_space, const Site *site) {
    const HotFunctions *hot_functions = &build_space->analyses->hot_functions;
    int partition = partition_number(hot_functions, site->partition);
    bool loop = text_starts(site->name, "loop."),
         call = text_starts(site->name, "call.") && site->size;
    double share = (call ? site->calls * call_work : site->work) / hot_functions->work;
    if (partition < 0 || (!call && (!loop || site->outer)) || !(share >= least_site_share))
        return;
    Function function = {.file = site->file, .symbol = site->symbol, .checksum = site->checksum};
    double weight = share * (loop ? loop_weight : call_weight);
    KnobRegion scope = {.target = {.file = site->file,
                                   .function = function,
                                   .bulk = hot_functions->hot[partition].bulk},
                        .site = site->name,
                        .number = 1 + MOST_HOT_FILES + partition,
                        .priority = fmin(2, weight),
                        .cost_share = fmin(1, weight)};
    add_table(build_space, scope, loop ? &loop_knobs : &call_knobs);
}

static KnobRegion function_region(const HotFunctions *hot_functions, int index) {
    const HotFunction *hot = hot_function_at(hot_functions, index);
    return (KnobRegion){
        .target = {.file = hot->function.file, .function = hot->function, .bulk = hot->bulk},
        .number = 1 + MOST_HOT_FILES + index,
        .priority = function_weight * hot->share,
        .cost_share = hot->share};
}

static void add_scopes(BuildSpace *build_space, const Places *places) {
    const HotFiles *hot_files = &build_space->analyses->hot_files;
    const HotFunctions *hot_functions = &build_space->analyses->hot_functions;
    const Builder *builder = build_space->builder;
    int sources = builder->blank.source_count - builder->unexecuted.count;
    KnobRegion all = {.target = {.bulk = 1}, .priority = 1, .cost_share = 1};
    add_scope(build_space, all, places);
    add_orders(build_space, all, &build_space->analyses->advice.of_build);
    if (places->of_functions.count)
        add_formulas(build_space, all);
    for (int i = 0; i < hot_files->count; i++) {
        const HotFile *hot = &hot_files->files[i];
        KnobRegion scope = {.target = {.file = hot->name, .bulk = fmin(1, 3.0 / sources)},
                            .number = 1 + i,
                            .priority = file_weight * hot->share,
                            .cost_share = hot->share};
        if (sources > 1)
            add_scope(build_space, scope, places);
        add_orders(build_space, scope, &build_space->analyses->advice.of_files[i]);
    }
    for (int i = 0; i < hot_functions->count; i++) {
        KnobRegion scope = function_region(hot_functions, i);
        add_scope(build_space, scope, places);
        add_orders(build_space, scope, &build_space->analyses->advice.of_functions[i]);
    }
    for (int i = hot_functions->count; i < hot_functions->symbols.count; i++)
        add_table(build_space, function_region(hot_functions, i), &gcc_pass_knobs);
    for (int i = 0; i < hot_functions->sites.count; i++)
        add_site(build_space, &hot_functions->sites.items[i]);
}

const char *build_space_value(const BuildSpace *build_space, const Point *point, const char *scope,
                              const char *name) {
    int knob = space_find(&build_space->space, scope, name);
    int value = knob < 0 ? UNSET : point_get(point, knob);
    return value == UNSET ? NULL : build_space->space.knobs[knob].values.items[value];
}

void build_space_set(const BuildSpace *build_space, Point *point, const char *scope,
                     const char *name, const char *value) {
    int knob = space_find(&build_space->space, scope, name);
    if (knob >= 0)
        point_set(point, knob,
                  value ? strings_find(&build_space->space.knobs[knob].values, value) : UNSET);
}

CompilerKind build_space_compiler(const BuildSpace *build_space, const Point *point) {
    const char *other = build_space_value(build_space, point, NULL, KNOB_COMPILER);
    return other ? compiler_kind_of(other) : build_space->builder->own;
}

static bool is_named(const Function *function, const char *file, const char *symbol) {
    return text_equal(function->symbol, symbol) && text_equal(function->file, file);
}

static bool has_changed(const HotFunctions *hot_functions, CompilerKind compiler_kind,
                        const Function *function) {
    const Sites *sites = &hot_functions->sites;
    for (int i = 0; compiler_kind == COMPILER_CLANG && i < sites->count; i++)
        if (is_named(function, sites->items[i].file, sites->items[i].symbol))
            return sites->items[i].checksum != function->checksum;
    for (int i = 0; compiler_kind == COMPILER_GCC && i < hot_functions->of_gcc.count; i++) {
        const Function *hot = &hot_functions->of_gcc.hot[i].function;
        if (is_named(function, hot->file, hot->symbol))
            return hot->checksum != function->checksum;
    }
    return false;
}

// Returns the kind of profile that a decision needs, or PROFILE_KIND_COUNT for none.
static ProfileKind profile_needed_by(const char *file, const char *knob) {
    for (ProfileKind kind = 0; !file && kind < PROFILE_KIND_COUNT; kind++)
        if (text_equal(knob, profile_knob(kind)))
            return kind;
    return PROFILE_KIND_COUNT;
}

static const Profile *fresh_profile(const Analyses *analyses, ProfileKind kind,
                                    CompilerKind compiler_kind) {
    return kind == PROFILE_CONTEXT ? &analyses->context_profile
                                   : &analyses->profiles[compiler_kind];
}

// Returns the value in the space for a decision of the earlier recipe. The caller frees it.
static char *previous_value(const BuildSpace *build_space, const Decision *decision) {
    const Recipe *earlier = build_space->previous_recipe;
    ProfileKind kind = profile_needed_by(decision->file, decision->knob);
    if (kind == PROFILE_KIND_COUNT)
        return text_copy(decision->value);
    Hash hash = earlier->profiles[kind].hash;
    if (hash == fresh_profile(build_space->analyses, kind, recipe_compiler_kind(earlier))->hash)
        return text_copy(decision->value);
    return text_format(PREVIOUS_PROFILE HASH_FORMAT, hash);
}

void build_space_add_previous(BuildSpace *build_space) {
    const Recipe *earlier = build_space->previous_recipe;
    if (!earlier)
        return;
    CompilerKind compiler_kind = recipe_compiler_kind(earlier);

    if (earlier->decision_count > MOST_CHOICES || recipe_value(earlier, NULL, KNOB_CALLS) ||
        recipe_value(earlier, NULL, KNOB_COLD) || recipe_value(earlier, NULL, KNOB_BARE)) {
        Knob *knob = add_knob(build_space, (KnobTarget){.bulk = 1}, PREVIOUS_KNOB);
        knob->is_base = true;
        strings_adopt(&knob->values, text_format(HASH_FORMAT, recipe_hash(earlier)));
        point_set(&build_space->earlier, build_space->space.count - 1, 0);
        return;
    }
    build_space_set(build_space, &build_space->earlier, NULL, KNOB_COMPILER,
                    compiler_kind_name(compiler_kind));
    for (const Decision *decision = earlier->decisions;
         decision < earlier->decisions + earlier->decision_count; decision++) {
        const Function *function = recipe_function_of(earlier, decision);
        if (text_equal(decision->knob, KNOB_COMPILER) ||
            (decision->file &&
             !recipe_lists_source(&build_space->builder->blank, decision->file)) ||
            (function &&
             has_changed(&build_space->analyses->hot_functions, compiler_kind, function)))
            continue;
        char *value = previous_value(build_space, decision);
        Knob *knob = add_knob(build_space,
                              (KnobTarget){.file = decision->file,
                                           .function = function ? *function : (Function){0},
                                           .bulk = 1},
                              decision->knob);
        if (space_intern(&build_space->space, (int)(knob - build_space->space.knobs), value) ==
            UNSET)
            strings_add(&knob->values, value);
        build_space_set(build_space, &build_space->earlier, knob->scope, knob->name, value);
        free(value);
    }
}

static void warn_of_idle_allowances(const BuildSpace *build_space) {
    for (const Optimisation *const *row = optimisations; *row; row++) {
        bool is_given = request_of(build_space)->allowed & allowance_bit((*row)->allowance);
        if (is_given && (*row)->needs && request_of(build_space)->goal->class == &speed_class &&
            space_find(&build_space->space, NULL, (*row)->knob->name) < 0)
            progress_warn("--allow %s has no effect: it needs %s", (*row)->allowance,
                          (*row)->needs);
    }
}

bool build_space_make(BuildSpace *build_space, const Builder *builder, const Analyses *analyses,
                      const Recipe *previous_recipe, Error *error) {
    *build_space =
        (BuildSpace){.builder = builder, .analyses = analyses, .previous_recipe = previous_recipe};
    Places places = {0};
    bool made = find_places(build_space, &places, error);
    add_scopes(build_space, &places);
    add_order_suggestions(build_space);
    warn_of_idle_allowances(build_space);
    strings_release(&places.of_functions);
    strings_release(&places.of_loops);
    return made;
}

void build_space_release(BuildSpace *build_space) {
    space_release(&build_space->space);
    free(build_space->targets);
    free(build_space->presets);
    free(build_space->additions);
    free(build_space->suggestions);
    free(build_space->ranked_choices);
}

// All hot functions are compiled apart as soon as any has a decision, so that the rest of the
// program is the same for every such point, and is compiled once.
static void name_partitioned(const BuildSpace *build_space, const Point *point, Recipe *recipe) {
    const Recipe *earlier = build_space->previous_recipe;
    bool as_earlier = earlier && point_equal(point, &build_space->earlier);
    for (int i = 0; as_earlier && i < earlier->function_count; i++)
        recipe_name_function(recipe, &earlier->functions[i]);
    int count;
    const HotFunction *hot = hot_functions_of(&build_space->analyses->hot_functions,
                                              build_space_compiler(build_space, point), &count);
    for (int i = 0; !as_earlier && i < count; i++)
        recipe_name_function(recipe, &hot[i].function);
}

// Copies the decisions on knobs that `recipe` has not decided on, in the files that it names.
static void copy_previous(const BuildSpace *build_space, Recipe *recipe) {
    const Recipe *earlier = build_space->previous_recipe;
    builder_empty_recipe(build_space->builder, recipe_compiler_kind(earlier), recipe);
    for (int i = 0; i < earlier->function_count; i++)
        recipe_name_function(recipe, &earlier->functions[i]);
    recipe_copy_decisions(recipe, earlier);
    recipe_copy_profiles(recipe, earlier);
}

void build_space_recipe(const BuildSpace *build_space, const Point *point, Recipe *recipe) {
    const Analyses *analyses = build_space->analyses;
    if (build_space_value(build_space, point, NULL, PREVIOUS_KNOB)) {
        copy_previous(build_space, recipe);
        return;
    }
    CompilerKind compiler_kind = build_space_compiler(build_space, point);
    builder_empty_recipe(build_space->builder, compiler_kind, recipe);
    for (int i = 0; i < point->count; i++) {
        const Knob *knob = &build_space->space.knobs[point->choices[i].knob];
        const KnobTarget *target = &build_space->targets[point->choices[i].knob];
        const char *value = knob->values.items[point->choices[i].value];
        bool earlier = text_starts(value, PREVIOUS_PROFILE);
        if ((target->function.symbol || text_equal(knob->name, KNOB_SPLIT)) &&
            !recipe->function_count)
            name_partitioned(build_space, point, recipe);
        if (target->function.symbol)
            recipe_decide_in(recipe, &target->function, knob->name, value);
        else if (!text_equal(knob->name, KNOB_COMPILER))
            recipe_decide(recipe, target->file, knob->name, earlier ? "on" : value);
        ProfileKind kind = profile_needed_by(target->file, knob->name);
        if (kind != PROFILE_KIND_COUNT)
            recipe_set_profile(recipe, kind,
                               earlier ? &build_space->previous_recipe->profiles[kind]
                                       : fresh_profile(analyses, kind, compiler_kind));
    }
    if (build_space_value(build_space, point, NULL, KNOB_CALLS))
        recipe_copy_decisions(recipe, &analyses->calls);
    cold_files_expand(&analyses->hot_files, recipe);
}
