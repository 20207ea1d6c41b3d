#include "compile/passes.h"

#include "compile/cache.h"
#include "compile/pass_filter.h"
#include "compile/pass_order.h"
#include "recipe/compilers.h"
#include "util/path.h"

bool passes_query_pipeline(const ToolInvocation *task, const Strings *options, const Edits *edits,
                           Pass *pipeline, Error *error) {
    Strings arguments = {0};
    invoke_bitcode_arguments(task, &arguments);
    for (int i = 0; i < options->count; i++)
        strings_add_each(&arguments, "-mllvm", options->items[i], NULL);
    strings_add_each(&arguments, "/dev/null", "-o", "/dev/null", "-w", "-mllvm",
                     "-print-pipeline-passes", NULL);
    CachedStep step;
    Error unreadable;
    *pipeline = (Pass){0};
    bool ran = cached_run(task, &arguments, &step, error);
    if (task->result->succeeded)
        task->result->succeeded = pipeline_parse(buffer_text(&step.printed), pipeline, &unreadable);
    for (int i = 0; i < edits->count; i++)
        pipeline_edit(pipeline, &edits->items[i]);
    cached_step_release(&step);
    return ran;
}

// The latest LLVM can read the bitcode of any earlier clang, though that clang cannot read its own.
void passes_start_arguments(const Plan *plan, const char *from, const char *to,
                            Strings *arguments) {
    strings_adopt(arguments, plan->runs_passes ? compiler_passes_path(recipe_compiler(plan->recipe))
                                               : path_of_helper("honecc-passes"));
    strings_add_each(arguments, from, to, NULL);
}

// The user's own options for LLVM come first.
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
void passes_add_early(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
                      Strings *steps) {
    const Plan *plan = task->plan;
    bool for_size = plan->level == 's' || plan->level == 'z';
    strings_add_all(steps, &plan->arguments.first_steps);
    add_options(task->call, options, steps);
    if (plan->profile) {
        strings_adopt(steps, text_format("-pgo-test-profile-file=%s", plan->profile->path));
        strings_add_each(steps, "-inline-threshold=75", "-inline-cold-callsite-threshold=325",
                         "-inlinecold-threshold=325",
                         for_size ? "-inlinehint-threshold=75" : "-inlinehint-threshold=325", NULL);
    }
    add_half(pipeline, true, steps);
    strings_add_all(steps, &plan->arguments.profiled_steps);
}

static void add_formulas(const Edits *edits, const char *when, Strings *steps) {
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        if (edits->formulas[i])
            strings_adopt(steps,
                          text_format("--%s=%s=%s", when, heuristics[i].knob, edits->formulas[i]));
}

void passes_add_late(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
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
