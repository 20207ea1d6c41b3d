#include "link/link.h"

#include "elf/linked.h"
#include "elf/symbols.h"
#include "link/changes.h"
#include "link/eligibility.h"
#include "link/relink.h"
#include "optimise/optimisation.h"
#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Each round costs a run of LTO, and one is nearly always enough to find what must stay out.
enum { MAX_ROUNDS = 4 };

typedef struct {
    Resolution resolution;
    Index retained; // the names of the symbols in the inputs' custom sections
    Facts facts;    // of the user's own link
    char *scratch;  // of this round
    char *output;   // the call's
} Link;

// The result of one attempt to repeat the link.
typedef struct {
    char *difference; // how its output differs from the user's own, or NULL
    Strings subjects; // the symbols and sections that differ
    Buffer printed;   // on the linker's standard output
    RelinkOptions options;
} LinkAttempt;

static void attempt_release(LinkAttempt *attempt) {
    free(attempt->difference);
    strings_release(&attempt->subjects);
    buffer_release(&attempt->printed);
    *attempt = (LinkAttempt){0};
}

// A script may put a custom section into any other, so only the inputs tell what must be kept.
static void add_facts(const Link *link, const Image *image, Facts *facts) {
    facts->of_two_compilers = link->resolution.task->plan->program != NULL;
    linked_add_facts(image, facts);
    EACH_SYMBOL (symbol, image)
        if (symbol->home && index_get(&link->retained, hash_text(0, symbol->name)) >= 0)
            facts_add(facts, "the symbol", symbol->name, text_copy(""), FACT_MAY_APPEAR);
}

static void read_expected_facts(Link *link) {
    EACH_INPUT (input, &link->resolution.inputs)
        EACH_SYMBOL (symbol, &input->image)
            if (input->argument && section_is_custom(symbol->home))
                index_put(&link->retained, hash_text(0, symbol->name), 0);
    add_facts(link, &link->resolution.output, &link->facts);
}

static void exclude_link(const Link *link, const char *knob, const char *reason) {
    const ToolInvocation *task = link->resolution.task;
    exclusions_add(&task->result->exclusions, task->plan->name, knob, reason);
}

static void give_up_lto(Link *link, const char *reason) {
    if (resolution_has_lto(&link->resolution))
        exclude_link(link, FROM_LTO, reason);
    EACH_INPUT (input, &link->resolution.inputs)
        input->in_lto = false;
}

// Folding needs lld, which unlike other linkers also wraps the calls within one object.
static RelinkOptions allowed_size_options(const Link *link) {
    const Resolution *resolution = &link->resolution;
    RelinkOptions options = {.gc_sections = resolution->task->plan->sections,
                             .folds = resolution->task->plan->folds};
    if (options.folds && resolution->options.wrapped.count) {
        exclude_link(link, KNOB_FOLD, "lld's --wrap differs from that of other linkers");
        options.folds = false;
    }
    if (options.gc_sections && link->retained.count && !resolution->output.symbol_count) {
        exclude_link(link, KNOB_SECTIONS, "it is stripped, so a lost section would not show");
        options.gc_sections = false;
    }
    return options;
}

// Returns how the file differs from the user's own link, or NULL. The caller frees it.
static char *find_difference(const Link *link, const char *path, Strings *subjects) {
    Image image;
    Facts facts = {0};
    image_open(path, &image);
    image_read_symbols(&image);
    add_facts(link, &image, &facts);
    char *difference = facts_compare(&link->facts, &facts, subjects);
    facts_release(&facts);
    image_release(&image);
    return difference;
}

// The diagnostic may hold paths of this machine, which a recipe must not. The name of a missing
// library is all that the user needs of it.
static char *describe_failure(const CompileResult *result) {
    const char *missing = strstr(buffer_text(&result->printed), "find -l");
    if (!missing)
        missing = strstr(buffer_text(&result->printed), "find library -l");
    if (!missing)
        return text_copy("the link would fail");
    const char *name = strstr(missing, "-l");
    return text_format("the link would fail for lack of %.*s", (int)strcspn(name + 3, ": \n") + 3,
                       name);
}

// Another linker, or --gc-sections, may refuse what the user's link accepts. Such a failure counts
// as a difference.
static bool try_link(const Link *link, const Replacement *replacement, RelinkOptions options,
                     LinkAttempt *attempt, Error *error) {
    CompileResult *result = link->resolution.task->result;
    attempt_release(attempt);
    attempt->options = options;
    buffer_release(&result->printed);
    if (!relink(&link->resolution, replacement, options, link->scratch, &attempt->printed, error))
        return false;
    if (!result->succeeded && (options.folds || options.gc_sections || options.addition)) {
        result->succeeded = true;
        attempt->difference = describe_failure(result);
    } else if (result->succeeded && !link->resolution.task->plan->late_counters) {
        attempt->difference = find_difference(link, link->output, &attempt->subjects);
    }
    return true;
}

// Gives up folding, and then --gc-sections, until nothing differs. A difference that remains is
// caused by LTO.
static bool try_size_options(const Link *link, const Replacement *replacement, LinkAttempt *attempt,
                             Error *error) {
    const ToolInvocation *task = link->resolution.task;
    RelinkOptions options = allowed_size_options(link);
    Exclusions dropped = {0};
    bool ran = try_link(link, replacement, options, attempt, error);
    while (ran && attempt->difference && (options.folds || options.gc_sections)) {
        exclusions_add(&dropped, task->plan->name, options.folds ? KNOB_FOLD : KNOB_SECTIONS,
                       attempt->difference);
        if (options.folds)
            options.folds = false;
        else
            options.gc_sections = false;
        ran = try_link(link, replacement, options, attempt, error);
    }
    if (!attempt->difference)
        exclusions_add_all(&task->result->exclusions, &dropped);
    exclusions_release(&dropped);
    return ran;
}

static bool try_addition(Link *link, const Replacement *replacement, const Strings *knobs,
                         LinkAddition *addition, LinkAttempt *attempt, Error *error) {
    CompileResult *result = link->resolution.task->result;
    if (!changes_compile(&link->resolution, addition, error))
        return false;
    if (!result->succeeded) {
        result->succeeded = true;
        attempt->difference = compile_result_diagnostic(result);
        return true;
    }
    RelinkOptions options = attempt->options;
    options.addition = addition;
    FactWaiver **waivers = optimisation_waivers(knobs);
    link->facts.waivers = waivers;
    bool ran = try_link(link, replacement, options, attempt, error);
    link->facts.waivers = NULL;
    free((void *)waivers);
    return ran;
}

// Repeats a link that has been found to differ in nothing, with the plan's changes. So their
// waivers cannot hide a fault of LTO. If the changes fail, the link goes without them all.
static bool try_changes(Link *link, const Replacement *replacement, LinkAttempt *attempt,
                        Error *error) {
    RelinkOptions unchanged = attempt->options;
    Strings knobs = {0};
    LinkAddition addition = {0};
    changes_gather(&link->resolution, &link->facts, &knobs, &addition);
    bool ran = !knobs.count || try_addition(link, replacement, &knobs, &addition, attempt, error);
    if (ran && attempt->difference) {
        for (int i = 0; i < knobs.count; i++)
            exclude_link(link, knobs.items[i], attempt->difference);
        ran = try_link(link, replacement, unchanged, attempt, error);
    }
    link_addition_release(&addition);
    strings_release(&knobs);
    return ran;
}

// Excludes the inputs that define what differs, or all inputs if none of them does.
static void exclude_differing(Link *link, const LinkAttempt *attempt) {
    char *reason = text_format("under LTO %s", attempt->difference);
    bool excluded = false;
    for (int i = 0; i < attempt->subjects.count; i++) {
        const char *subject = attempt->subjects.items[i];
        char *unversioned = text_slice(subject, strcspn(subject, "@"));
        if (resolution_exclude_definers(&link->resolution, unversioned, reason))
            excluded = true;
        free(unversioned);
    }
    if (!excluded)
        give_up_lto(link, reason);
    free(reason);
}

static bool run_users_link(const ToolInvocation *task, Error *error) {
    Strings arguments = {0};
    strings_add_all(&arguments, &task->call->arguments);
    buffer_release(&task->result->printed);
    return invoke_run(task, &arguments, NULL, error);
}

// Sets `again` if inputs have been excluded, so that LTO must be tried without them.
static bool run_round(Link *link, bool *again, Error *error) {
    Resolution *resolution = &link->resolution;
    const ToolInvocation *task = resolution->task;
    bool lto = resolution_has_lto(resolution);
    *again = false;
    if (!lto && !task->plan->sections && !task->plan->arguments.link_changes.count)
        return run_users_link(task, error);
    Replacement replacement;
    LinkAttempt attempt = {0};
    bool valid;
    bool ran = replacement_make(resolution, link->scratch, &replacement, &valid, error);
    if (ran && valid && task->result->succeeded)
        ran = try_size_options(link, &replacement, &attempt, error);
    if (ran && valid && task->result->succeeded && !attempt.difference)
        ran = try_changes(link, &replacement, &attempt, error);
    if (ran && attempt.difference && lto)
        exclude_differing(link, &attempt);
    else if (ran && attempt.difference)
        ran = run_users_link(task, error);
    else if (task->context->how.attached && task->result->succeeded)
        fputs(buffer_text(&attempt.printed), stdout);
    *again = ran && task->result->succeeded && lto && (!valid || attempt.difference);
    attempt_release(&attempt);
    replacement_release(&replacement);
    return ran;
}

static bool run_rounds(Link *link, Error *error) {
    const ToolInvocation *task = link->resolution.task;
    bool ran = true, again = true;
    for (int round = 0; ran && again; round++) {
        if (round == MAX_ROUNDS)
            give_up_lto(link, "LTO goes on changing the link, whatever is kept out of it");
        link->scratch = text_format("%s/round-%d", task->context->scratch, round);
        eligibility_settle(&link->resolution);
        ran = folder_make(link->scratch, error);
        if (ran)
            ran = run_round(link, &again, error);
        file_remove(link->scratch);
        free(link->scratch);
    }
    return ran;
}

// The step's output replaces the linked file only if it is still the same program.
static bool run_link_step(const Link *link, const LinkStep *step, Error *error) {
    const ToolInvocation *task = link->resolution.task;
    CompileResult result = {.succeeded = true};
    ToolInvocation step_task = *task;
    step_task.result = &result;
    char *output = path_join(task->context->scratch, "after-link");
    Strings arguments = {0};
    strings_add_all(&arguments, &step->arguments);
    invoke_substitute(&arguments, STEP_INPUT, link->output);
    invoke_substitute(&arguments, STEP_OUTPUT, output);
    bool ran = invoke_run(&step_task, &arguments, &result.printed, error);
    char *reason =
        result.succeeded ? find_difference(link, output, NULL) : compile_result_diagnostic(&result);
    if (ran && reason)
        exclude_link(link, step->knob, reason);
    else if (ran)
        ran = invoke_deliver(task, output, error);
    free(reason);
    file_remove(output);
    free(output);
    compile_result_release(&result);
    return ran;
}

static bool run_link_steps(const Link *link, Error *error) {
    const ToolInvocation *task = link->resolution.task;
    for (int i = 0; task->result->succeeded && i < task->plan->link_step_count; i++)
        if (!run_link_step(link, &task->plan->link_steps[i], error))
            return false;
    return true;
}

// Returns why the link cannot be repeated with other objects, or NULL. The caller frees the result.
static char *unsupported_reason(const Resolution *resolution) {
    if (resolution->inputs.unread)
        return text_format("honecc cannot read the symbols of %.200s", resolution->inputs.unread);
    if (!resolution->inputs.count)
        return text_copy("its linker does not list what it takes");
    if (!resolution->output.section_count)
        return text_copy("it is not an ELF file");
    return NULL;
}

static bool run_tuned_link(Link *link, Error *error) {
    const ToolInvocation *task = link->resolution.task;
    char *reason = unsupported_reason(&link->resolution);
    if (reason) {
        exclude_link(link, FROM_ALL, reason);
        free(reason);
        return run_users_link(task, error);
    }
    read_expected_facts(link);
    if (task->plan->lto)
        eligibility_decide(&link->resolution);
    if (!run_rounds(link, error))
        return false;
    return run_link_steps(link, error);
}

bool link_run(const ToolInvocation *task, Error *error) {
    Link link = {.output = invoke_path(task, task->call->output)};
    bool ran = resolution_take(task, &link.resolution, error);
    if (ran && task->result->succeeded)
        ran = run_tuned_link(&link, error);
    free(link.output);
    facts_release(&link.facts);
    index_release(&link.retained);
    resolution_release(&link.resolution);
    return ran;
}
