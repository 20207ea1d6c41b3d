#include "compile/apply.h"

#include "base/file.h"
#include "base/path.h"
#include "compile/counts.h"
#include "compile/pieces.h"
#include "compile/stage.h"
#include "compile/whole.h"

#include <stdlib.h>
#include <string.h>

// What GCC ends with after an internal error, under -pass-exit-codes.
enum { GCC_CRASHED = 4 };

static bool run_compiler(const Task *task, const char *const *more, Error *error) {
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

// GCC's complaint about a changed function takes several lines, among the user's own diagnostics.
// So it is made an error, and the rare compile that meets it is run again without it.
static bool run_gcc_with_profile(const Task *task, Error *error) {
    Applied *applied = task->applied;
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
    bool found, ran = counts_unpack(task->plan->profile, task->plan->counts, path, &found, error) &&
                      run_compiler(task, found ? more : NULL, error);
    if (ran && !applied->succeeded && strstr(buffer_text(&applied->printed), "coverage-mismatch")) {
        bool stale = tells_of_a_change(&applied->printed);
        buffer_release(&applied->printed);
        *applied = (Applied){.succeeded = true, .stale = stale};
        more[0] = "-Wno-coverage-mismatch";
        ran = run_compiler(task, more, error);
    }
    // With PLAIN_IDS, GCC crashes on the profile of a C++ thunk. That must cost only this source.
    if (ran && found && applied->status == GCC_CRASHED) {
        buffer_release(&applied->printed);
        *applied = (Applied){.succeeded = true};
        ran = run_compiler(task, NULL, error);
    }
    free(path);
    free(folder);
    return ran;
}

static bool run_edited(const Task *task, Error *error) {
    const Plan *plan = task->plan;
    char *raw = path_join(task->place->scratch, "raw.bc"),
         *optimised = path_join(task->place->scratch, "optimised.bc");
    Strings arguments = {0};
    Pass pipeline = {0};
    task_front_end_arguments(task, raw, &arguments);
    bool ran = task_run(task, &arguments, NULL, error) &&
               task_pipeline(task, &(Strings){0}, &plan->edits, &pipeline, error);
    task_passes_arguments(raw, optimised, &arguments);
    task_add_early(task, &pipeline, &plan->hidden, &arguments);
    task_add_late(task, &pipeline, &plan->hidden, &plan->edits, &arguments);
    ran = task_run(task, &arguments, NULL, error) && ran;
    // Clang writes the object, because LLVM's C API puts constructors where lld never runs them.
    task_bitcode_arguments(task, &arguments);
    strings_add_each(&arguments, optimised, "-o", task->call->output, "-Xclang",
                     "-disable-llvm-passes", "-fno-lto", NULL);
    ran = task_run(task, &arguments, NULL, error) && ran;
    pipeline_release(&pipeline);
    file_remove(raw);
    file_remove(optimised);
    free(raw);
    free(optimised);
    return ran;
}

// Takes the complaints about changed functions out of the diagnostics, and out of clang's count of
// them.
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
        if (strstr(line, LAPSED_WORDS)) {
            applied->lapsed = true;
        } else if (strstr(line, "hash mismatch") || strstr(line, "[-Wbackend-plugin]")) {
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

static bool run_task(const Task *task, Error *error) {
    const Plan *plan = task->plan;
    if (plan->whole || plan->piece_count)
        return (task->call->links ? whole_link : pieces_compile)(task, error);
    if (edits_matter(&plan->edits))
        return run_edited(task, error);
    if (plan->family == FAMILY_GCC && plan->profile)
        return run_gcc_with_profile(task, error);
    return run_compiler(task, NULL, error);
}

bool apply_plan(const Call *call, const Plan *plan, const Workplace *place, Applied *applied,
                Error *error) {
    *applied = (Applied){.succeeded = true};
    bool ran = run_task(&(Task){call, plan, place, applied}, error);
    if (plan->family == FAMILY_CLANG && (plan->profile || plan->expected.count))
        hide_mismatches(applied);
    // What the other compiler thinks of the source is nothing that the user has asked for.
    if (plan->program && applied->succeeded)
        buffer_release(&applied->printed);
    return ran;
}

bool apply_ask_pipeline(const Call *call, const Plan *plan, const Workplace *place, Pass *pipeline,
                        Error *error) {
    Applied applied = {.succeeded = true};
    bool ran = task_pipeline(&(Task){call, plan, place, &applied}, &(Strings){0}, &(Edits){0},
                             pipeline, error);
    buffer_release(&applied.printed);
    return ran;
}

bool apply_front_end(const Call *call, const Plan *plan, const Workplace *place, Applied *applied,
                     Error *error) {
    *applied = (Applied){.succeeded = true};
    Task task = {call, plan, place, applied};
    Strings arguments = {0};
    task_front_end_arguments(&task, call->output, &arguments);
    return task_run(&task, &arguments, NULL, error);
}

bool apply_outline(const Call *call, const Plan *plan, const Workplace *place, Applied *applied,
                   Error *error) {
    *applied = (Applied){.succeeded = true};
    Task task = {call, plan, place, applied};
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
