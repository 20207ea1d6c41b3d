#include "compile/gcc_profile.h"

#include "compile/cache.h"
#include "recipe/compilers.h"
#include "toolchain/compiler.h"
#include "toolchain/gcda.h"
#include "toolchain/gcda_alignment.h"
#include "toolchain/gcda_smoothing.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// GCC's exit status after an internal error, under -pass-exit-codes.
enum { GCC_CRASHED = 4 };

// The base name of the file of counts, in the scratch folder.
#define COUNTS_NAME "profile"

static void start_again(CompileResult *result) {
    buffer_release(&result->printed);
    result->succeeded = true;
    result->status = 0;
}

static bool compile_without_counts(const ToolInvocation *task, Error *error) {
    Strings arguments = {0};
    invoke_arguments(task, ROLE_ANY, &arguments);
    return invoke_run(task, &arguments, NULL, error);
}

// `on_mismatch` is the flag that says how GCC treats counts that do not fit a function.
static bool compile_with_counts(const ToolInvocation *task, const char *on_mismatch, Error *error) {
    Strings arguments = {0};
    invoke_arguments(task, ROLE_ANY, &arguments);
    strings_add(&arguments, on_mismatch);
    strings_add_all(&arguments, &task->plan->arguments.profile);
    strings_add_each(&arguments, "-pass-exit-codes", "-dumpdir", NULL);
    strings_adopt(&arguments, text_format("%s/", task->context->scratch));
    strings_add_each(&arguments, "-dumpbase", COUNTS_NAME, NULL);
    return invoke_run(task, &arguments, NULL, error);
}

// GCC also complains of a function that has only moved, or whose source has another path, as in
// another clone. It uses the profile for such a function all the same.
static bool reports_changed_function(const Buffer *printed, CompileResult *result) {
    Strings lines = {0};
    bool changed = false;
    strings_split(&lines, buffer_text(printed), "\n");
    for (char *const *line = lines.items; line && *line; line++) {
        if (!strstr(*line, "coverage-mismatch") || strstr(*line, "source locations for function"))
            continue;
        const char *name = strstr(*line, "function ") ? strstr(*line, "function ") : "function ";
        name += strlen("function ");
        name += strspn(name, "'‘");
        compile_result_add_stale(result, name, strcspn(name, "'’"));
        changed = true;
    }
    strings_release(&lines);
    return changed;
}

// GCC's notes have the graph that the counts are for. With LTO, GCC stops soon after it has written
// them.
static bool write_notes(const ToolInvocation *task, CachedStep *step, bool *succeeded,
                        Error *error) {
    Plan plan = *task->plan;
    plan.arguments.backend = (Strings){0};
    plan.arguments.lto = (Strings){0};
    strings_add_each(&plan.arguments.lto, GCC_LTO_FLAGS, NULL);
    CompileResult result = {.succeeded = true};
    ToolInvocation notes_task = {
        .call = task->call, .plan = &plan, .context = task->context, .result = &result};
    Strings arguments = {0};
    invoke_arguments(&notes_task, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), &arguments);
    strings_add_each(&arguments, "-fprofile-generate", "-ftest-coverage", "-w", "-g0", "-o",
                     STEP_OUTPUT, NULL);
    bool ran = cached_run(&notes_task, &arguments, step, error);
    *succeeded = result.succeeded;
    compile_result_add_seconds(task->result, &result);
    compile_result_release(&result);
    strings_release(&plan.arguments.lto);
    return ran;
}

static void align(Mapping notes, Buffer *counts, CompileResult *result) {
    Strings changed = {0};
    if (gcda_align(notes, counts, &changed))
        result->stale = true;
    for (int i = 0; i < changed.count; i++)
        compile_result_add_stale(result, changed.items[i], strlen(changed.items[i]));
    strings_release(&changed);
}

// Counts that do not fit may be those of another variant of the source, and so are aligned only if
// there is none left to try.
static bool fit_to_notes(const ToolInvocation *task, bool is_last, Buffer *counts, Error *error) {
    CachedStep step;
    Mapping notes = {0};
    bool succeeded;
    bool ran = write_notes(task, &step, &succeeded, error);
    char *path = path_join(step.folder, "output.gcno");
    if (ran && succeeded)
        ran = file_map(path, &notes, error);
    if (is_last)
        align(notes, counts, task->result);
    gcda_smooth(notes, counts);
    mapping_release(&notes);
    free(path);
    cached_step_release(&step);
    return ran;
}

static bool set_version(const ToolInvocation *task, Buffer *counts, Error *error) {
    const char *command =
        task->plan->program ? task->plan->program : task->call->arguments.items[0];
    Compiler compiler;
    if (!compiler_identify(command, &compiler, error))
        return false;
    gcda_set_minor_version(counts, compiler_minor_version(compiler.name));
    return true;
}

// `found` is false if the profile has nothing on this source. See gcda_unpack for `choice` and
// `more`.
static bool write_counts(const ToolInvocation *task, const char *path, int choice, bool *found,
                         bool *more, Error *error) {
    const Plan *plan = task->plan;
    Buffer counts = {0};
    Hash key = gcda_variant_key(plan->counts, task->call);
    bool written = gcda_unpack(plan->profile->path, key, choice, &counts, more, error);
    *found = counts.size > 0;
    if (written && *found && plan->spares_unexecuted)
        written = fit_to_notes(task, !*more, &counts, error);
    if (written && *found)
        written = set_version(task, &counts, error);
    if (written && *found)
        written = file_write(path, counts.data, counts.size, error);
    buffer_release(&counts);
    return written;
}

bool gcc_profile_write_counts(const ToolInvocation *task, const char *path, Error *error) {
    bool found, more;
    return write_counts(task, path, 0, &found, &more, error);
}

// Compiles with the counts of each of the source's variants, until one fits or none is left.
static bool try_variants(const ToolInvocation *task, const char *path, bool *found, Error *error) {
    for (int choice = 0;; choice++) {
        bool more = false;
        if (!write_counts(task, path, choice, found, &more, error))
            return false;
        bool ran = *found ? compile_with_counts(task, "-Werror=coverage-mismatch", error)
                          : compile_without_counts(task, error);
        if (!ran)
            return false;
        if (!more || !reports_changed_function(&task->result->printed, &(CompileResult){0}))
            return true;
        start_again(task->result);
    }
}

bool gcc_profile_compile(const ToolInvocation *task, Error *error) {
    CompileResult *result = task->result;
    bool found = false;
    char *path = path_join(task->context->scratch, COUNTS_NAME ".gcda");
    bool tried = try_variants(task, path, &found, error);
    free(path);
    if (!tried)
        return false;
    // GCC's complaint about a changed function takes several lines, among the user's own
    // diagnostics. So it is made an error, and the rare compile that meets it is run again without
    // it.
    if (!result->succeeded && strstr(buffer_text(&result->printed), "coverage-mismatch")) {
        reports_changed_function(&result->printed, result);
        start_again(result);
        if (!compile_with_counts(task, "-Wno-coverage-mismatch", error))
            return false;
    }
    if (!found || result->status != GCC_CRASHED)
        return true;
    // With PLAIN_IDS, GCC crashes on the profile of a C++ thunk. That must cost only this source.
    start_again(result);
    return compile_without_counts(task, error);
}
