#include "link/changes.h"

#include "compile/cache.h"
#include "optimise/optimisation.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

void changes_gather(const Resolution *resolution, const Facts *facts, Strings *knobs,
                    LinkAddition *addition) {
    const ToolInvocation *task = resolution->task;
    OwnLink link = {.call = &resolution->call,
                    .output = &resolution->output,
                    .facts = facts,
                    .wrapped = &resolution->options.wrapped};
    EACH_INPUT (input, &resolution->inputs)
        if (input->argument)
            *APPEND(link.objects, link.object_count) = &input->image;
    const Strings *changes = &task->plan->arguments.link_changes;
    for (int i = 0; i + 1 < changes->count; i += 2) {
        const char *knob = changes->items[i];
        char *reason = optimisation_of(knob)->change_link(&link, changes->items[i + 1], addition);
        if (reason)
            exclusions_add(&task->result->exclusions, task->plan->name, knob, reason);
        else
            strings_add(knobs, knob);
        free(reason);
    }
    free((void *)link.objects);
}

// An object without the marks of control-flow protection would take them from the whole program.
static void add_compile_arguments(const Resolution *resolution, const LinkAddition *addition,
                                  const char *mode, Strings *arguments) {
    const CompilerCommand *call = &resolution->call;
    strings_add(arguments, call->arguments.items[0]);
    for (int i = 1; i < call->arguments.count; i++)
        if (text_among(call->arguments.items[i], LIST("--sysroot=*", "--target=*", "-m32", "-m64")))
            strings_add(arguments, call->arguments.items[i]);
    if (resolution->output.machine == EM_X86_64)
        strings_add(arguments, "-fcf-protection=full");
    strings_add_each(arguments, "-O2", "-fPIC", "-fno-plt", "-fno-builtin", "-fexceptions",
                     "-fvisibility=hidden", "-fstack-protector-strong", "-D_GNU_SOURCE", "-w",
                     NULL);
    strings_add_all(arguments, &addition->macros);
    strings_add_each(arguments, "-x", "c", mode, "-o", STEP_OUTPUT, NULL);
    strings_adopt(arguments, path_of_helper(addition->source));
}

static void report_addition(const Resolution *resolution, const LinkAddition *addition) {
    LinkReport *report = resolution->task->context->link_report;
    if (!report || report->name)
        return;
    report->name = text_copy(resolution->task->plan->name);
    strings_add_all(&report->arguments, &addition->first);
    strings_add_all(&report->arguments, &addition->last);
    if (addition->source)
        add_compile_arguments(resolution, addition, "-S", &report->compile);
}

bool changes_compile(const Resolution *resolution, LinkAddition *addition, Error *error) {
    report_addition(resolution, addition);
    if (!addition->source)
        return true;
    Strings arguments = {0};
    add_compile_arguments(resolution, addition, "-c", &arguments);
    CachedStep step;
    bool ran = cached_run(resolution->task, &arguments, &step, error);
    strings_add(&addition->last, step.output);
    cached_step_release(&step);
    return ran;
}
