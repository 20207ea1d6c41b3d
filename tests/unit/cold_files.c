// The decisions on files that `bare` and `cold` stand for.
#include "tune/cold_files.h"
#include "unit.h"
#include "util/memory.h"

// twice.c is compiled for two programs, and is hot in one.
static HotFile files[] = {
    {"hot.c", 0.7}, {"twice.c", 0}, {"twice.c", 0.29}, {"mild.c", 0.01}, {"idle.c", 0}};
static const HotFiles heat = {.all = files, .all_count = COUNT(files)};

TEST(each_file_gets_the_quickest_way_that_its_share_allows) {
    Recipe recipe = {.compiler = text_copy("clang 22.1.8")};
    recipe_decide(&recipe, NULL, "bare", "0.1");
    recipe_decide(&recipe, NULL, "cold", "2");
    cold_files_expand(&heat, &recipe);
    assert_string_equal(recipe_value(&recipe, "idle.c", "passes"), "off");
    assert_string_equal(recipe_value(&recipe, "mild.c", "opt"), "1");
    assert_string_equal(recipe_value(&recipe, "mild.c", "fast-isel"), "true");
    assert_string_equal(recipe_value(&recipe, "mild.c", "optimize-regalloc"), "false");
    assert_int_equal(recipe.decision_count, 6);
    recipe_release(&recipe);
}

TEST(gcc_gets_only_a_level_and_a_files_own_level_stays) {
    Recipe recipe = {.compiler = text_copy("gcc 12.2.0")};
    recipe_decide(&recipe, NULL, "cold", "2");
    recipe_decide(&recipe, "mild.c", "opt", "2");
    cold_files_expand(&heat, &recipe);
    assert_string_equal(recipe_value(&recipe, "idle.c", "opt"), "1");
    assert_string_equal(recipe_value(&recipe, "mild.c", "opt"), "2");
    assert_int_equal(recipe.decision_count, 3);
    recipe_release(&recipe);
}

RUN_TESTS(CASE(each_file_gets_the_quickest_way_that_its_share_allows),
          CASE(gcc_gets_only_a_level_and_a_files_own_level_stays))
