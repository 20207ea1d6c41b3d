#include "compile/invoke.h"

#include "compile/cache.h"
#include "compile/pass_filter.h"
#include "compile/pass_order.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool task_is_for_diagnostics(const char *argument) {
    static const char *const dropped[] = {
        "-W*", "-w", "-pedantic*", QUIET_FLAG, "-fcolor-diagnostics", "-fno-color-diagnostics",
        NULL};
    static const char *const kept[] = {"-Wl,*", "-Wp,*", "-Wa,*", NULL};
    return text_among(argument, dropped) && !text_among(argument, kept);
}

// The user chose their warnings for their own compiler, and the other one may not know them.
static void add_call(const ToolInvocation *task, unsigned roles, Strings *arguments) {
    const CompilerCommand *call = task->call;
    const char *program = task->plan->program;
    strings_add(arguments, program ? program : call->arguments.items[0]);
    for (int i = 1; i < call->arguments.count; i++)
        if ((call->roles[i] & roles) &&
            !(program && task_is_for_diagnostics(call->arguments.items[i])))
            strings_add(arguments, call->arguments.items[i]);
    if (program && task->plan->compiler_kind == COMPILER_CLANG)
        strings_add(arguments, QUIET_FLAG);
}

static void add_clang_flags(const ToolInvocation *task, Strings *arguments) {
    const Plan *plan = task->plan;
    if (plan->lto && !plan->whole)
        strings_adopt(arguments,
                      text_format("-flto=%s", recipe_value(plan->recipe, NULL, KNOB_LTO)));
    else if (plan->whole || plan->piece_count)
        strings_add(arguments, "-fno-lto");
    for (int i = 0; i < plan->hidden.count; i++) {
        if (task->call->links)
            strings_adopt(arguments, text_format("-Wl,-mllvm,%s", plan->hidden.items[i]));
        else
            strings_add_each(arguments, "-mllvm", plan->hidden.items[i], NULL);
    }
    if (plan->profile) {
        strings_adopt(arguments, text_format("-fprofile-use=%s", plan->profile));
        strings_add_each(arguments, "-Wbackend-plugin", "-Wno-error=backend-plugin", NULL);
    }
    // A decision may keep a `#pragma clang loop` from taking effect, or crash the compiler.
    strings_add_each(arguments, "-Wno-pass-failed", "-fno-crash-diagnostics", NULL);
}

// Many of GCC's warnings come from its optimiser, and so come and go with any decision.
static void add_gcc_flags(const ToolInvocation *task, Strings *arguments) {
    strings_add_all(arguments, &task->plan->hidden);
    strings_add(arguments, task->call->links ? "-w" : "-Wno-error");
    if (task->plan->lto)
        strings_add_each(arguments, "-flto", "-fno-fat-lto-objects", NULL);
}

void task_arguments(const ToolInvocation *task, unsigned roles, Strings *arguments) {
    add_call(task, roles, arguments);
    strings_add_all(arguments, &task->plan->flags);
    if (!plan_is_empty(task->plan))
        (task->plan->compiler_kind == COMPILER_GCC ? add_gcc_flags : add_clang_flags)(task,
                                                                                      arguments);
}

void task_bitcode_arguments(const ToolInvocation *task, Strings *arguments) {
    task_arguments(task, ROLE_OPTION, arguments);
    strings_add_each(arguments, QUIET_FLAG, "-c", "-x", "ir", NULL);
}

void task_front_end_arguments(const ToolInvocation *task, const char *bitcode, Strings *arguments) {
    task_arguments(task, ROLE_ANY & ~ROLE_OUTPUT, arguments);
    call_pin_dependencies(task->call, task->call->output, arguments);
    // Under LTO clang would add a summary, and the flags that go with one, too early.
    strings_add_each(arguments, "-Xclang", "-disable-llvm-passes", "-Xclang", "-emit-llvm-uselists",
                     "-emit-llvm", "-o", bitcode, "-fno-lto", NULL);
}

void task_passes_arguments(const char *from, const char *to, Strings *arguments) {
    strings_adopt(arguments, path_of_part("honecc-passes"));
    strings_add_each(arguments, from, to, NULL);
}

static void add_options(const CompilerCommand *call, const Strings *options, Strings *steps) {
    for (int i = 1; i + 1 < call->arguments.count; i++)
        if (text_equal(call->arguments.items[i], "-mllvm") &&
            call->arguments.items[i + 1][0] == '-')
            strings_add(steps, call->arguments.items[i + 1]);
    strings_add_all(steps, options);
}

static void add_half(const Pass *pipeline, bool early, Strings *steps) {
    Buffer halves[2] = {0};
    pipeline_print(pipeline, &halves[true], &halves[false]);
    strings_adopt(steps, buffer_take(&halves[early]));
    buffer_release(&halves[!early]);
}

// The early inliner's thresholds must be exact, or the profile no longer fits. It has none for cold
// calls, so those are set as high as any other.
void task_add_early(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
                    Strings *steps) {
    const Plan *plan = task->plan;
    bool for_size = plan->level == 's' || plan->level == 'z';
    strings_add_all(steps, &plan->first_steps);
    add_options(task->call, options, steps);
    if (plan->profile) {
        strings_adopt(steps, text_format("-pgo-test-profile-file=%s", plan->profile));
        strings_add_each(steps, "-inline-threshold=75", "-inline-cold-callsite-threshold=325",
                         "-inlinecold-threshold=325",
                         for_size ? "-inlinehint-threshold=75" : "-inlinehint-threshold=325", NULL);
    }
    add_half(pipeline, true, steps);
    strings_add_all(steps, &plan->profiled_steps);
}

static void add_formulas(const Edits *edits, const char *when, Strings *steps) {
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        if (edits->formulas[i])
            strings_adopt(steps,
                          text_format("--%s=%s=%s", when, heuristics[i].knob, edits->formulas[i]));
}

void task_add_late(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
                   const Edits *edits, Strings *steps) {
    pipeline_add_thresholds(task->plan->level, steps);
    add_options(task->call, options, steps);
    PassOrder ordering;
    pass_order_init(&ordering, pipeline);
    add_formulas(edits, "before", steps);
    if (edits->order && ordering.places.count)
        pass_order_add_all(&ordering, edits->order, steps);
    else if (edits->skim)
        pass_filter_add_all(pipeline, steps);
    else
        add_half(pipeline, false, steps);
    add_formulas(edits, "after", steps);
    pass_order_release(&ordering);
}

bool task_run(const ToolInvocation *task, Strings *arguments, Buffer *output, Error *error) {
    bool ran = true;
    if (task->applied->succeeded) {
        char *overflow = path_join(task->place->scratch, "arguments");
        Job job = task->place->how;
        Outcome outcome = {0};
        ran = response_shorten(arguments, overflow, error);
        job.argv = arguments->items;
        job.errors = capture_open();
        job.output = output ? capture_open() : job.output;
        ran = ran && process_run(&job, &outcome, error);
        capture_close(job.errors, &task->applied->printed);
        if (output)
            capture_close(job.output, output);
        task->applied->status = outcome.status;
        task->applied->succeeded = ran && outcome.status == 0;
        free(overflow);
    }
    strings_release(arguments);
    return ran;
}

char *task_path(const ToolInvocation *task, const char *name) {
    const char *folder = task->place->how.folder;
    return folder ? path_join(folder, name) : text_copy(name);
}

// The file appears whole, but a build's output need not outlast a crash of the machine.
bool task_deliver(const ToolInvocation *task, const char *path, Error *error) {
    if (!task->applied->succeeded)
        return true;
    char *output = task_path(task, task->call->output);
    char *draft = text_format("%s.%d.new", output, (int)gettid());
    bool delivered = file_copy(path, draft, error) &&
                     (rename(draft, output) == 0 || error_system(error, "cannot write %s", output));
    if (!delivered)
        file_remove(draft);
    free(draft);
    free(output);
    return delivered;
}

bool task_pipeline(const ToolInvocation *task, const Strings *options, const Edits *edits,
                   Pass *pipeline, Error *error) {
    Strings arguments = {0};
    task_bitcode_arguments(task, &arguments);
    for (int i = 0; i < options->count; i++)
        strings_add_each(&arguments, "-mllvm", options->items[i], NULL);
    strings_add_each(&arguments, "/dev/null", "-o", "/dev/null", "-w", "-mllvm",
                     "-print-pipeline-passes", NULL);
    CachedStep stage;
    Error unreadable;
    *pipeline = (Pass){0};
    bool ran = cached_run(task, &arguments, &stage, error);
    task->applied->succeeded = task->applied->succeeded &&
                               pipeline_parse(buffer_text(&stage.printed), pipeline, &unreadable);
    for (int i = 0; i < edits->count; i++)
        pipeline_edit(pipeline, &edits->items[i]);
    cached_step_release(&stage);
    return ran;
}
