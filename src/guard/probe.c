#include "guard/probe.h"

#include "elf/object.h"

#include <stdlib.h>
#include <string.h>

// The user's own compiler keeps most of its warning flags, since some turn an error into a warning.
static bool is_dropped(const char *argument, bool for_other_compiler) {
    if (for_other_compiler)
        return invoke_is_for_diagnostics(argument);
    return text_among(argument, LIST("-Werror*", "-pedantic-errors", "-w"));
}

void probe_select_arguments(const CompilerCommand *call, unsigned roles, const char *program,
                            Strings *arguments) {
    strings_add(arguments, program ? program : call->arguments.items[0]);
    for (int i = 1; i < call->arguments.count; i++) {
        const char *argument = call->arguments.items[i];
        if (call->roles[i] & roles && !is_dropped(argument, program != NULL))
            strings_add(arguments, argument);
    }
}

void probe_trust_headers(const CompilerCommand *call, Strings *arguments) {
    if (call->compiler_kind == COMPILER_CLANG && call_has_option(call, LIST("-include*")))
        strings_add_each(arguments, "-Xclang", "-fno-validate-pch", NULL);
}

// Releases `arguments`.
static bool run(const ToolInvocation *task, Strings *arguments, CompileProbe *probe, Error *error) {
    if (task->call->own_lto)
        strings_add(arguments, "-fno-lto");
    strings_add_each(arguments, "-o", STEP_OUTPUT, NULL);
    CompileResult result = {.succeeded = true};
    CachedStep step;
    ToolInvocation probe_task = *task;
    probe_task.result = &result;
    bool ran = cached_run(&probe_task, arguments, &step, error);
    compile_result_add_seconds(task->result, &result);
    task->result->checking += result.spared;
    *probe = (CompileProbe){.succeeded = result.succeeded,
                            .output = text_copy(step.output),
                            .content = {.data = ""},
                            .diagnostics = result.printed};
    if (ran && *probe->output)
        ran = file_map(probe->output, &probe->content, error);
    cached_step_release(&step);
    return ran;
}

bool probe_run(const ToolInvocation *task, const char *program, const char *const *mode,
               const Strings *more, CompileProbe *probe, Error *error) {
    const CompilerCommand *call = task->call;
    Strings arguments = {0};
    probe_select_arguments(call, ROLE_OPTION | ROLE_SOURCE | ROLE_LANGUAGE, program, &arguments);
    if (!program)
        probe_trust_headers(call, &arguments);
    for (; *mode; mode++)
        strings_add(&arguments, *mode);
    if (more)
        strings_add_all(&arguments, more);
    return run(task, &arguments, probe, error);
}

// The passes run in a step of their own, which reads no source and so can be reused (cache.h).
bool probe_print_ir(const ToolInvocation *task, const Strings *more, bool optimised,
                    CompileProbe *probe, Error *error) {
    CompileProbe raw;
    bool ran = probe_run(task, NULL, LIST(PROBE_BITCODE), more, &raw, error);
    if (!ran || !raw.succeeded) {
        *probe = raw;
        return ran;
    }
    Strings arguments = {0};
    probe_select_arguments(task->call, ROLE_OPTION, NULL, &arguments);
    if (more)
        strings_add_all(&arguments, more);
    if (!optimised)
        strings_add_each(&arguments, "-Xclang", "-disable-llvm-passes", NULL);
    strings_add_each(&arguments, QUIET_FLAG, "-S", "-emit-llvm", "-w", "-g0", "-x", "ir",
                     raw.output, NULL);
    probe_release(&raw);
    return run(task, &arguments, probe, error);
}

void probe_release(CompileProbe *probe) {
    free(probe->output);
    mapping_release(&probe->content);
    buffer_release(&probe->diagnostics);
    *probe = (CompileProbe){0};
}

bool probe_has(const CompileProbe *probe, const char *text) {
    return probe->content.size &&
           memmem(probe->content.data, probe->content.size, text, strlen(text));
}

bool probe_changes_code(const ToolInvocation *task, const char *program, const Strings *flags,
                        bool *changes, Error *error) {
    CompileProbe with = {0}, without = {0};
    // The user's own object saves the second probe, if it is this compiler's machine code.
    bool has_own = !program && task->context->plain && !task->call->own_lto;
    bool ran = probe_run(task, program, LIST("-c", "-w"), flags, &with, error);
    if (ran && !has_own)
        ran = probe_run(task, program, LIST("-c", "-w"), NULL, &without, error);
    Image flagged, plain;
    image_view(with.content, &flagged);
    if (has_own)
        image_open(task->context->plain, &plain);
    else
        image_view(without.content, &plain);
    image_read_symbols(&flagged);
    image_read_symbols(&plain);
    *changes = !with.succeeded || !object_has_same_code(&flagged, &plain);
    image_release(&flagged);
    image_release(&plain);
    probe_release(&with);
    probe_release(&without);
    return ran;
}
