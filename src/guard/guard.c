#include "guard/guard.h"

#include "compile/passes.h"
#include "elf/constructors.h"
#include "elf/object.h"
#include "elf/patch.h"
#include "elf/symbols.h"
#include "elf/trailer.h"
#include "guard/abi.h"
#include "guard/native.h"
#include "guard/other.h"
#include "guard/probe.h"
#include "guard/rounding.h"
#include "link/eligibility.h"
#include "link/flags.h"
#include "link/link.h"
#include "toolchain/gcda.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ToolInvocation task;
    Plan *plan;
    const char *untuned;    // what stands if the source is left alone
    Image plain;            // the user's own machine code
    char *tuned;            // where the plan's object is written
    char *reason;           // to leave the source alone, once there is one
    bool watches_constants; // see Rounding
} GuardedCompile;

// Checks of buffers, such as those of _FORTIFY_SOURCE, need the optimiser to answer these, and
// would be lost without a word.
static const char *const object_sizes[] = {"__builtin_object_size",
                                           "__builtin_dynamic_object_size"};

// A source that has come to use these built-ins since the tuning fails, and is compiled without the
// recipe.
void guard_skip(Plan *plan) {
    strings_add(&plan->arguments.flags, UNFUSED);
    for (int i = 0; plan->unoptimised && i < COUNT(object_sizes); i++)
        strings_adopt(
            &plan->arguments.flags,
            text_format("-D%s(...)=checks_of_buffers_need_the_optimiser", object_sizes[i]));
}

static bool check_fortification(GuardedCompile *compile, Error *error) {
    CompileProbe text;
    bool ran = probe_run(&compile->task, NULL, LIST("-E", "-w"), NULL, &text, error);
    if (probe_has(&text, object_sizes[0]) || probe_has(&text, object_sizes[1]))
        compile->reason =
            text_copy("its checks of buffers, as by _FORTIFY_SOURCE, need the optimiser");
    probe_release(&text);
    return ran;
}

static bool changes_bitcode(const Plan *plan) {
    return plan->runs_passes && !plan->quick;
}

// Where masks cannot be hidden they can still be found, in the bitcode of an older clang too.
static bool check_masks(GuardedCompile *compile, Error *error) {
    const ToolInvocation *task = &compile->task;
    CompileProbe raw;
    CachedStep step;
    Strings arguments = {0};
    bool ran = probe_run(task, compile->plan->program, LIST(PROBE_BITCODE), NULL, &raw, error);
    CompileResult result = {.succeeded = ran && raw.succeeded};
    ToolInvocation mask_task = *task;
    mask_task.result = &result;
    passes_start_arguments(raw.output, "/dev/null", &arguments);
    strings_add(&arguments, "--masks");
    if (!cached_run(&mask_task, &arguments, &step, error))
        ran = false;
    if (strstr(buffer_text(&result.printed), MASK_WORDS))
        compile->reason = text_copy("it " MASK_WORDS ", and could get branches on them");
    cached_step_release(&step);
    compile_result_release(&result);
    probe_release(&raw);
    return ran;
}

static bool hold_abi(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    Strings flags = {0};
    bool ran = true;
    if (plan->native) {
        ran = native_hide_macros(&compile->task, &flags, error);
        strings_add_all(&plan->arguments.flags, &flags);
        strings_add(&flags, "-march=native");
    }
    if (ran)
        ran = abi_check(&compile->task, &flags, &compile->reason, error);
    strings_release(&flags);
    return ran;
}

// A later quick compile will not know of what only the guards can find.
static bool hold_rounding(GuardedCompile *compile, Error *error) {
    Rounding rounding;
    bool ran = rounding_hold(&compile->task, &compile->plain, &rounding, error);
    compile->reason = rounding.reason;
    compile->watches_constants = rounding.watches_constants;
    if (compile->plan->quick && !compile->reason &&
        (rounding.flags.count > 1 || rounding.watches_constants))
        compile->reason = text_copy(FOLDING_REASON);
    strings_add_all(&compile->plan->arguments.flags, &rounding.flags);
    strings_release(&rounding.flags);
    return ran;
}

// Code in a section of its own, such as one that runs from RAM, must keep just its calls.
static bool check_source(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    const ElfSection *placed = object_custom_section(&compile->plain, SHF_EXECINSTR);
    if (placed)
        compile->reason = text_format("it has code in the section %.200s", placed->name);
    bool ran = true;
    if (!compile->reason && plan->unoptimised)
        ran = check_fortification(compile, error);
    if (ran && !compile->reason && plan->compiler_kind == COMPILER_CLANG &&
        !changes_bitcode(plan) && plan_has_passes())
        ran = check_masks(compile, error);
    if (ran && !compile->reason && plan->program)
        ran = other_match(&compile->task, &plan->arguments.flags, &compile->reason, error);
    if (ran && !compile->reason && (plan->program || plan->native))
        ran = hold_abi(compile, error);
    if (ran && !compile->reason && !plan->may_round)
        ran = hold_rounding(compile, error);
    return ran;
}

// A flag in `slowing` costs the code that never ran nothing if there is none, or if the compiler
// made no use of that optimisation under the user's own flags.
static bool decide_on_slowing(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    bool ran = true, harms = false;
    if (plan->arguments.slowing.count && !gcda_cover_all(plan->profile->path, plan->counts))
        ran = probe_changes_code(&compile->task, plan->program, &plan->arguments.slowing, &harms,
                                 error);
    if (!harms)
        strings_add_all(&plan->arguments.backend, &plan->arguments.slowing);
    for (int i = 0; harms && i < plan->arguments.slowing.count; i++)
        exclusions_add(&compile->task.result->exclusions, plan->name,
                       plan->arguments.slowing.items[i], SLOWDOWN_WORDS);
    return ran;
}

static bool add_step(const GuardedCompile *compile, const char *step, const Strings *names,
                     Strings *steps, Error *error) {
    char *path = cache_store_names(&compile->task, names, error);
    if (path)
        strings_adopt(steps, text_format("%s=%s", step, path));
    free(path);
    return path != NULL;
}

// Clang draws conclusions from an exported function's body, and GCC draws none, so in GCC's place
// no pass may see it. Under LTO only the link knows what is exported.
static bool hold_interposition(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    const CompilerCommand *call = compile->task.call;
    if (!call->pic || call_has_option(call, LIST("-fno-semantic-interposition")))
        return true;
    Strings names = {0}, *later = &plan->arguments.profiled_steps;
    symbols_list_interposable(&compile->plain, false, &names);
    bool added = true;
    if (plan->program)
        added = add_step(compile, "--bind", &names, &plan->arguments.first_steps, error);
    if (added && plan->edits_pipeline && !plan->instrumented && (plan->whole || !plan->lto)) {
        added = add_step(compile, "--inlined", &names, later, error);
        if (added && !plan->lto)
            added = add_step(compile, "--bind", &names, later, error);
    }
    strings_release(&names);
    return added;
}

// What comes before the profile's place is the same for the program that writes the profile.
static bool hold_bitcode(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    Strings constructors = {0};
    constructors_list_all(&compile->plain, &constructors);
    for (int i = 0, count = constructors.count; plan->program && i < count; i++)
        if (constructor_is_generated(constructors.items[i]))
            strings_add(&constructors, GENERATED_CONSTRUCTOR "*");
    strings_add_each(&plan->arguments.first_steps, "--masks", "--assembly", NULL);
    bool added = true;
    if (constructors.count)
        added =
            add_step(compile, "--constructors", &constructors, &plan->arguments.first_steps, error);
    strings_release(&constructors);
    if (plan->spares_unexecuted && plan->edits_pipeline)
        strings_add(&plan->arguments.profiled_steps, "--unrun");
    if (!added)
        return false;
    return hold_interposition(compile, error);
}

// The tuned compile's diagnostics may be the recipe's doing, and matter only if it fails.
static bool compile_tuned(GuardedCompile *compile, bool *has_assembly, Error *error) {
    const ToolInvocation *task = &compile->task;
    Plan *plan = compile->plan;
    strings_release(&plan->arguments.first_steps);
    strings_release(&plan->arguments.profiled_steps);
    if (changes_bitcode(plan) && !hold_bitcode(compile, error))
        return false;
    Strings arguments = {0};
    probe_select_arguments(task->call, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), NULL,
                           &arguments);
    if (!plan->program && !plan->quick)
        probe_trust_headers(task->call, &arguments);
    strings_add_each(&arguments, "-o", compile->tuned, NULL);
    CompilerCommand call;
    CompileResult result;
    call_read(&arguments, &call);
    double started = clock_now();
    bool ran = apply_plan(&call, plan, task->context, &result, error);
    Image image;
    image_open(compile->tuned, &image);
    *has_assembly = strstr(buffer_text(&result.printed), ASSEMBLY_WORDS) != NULL;
    EACH_SECTION (section, &image)
        *has_assembly |= text_starts(section->name, ".gnu.lto_.asm");
    if (result.succeeded)
        buffer_release(&result.printed);
    result.checking = started - clock_now();
    result.exclusions = task->result->exclusions;
    *task->result = result;
    image_release(&image);
    call_release(&call);
    return ran;
}

static void leave_lto(GuardedCompile *compile, char *reason) {
    Plan *plan = compile->plan;
    if (!reason)
        return;
    exclusions_add(&compile->task.result->exclusions, plan->name, FROM_LTO, reason);
    plan_drop_lto(plan);
    free(reason);
}

static bool compile_with_or_without_lto(GuardedCompile *compile, Error *error) {
    bool has_assembly = false;
    if (compile->plan->lto)
        leave_lto(compile, compile->watches_constants ? text_copy(FOLDING_REASON)
                                                      : eligibility_of_object(&compile->plain));
    if (!compile_tuned(compile, &has_assembly, error))
        return false;
    if (!has_assembly || !compile->plan->lto || !compile->task.result->succeeded)
        return true;
    leave_lto(compile, text_copy("it has assembly outside its functions"));
    return compile_tuned(compile, &has_assembly, error);
}

static void append_code(const GuardedCompile *compile, const Image *tuned, Buffer *object) {
    Trailer trailer = {.kind = plan_lto_kind(compile->plan),
                       .source = text_copy(compile->plan->name),
                       .code = tuned->file};
    flags_list(compile->task.call, &trailer.flags);
    buffer_append(object, compile->plain.file.data, compile->plain.file.size);
    trailer_append(object, &trailer);
    trailer_release(&trailer);
}

// What can be interposed was weak while the optimiser ran.
static void restore_bindings(const GuardedCompile *compile, const Image *tuned, Buffer *object) {
    Strings names = {0};
    symbols_list_interposable(&compile->plain, false, &names);
    EACH_SYMBOL (symbol, tuned)
        if (symbol->binding == STB_WEAK && symbol->home && strings_find(&names, symbol->name) >= 0)
            patch_symbol(tuned, symbol, STB_GLOBAL, symbol->visibility, object);
    strings_release(&names);
}

// A program that writes a profile has constructors and sections of its own, and is never shipped.
static void compare_objects(GuardedCompile *compile, const Buffer *object) {
    const Plan *plan = compile->plan;
    bool pic = compile->task.call->pic;
    Image tuned;
    image_view((Mapping){object->data, object->size}, &tuned);
    image_read_symbols(&tuned);
    Exposure exposure = {.pic = pic,
                         .library = pic && recipe_links_library(plan->recipe),
                         .of_two_compilers = plan->program != NULL};
    bool comparable = !plan->instrumented && !object_is_intermediate(&tuned);
    if (comparable && compile->watches_constants &&
        !rounding_has_same_constants(&compile->plain, &tuned))
        compile->reason = text_copy(FOLDING_REASON);
    else if (comparable)
        compile->reason = object_compare(&compile->plain, &tuned, exposure);
    image_release(&tuned);
}

static bool finish_object(GuardedCompile *compile, Error *error) {
    Image tuned;
    Buffer object = {0};
    image_open(compile->tuned, &tuned);
    image_read_symbols(&tuned);
    if (compile->plan->lto) {
        append_code(compile, &tuned, &object);
    } else {
        buffer_append(&object, tuned.file.data, tuned.file.size);
        restore_bindings(compile, &tuned, &object);
        compare_objects(compile, &object);
    }
    bool written = file_write(compile->tuned, buffer_text(&object), object.size, error);
    buffer_release(&object);
    image_release(&tuned);
    return written;
}

static bool make_tuned_object(GuardedCompile *compile, Error *error) {
    if (!check_source(compile, error))
        return false;
    if (compile->reason)
        return true;
    if (!decide_on_slowing(compile, error))
        return false;
    if (!compile_with_or_without_lto(compile, error))
        return false;
    if (!compile->task.result->succeeded)
        return true;
    return finish_object(compile, error);
}

static bool run_compile(GuardedCompile *compile, Error *error) {
    const ToolInvocation *task = &compile->task;
    bool ran = make_tuned_object(compile, error);
    if (compile->reason)
        exclusions_add(&task->result->exclusions, compile->plan->name, FROM_ALL, compile->reason);
    if (!ran)
        return false;
    return invoke_deliver(task, compile->reason ? compile->untuned : compile->tuned, error);
}

static bool run_users_compile(const ToolInvocation *task, const char *output, Error *error) {
    Strings arguments = {0};
    call_select(task->call, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), &arguments);
    strings_add_each(&arguments, "-o", output, NULL);
    bool ran = invoke_run(task, &arguments, NULL, error);
    if (task->result->succeeded)
        buffer_release(&task->result->printed);
    return ran;
}

// Under the user's own LTO their object has no machine code, so that is made apart.
static bool guard_compile(const ToolInvocation *given, Plan *plan, Error *error) {
    CompileContext context = *given->context;
    char *own = path_join(context.scratch, "own.o");
    GuardedCompile compile = {
        .task = {.call = given->call, .plan = plan, .context = &context, .result = given->result},
        .plan = plan,
        .tuned = path_join(context.scratch, "tuned.o")};
    CompileProbe native = {0};
    double started = clock_now();
    bool ran = true;
    if (!context.plain) {
        ran = run_users_compile(given, own, error);
        context.plain = own;
    }
    if (ran && given->call->own_lto)
        ran = probe_run(given, NULL, LIST("-c", "-w"), NULL, &native, error);
    if (given->call->own_lto && !native.succeeded)
        given->result->succeeded = false;
    compile.untuned = native.succeeded && plan->whole ? native.output : context.plain;
    image_open(native.succeeded ? native.output : context.plain, &compile.plain);
    image_read_symbols(&compile.plain);
    if (ran && given->result->succeeded)
        ran = run_compile(&compile, error);
    given->result->checking += clock_now() - started;
    image_release(&compile.plain);
    probe_release(&native);
    file_remove(compile.tuned);
    free(compile.tuned);
    free(compile.reason);
    free(own);
    return ran;
}

bool guard_apply(const CompilerCommand *call, Plan *plan, const CompileContext *context,
                 CompileResult *result, Error *error) {
    *result = (CompileResult){.succeeded = true};
    ToolInvocation task = {.call = call, .plan = plan, .context = context, .result = result};
    bool ran;
    if (!plan->recipe || plan_is_empty(plan) || (call->links && plan->instrumented))
        ran = apply_plan(call, plan, context, result, error);
    else if (call->links)
        ran = link_run(&task, error);
    else
        ran = guard_compile(&task, plan, error);
    exclusions_add_all(&result->exclusions, &plan->withheld);
    return ran;
}
