#include "launcher/part.h"

#include "guard/guard.h"
#include "launcher/variables.h"
#include "launcher/warn_once.h"
#include "toolchain/response_file.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void part_miss(Part *part, const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!part->miss)
        part->miss = text_copy(message);
}

const char *part_name(const Part *part) {
    return part->call.links ? part->call.output : part->call.source;
}

static void print_diagnostics(const CompileResult *result) {
    fwrite(buffer_text(&result->printed), 1, result->printed.size, stderr);
}

int part_run_plain(const Strings *command, const char *scratch) {
    Strings arguments = {0};
    strings_add_all(&arguments, command);
    char *overflow = path_join(scratch, "arguments");
    Outcome outcome = {0};
    Error error;
    bool ran = response_shorten(&arguments, overflow, &error);
    if (ran)
        ran = process_run(&(Job){.argv = arguments.items, .attached = true}, &outcome, &error);
    if (!ran && error.kind != ERROR_INTERRUPTED)
        fprintf(stderr, "honecc: %s\n", error.message);
    free(overflow);
    strings_release(&arguments);
    return ran ? outcome.status : 1;
}

// The launcher captures diagnostics, so the compiler cannot see that they go to a terminal.
static void keep_colour(const CompilerCommand *part, Plan *plan) {
    static const char *const colour_flags[] = {"-fno-color-diagnostics", "-fdiagnostics-color*",
                                               "-fno-diagnostics-color", NULL};
    const char *no_colour = getenv("NO_COLOR");
    if (!isatty(STDERR_FILENO) || (no_colour && *no_colour) || text_equal(getenv("TERM"), "dumb"))
        return;
    for (int i = 1; i < part->arguments.count; i++)
        if (text_among(part->arguments.items[i], colour_flags))
            return;
    strings_add(&plan->arguments.flags, "-fdiagnostics-color");
}

// GCC's diagnostics under the recipe may be caused by the recipe. So the user's own command is run
// too, and provides the diagnostics and the exit status.
static int run_for_diagnostics(const CompilerCommand *part, const char *scratch) {
    Strings arguments = {0};
    call_select(part, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), &arguments);
    strings_add_each(&arguments, "-o", "/dev/null", NULL);
    int status = part_run_plain(&arguments, scratch);
    if (status)
        file_remove(part->output);
    strings_release(&arguments);
    return status;
}

static void save_exclusions(const char *folder, const Exclusions *exclusions) {
    Buffer packed = {0};
    exclusions_pack(exclusions, &packed);
    char *path = text_format("%s/%d-%.9f", folder, (int)getpid(), clock_now());
    Error error;
    if (!file_write(path, packed.data, packed.size, &error))
        warn_once("%s", error.message);
    free(path);
    buffer_release(&packed);
}

// The tuning has already reported the exclusions that the recipe lists.
static void note_new_exclusions(Part *part, const Exclusions *exclusions) {
    for (int i = 0; i < exclusions->count; i++) {
        const Exclusion *exclusion = &exclusions->items[i];
        if (exclusions_have(&part->plan.recipe->exclusions, exclusion->file, exclusion->from))
            continue;
        char *verb = exclusion_verb(exclusion->from);
        part_miss(part,
                  "%s %s, " EXCLUDED_WORDS ": %s\n"
                  "  To see what is left of the gain: honecc verify",
                  exclusion->file, verb, exclusion->reason);
        free(verb);
    }
}

static void report_exclusions(Part *part, const Exclusions *exclusions) {
    const char *folder = getenv(EXCLUSIONS_VARIABLE);
    if (!part->plan.recipe)
        return;
    part->is_left_alone = exclusions_have(exclusions, part->plan.name, FROM_ALL) ||
                          (exclusions->count && plan_is_empty(&part->plan));
    if (!folder)
        note_new_exclusions(part, exclusions);
    else if (exclusions->count)
        save_exclusions(folder, exclusions);
}

static void report_changes(Part *part, const CompileResult *result) {
    if (!result->stale && !result->stale_decisions)
        return;
    const char *lost = result->stale ? "profile" : "decisions";
    if (result->stale && result->stale_decisions)
        lost = "profile and decisions";
    Buffer details = {0};
    if (*result->stale_functions)
        buffer_format(&details, ":%s", result->stale_functions);
    if (part->flag_changes)
        buffer_format(&details, "\n  The flags may be the cause: %s.", part->flag_changes);
    part_miss(part,
              "functions in %s " CHANGED_WORDS " and are compiled without their %s%s\n"
              "  To take a new profile: honecc refresh",
              part_name(part), lost, buffer_text(&details));
    buffer_release(&details);
}

// A plan for a quicker build has no time to compile twice, and relies on what the guards found
// during the tuning.
static bool skips_guards(const Plan *plan) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a quick plan comes from a recipe
    return plan->quick && plan->recipe->guarded && !getenv(EXCLUSIONS_VARIABLE);
}

static bool apply_part(const CompilerCommand *part, Plan *plan, const char *scratch,
                       CompileResult *result, Error *error) {
    Strings environment = {0};
    strings_adopt(&environment, text_format("TMPDIR=%s", scratch));
    CompileContext context = {.how = {.environment = &environment, .attached = true},
                              .scratch = scratch,
                              .earlier_cache = getenv(CACHE_VARIABLE),
                              .plain = part->output,
                              .jobs = ALL_CORES};
    bool ran;
    if (skips_guards(plan)) {
        guard_skip(plan);
        keep_colour(part, plan);
        ran = apply_plan(part, plan, &context, result, error);
    } else {
        ran = guard_apply(part, plan, &context, result, error);
    }
    strings_release(&environment);
    return ran;
}

// Reports on a part that has built under its plan, and returns its exit status.
static int report_success(Part *part, const CompileResult *result, const char *scratch) {
    const Plan *plan = &part->plan;
    bool doubtful =
        skips_guards(plan) && plan->compiler_kind == COMPILER_GCC && result->printed.size;
    if (!doubtful)
        print_diagnostics(result);
    report_changes(part, result);
    report_exclusions(part, &result->exclusions);
    return doubtful ? run_for_diagnostics(&part->call, scratch) : 0;
}

// Builds a part without the recipe, unless `has_plain` says that the user's own object is already
// there.
static int fall_back(Part *part, bool has_plain, const char *cause, const char *scratch) {
    // The user's own object or link may be there by now, and must not pass for the tuned one.
    if (cancel_signal()) {
        file_remove(part->call.output);
        return 1;
    }
    part->is_applied = false;
    free(part->miss);
    part->miss = NULL;
    part_miss(part,
              "%s did not build under the recipe, and was built without it\n"
              "  The cause: %.300s\n"
              "  To tune again: honecc tune",
              part_name(part), cause);
    return has_plain ? 0 : part_run_plain(&part->call.arguments, scratch);
}

static int run_planned(Part *part, bool has_plain, const char *scratch) {
    CompileResult result;
    Error error;
    bool ran = apply_part(&part->call, &part->plan, scratch, &result, &error);
    int status;
    if (ran && result.succeeded) {
        status = report_success(part, &result, scratch);
    } else {
        char *cause = ran ? compile_result_diagnostic(&result) : text_copy(error.message);
        status = fall_back(part, has_plain, cause, scratch);
        free(cause);
    }
    compile_result_release(&result);
    return status;
}

int part_run(Part *part, const char *scratch) {
    const Plan *plan = &part->plan;
    if (plan_is_empty(plan)) {
        report_exclusions(part, &plan->withheld);
        return part_run_plain(&part->call.arguments, scratch);
    }
    part->is_left_alone =
        skips_guards(plan) && exclusions_have(&plan->recipe->exclusions, plan->name, FROM_ALL);
    if (part->is_left_alone)
        return part_run_plain(&part->call.arguments, scratch);
    // The guards of a compile need the user's own object.
    bool plain_first = !part->call.links && !skips_guards(plan);
    if (plain_first) {
        int status = part_run_plain(&part->call.arguments, scratch);
        if (status)
            return status;
    }
    return run_planned(part, plain_first, scratch);
}

void part_release(Part *part) {
    plan_release(&part->plan);
    call_release(&part->call);
    free(part->flag_changes);
    free(part->miss);
}
