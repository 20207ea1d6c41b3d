// A step that follows a link is kept only if it leaves the same program.
#include "guard/guard.h"

#include "elf/image.h"
#include "toolchain/compiler.h"
#include "unit.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static void run_in(const char *folder, const char *command) {
    Strings arguments = {0};
    Outcome outcome;
    strings_split(&arguments, command, " ");
    assert_true(
        process_run(&(Job){.argv = arguments.items, .folder = folder}, &outcome, &(Error){0}));
    assert_int_equal(outcome.status, 0);
    strings_release(&arguments);
}

static void make_inputs(const char *folder) {
    static const char source[] = "int answer(void) { return 42; }\n";
    char *path = path_join(folder, "a.c");
    assert_true(file_write(path, source, strlen(source), &(Error){0}));
    run_in(folder, CLANG " -fPIC -c a.c");
    run_in(folder, CLANG " -shared -Danswer=other -fPIC a.c -o other.so");
    free(path);
}

static bool has_comment(const char *folder) {
    char *path = path_join(folder, "a.so");
    Image image;
    bool found = false;
    image_open(path, &image);
    assert_true(image.section_count > 0);
    EACH_SECTION (section, &image)
        found |= text_equal(section->name, ".comment");
    image_release(&image);
    free(path);
    return found;
}

// Links a library with this step after it. Each step here would remove the section .comment.
static void check_step(const char *command, bool kept) {
    Error error;
    char *folder = folder_make_temporary(&error);
    make_inputs(folder);
    Strings arguments = {0};
    CompilerCommand call;
    strings_split(&arguments, CLANG " -shared a.o -o a.so", " ");
    call_read(&arguments, &call);
    Plan plan = {.recipe = &(Recipe){0}, .name = "a.so"};
    LinkStep *step = APPEND(plan.link_steps, plan.link_step_count);
    step->knob = "step";
    strings_split(&step->arguments, command, " ");
    assert_int_not_equal(plan_hash(&plan), plan_hash(&(Plan){0}));

    CompileResult result;
    CompileContext context = {.how = {.folder = folder}, .scratch = folder};
    assert_true(guard_apply(&call, &plan, &context, &result, &error));
    assert_true(result.succeeded);
    assert_int_equal(exclusions_have(&result.exclusions, "a.so", "step"), !kept);
    assert_int_equal(has_comment(folder), !kept);

    compile_result_release(&result);
    plan_release(&plan);
    call_release(&call);
    file_remove(folder);
    free(folder);
}

TEST(a_step_replaces_the_linked_file) {
    check_step("objcopy -R .comment " STEP_INPUT " " STEP_OUTPUT, true);
}

TEST(a_step_that_fails_is_left_out) {
    check_step("objcopy -R .comment absent.so " STEP_OUTPUT, false);
}

TEST(a_step_that_loses_an_export_is_left_out) {
    check_step("objcopy -R .comment other.so " STEP_OUTPUT, false);
}

RUN_TESTS(CASE(a_step_replaces_the_linked_file), CASE(a_step_that_fails_is_left_out),
          CASE(a_step_that_loses_an_export_is_left_out))
