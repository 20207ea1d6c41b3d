#include "compile/invoke.h"

#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int find_partition(const PartitionCode *code, Hash function) {
    int index = 0;
    while (index < code->count && code->functions[index] != function)
        index++;
    return index;
}

void partition_code_add(PartitionCode *code, Hash function, Hash object) {
    int index = find_partition(code, function);
    if (index == MOST_HASHED_PARTITIONS)
        return;
    if (index == code->count)
        code->functions[code->count++] = function;
    code->hashes[index] += object;
}

void partition_code_add_all(PartitionCode *code, const PartitionCode *more) {
    for (int i = 0; i < more->count; i++)
        partition_code_add(code, more->functions[i], more->hashes[i]);
}

Hash partition_code_of(const PartitionCode *code, Hash function) {
    int index = find_partition(code, function);
    return index < code->count ? code->hashes[index] : 0;
}

bool invoke_is_for_diagnostics(const char *argument) {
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
            !(program && invoke_is_for_diagnostics(call->arguments.items[i])))
            strings_add(arguments, call->arguments.items[i]);
    if (program && task->plan->compiler_kind == COMPILER_CLANG)
        strings_add(arguments, QUIET_FLAG);
}

static void add_clang_flags(const ToolInvocation *task, Strings *arguments) {
    const PlanArguments *planned = &task->plan->arguments;
    strings_add_all(arguments, &planned->lto);
    for (int i = 0; i < planned->backend.count; i++) {
        if (task->call->links)
            strings_adopt(arguments, text_format("-Wl,-mllvm,%s", planned->backend.items[i]));
        else
            strings_add_each(arguments, "-mllvm", planned->backend.items[i], NULL);
    }
    strings_add_all(arguments, &planned->profile);
    // A decision may keep a `#pragma clang loop` from taking effect, or crash the compiler.
    strings_add_each(arguments, "-Wno-pass-failed", "-fno-crash-diagnostics", NULL);
}

// The flags for the profile are left to gcc_profile.c, since not every source has counts.
static void add_gcc_flags(const ToolInvocation *task, Strings *arguments) {
    const PlanArguments *planned = &task->plan->arguments;
    strings_add_all(arguments, &planned->backend);
    // Many of GCC's warnings come from its optimiser, and so come and go with any decision.
    strings_add(arguments, task->call->links ? "-w" : "-Wno-error");
    strings_add_all(arguments, &planned->lto);
}

void invoke_arguments(const ToolInvocation *task, unsigned roles, Strings *arguments) {
    add_call(task, roles, arguments);
    strings_add_all(arguments, &task->plan->arguments.flags);
    if (plan_is_empty(task->plan))
        return;
    if (task->plan->compiler_kind == COMPILER_GCC)
        add_gcc_flags(task, arguments);
    else
        add_clang_flags(task, arguments);
}

void invoke_bitcode_arguments(const ToolInvocation *task, Strings *arguments) {
    invoke_arguments(task, ROLE_OPTION, arguments);
    strings_add_each(arguments, QUIET_FLAG, "-c", "-x", "ir", NULL);
}

void invoke_front_end_arguments(const ToolInvocation *task, const char *bitcode,
                                Strings *arguments) {
    invoke_arguments(task, ROLE_ANY & ~ROLE_OUTPUT, arguments);
    call_pin_dependencies(task->call, task->call->output, arguments);
    // Under LTO clang would add a summary, and the flags that go with one, too early.
    strings_add_each(arguments, "-Xclang", "-disable-llvm-passes", "-Xclang", "-emit-llvm-uselists",
                     "-emit-llvm", "-o", bitcode, "-fno-lto", NULL);
}

void invoke_substitute(Strings *arguments, const char *placeholder, const char *path) {
    int index = strings_find(arguments, placeholder);
    if (index < 0)
        return;
    free(arguments->items[index]);
    arguments->items[index] = text_copy(path);
}

static bool run_tool(const ToolInvocation *task, const Strings *arguments, Buffer *output,
                     Error *error) {
    Job job = task->context->how;
    job.argv = arguments->items;
    job.errors = capture_open();
    if (output)
        job.output = capture_open();
    Outcome outcome = {0};
    bool ran = process_run(&job, &outcome, error);
    capture_close(job.errors, &task->result->printed);
    if (output)
        capture_close(job.output, output);
    task->result->status = outcome.status;
    return ran;
}

bool invoke_run(const ToolInvocation *task, Strings *arguments, Buffer *output, Error *error) {
    CompileResult *result = task->result;
    if (!result->succeeded) {
        strings_release(arguments);
        return true;
    }
    char *response_file = path_join(task->context->scratch, "arguments");
    bool ran = response_shorten(arguments, response_file, error);
    if (ran)
        ran = run_tool(task, arguments, output, error);
    result->succeeded = ran && result->status == 0;
    free(response_file);
    strings_release(arguments);
    return ran;
}

char *invoke_path(const ToolInvocation *task, const char *name) {
    const char *folder = task->context->how.folder;
    return folder ? path_join(folder, name) : text_copy(name);
}

// The file appears whole, but a build's output need not outlast a crash of the machine.
bool invoke_deliver(const ToolInvocation *task, const char *path, Error *error) {
    if (!task->result->succeeded)
        return true;
    char *output = invoke_path(task, task->call->output);
    char *draft = text_format("%s.%d.new", output, (int)gettid());
    bool delivered = file_copy(path, draft, error);
    if (delivered && rename(draft, output) != 0)
        delivered = error_system(error, "cannot write %s", output);
    if (!delivered)
        file_remove(draft);
    free(draft);
    free(output);
    return delivered;
}

char *compile_result_diagnostic(const CompileResult *result) {
    const char *text = buffer_text(&result->printed);
    const char *line = strstr(text, "undefined");
    if (!line)
        line = strstr(text, "error");
    while (line && line > text && line[-1] != '\n')
        line--;
    if (!line)
        line = *text ? text : "it was killed, or took too long or too much memory";
    return text_slice(line, strcspn(line, "\n"));
}

void compile_result_add_stale(CompileResult *result, const char *name, size_t length) {
    size_t used = strlen(result->stale_functions), room = sizeof result->stale_functions - used;
    result->stale = true;
    if (length && length + 1 < room)
        snprintf(result->stale_functions + used, room, " %.*s", (int)length, name);
}

void compile_result_add_seconds(CompileResult *result, const CompileResult *part) {
    result->spared += part->spared;
    result->reusable += part->reusable;
}

void compile_result_release(CompileResult *result) {
    buffer_release(&result->printed);
    exclusions_release(&result->exclusions);
}

void link_report_release(LinkReport *report) {
    free(report->name);
    strings_release(&report->arguments);
    strings_release(&report->compile);
}
