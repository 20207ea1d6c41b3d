// The search's constraints agree with the planner: a decision that they keep changes some plan.
#include "tune/constraints.h"

#include "optimise/planner.h"
#include "unit.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>

// A build by clang of two sources and one link, for which every analysis has found something.
typedef struct {
    Request request;
    Project project;
    Baseline baseline;
    Node sample;
    CompilerCommand link;
    Builder builder;
    Analyses analyses;
    BuildSpace space;
} Fixture;

static const char *const sources[] = {"hot.c", "cold.c"};
static HotFile shares[] = {{"hot.c", 1}, {"cold.c", 0}};
static const HotFiles hot_files = {
    .files = {{"hot.c", 1}}, .count = 1, .all = shares, .all_count = 2};
static const HotFunctions hot_functions = {
    .whole = true,
    .hot = {{.function = {.file = "hot.c", .symbol = "run", .checksum = 1, .apart = true},
             .share = 1}},
    .count = 1};

static void read_call(const char *command, CompilerCommand *call) {
    Strings arguments = {0};
    strings_split(&arguments, command, " ");
    call_read(&arguments, call);
}

static void offer(Builder *builder, CompilerKind kind, const char *name) {
    Toolchain *toolchain = &builder->toolchains[kind];
    *toolchain = (Toolchain){.compiler = {.target = "x86_64-linux-gnu"},
                             .compiler_kind = kind,
                             .profiles = true,
                             .lto = true,
                             .pipelines = kind == COMPILER_CLANG};
    snprintf(toolchain->compiler.name, sizeof toolchain->compiler.name, "%s", name);
    EACH_SPEC (spec, knobs_of(kind)) {
        strings_add(&toolchain->hidden, spec->name);
        if (spec->twin)
            strings_add(&toolchain->hidden, spec->twin);
    }
    strings_add(&toolchain->cpus, "skylake");
    builder->offers[kind] = true;
}

// Clang reads its profile when it is asked for its pipeline. GCC is never run.
static void make_profiles(Fixture *fixture) {
    char *path = path_join(fixture->project.scratch, "empty.profdata");
    char *program = text_format("llvm-profdata-%s", HONECC_LLVM_VERSION);
    char *text = path_join(fixture->project.scratch, "empty.proftext");
    Buffer printed = {0};
    assert_true(file_write(text, ":ir\n", 4, &(Error){0}));
    assert_true(process_output((char *const[]){program, "merge", text, "-o", path, NULL}, &printed,
                               &(Error){0}));
    fixture->analyses.profiles[COMPILER_CLANG] = (Profile){.path = path, .hash = 1};
    fixture->analyses.profiles[COMPILER_GCC] = (Profile){.path = path, .hash = 2};
    buffer_release(&printed);
    free(text);
    free(program);
}

static void fixture_init(Fixture *fixture, const char *goal) {
    Error error;
    *fixture = (Fixture){
        .request = {.goal = goal_named(goal), .allowed = ALLOW_NATIVE | ALLOW_FAST_MATH},
        .project = {.scratch = folder_make_temporary(&error)},
        .baseline = {.project = &fixture->project, .request = &fixture->request},
        .builder = {.baseline = &fixture->baseline, .sample = &fixture->sample, .all_ran = true}};
    read_call(CLANG " -O2 -c hot.c", &fixture->sample.call);
    read_call(CLANG " hot.o cold.o -o app", &fixture->link);
    offer(&fixture->builder, COMPILER_CLANG, "clang " HONECC_LLVM_VERSION ".1.0");
    offer(&fixture->builder, COMPILER_GCC, "gcc 12.2.0");
    make_profiles(fixture);
    Recipe *blank = &fixture->builder.blank;
    for (int i = 0; i < COUNT(sources); i++)
        APPEND(blank->sources, blank->source_count)->name = text_copy(sources[i]);
    *APPEND(blank->links, blank->link_count) = (RecipeFile){.name = text_copy("app"), .level = '2'};
    recipe_decide_in(&fixture->analyses.calls, &hot_functions.hot[0].function, "call.1.inline",
                     "on");
    fixture->analyses.hot_files = hot_files;
    fixture->analyses.hot_functions = hot_functions;
    assert_true(
        build_space_make(&fixture->space, &fixture->builder, &fixture->analyses, NULL, &error));
}

static void fixture_release(Fixture *fixture) {
    build_space_release(&fixture->space);
    recipe_release(&fixture->analyses.calls);
    recipe_release(&fixture->builder.blank);
    for (int kind = 0; kind < COMPILER_COUNT; kind++)
        toolchain_release(&fixture->builder.toolchains[kind]);
    free(fixture->analyses.profiles[COMPILER_CLANG].path);
    call_release(&fixture->link);
    call_release(&fixture->sample.call);
    file_remove(fixture->project.scratch);
    free(fixture->project.scratch);
}

static Hash hash_plans(const Fixture *fixture, const Point *point) {
    Recipe recipe;
    Plan plan;
    Hash hash = 0;
    bool lto = false;
    build_space_recipe(&fixture->space, point, &recipe);
    for (int i = 0; i < COUNT(sources); i++) {
        plan_compile(&recipe, sources[i], &fixture->sample.call, &plan);
        hash = hash_number(hash, plan_hash(&plan));
        lto |= plan.lto;
        plan_release(&plan);
    }
    plan_link(&recipe, recipe.links, &fixture->link, lto, &plan);
    hash = hash_number(hash, plan_hash(&plan));
    plan_release(&plan);
    recipe_release(&recipe);
    return hash;
}

static Point read_point(const BuildSpace *space, const char *decisions) {
    Point point = {0};
    Strings words = {0};
    strings_split(&words, decisions, " =");
    for (int i = 0; i + 1 < words.count; i += 2)
        build_space_set(space, &point, NULL, words.items[i], words.items[i + 1]);
    strings_release(&words);
    constraints_normalise(space, &point);
    return point;
}

// The constraints keep these two decisions where the plan does not change.
static bool is_known_gap(const BuildSpace *space, const Point *base, int knob) {
    const char *name = space->space.knobs[knob].name;
    // The knob's first value is what a function that is compiled apart gets anyway.
    if (space->targets[knob].function.symbol)
        return text_equal(name, "align-all-functions");
    // Under a profile only the hot functions may get it, but it is a flag for whole files.
    return text_equal(name, "unroll-loops") && build_space_value(space, base, NULL, KNOB_PGO);
}

// Tries the first value of each knob on top of `decisions`, and returns how many were kept.
static int check_knobs(const Fixture *fixture, const char *decisions) {
    const BuildSpace *space = &fixture->space;
    Point base = read_point(space, decisions);
    Hash base_hash = hash_plans(fixture, &base);
    int kept = 0;
    for (int i = 0; i < space->space.count; i++) {
        const Knob *knob = &space->space.knobs[i];
        if (!knob->values.count || is_known_gap(space, &base, i))
            continue;
        Point point = base;
        point_set(&point, i, 0);
        constraints_normalise(space, &point);
        if (point_equal(&point, &base))
            continue;
        kept++;
        if (hash_plans(fixture, &point) == base_hash)
            fail_msg("%s:%s=%s changes no plan under %s", knob->scope ? knob->scope : "build",
                     knob->name, knob->values.items[0], decisions);
    }
    return kept;
}

static void check_goal(const char *goal) {
    static const char *const bases[] = {
        "opt=1",
        "opt=1 sections=on",
        "opt=1 polly=on",
        "opt=1 split=on",
        "opt=1 lto=thin",
        "opt=1 lto=whole",
        "pgo=on opt=3",
        "pgo=on opt=3 lto=full",
        "pgo=on opt=3 lto=whole split=on",
        "compiler=gcc opt=1",
        "compiler=gcc opt=1 lto=full",
        "compiler=gcc pgo=on opt=3",
        "compiler=gcc pgo=on opt=3 lto=full",
    };
    Fixture fixture;
    fixture_init(&fixture, goal);
    for (int i = 0; i < COUNT(bases); i++)
        assert_true(check_knobs(&fixture, bases[i]) > 0);
    fixture_release(&fixture);
}

TEST(each_active_knob_for_speed_changes_a_plan) {
    check_goal("time");
}

TEST(each_active_knob_for_size_changes_a_plan) {
    check_goal("size");
}

TEST(each_active_knob_for_compile_time_changes_a_plan) {
    check_goal("compile-time");
}

RUN_TESTS(CASE(each_active_knob_for_speed_changes_a_plan),
          CASE(each_active_knob_for_size_changes_a_plan),
          CASE(each_active_knob_for_compile_time_changes_a_plan))
