#include "compile/apply.h"

#include "compile/cache.h"
#include "compile/partition.h"
#include "toolchain/gcda.h"
#include "toolchain/gcda_smoothing.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// What GCC ends with after an internal error, under -pass-exit-codes.
enum { GCC_CRASHED = 4 };

static bool run_compiler(const ToolInvocation *task, const char *const *more, Error *error) {
    Strings arguments = {0};
    task_arguments(task, ROLE_ANY, &arguments);
    for (; more && *more; more++)
        strings_add(&arguments, *more);
    return task_run(task, &arguments, NULL, error);
}

// GCC also complains of a function that has only moved, or whose source has another path, as in
// another clone. It uses the profile all the same.
static bool tells_of_a_change(const Buffer *printed) {
    Strings lines = {0};
    bool tells = false;
    strings_split(&lines, buffer_text(printed), "\n");
    for (int i = 0; i < lines.count; i++)
        tells |= strstr(lines.items[i], "coverage-mismatch") &&
                 !strstr(lines.items[i], "source locations for function");
    strings_release(&lines);
    return tells;
}

// GCC's notes have the graph that the counts are for. With LTO it stops soon after it has written
// them.
static bool smooth(const ToolInvocation *task, Buffer *counts, Error *error) {
    Plan counting = *task->plan;
    counting.hidden = (Strings){0};
    counting.lto = true;
    CompileResult applied = {.succeeded = true};
    ToolInvocation noting = {task->call, &counting, task->place, &applied};
    Strings arguments = {0};
    task_arguments(&noting, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), &arguments);
    strings_add_each(&arguments, "-fprofile-generate", "-ftest-coverage", "-w", "-o", STAGE_OUTPUT,
                     NULL);
    CachedStep stage;
    Mapping notes = {0};
    bool ran = cached_run(&noting, &arguments, &stage, error);
    char *path = path_join(stage.folder, "output.gcno");
    ran = ran && (!applied.succeeded || file_map(path, &notes, error));
    gcda_smooth(notes, counts);
    mapping_release(&notes);
    free(path);
    cached_step_release(&stage);
    compile_result_release(&applied);
    return ran;
}

// `found` is false if the profile has nothing on this source. See gcda_unpack for the rest.
static bool write_counts(const ToolInvocation *task, const char *path, int choice, bool *found,
                         bool *more, Error *error) {
    const Plan *plan = task->plan;
    Buffer counts = {0};
    Hash key = gcda_variant_key(plan->counts, task->call);
    bool written = gcda_unpack(plan->profile, key, choice, &counts, more, error);
    *found = counts.size > 0;
    if (written && *found && plan->spares_unexecuted)
        written = smooth(task, &counts, error);
    written = written && (!*found || file_write(path, counts.data, counts.size, error));
    buffer_release(&counts);
    return written;
}

// Compiles with the counts of the source's variants, until one fits or none is left.
static bool try_variants(const ToolInvocation *task, const char *path, const char *const *flags,
                         bool *found, Error *error) {
    CompileResult *applied = task->applied;
    for (int choice = 0;; choice++) {
        bool more = false;
        if (!write_counts(task, path, choice, found, &more, error) ||
            !run_compiler(task, *found ? flags : NULL, error))
            return false;
        if (!more || !tells_of_a_change(&applied->printed))
            return true;
        buffer_release(&applied->printed);
        *applied = (CompileResult){.succeeded = true};
    }
}

// GCC's complaint about a changed function takes several lines, among the user's own diagnostics.
// So it is made an error, and the rare compile that meets it is run again without it.
static bool run_gcc_with_profile(const ToolInvocation *task, Error *error) {
    CompileResult *applied = task->applied;
    char *folder = text_format("%s/", task->place->scratch),
         *path = path_join(task->place->scratch, "profile.gcda");
    const char *more[] = {"-Werror=coverage-mismatch",
                          "-fprofile-use",
                          "-fprofile-correction",
                          "-Wno-missing-profile",
                          "-pass-exit-codes",
                          "-dumpdir",
                          folder,
                          "-dumpbase",
                          "profile",
                          NULL};
    bool found = false, ran = try_variants(task, path, more, &found, error);
    if (ran && !applied->succeeded && strstr(buffer_text(&applied->printed), "coverage-mismatch")) {
        bool stale = tells_of_a_change(&applied->printed);
        buffer_release(&applied->printed);
        *applied = (CompileResult){.succeeded = true, .stale = stale};
        more[0] = "-Wno-coverage-mismatch";
        ran = run_compiler(task, more, error);
    }
    // With PLAIN_IDS, GCC crashes on the profile of a C++ thunk. That must cost only this source.
    if (ran && found && applied->status == GCC_CRASHED) {
        buffer_release(&applied->printed);
        *applied = (CompileResult){.succeeded = true};
        ran = run_compiler(task, NULL, error);
    }
    free(path);
    free(folder);
    return ran;
}

// Clang writes the object, because LLVM's C API puts constructors where lld never runs them. It
// writes bitcode for LTO only at the end of a pipeline, and that of -O0 changes nothing.
static bool write_optimised(const ToolInvocation *task, const char *bitcode, Error *error) {
    Plan unprofiled = *task->plan;
    unprofiled.profile = NULL;
    Strings arguments = {0};
    task_bitcode_arguments(task->plan->lto ? &(ToolInvocation){task->call, &unprofiled} : task,
                           &arguments);
    strings_add_each(&arguments, bitcode, "-o", task->call->output, NULL);
    if (task->plan->lto)
        strings_add(&arguments, "-O0");
    else
        strings_add_each(&arguments, "-Xclang", "-disable-llvm-passes", NULL);
    return task_run(task, &arguments, NULL, error);
}

static bool optimise_and_write(const ToolInvocation *task, const char *bitcode, Error *error) {
    Strings arguments = {0};
    task_bitcode_arguments(task, &arguments);
    strings_add_each(&arguments, bitcode, "-o", task->call->output, NULL);
    return task_run(task, &arguments, NULL, error);
}

// With `edited`, honecc-passes runs the whole pipeline, and else only what comes before it.
static bool run_in_steps(const ToolInvocation *task, bool edited, Error *error) {
    const Plan *plan = task->plan;
    char *raw = path_join(task->place->scratch, "raw.bc"),
         *changed = path_join(task->place->scratch, "changed.bc");
    Strings arguments = {0};
    Pass pipeline = {0};
    task_front_end_arguments(task, raw, &arguments);
    bool ran = task_run(task, &arguments, NULL, error) &&
               (!edited || task_pipeline(task, &(Strings){0}, &plan->edits, &pipeline, error));
    task_passes_arguments(raw, changed, &arguments);
    if (edited) {
        task_add_early(task, &pipeline, &plan->hidden, &arguments);
        task_add_late(task, &pipeline, &plan->hidden, &plan->edits, &arguments);
    } else {
        strings_add_all(&arguments, &plan->first_steps);
    }
    ran = task_run(task, &arguments, NULL, error) && ran;
    ran = (edited ? write_optimised : optimise_and_write)(task, changed, error) && ran;
    pipeline_release(&pipeline);
    file_remove(raw);
    file_remove(changed);
    free(raw);
    free(changed);
    return ran;
}

static bool run_task(const ToolInvocation *task, Error *error) {
    const Plan *plan = task->plan;
    bool edited = edits_matter(&plan->edits) || plan->profiled_steps.count;
    if (plan->whole || plan->piece_count)
        return partitions_compile(task, error);
    if (edited || plan->first_steps.count)
        return run_in_steps(task, edited, error);
    if (plan->compiler_kind == COMPILER_GCC && plan->profile)
        return run_gcc_with_profile(task, error);
    return run_compiler(task, NULL, error);
}

bool apply_plan(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                CompileResult *applied, Error *error) {
    *applied = (CompileResult){.succeeded = true};
    bool ran = run_task(&(ToolInvocation){call, plan, place, applied}, error);
    applied->stale |= plan->profile && strstr(buffer_text(&applied->printed), "hash mismatch");
    applied->stale_decisions =
        strstr(buffer_text(&applied->printed), STALE_DECISIONS_WORDS) != NULL;
    return ran;
}

char *compile_result_diagnostic(const CompileResult *applied) {
    const char *text = buffer_text(&applied->printed), *line = strstr(text, "undefined");
    line = line ? line : strstr(text, "error");
    while (line && line > text && line[-1] != '\n')
        line--;
    if (!line)
        line = *text ? text : "it was killed, or took too long or too much memory";
    return text_slice(line, strcspn(line, "\n"));
}

void compile_result_release(CompileResult *applied) {
    buffer_release(&applied->printed);
    exclusions_release(&applied->exclusions);
}

bool apply_ask_pipeline(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                        Pass *pipeline, Error *error) {
    CompileResult applied = {.succeeded = true};
    bool ran = task_pipeline(&(ToolInvocation){call, plan, place, &applied}, &(Strings){0},
                             &(Edits){0}, pipeline, error);
    buffer_release(&applied.printed);
    return ran;
}

bool apply_front_end(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                     CompileResult *applied, Error *error) {
    *applied = (CompileResult){.succeeded = true};
    ToolInvocation task = {call, plan, place, applied};
    Strings arguments = {0};
    task_front_end_arguments(&task, call->output, &arguments);
    return task_run(&task, &arguments, NULL, error);
}

bool apply_outline(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                   CompileResult *applied, Error *error) {
    *applied = (CompileResult){.succeeded = true};
    ToolInvocation task = {call, plan, place, applied};
    char *raw = path_join(place->scratch, "outline.bc");
    Strings arguments = {0};
    task_front_end_arguments(&task, raw, &arguments);
    strings_add(&arguments, "-gline-tables-only");
    bool ran = task_run(&task, &arguments, NULL, error);
    task_passes_arguments(raw, "/dev/null", &arguments);
    strings_adopt(&arguments, text_format("--tag=%s", plan->name));
    strings_add_each(&arguments, "--settle", "--list", NULL);
    ran = task_run(&task, &arguments, place->listing, error) && ran;
    free(raw);
    return ran;
}
