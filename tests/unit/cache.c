// A step is taken from an earlier cache only if nothing that it reads can have changed.
#include "compile/cache.h"

#include "unit.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// One process's step. It copies a stored file, and names a profile and another file.
typedef struct {
    const char *cache, *earlier_cache; // in the test's folder
    const char *content;
    Profile profile;
    const char *other;
} Use;

// Returns how many times a step has been run in this folder.
static int run_step(const char *folder, Use use) {
    Error error;
    char *cache = path_join(folder, use.cache);
    char *earlier = use.earlier_cache ? path_join(folder, use.earlier_cache) : NULL;
    assert_true(folder_make(cache, &error));
    Recipe recipe = {.profiles[PROFILE_COUNTS] = use.profile};
    CompileContext context = {.how.folder = folder, .scratch = cache, .earlier_cache = earlier};
    CompileResult result = {.succeeded = true};
    ToolInvocation task = {.call = &(CompilerCommand){.source = "a.c"},
                           .plan = &(Plan){.recipe = &recipe},
                           .context = &context,
                           .result = &result};
    Strings arguments = {0};
    strings_add_each(&arguments, "sh", "-c", "printf . >>runs && cp \"$0\" \"$1\"", NULL);
    strings_adopt(&arguments,
                  cache_store(&task, (Mapping){use.content, strlen(use.content)}, ".bc", &error));
    strings_add_each(&arguments, STEP_OUTPUT, use.profile.path, use.other, NULL);
    CachedStep step;
    assert_true(cached_run(&task, &arguments, &step, &error) && result.succeeded);

    Buffer output = {0}, runs = {0};
    char *log = path_join(folder, "runs");
    assert_true(file_read(step.output, 100, &output, &error));
    assert_string_equal(buffer_text(&output), use.content);
    assert_true(text_starts(step.output, cache));
    assert_true(file_read(log, 100, &runs, &error));
    int count = (int)runs.size;
    buffer_release(&output);
    buffer_release(&runs);
    cached_step_release(&step);
    compile_result_release(&result);
    free(log);
    free(earlier);
    free(cache);
    return count;
}

// Returns whether the later use has run its step again.
static bool runs_again(const char *other, const char *content, Hash profile) {
    char *folder = folder_make_temporary(&(Error){0});
    Use first = {
        .cache = "tuning", .content = "code", .profile = {"/store/counts", 1}, .other = other};
    Use later = {.cache = "build",
                 .earlier_cache = "tuning",
                 .content = content,
                 .profile = {"/recipe/counts", profile},
                 .other = other};
    assert_int_equal(run_step(folder, first), 1);
    bool again = run_step(folder, later) == 2;
    file_remove(folder);
    free(folder);
    return again;
}

TEST(a_step_is_reused_wherever_its_input_and_its_profile_lie) {
    assert_false(runs_again("-O2", "code", 1));
}

TEST(another_input_or_profile_is_compiled_again) {
    assert_true(runs_again("-O2", "edited", 1));
    assert_true(runs_again("-O2", "code", 2));
}

TEST(a_step_that_reads_the_source_is_never_reused) {
    assert_true(runs_again("a.c", "code", 1));
}

RUN_TESTS(CASE(a_step_is_reused_wherever_its_input_and_its_profile_lie),
          CASE(another_input_or_profile_is_compiled_again),
          CASE(a_step_that_reads_the_source_is_never_reused))
