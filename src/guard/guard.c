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
    const char *untuned;     // the object to deliver if the source is left alone
    Image plain;             // the user's own machine code
    char *tuned;             // where the plan's object is written
    char *reason;            // why the source must be left alone, or NULL
    bool compares_constants; // see Rounding
} GuardedCompile;

// Buffer checks, such as those of _FORTIFY_SOURCE, need the optimiser to evaluate these built-ins.
// Without the optimiser the checks would be lost silently.
static const char *const object_size_builtins[] = {"__builtin_object_size",
                                                   "__builtin_dynamic_object_size"};

// The macros make a source fail to compile if it has started to use the object size built-ins since
// the tuning. The launcher then compiles it without the recipe.
void guard_skip(Plan *plan) {
    strings_add(&plan->arguments.flags, UNFUSED);
    for (int i = 0; plan->unoptimised && i < COUNT(object_size_builtins); i++)
        strings_adopt(
            &plan->arguments.flags,
            text_format("-D%s(...)=checks_of_buffers_need_the_optimiser", object_size_builtins[i]));
}

// Code in a custom section, such as code that runs from RAM, must keep exactly its calls.
static bool guard_sections(GuardedCompile *compile, Error *error) {
    (void)error;
    const ElfSection *custom = object_custom_section(&compile->plain, SHF_EXECINSTR);
    if (custom)
        compile->reason = text_format("it has code in the section %.200s", custom->name);
    return true;
}

static bool guard_fortification(GuardedCompile *compile, Error *error) {
    if (!compile->plan->unoptimised)
        return true;
    CompileProbe text;
    bool ran = probe_run(&compile->task, NULL, LIST("-E", "-w"), NULL, &text, error);
    if (probe_has(&text, object_size_builtins[0]) || probe_has(&text, object_size_builtins[1]))
        compile->reason =
            text_copy("its checks of buffers, as by _FORTIFY_SOURCE, need the optimiser");
    probe_release(&text);
    return ran;
}

static bool changes_bitcode(const Plan *plan) {
    return plan->runs_passes && !plan->quick;
}

// Constant-time code selects by masks, which the optimiser could turn into branches. If
// honecc-passes cannot hide the masks from the optimiser it can still find them, even in the
// bitcode of an older clang.
static bool guard_masks(GuardedCompile *compile, Error *error) {
    const Plan *plan = compile->plan;
    if (plan->compiler_kind != COMPILER_CLANG || changes_bitcode(plan) || !plan_has_passes())
        return true;
    const ToolInvocation *task = &compile->task;
    CompileProbe raw;
    CachedStep step;
    Strings arguments = {0};
    bool ran = probe_run(task, plan->program, LIST(PROBE_BITCODE), NULL, &raw, error);
    CompileResult result = {.succeeded = ran && raw.succeeded};
    ToolInvocation mask_task = *task;
    mask_task.result = &result;
    passes_start_arguments(task->plan, raw.output, "/dev/null", &arguments);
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

static bool guard_other_compiler(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    if (!plan->program)
        return true;
    return other_match(&compile->task, &plan->arguments.flags, &compile->reason, error);
}

static bool guard_abi(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    if (!plan->program && !plan->native)
        return true;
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

static bool guard_rounding(GuardedCompile *compile, Error *error) {
    if (compile->plan->may_round)
        return true;
    Rounding rounding;
    bool ran = rounding_guard(&compile->task, &compile->plain, &rounding, error);
    compile->reason = rounding.reason;
    compile->compares_constants = rounding.compares_constants;
    // A quick compile later skips the guards, and gets no flag but UNFUSED (see guard_skip). So
    // does an exported one.
    bool is_unguarded = compile->plan->quick || compile->plan->recipe->is_exported;
    bool needs_guards = rounding.flags.count > 1 || rounding.compares_constants;
    if (is_unguarded && !compile->reason && needs_guards)
        compile->reason = text_copy(FOLDING_REASON);
    strings_add_all(&compile->plan->arguments.flags, &rounding.flags);
    strings_release(&rounding.flags);
    return ran;
}

// A guard may add flags to the plan, or set the reason to leave the source alone. It returns false
// only on an error.
typedef bool SourceGuard(GuardedCompile *compile, Error *error);

static SourceGuard *const source_guards[] = {
    guard_sections,       guard_fortification, guard_masks,
    guard_other_compiler, guard_abi,           guard_rounding,
};

static bool check_source(GuardedCompile *compile, Error *error) {
    for (int i = 0; !compile->reason && i < COUNT(source_guards); i++)
        if (!source_guards[i](compile, error))
            return false;
    return true;
}

// The flags in `slowing` could slow code that the profile never saw. They are harmless if there is
// no such code, or if they do not change the code of the user's own compile.
static bool guard_slowing_flags(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    const Strings *slowing = &plan->arguments.slowing;
    bool ran = true, harms = false;
    if (slowing->count && !gcda_cover_all(plan->profile->path, plan->counts))
        ran = probe_changes_code(&compile->task, plan->program, slowing, &harms, error);
    if (!harms) {
        strings_add_all(&plan->arguments.backend, slowing);
        return ran;
    }
    for (int i = 0; i < slowing->count; i++)
        exclusions_add(&compile->task.result->exclusions, plan->name, slowing->items[i],
                       SLOWDOWN_WORDS);
    return ran;
}

// Adds a step of honecc-passes that takes a file of names.
static bool add_step(const GuardedCompile *compile, const char *step, const Strings *names,
                     Strings *steps, Error *error) {
    char *path = cache_store_names(&compile->task, names, error);
    if (!path)
        return false;
    strings_adopt(steps, text_format("%s=%s", step, path));
    free(path);
    return true;
}

// Clang draws conclusions from an exported function's body, and GCC draws none. So when clang
// replaces GCC, no pass may see that body. Under LTO only the link knows what is exported.
static bool add_interposition_steps(GuardedCompile *compile, const Strings *names, Error *error) {
    Plan *plan = compile->plan;
    if (plan->program && !add_step(compile, "--bind", names, &plan->arguments.first_steps, error))
        return false;
    if (!plan->edits_pipeline || plan->instrumented || (plan->lto && !plan->whole))
        return true;
    if (!add_step(compile, "--inlined", names, &plan->arguments.profiled_steps, error))
        return false;
    if (plan->lto)
        return true;
    return add_step(compile, "--bind", names, &plan->arguments.profiled_steps, error);
}

static bool guard_interposition(GuardedCompile *compile, Error *error) {
    const CompilerCommand *call = compile->task.call;
    if (!call->pic || compile->plan->binds_locally ||
        call_has_option(call, LIST("-fno-semantic-interposition")))
        return true;
    Strings names = {0};
    symbols_list_interposable(&compile->plain, false, &names);
    bool added = add_interposition_steps(compile, &names, error);
    strings_release(&names);
    return added;
}

// The steps before the profile is read must be the same in the instrumented build, or the profile
// would not fit.
static bool guard_bitcode(GuardedCompile *compile, Error *error) {
    Plan *plan = compile->plan;
    Strings constructors = {0};
    constructors_list_all(&compile->plain, &constructors);
    // The other compiler gives a generated constructor another name.
    int own_count = constructors.count;
    for (int i = 0; plan->program && i < own_count; i++)
        if (constructor_is_generated(constructors.items[i]))
            strings_add(&constructors, GENERATED_CONSTRUCTOR "*");
    if (plan->is_renamed && plan->profile)
        strings_adopt(&plan->arguments.first_steps,
                      text_format("--source=%s", path_base(plan->name)));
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
    return guard_interposition(compile, error);
}

// Makes the user's call write `compile->tuned`, and no dependency file.
static void make_tuned_call(const GuardedCompile *compile, CompilerCommand *call) {
    const CompilerCommand *own = compile->task.call;
    Strings arguments = {0};
    probe_select_arguments(own, ROLE_ANY & ~(ROLE_OUTPUT | ROLE_DEPENDENCY), NULL, &arguments);
    if (!compile->plan->program && !compile->plan->quick)
        probe_trust_headers(own, &arguments);
    strings_add_each(&arguments, "-o", compile->tuned, NULL);
    call_read(&arguments, call);
}

// For clang, honecc-passes reports such assembly. GCC gives it a section of the object.
static bool has_top_level_assembly(const char *object, const CompileResult *result) {
    bool found = strstr(buffer_text(&result->printed), ASSEMBLY_WORDS) != NULL;
    Image image;
    image_open(object, &image);
    EACH_SECTION (section, &image)
        if (text_starts(section->name, ".gnu.lto_.asm"))
            found = true;
    image_release(&image);
    return found;
}

// The recipe may cause diagnostics of its own, so they are kept only if the compile fails.
static bool compile_tuned(GuardedCompile *compile, bool *has_assembly, Error *error) {
    const ToolInvocation *task = &compile->task;
    Plan *plan = compile->plan;
    strings_release(&plan->arguments.first_steps);
    strings_release(&plan->arguments.profiled_steps);
    if (changes_bitcode(plan) && !guard_bitcode(compile, error))
        return false;
    CompilerCommand call;
    make_tuned_call(compile, &call);
    double started = clock_now();
    CompileResult result;
    bool ran = apply_plan(&call, plan, task->context, &result, error);
    *has_assembly = has_top_level_assembly(compile->tuned, &result);
    if (result.succeeded)
        buffer_release(&result.printed);
    // This time is taken off: guard_compile() adds the total, so that only the guards' time
    // remains.
    result.checking = task->result->checking + started - clock_now();
    compile_result_add_seconds(&result, task->result);
    exclusions_add_all(&result.exclusions, &task->result->exclusions);
    exclusions_release(&task->result->exclusions);
    *task->result = result;
    call_release(&call);
    return ran;
}

// Takes ownership of `reason`, and does nothing if it is NULL.
static void exclude_from_lto(GuardedCompile *compile, char *reason) {
    Plan *plan = compile->plan;
    if (!reason)
        return;
    exclusions_add(&compile->task.result->exclusions, plan->name, FROM_LTO, reason);
    plan_drop_lto(plan);
    free(reason);
}

static bool compile_with_or_without_lto(GuardedCompile *compile, Error *error) {
    bool has_assembly = false;
    if (compile->plan->lto && compile->compares_constants)
        exclude_from_lto(compile, text_copy(FOLDING_REASON));
    else if (compile->plan->lto)
        exclude_from_lto(compile, eligibility_of_object(&compile->plain));
    if (!compile_tuned(compile, &has_assembly, error))
        return false;
    if (!has_assembly || !compile->plan->lto || !compile->task.result->succeeded)
        return true;
    exclude_from_lto(compile, text_copy("it has assembly outside its functions"));
    return compile_tuned(compile, &has_assembly, error);
}

static void append_trailer(const GuardedCompile *compile, const Image *tuned, Buffer *object) {
    Trailer trailer = {.kind = plan_lto_kind(compile->plan),
                       .source = text_copy(compile->plan->name),
                       .code = tuned->file};
    flags_list(compile->task.call, &trailer.flags);
    buffer_append(object, compile->plain.file.data, compile->plain.file.size);
    trailer_append(object, &trailer);
    trailer_release(&trailer);
}

// Interposable functions were made weak while the optimiser ran.
static void restore_bindings(const GuardedCompile *compile, const Image *tuned, Buffer *object) {
    Strings names = {0};
    symbols_list_interposable(&compile->plain, false, &names);
    EACH_SYMBOL (symbol, tuned)
        if (symbol->binding == STB_WEAK && symbol->home && strings_find(&names, symbol->name) >= 0)
            patch_symbol(tuned, symbol, STB_GLOBAL, symbol->visibility, object);
    strings_release(&names);
}

// An instrumented object is not compared: it has constructors and sections of its own, and is never
// shipped.
static void compare_objects(GuardedCompile *compile, const Buffer *object) {
    const Plan *plan = compile->plan;
    bool pic = compile->task.call->pic;
    Image tuned;
    image_view((Mapping){.data = object->data, .size = object->size}, &tuned);
    image_read_symbols(&tuned);
    Exposure exposure = {.pic = pic && !plan->binds_locally,
                         .library = pic && recipe_links_library(plan->recipe),
                         .of_two_compilers = plan->program != NULL};
    bool comparable = !plan->instrumented && !object_is_intermediate(&tuned);
    if (comparable && compile->compares_constants &&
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
        append_trailer(compile, &tuned, &object);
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
    if (!guard_slowing_flags(compile, error))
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

// Under the user's own LTO their object has no machine code, so a probe compiles that separately.
static bool guard_compile(const ToolInvocation *given, Plan *plan, Error *error) {
    CompileContext context = *given->context;
    char *own = path_join(context.scratch, "own.o");
    GuardedCompile compile = {
        .task = {.call = given->call, .plan = plan, .context = &context, .result = given->result},
        .plan = plan,
        .tuned = path_join(context.scratch, "tuned.o")};
    CompileProbe machine_code = {0};
    double started = clock_now();
    bool ran = true;
    if (!context.plain) {
        ran = run_users_compile(given, own, error);
        context.plain = own;
    }
    if (ran && given->call->own_lto)
        ran = probe_run(given, NULL, LIST("-c", "-w"), NULL, &machine_code, error);
    if (given->call->own_lto && !machine_code.succeeded)
        given->result->succeeded = false;
    compile.untuned = machine_code.succeeded && plan->whole ? machine_code.output : context.plain;
    image_open(machine_code.succeeded ? machine_code.output : context.plain, &compile.plain);
    image_read_symbols(&compile.plain);
    if (ran && given->result->succeeded)
        ran = run_compile(&compile, error);
    given->result->checking += clock_now() - started;
    image_release(&compile.plain);
    probe_release(&machine_code);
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
