#include "toolchain/command.h"

#include "optimise/planner.h"
#include "toolchain/tool.h"
#include "unit.h"

static CompilerCommand read_call(const char *command) {
    Strings arguments = {0};
    strings_split(&arguments, command, " ");
    CompilerCommand call;
    call_read(&arguments, &call);
    return call;
}

static Hash flags_of(const char *command) {
    CompilerCommand call = read_call(command);
    Hash flags = call.flags;
    call_release(&call);
    return flags;
}

// Recipes hold these fingerprints, so a change here would silently switch off every one of them.
TEST(fingerprints_are_those_of_released_recipes) {
    assert_int_equal(flags_of("cc -c a.c"), 0);
    assert_int_equal(
        flags_of("cc -O2 -g -fPIC -std=c11 -march=x86-64-v2 -D NDEBUG -mllvm -x -c a.c"),
        0x6950f33f3fe62b5f);
}

TEST(only_what_shapes_the_code_is_in_the_fingerprint) {
    Hash release = flags_of("cc -O2 -c a.c");
    assert_int_equal(
        flags_of(
            "cc -Wall -O2 -I /x -DVERSION=2 -MD -MF -g.d -ffile-prefix-map=/x=. -c b.c -o b.o"),
        release);
    assert_int_not_equal(flags_of("cc -O2 -g -c a.c"), release);
    assert_int_not_equal(flags_of("cc -O2 -target arm-none-eabi -c a.c"), release);
    assert_int_not_equal(flags_of("cc -O2 -D NDEBUG -c a.c"), release);
}

TEST(tools_are_known_whatever_their_target_and_version) {
    assert_int_equal(tool_named("/usr/lib/llvm-22/bin/clang"), TOOL_CLANG);
    assert_int_equal(tool_named("/opt/bin/clang-22"), TOOL_CLANG);
    assert_int_equal(tool_named("/usr/bin/x86_64-linux-gnu-g++-12"), TOOL_GCC);
    assert_int_equal(tool_named("/usr/bin/llvm-ar"), TOOL_ARCHIVER);
    assert_int_equal(tool_named("/usr/bin/clang-tidy"), TOOL_NONE);
    assert_int_equal(tool_named("/usr/bin/tar"), TOOL_NONE);
}

static Hash plan_of(const Recipe *recipe, const char *command) {
    CompilerCommand call = read_call(command);
    Plan plan;
    plan_compile(recipe, "a.c", &call, &plan);
    Hash hash = plan_is_empty(&plan) ? 0 : plan_hash(&plan);
    plan_release(&plan);
    call_release(&call);
    return hash;
}

TEST(a_level_never_replaces_ofast) {
    Recipe recipe = {.compiler = text_copy("clang 22"), .target = text_copy("x86_64")};
    recipe_decide(&recipe, NULL, "opt", "3");
    assert_int_not_equal(plan_of(&recipe, "cc -O2 -c a.c"), 0);
    assert_int_equal(plan_of(&recipe, "cc -Ofast -c a.c"), 0);
    recipe_release(&recipe);
}

// Objects are cached by this hash.
TEST(another_profile_is_another_plan) {
    Recipe recipe = {.compiler = text_copy("clang 22"),
                     .target = text_copy("x86_64"),
                     .profiles[PROFILE_COUNTS] = {.path = text_copy("profile"), .hash = 1}};
    recipe_decide(&recipe, NULL, "pgo", "on");
    Hash first = plan_of(&recipe, "cc -O3 -c a.c");
    recipe.profiles[PROFILE_COUNTS].hash = 2;
    assert_int_not_equal(plan_of(&recipe, "cc -O3 -c a.c"), first);
    recipe_release(&recipe);
}

RUN_TESTS(CASE(fingerprints_are_those_of_released_recipes),
          CASE(only_what_shapes_the_code_is_in_the_fingerprint),
          CASE(tools_are_known_whatever_their_target_and_version),
          CASE(a_level_never_replaces_ofast), CASE(another_profile_is_another_plan))
