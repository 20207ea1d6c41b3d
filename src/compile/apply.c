#include "compile/apply.h"

#include "compile/cache.h"
#include "compile/gcc_profile.h"
#include "compile/partition.h"
#include "compile/passes.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static ToolInvocation start(const CompilerCommand *call, const Plan *plan,
                            const CompileContext *context, CompileResult *result) {
    *result = (CompileResult){.succeeded = true};
    return (ToolInvocation){.call = call, .plan = plan, .context = context, .result = result};
}

static bool run_compiler(const ToolInvocation *task, Error *error) {
    Strings arguments = {0};
    invoke_arguments(task, ROLE_ANY, &arguments);
    return invoke_run(task, &arguments, NULL, error);
}

static bool run_front_end(const ToolInvocation *task, const char *bitcode, Error *error) {
    Strings arguments = {0};
    invoke_front_end_arguments(task, bitcode, &arguments);
    return invoke_run(task, &arguments, NULL, error);
}

static bool run_first_steps(const ToolInvocation *task, const char *from, const char *to,
                            Error *error) {
    Strings arguments = {0};
    passes_start_arguments(task->plan, from, to, &arguments);
    strings_add_all(&arguments, &task->plan->arguments.first_steps);
    return invoke_run(task, &arguments, NULL, error);
}

static bool run_pipeline(const ToolInvocation *task, const char *from, const char *to,
                         Error *error) {
    const Plan *plan = task->plan;
    Pass pipeline;
    bool ran = passes_query_pipeline(task, &(Strings){0}, &plan->edits, &pipeline, error);
    if (ran) {
        Strings arguments = {0};
        passes_start_arguments(task->plan, from, to, &arguments);
        passes_add_early(task, &pipeline, &plan->arguments.backend, &arguments);
        passes_add_late(task, &pipeline, &plan->arguments.backend, &plan->edits, &arguments);
        ran = invoke_run(task, &arguments, NULL, error);
    }
    pipeline_release(&pipeline);
    return ran;
}

// Clang writes the object, because LLVM's C API puts constructors where lld never runs them. Clang
// writes bitcode for LTO only at the end of a pipeline, and that of -O0 changes nothing.
static bool write_optimised(const ToolInvocation *task, const char *bitcode, Error *error) {
    Plan plan = *task->plan;
    if (plan.lto)
        plan.arguments.profile = (Strings){0};
    Strings arguments = {0};
    invoke_bitcode_arguments(&(ToolInvocation){.call = task->call, .plan = &plan}, &arguments);
    strings_add_each(&arguments, bitcode, "-o", task->call->output, NULL);
    if (plan.lto)
        strings_add(&arguments, "-O0");
    else
        strings_add_each(&arguments, "-Xclang", "-disable-llvm-passes", NULL);
    return invoke_run(task, &arguments, NULL, error);
}

static bool optimise_and_write(const ToolInvocation *task, const char *bitcode, Error *error) {
    Strings arguments = {0};
    invoke_bitcode_arguments(task, &arguments);
    strings_add_each(&arguments, bitcode, "-o", task->call->output, NULL);
    return invoke_run(task, &arguments, NULL, error);
}

// Whether honecc-passes must run the whole pipeline, and not only the steps before it.
static bool replaces_pipeline(const Plan *plan) {
    return edits_matter(&plan->edits) || plan->arguments.profiled_steps.count;
}

static bool compile_through(const ToolInvocation *task, const char *raw, const char *changed,
                            Error *error) {
    if (!run_front_end(task, raw, error))
        return false;
    if (replaces_pipeline(task->plan)) {
        if (!run_pipeline(task, raw, changed, error))
            return false;
        return write_optimised(task, changed, error);
    }
    if (!run_first_steps(task, raw, changed, error))
        return false;
    return optimise_and_write(task, changed, error);
}

static bool compile_by_bitcode(const ToolInvocation *task, Error *error) {
    char *raw = path_join(task->context->scratch, "raw.bc");
    char *changed = path_join(task->context->scratch, "changed.bc");
    bool ran = compile_through(task, raw, changed, error);
    file_remove(raw);
    file_remove(changed);
    free(raw);
    free(changed);
    return ran;
}

static bool compile(const ToolInvocation *task, Error *error) {
    const Plan *plan = task->plan;
    if (plan_is_partitioned(plan))
        return partitions_compile(task, error);
    if (replaces_pipeline(plan) || plan->arguments.first_steps.count)
        return compile_by_bitcode(task, error);
    if (plan->compiler_kind == COMPILER_GCC && plan->profile)
        return gcc_profile_compile(task, error);
    return run_compiler(task, error);
}

// Clang's words are "(hash mismatch) NAME Hash = …", where a static function's name is FILE;NAME.
static void note_stale_functions(const char *printed, CompileResult *result) {
    static const char words[] = "hash mismatch) ";
    for (const char *at = strstr(printed, words); at; at = strstr(at, words)) {
        at += strlen(words);
        if (at[strcspn(at, "; \n")] == ';')
            at = strchr(at, ';') + 1;
        compile_result_add_stale(result, at, strcspn(at, " \n"));
    }
}

bool apply_plan(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                CompileResult *result, Error *error) {
    ToolInvocation task = start(call, plan, context, result);
    bool ran = compile(&task, error);
    const char *printed = buffer_text(&result->printed);
    if (plan->profile)
        note_stale_functions(printed, result);
    result->stale_decisions = strstr(printed, STALE_DECISIONS_WORDS) != NULL;
    return ran;
}

bool apply_ask_pipeline(const CompilerCommand *call, const Plan *plan,
                        const CompileContext *context, Pass *pipeline, Error *error) {
    CompileResult result;
    ToolInvocation task = start(call, plan, context, &result);
    bool ran = passes_query_pipeline(&task, &(Strings){0}, &(Edits){0}, pipeline, error);
    compile_result_release(&result);
    return ran;
}

bool apply_front_end(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                     CompileResult *result, Error *error) {
    ToolInvocation task = start(call, plan, context, result);
    return run_front_end(&task, call->output, error);
}

bool apply_counts(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                  CompileResult *result, Error *error) {
    ToolInvocation task = start(call, plan, context, result);
    return gcc_profile_write_counts(&task, call->output, error);
}

bool apply_outline(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                   CompileResult *result, Error *error) {
    ToolInvocation task = start(call, plan, context, result);
    char *raw = path_join(context->scratch, "outline.bc");
    Strings arguments = {0};
    invoke_front_end_arguments(&task, raw, &arguments);
    strings_add(&arguments, "-gline-tables-only");
    bool ran = invoke_run(&task, &arguments, NULL, error);
    if (ran) {
        passes_start_arguments(plan, raw, "/dev/null", &arguments);
        strings_adopt(&arguments, text_format("--tag=%s", plan->name));
        strings_add_each(&arguments, "--settle", "--list", NULL);
        ran = invoke_run(&task, &arguments, context->listing, error);
    }
    free(raw);
    return ran;
}
