#include "compile/apply.h"

#include "base/file.h"
#include "base/path.h"
#include "compile/response.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Call *call;
    const Plan *plan;
    const Job *how;
    const char *scratch;
    Applied *applied;
} Task;

static void add_plan(const Call *call, const Plan *plan, Strings *arguments) {
    strings_add_all(arguments, &plan->flags);
    if (plan->fat)
        strings_add(arguments, "-ffat-lto-objects");
    for (int i = 0; i < plan->hidden.count; i++) {
        if (call->links)
            strings_adopt(arguments, text_format("-Wl,-mllvm,%s", plan->hidden.items[i]));
        else
            strings_add_each(arguments, "-mllvm", plan->hidden.items[i], NULL);
    }
    if (plan->profile) {
        strings_adopt(arguments, text_format("-fprofile-use=%s", plan->profile));
        strings_add_each(arguments, "-Wbackend-plugin", "-Wno-error=backend-plugin", NULL);
    }
    // A decision may keep a `#pragma clang loop` from taking effect, or crash the compiler.
    if (!plan_is_empty(plan))
        strings_add_each(arguments, "-Wno-pass-failed", "-fno-crash-diagnostics", NULL);
}

// Runs and releases `arguments`, unless an earlier step has failed.
static bool run_step(const Task *task, Strings *arguments, Error *error) {
    bool ran = true;
    if (task->applied->succeeded) {
        char *overflow = path_join(task->scratch, "arguments");
        Job job = *task->how;
        Outcome outcome = {0};
        ran = response_shorten(arguments, overflow, error);
        job.argv = arguments->items;
        job.errors = capture_open();
        ran = ran && process_run(&job, &outcome, error);
        capture_close(job.errors, &task->applied->printed);
        task->applied->succeeded = ran && outcome.status == 0;
        free(overflow);
    }
    strings_release(arguments);
    return ran;
}

static bool run_clang(const Task *task, Error *error) {
    Strings arguments = {0};
    call_select(task->call, ROLE_ANY, &arguments);
    add_plan(task->call, task->plan, &arguments);
    return run_step(task, &arguments, error);
}

// The user's options and the plan's, for a step that reads bitcode instead of the source.
static void add_for_bitcode(const Call *call, const Plan *plan, Strings *arguments) {
    call_select(call, ROLE_OPTION, arguments);
    add_plan(call, plan, arguments);
    strings_add_each(arguments, "-Qunused-arguments", "-c", "-x", "ir", NULL);
}

bool apply_ask_pipeline(const Call *call, const Plan *plan, const Job *how, Pass *pipeline,
                        Error *error) {
    Strings arguments = {0};
    add_for_bitcode(call, plan, &arguments);
    strings_add_each(&arguments, "/dev/null", "-o", "/dev/null", "-w", "-mllvm",
                     "-print-pipeline-passes", NULL);
    Job job = *how;
    job.argv = arguments.items;
    Outcome outcome;
    Buffer text = {0};
    bool asked = process_capture(&job, &outcome, &text, error) &&
                 pipeline_parse(buffer_text(&text), pipeline, error);
    buffer_release(&text);
    strings_release(&arguments);
    return asked;
}

static bool run_front_end(const Task *task, const char *bitcode, Error *error) {
    Strings arguments = {0};
    call_select(task->call, ROLE_ANY & ~ROLE_OUTPUT, &arguments);
    call_pin_dependencies(task->call, task->call->output, &arguments);
    add_plan(task->call, task->plan, &arguments);
    strings_add_each(&arguments, "-Xclang", "-disable-llvm-passes", "-Xclang",
                     "-emit-llvm-uselists", "-emit-llvm", "-o", bitcode, NULL);
    // Under LTO clang would add a summary, and the flags that go with one, too early.
    strings_add_each(&arguments, "-fno-lto", NULL);
    return run_step(task, &arguments, error);
}

// A pipeline's text does not hold the inliner's thresholds, so they are given as options. The
// early inliner's must be exact, or the profile no longer fits.
static void add_early_thresholds(const Plan *plan, Strings *arguments) {
    bool for_size = plan->level == 's' || plan->level == 'z';
    strings_add_each(arguments, "-inline-threshold=75", "-inline-cold-callsite-threshold=75",
                     "-inlinecold-threshold=75",
                     for_size ? "-inlinehint-threshold=75" : "-inlinehint-threshold=325", NULL);
}

static void add_late_thresholds(const Plan *plan, Strings *arguments) {
    bool highest = plan->level == '3' || plan->level == 'f';
    int threshold = highest ? 250 : plan->level == 's' ? 50 : plan->level == 'z' ? 5 : 225;
    strings_adopt(arguments, text_format("-inline-threshold=%d", threshold));
    strings_add_each(arguments, "-inline-cold-callsite-threshold=45", "-inlinecold-threshold=45",
                     "-inlinehint-threshold=325", NULL);
    if (highest)
        strings_add(arguments, "-locally-hot-callsite-threshold=525");
}

static void add_users_hidden(const Call *call, Strings *arguments) {
    for (int i = 1; i + 1 < call->arguments.count; i++)
        if (text_equal(call->arguments.items[i], "-mllvm") &&
            call->arguments.items[i + 1][0] == '-')
            strings_add(arguments, call->arguments.items[i + 1]);
}

static bool run_passes(const Task *task, const char *from, const char *to, Error *error) {
    const Plan *plan = task->plan;
    Pass pipeline;
    if (!apply_ask_pipeline(task->call, plan, task->how, &pipeline, error)) {
        task->applied->succeeded = false;
        return error->kind == ERROR_MACHINE;
    }
    for (int i = 0; i < plan->edit_count; i++)
        pipeline_edit(&pipeline, &plan->edits[i]);
    Buffer early = {0}, late = {0};
    pipeline_print(&pipeline, &early, &late);
    pipeline_release(&pipeline);

    Strings arguments = {0};
    strings_adopt(&arguments, path_of_part("honecc-passes"));
    strings_add_each(&arguments, from, to, NULL);
    add_users_hidden(task->call, &arguments);
    strings_add_all(&arguments, &plan->hidden);
    if (plan->profile) {
        strings_adopt(&arguments, text_format("-pgo-test-profile-file=%s", plan->profile));
        add_early_thresholds(plan, &arguments);
    }
    strings_adopt(&arguments, buffer_take(&early));
    add_late_thresholds(plan, &arguments);
    add_users_hidden(task->call, &arguments);
    strings_add_all(&arguments, &plan->hidden);
    strings_adopt(&arguments, buffer_take(&late));
    return run_step(task, &arguments, error);
}

// Clang writes the object, because LLVM's C API puts constructors where lld never runs them.
static bool run_code_generator(const Task *task, const char *bitcode, Error *error) {
    Strings arguments = {0};
    add_for_bitcode(task->call, task->plan, &arguments);
    strings_add_each(&arguments, bitcode, "-o", task->call->output, "-Xclang",
                     "-disable-llvm-passes", "-fno-lto", NULL);
    return run_step(task, &arguments, error);
}

static bool run_pipeline(const Task *task, Error *error) {
    char *raw = path_join(task->scratch, "raw.bc"),
         *optimised = path_join(task->scratch, "optimised.bc");
    bool ran = run_front_end(task, raw, error) && run_passes(task, raw, optimised, error) &&
               run_code_generator(task, optimised, error);
    file_remove(raw);
    file_remove(optimised);
    free(raw);
    free(optimised);
    return ran;
}

// Takes the profile's complaints out of the diagnostics, and out of clang's count of them.
static void hide_mismatches(Applied *applied) {
    Buffer kept = {0};
    long hidden = 0;
    for (const char *at = buffer_text(&applied->printed); *at;) {
        size_t length = strcspn(at, "\n");
        length += at[length] == '\n';
        char *line = text_slice(at, length), *rest;
        // Colour is switched off at the start of the next line.
        const char *start = text_starts(line, "\033[0m") ? line + 4 : line;
        long count = strtol(start, &rest, 10);
        if (strstr(line, "hash mismatch") || strstr(line, "[-Wbackend-plugin]")) {
            applied->stale = true;
            hidden += strstr(line, "[-Wbackend-plugin]") != NULL;
        } else if (!hidden || !text_starts(rest, " warning") || !text_ends(rest, " generated.\n")) {
            buffer_add(&kept, line);
        } else if (count > hidden) {
            buffer_format(&kept, "%.*s%ld warning%s generated.\n", (int)(start - line), line,
                          count - hidden, count - hidden > 1 ? "s" : "");
        }
        free(line);
        at += length;
    }
    buffer_release(&applied->printed);
    applied->printed = kept;
}

bool apply_plan(const Call *call, const Plan *plan, const Job *how, const char *scratch,
                Applied *applied, Error *error) {
    *applied = (Applied){.succeeded = true};
    Task task = {call, plan, how, scratch, applied};
    bool ran = plan->edit_count ? run_pipeline(&task, error) : run_clang(&task, error);
    if (plan->profile)
        hide_mismatches(applied);
    return ran;
}
