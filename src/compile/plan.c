#include "compile/plan.h"

#include "compile/pipeline.h"
#include "recipe/pass_order.h"
#include "toolchain/compiler.h"
#include "toolchain/gcda.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// Whose decisions count: a function's own go before its file's, and those before the build's.
typedef struct {
    const Recipe *recipe;
    const char *file;         // may be NULL
    const Function *function; // may be NULL
    Plan *plan;
    unsigned barred; // effects that no decision may have here
} Scope;

static const char *value_for(Scope scope, const char *knob) {
    const char *value = scope.function ? recipe_value_in(scope.recipe, scope.function, knob) : NULL;
    value = value ? value : recipe_value(scope.recipe, scope.file, knob);
    return value ? value : recipe_value(scope.recipe, NULL, knob);
}

static const char *reason_against(unsigned effects) {
    if (effects & KNOB_EFFECT_WRONG_CODE)
        return "the compiler is known to make wrong code with it";
    if (effects & KNOB_EFFECT_REGISTERS)
        return "its calls may pass through code that overwrites more registers";
    if (effects & KNOB_EFFECT_HARDENING)
        return "the code that it adds would lack the hardening that your flags ask for";
    if (effects & (KNOB_EFFECT_BRANCHES | KNOB_EFFECT_MASKS))
        return "code that selects by masks could get branches";
    return SLOWDOWN_WORDS;
}

// A function that is apart is hot, and so a decision that only it may have is not missed elsewhere.
static const char *withhold(Scope scope, const char *knob, const char *value, unsigned effects) {
    unsigned barred = value ? effects & scope.barred : 0;
    bool kept_for_pieces = barred == KNOB_EFFECT_SLOWDOWN && scope.recipe->function_count;
    if (barred && !kept_for_pieces)
        exclusions_add(&scope.plan->withheld, scope.plan->name, knob, reason_against(barred));
    return barred ? NULL : value;
}

static const char *safe_value(Scope scope, const char *knob) {
    const char *value = value_for(scope, knob);
    return value ? withhold(scope, knob, value, knob_effects(knob, value)) : NULL;
}

bool plan_has_passes(void) {
    char *passes = path_of_part("honecc-passes");
    bool has = file_exists(passes);
    free(passes);
    return has;
}

static unsigned effects_barred(const Plan *plan, const CompilerCommand *call) {
    unsigned barred = EFFECTS_BANNED;
    if (call->pic || !text_starts(plan->recipe->target, "x86") || call_is_hardened(call))
        barred |= KNOB_EFFECT_REGISTERS;
    if (call_is_hardened(call))
        barred |= KNOB_EFFECT_HARDENING;
    if (plan->compiler_kind == COMPILER_CLANG && !plan_has_passes())
        barred |= KNOB_EFFECT_BRANCHES;
    if (plan->spares_unexecuted && plan->compiler_kind == COMPILER_CLANG)
        barred |= KNOB_EFFECT_SLOWDOWN;
    return barred;
}

static bool is_on(const char *value) {
    return value && !text_equal(value, "off");
}

static char *spell_for_gcc(const char *name, const char *value) {
    if (text_starts(name, "param."))
        return text_format("--param=%s=%s", name + strlen("param."), value);
    if (text_equal(value, "off"))
        return text_format("-fno-%s", name + 1);
    return text_equal(value, "on") ? text_format("-%s", name) : text_format("-%s=%s", name, value);
}

// `stages` has a bit for each stage that is wanted.
static void add_options(Scope scope, CompilerKind compiler_kind, unsigned stages,
                        Strings *options) {
    EACH_SPEC (spec, knobs_of(compiler_kind)) {
        const char *value = stages >> spec->stage & 1 ? safe_value(scope, spec->name) : NULL;
        bool waits = compiler_kind == COMPILER_GCC && scope.plan->spares_unexecuted && value &&
                     knob_effects(spec->name, value) & KNOB_EFFECT_SLOWDOWN;
        const char *names[] = {spec->name, spec->twin};
        for (int i = 0; value && i < COUNT(names) && names[i]; i++)
            strings_adopt(waits ? &scope.plan->slowing : options,
                          compiler_kind == COMPILER_GCC ? spell_for_gcc(names[i], value)
                                                        : text_format("-%s=%s", names[i], value));
    }
}

enum { EARLY = 1 << STAGE_EARLY, IR = 1 << STAGE_IR, MACHINE = 1 << STAGE_MACHINE };

// In the order of their places' names, so that the order of a recipe's lines never matters.
static void add_edits(Scope scope, Edits *edits) {
    edits->order = safe_value(scope, ORDER_KNOB);
    edits->skim = is_on(value_for(scope, "skim"));
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        edits->formulas[i] = value_for(scope, heuristics[i].knob);
    Strings knobs = {0};
    for (int i = 0; i < scope.recipe->decision_count; i++)
        if (edit_is_knob(scope.recipe->decisions[i].knob))
            strings_add(&knobs, scope.recipe->decisions[i].knob);
    strings_sort(&knobs);
    for (int i = 0; i < knobs.count; i++) {
        const char *value = safe_value(scope, knobs.items[i]);
        if (value)
            edit_parse(knobs.items[i], value, APPEND(edits->items, edits->count));
    }
    strings_release(&knobs);
}

bool edits_matter(const Edits *edits) {
    bool matter = edits->count || edits->order || edits->skim;
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        matter = matter || edits->formulas[i];
    return matter;
}

// With a profile, LLVM sinks code into loops wrongly (llvm-project#191581). It also optimises what
// never ran for size, and hardly inlines into it.
static void add_profile_options(const Plan *plan, Strings *options) {
    int threshold = pipeline_inline_threshold(plan->level);
    if (plan->profile)
        strings_add(options, "-max-uses-for-sinking=0");
    if (!plan->spares_unexecuted)
        return;
    strings_add(options, "-pgso=false");
    strings_adopt(options, text_format("-inline-cold-callsite-threshold=%d", threshold));
    strings_adopt(options, text_format("-inlinecold-threshold=%d", threshold));
}

static void add_piece(Scope scope, Plan *plan) {
    Partition *piece = APPEND(plan->pieces, plan->piece_count);
    if (scope.function)
        scope.barred &= ~(unsigned)KNOB_EFFECT_SLOWDOWN;
    add_profile_options(plan, &piece->optimiser);
    add_profile_options(plan, &piece->generator);
    add_options(scope, COMPILER_CLANG, EARLY | IR, &piece->optimiser);
    add_options(scope, COMPILER_CLANG, MACHINE, &piece->generator);
    add_edits(scope, &piece->edits);
    if (scope.function) {
        piece->function = scope.function->checksum;
        piece->cpu = recipe_value_in(scope.recipe, scope.function, "tune");
        // On cache lines of its own, a piece keeps its speed when another one changes its size.
        if (!value_for(scope, "align-all-functions") && !value_for(scope, "align"))
            strings_add(&piece->generator, "-align-all-functions=6");
    }
}

static void add_marks(const Recipe *recipe, const Function *function, Plan *plan) {
    Strings knobs = {0};
    for (int i = 0; i < recipe->decision_count; i++)
        if (decision_is_in(&recipe->decisions[i], function))
            strings_add(&knobs, recipe->decisions[i].knob);
    strings_sort(&knobs);
    for (int i = 0; i < knobs.count; i++) {
        const KnobSpec *spec = knob_spec_named(knobs.items[i]);
        if (knob_is_hint(spec))
            *APPEND(plan->marks, plan->mark_count) =
                (Hint){function->checksum, knob_site(knobs.items[i]), spec,
                       recipe_value_in(recipe, function, knobs.items[i])};
    }
    strings_release(&knobs);
}

// With no file, it is the link's.
static void plan_pieces(Scope scope, Plan *plan) {
    const Recipe *recipe = scope.recipe;
    add_piece(scope, plan);
    for (int i = 0; i < recipe->function_count; i++) {
        scope.function = &recipe->functions[i];
        if (scope.file && !text_equal(scope.function->file, scope.file))
            continue;
        if (scope.function->apart)
            add_piece(scope, plan);
        add_marks(recipe, scope.function, plan);
    }
}

static bool names_function_in(const Recipe *recipe, const char *file) {
    for (int i = 0; i < recipe->function_count; i++)
        if (text_equal(recipe->functions[i].file, file))
            return true;
    return false;
}

static void plan_compiler(const Recipe *recipe, const CompilerCommand *call, Plan *plan) {
    plan->compiler_kind = recipe_family(recipe);
    if (recipe->other && !plan->program)
        plan->program = compiler_command(recipe->other, call->arguments.items[0]);
}

static void plan_level(Scope scope, Plan *plan) {
    // A profile fits only the level that it was taken at, and -Ofast is more than a level.
    const char *level =
        plan->profile ? recipe_value(scope.recipe, NULL, "opt") : value_for(scope, "opt");
    if (!level || plan->level == 'f' || plan->level == *level)
        return;
    plan->level = *level;
    strings_adopt(&plan->flags, text_format("-O%s", level));
}

// Headers must see the macros that they see in the other files.
static void plan_no_passes(Scope scope, const CompilerCommand *call, Plan *plan) {
    if (!value_for(scope, "passes") || plan->compiler_kind != COMPILER_CLANG || plan->profile ||
        plan->lto || call->own_profile || plan->level == '0' || plan->level == 'f')
        return;
    strings_add_each(&plan->flags, "-O0", "-D__OPTIMIZE__", NULL);
    if (plan->level == 's' || plan->level == 'z')
        strings_add(&plan->flags, "-D__OPTIMIZE_SIZE__");
    plan->level = '0';
    plan->unoptimised = true;
}

// GCC regroups only where the sign of a zero and traps do not matter. Clang's driver asks the same,
// but its vectoriser does not.
static void plan_allowances(Scope scope, Plan *plan) {
    bool fast = value_for(scope, "fast-math") != NULL;
    plan->native = value_for(scope, "native") != NULL;
    plan->may_round = fast || value_for(scope, "rounding");
    if (plan->native)
        strings_add(&plan->flags, "-march=native");
    if (fast)
        strings_add_each(&plan->flags, "-freciprocal-math", "-ffp-contract=fast", NULL);
    if (fast && plan->compiler_kind == COMPILER_CLANG)
        strings_add_each(&plan->flags, "-Xclang", "-mreassociate", NULL);
    else if (fast)
        strings_add_each(&plan->flags, "-fassociative-math", "-fno-signed-zeros",
                         "-fno-trapping-math", NULL);
}

static void plan_gcc(Scope scope, const CompilerCommand *call, Plan *plan) {
    plan->counts = gcda_key(plan->name, call->flags);
    if (plan->profile)
        strings_add(&plan->flags, PLAIN_IDS);
    // Whatever has counts is hot, those that toolchain/gcda_smoothing.h adds too.
    if (plan->spares_unexecuted)
        strings_add(&plan->flags, "--param=hot-bb-count-fraction=2000000000");
    if (plan->lto)
        strings_adopt(&plan->flags, text_format("-frandom-seed=0x" HASH_FORMAT, plan->counts));
    add_options(scope, COMPILER_GCC, plan->profile || call->own_profile ? IR : EARLY | IR,
                &plan->hidden);
}

// The knob is never applied, and the result says so to a recipe that has it.
static void withhold_merging(Scope scope) {
    (void)safe_value(scope, "merge-functions");
}

static void plan_clang(Scope scope, const CompilerCommand *call, Plan *plan) {
    const char *cpu = value_for(scope, "tune");
    if (cpu)
        strings_adopt(&plan->flags, text_format("-mtune=%s", cpu));
    if (safe_value(scope, "unroll-loops"))
        strings_add(&plan->flags, "-fno-unroll-loops");
    withhold_merging(scope);
    if (plan->profile)
        strings_add(&plan->hidden, PLAIN_NAMES);
    add_profile_options(plan, &plan->hidden);
    bool polly = safe_value(scope, "polly") != NULL;
    plan->whole = plan->lto && recipe_is_whole(scope.recipe);
    // Polly's passes, and the user's own profile, exist only inside clang.
    plan->edits_pipeline = plan->runs_passes && !polly && !call->own_profile &&
                           plan->level != '0' && (plan->whole || !call->own_lto);
    bool split = plan->edits_pipeline && !plan->lto && names_function_in(scope.recipe, scope.file);
    if (split)
        plan_pieces(scope, plan);
    if (plan->whole || split)
        return;
    bool profiled = plan->profile || call->own_profile, linked_later = plan->lto || call->own_lto;
    add_options(scope, COMPILER_CLANG, IR | (profiled ? 0 : EARLY) | (linked_later ? 0 : MACHINE),
                &plan->hidden);
    if (polly)
        strings_add(&plan->hidden, "-polly");
    if (plan->edits_pipeline)
        add_edits(scope, &plan->edits);
    // An order is learned on the pipeline of a whole compile.
    if (plan->lto)
        plan->edits.order = NULL;
}

// Size and a quick build are asked of all code, whether it has run or not.
static void plan_profile(Scope scope, const CompilerCommand *call, Plan *plan) {
    Goal goal = scope.recipe->goal;
    if (!call->own_profile && is_on(value_for(scope, "pgo")))
        plan->profile = scope.recipe->profile;
    plan->spares_unexecuted = plan->profile && goal != GOAL_SIZE && goal != GOAL_COMPILE_TIME;
}

static void plan_lto(Scope scope, const CompilerCommand *call, Plan *plan) {
    bool whole = recipe_is_whole(scope.recipe);
    plan->lto = (whole ? !call->own_profile : !call->own_lto) && is_on(value_for(scope, "lto"));
    if (plan->lto && call->no_lto) {
        exclusions_add(&plan->withheld, plan->name, FROM_LTO, "it is compiled with -fno-lto");
        plan->lto = false;
    }
}

void plan_compile(const Recipe *recipe, const char *name, const CompilerCommand *call, Plan *plan) {
    Scope scope = {.recipe = recipe, .file = name, .plan = plan};
    *plan = (Plan){
        .recipe = recipe, .name = name, .level = call->level, .profile_hash = recipe->profile_hash};
    plan_compiler(recipe, call, plan);
    plan_profile(scope, call, plan);
    plan_lto(scope, call, plan);
    plan->quick = recipe->goal == GOAL_COMPILE_TIME && !plan->profile && !plan->lto &&
                  !plan->program && !call->own_lto;
    plan_level(scope, plan);
    plan_no_passes(scope, call, plan);
    if (plan->level == '0') {
        plan->profile = NULL;
        plan->lto = plan->spares_unexecuted = false;
    }
    plan->runs_passes =
        recipe_shares_llvm(recipe) && plan_has_passes() && (!call->own_lto || plan->lto);
    scope.barred = effects_barred(plan, call);
    plan_allowances(scope, plan);
    plan->sections = value_for(scope, "sections") != NULL;
    if (plan->sections)
        strings_add_each(&plan->flags, "-ffunction-sections", "-fdata-sections", NULL);
    (plan->compiler_kind == COMPILER_GCC ? plan_gcc : plan_clang)(scope, call, plan);
}

// The profile is in the intermediate code by now, and LTO has its own measure of what is hot.
static void plan_gcc_link(Scope scope, Plan *plan) {
    plan->profile = NULL;
    add_options(scope, COMPILER_GCC, IR, &plan->hidden);
    if (plan->spares_unexecuted)
        strings_add(&plan->hidden, "--param=hot-bb-count-ws-permille=1000");
}

static void plan_clang_link(Scope scope, Plan *plan) {
    plan->whole = recipe_is_whole(scope.recipe);
    plan->runs_passes = recipe_shares_llvm(scope.recipe) && plan_has_passes();
    if (plan->whole) {
        withhold_merging(scope);
        plan_pieces(scope, plan);
        return;
    }
    add_profile_options(plan, &plan->hidden);
    plan->profile = NULL;
    add_options(scope, COMPILER_CLANG, EARLY | IR | MACHINE, &plan->hidden);
}

void plan_link(const Recipe *recipe, const RecipeFile *link, const CompilerCommand *call, bool lto,
               Plan *plan) {
    Scope scope = {.recipe = recipe, .plan = plan};
    *plan = (Plan){.recipe = recipe,
                   .link = link,
                   .name = link->name,
                   .level = link->level,
                   .profile_hash = recipe->profile_hash};
    plan->lto = lto && value_for(scope, "lto");
    plan->sections = value_for(scope, "sections") != NULL;
    plan->compiler_kind = recipe_family(recipe);
    scope.barred = effects_barred(plan, call);
    plan->folds = (plan->lto || plan->sections) && call->compiler_kind == COMPILER_CLANG &&
                  safe_value(scope, "fold");
    if (!plan->lto)
        return;
    plan_compiler(recipe, call, plan);
    if (value_for(scope, "opt"))
        plan->level = *value_for(scope, "opt");
    strings_adopt(&plan->flags, text_format("-O%c", plan->level));
    if (plan->sections)
        strings_add_each(&plan->flags, "-ffunction-sections", "-fdata-sections", NULL);
    plan_profile(scope, call, plan);
    scope.barred = effects_barred(plan, call);
    (plan->compiler_kind == COMPILER_GCC ? plan_gcc_link : plan_clang_link)(scope, plan);
}

void plan_expect(const Recipe *recipe, Plan *plan) {
    for (int i = 0; (plan->whole || plan->piece_count) && i < recipe->decision_count; i++) {
        const Function *function = recipe_function_of(recipe, &recipe->decisions[i]);
        if (function && text_equal(function->file, plan->name))
            strings_adopt(&plan->expected,
                          text_format("--expect=" HASH_FORMAT, function->checksum));
    }
    strings_sort(&plan->expected);
}

void plan_instrument(const Recipe *recipe, const CompilerCommand *call, const char *folder,
                     Plan *plan) {
    plan_compiler(recipe, call, plan);
    plan->instrumented = true;
    strings_add(&plan->flags, "-fprofile-generate");
    if (!call->links && plan->compiler_kind == COMPILER_CLANG)
        strings_add(&plan->hidden, PLAIN_NAMES);
    if (!call->links && plan->compiler_kind == COMPILER_GCC) {
        strings_add_each(&plan->flags, PLAIN_IDS, "-dumpdir", NULL);
        strings_adopt(&plan->flags, text_format("%s/", folder));
        strings_add(&plan->flags, "-dumpbase");
        strings_adopt(&plan->flags, text_format(HASH_FORMAT, gcda_variant_key(plan->counts, call)));
    }
}

Hash plan_lto_kind(const Plan *plan) {
    const Recipe *recipe = plan->recipe;
    return hash_text(hash_text(0, recipe->other ? recipe->other : recipe->compiler),
                     plan->whole ? "whole" : recipe_value(recipe, NULL, "lto"));
}

bool plan_is_empty(const Plan *plan) {
    return !plan->flags.count && !plan->hidden.count && !edits_matter(&plan->edits) &&
           !plan->program && !plan->lto && !plan->sections && !plan->piece_count;
}

static Hash hash_edits(Hash hash, const Edits *edits) {
    for (const Edit *edit = edits->items; edit < edits->items + edits->count; edit++) {
        const int numbers[] = {edit->occurrence, (int)edit->kind, edit->length, edit->distance};
        hash = hash_bytes(hash_text(hash_text(hash, edit->pass), edit->inserted), numbers,
                          sizeof numbers);
    }
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        hash = hash_text(hash, edits->formulas[i]);
    return hash_text(hash_number(hash, edits->skim), edits->order);
}

Hash plan_hash(const Plan *plan) {
    Hash hash = hash_text(plan->profile ? plan->profile_hash : 0, plan->program);
    hash = hash_strings(hash_strings(hash_number(hash, plan->whole), &plan->flags), &plan->hidden);
    hash = hash_strings(hash_edits(hash, &plan->edits), &plan->slowing);
    const bool switches[] = {plan->sections, plan->folds, plan->may_round && !plan_is_empty(plan)};
    hash = hash_bytes(hash_number(hash, plan->lto ? plan_lto_kind(plan) : 0), switches,
                      sizeof switches);
    for (int i = 0; i < plan->withheld.count; i++)
        hash = hash_text(hash, plan->withheld.items[i].from);
    for (const Partition *piece = plan->pieces; piece < plan->pieces + plan->piece_count; piece++) {
        hash = hash_edits(hash_text(hash_number(hash, piece->function), piece->cpu), &piece->edits);
        hash = hash_strings(hash_strings(hash, &piece->optimiser), &piece->generator);
    }
    for (const Hint *mark = plan->marks; mark < plan->marks + plan->mark_count; mark++) {
        hash = hash_text(hash_number(hash, mark->function), mark->site);
        hash = hash_text(hash_text(hash, mark->spec->name), mark->value);
    }
    return hash;
}

void plan_release(Plan *plan) {
    for (int i = 0; i < plan->piece_count; i++) {
        strings_release(&plan->pieces[i].optimiser);
        strings_release(&plan->pieces[i].generator);
        free(plan->pieces[i].edits.items);
    }
    for (int i = 0; i < plan->mark_count; i++)
        free(plan->marks[i].site);
    free(plan->pieces);
    free(plan->marks);
    free(plan->program);
    free(plan->edits.items);
    strings_release(&plan->flags);
    strings_release(&plan->hidden);
    strings_release(&plan->expected);
    strings_release(&plan->slowing);
    strings_release(&plan->first_steps);
    strings_release(&plan->profiled_steps);
    exclusions_release(&plan->withheld);
    *plan = (Plan){0};
}
