#include "build/replay_step.h"

#include "guard/guard.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A recorded link has each of the linker's words after an -Xlinker of its own.
static const char *const side_outputs[] = {
    "-Map", "--Map", "--dependency-file", "--out-implib", "--why-extract", "--reproduce", NULL};

// A build that is listed is also sampled, and needs its symbols for that.
static const char *const strippers[] = {"-s", "--strip-all", NULL};

// Returns the number of arguments from `at` on that a replay must leave out.
static int count_unwanted(const StepReplay *request, char *const *at) {
    bool for_linker = text_equal(*at, "-Xlinker");
    const char *word = at[for_linker];
    if (request->sites && text_among(word, strippers))
        return 1 + for_linker;
    char *name = text_slice(word, strcspn(word, "="));
    bool writes = for_linker && text_among(name, side_outputs);
    free(name);
    if (!writes)
        return 0;
    return strchr(word, '=') || !text_equal(at[2], "-Xlinker") ? 2 : 4;
}

static void replace(Strings *arguments, int index, char *text) {
    free(arguments->items[index]);
    arguments->items[index] = text;
}

static void redirect_link_inputs(const StepReplay *request, Strings *arguments) {
    const Step *step = &request->node->step;
    for (int i = 0; i < step->input_count; i++) {
        int index = step->inputs[i].argument;
        if (!request->inputs[i])
            continue;
        // A separate -l becomes a harmless flag, so that the other arguments keep their indices.
        if (text_equal(arguments->items[index], "-l")) {
            replace(arguments, index, text_copy("-w"));
            index++;
        }
        replace(arguments, index, text_copy(request->inputs[i]));
    }
}

// A step that fails for lack of disk space says nothing about the candidate, so it is an error.
static bool check_disk_space(const Buffer *printed, Error *error) {
    if (!strstr(buffer_text(printed), "No space left on device"))
        return true;
    error_set(error, ERROR_MACHINE, "cannot build a candidate: No space left on device");
    return error_note(error, "Free some disk space and run the command again.");
}

// Makes a copy of the recorded call that uses the replay's files.
static void redirect_call(const StepReplay *request, CompilerCommand *call) {
    const CompilerCommand *recorded = &request->node->call;
    Strings redirected = {0}, arguments = {0};
    strings_add_all(&redirected, &recorded->arguments);
    redirect_link_inputs(request, &redirected);
    for (int i = 0; i < redirected.count;) {
        int unwanted = count_unwanted(request, &redirected.items[i]);
        if (!unwanted && !(recorded->roles[i] & (ROLE_OUTPUT | ROLE_DEPENDENCY)))
            strings_add(&arguments, redirected.items[i]);
        i += unwanted ? unwanted : 1;
    }
    strings_add_each(&arguments, "-o", request->output, NULL);
    if (request->listing) {
        call_add_quiet(recorded, &arguments);
        strings_add_each(&arguments, "-MD", "-MT", "object", "-MF", request->listing, NULL);
    }
    call_read(&arguments, call);
    strings_release(&redirected);
}

static bool replay_compiler(const StepReplay *request, const Job *how, CompileResult *result,
                            Error *error) {
    CompilerCommand call;
    redirect_call(request, &call);
    CompileContext context = {.how = *how,
                              .scratch = request->folder,
                              .cache = request->cache,
                              .listing = request->sites,
                              .link_report = request->link_report,
                              .lists_only = request->lists_only,
                              .plain = request->plain,
                              .jobs = request->jobs};
    bool ran;
    if (request->extent == EXTENT_ALL)
        ran = guard_apply(&call, request->plan, &context, result, error);
    else if (request->extent == EXTENT_OUTLINE)
        ran = apply_outline(&call, request->plan, &context, result, error);
    else if (request->extent == EXTENT_COUNTS)
        ran = apply_counts(&call, request->plan, &context, result, error);
    else
        ran = apply_front_end(&call, request->plan, &context, result, error);
    call_release(&call);
    return ran;
}

// An archive keeps its members' names, and the build may have renamed an object on the way.
static bool redirect_member(const StepReplay *request, int input, Strings *arguments,
                            Error *error) {
    int index = request->node->step.inputs[input].argument;
    const char *path = request->inputs[input], *name = path_base(arguments->items[index]);
    if (text_equal(path_base(path), name)) {
        replace(arguments, index, text_copy(path));
        return true;
    }
    char *renamed = text_format("%s/.member-%d/%s", request->folder, input, name);
    replace(arguments, index, renamed);
    if (!folder_make_above(renamed, error))
        return false;
    return file_copy(path, renamed, error);
}

static bool replay_in_place(const StepReplay *request, const Job *how, CompileResult *result,
                            Error *error) {
    const Step *step = &request->node->step;
    Strings arguments = {0};
    strings_add_all(&arguments, &step->arguments);
    replace(&arguments, step->target, text_copy(request->output));
    bool ran = true;
    for (int i = 0; ran && i < step->input_count; i++) {
        if (request->inputs[i] && step->inputs[i].argument == step->target)
            ran = file_copy(request->inputs[i], request->output, error);
        else if (request->inputs[i])
            ran = redirect_member(request, i, &arguments, error);
    }
    char *overflow = path_join(request->folder, ".arguments");
    if (ran)
        ran = response_shorten(&arguments, overflow, error);
    Job job = *how;
    job.argv = arguments.items;
    Outcome outcome = {0};
    if (ran)
        ran = process_capture(&job, &outcome, &result->printed, error);
    result->succeeded = ran && outcome.status == 0;
    // `strip -o` may leave it to the build to make its output runnable.
    if (step->tool == TOOL_EDITOR)
        chmod(request->output, 0755);
    free(overflow);
    strings_release(&arguments);
    return ran;
}

static char *diagnostic_of(const Step *step, const CompileResult *result) {
    char *line = compile_result_diagnostic(result);
    char *diagnostic = text_format("%s: %s", path_base(step->output), line);
    free(line);
    return diagnostic;
}

static bool run_tool(const StepReplay *request, const Job *how, CompileResult *result,
                     Error *error) {
    file_remove(request->folder);
    if (!folder_make(request->folder, error))
        return false;
    if (tool_is_tuned(request->node->step.tool))
        return replay_compiler(request, how, result, error);
    return replay_in_place(request, how, result, error);
}

bool replay_step(const StepReplay *request, CompileResult *result, Error *error) {
    *result = (CompileResult){0};
    const Step *step = &request->node->step;
    Strings environment = {0};
    strings_add_all(&environment, &step->environment);
    // What a killed or crashing compiler leaves behind is then removed with the scratch folder.
    strings_adopt(&environment, text_format("TMPDIR=%s", request->folder));
    Job how = {.folder = step->folder, .environment = &environment, .limits = request->limits};
    bool ran = run_tool(request, &how, result, error);
    if (ran)
        ran = check_disk_space(&result->printed, error);
    if (ran && !result->succeeded && request->diagnostic)
        *request->diagnostic = diagnostic_of(step, result);
    buffer_release(&result->printed);
    strings_release(&environment);
    return ran;
}
