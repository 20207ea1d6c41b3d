#include "compile/plan.h"

#include "base/memory.h"
#include "compile/compiler.h"
#include "compile/counts.h"
#include "recipe/order.h"

#include <stdlib.h>
#include <string.h>

// Whose decisions count: a function's own go before its file's, and those before the build's.
typedef struct {
    const Recipe *recipe;
    const char *file;         // may be NULL
    const Function *function; // may be NULL
} Scope;

static const char *value_for(Scope scope, const char *knob) {
    const char *value = scope.function ? recipe_value_in(scope.recipe, scope.function, knob) : NULL;
    value = value ? value : recipe_value(scope.recipe, scope.file, knob);
    return value ? value : recipe_value(scope.recipe, NULL, knob);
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
static void add_options(Scope scope, Family family, unsigned stages, Strings *options) {
    EACH_SPEC (spec, knobs_of(family)) {
        const char *value = stages >> spec->stage & 1 ? value_for(scope, spec->name) : NULL;
        const char *names[] = {spec->name, spec->twin};
        for (int i = 0; value && i < COUNT(names) && names[i]; i++)
            strings_adopt(options, family == FAMILY_GCC ? spell_for_gcc(names[i], value)
                                                        : text_format("-%s=%s", names[i], value));
    }
}

enum { EARLY = 1 << STAGE_EARLY, IR = 1 << STAGE_IR, MACHINE = 1 << STAGE_MACHINE };

// In the order of their places' names, so that the order of a recipe's lines never matters.
static void add_edits(Scope scope, Edits *edits) {
    edits->order = value_for(scope, ORDER_KNOB);
    edits->skim = is_on(value_for(scope, "skim"));
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        edits->formulas[i] = value_for(scope, heuristics[i].knob);
    Strings knobs = {0};
    for (int i = 0; i < scope.recipe->decision_count; i++)
        if (edit_is_knob(scope.recipe->decisions[i].knob))
            strings_add(&knobs, scope.recipe->decisions[i].knob);
    strings_sort(&knobs);
    for (int i = 0; i < knobs.count; i++) {
        const char *value = value_for(scope, knobs.items[i]);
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

static void add_piece(Scope scope, Plan *plan) {
    Piece *piece = APPEND(plan->pieces, plan->piece_count);
    add_options(scope, FAMILY_CLANG, EARLY | IR, &piece->optimiser);
    add_options(scope, FAMILY_CLANG, MACHINE, &piece->generator);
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
        if (knob_is_mark(spec))
            *APPEND(plan->marks, plan->mark_count) =
                (Mark){function->checksum, knob_site(knobs.items[i]), spec,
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

static void plan_compiler(const Recipe *recipe, const Call *call, Plan *plan) {
    plan->family = recipe_family(recipe);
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

static bool is_fortified(const Call *call) {
    for (int i = 0; i < call->arguments.count; i++)
        if (strstr(call->arguments.items[i], "_FORTIFY_SOURCE") &&
            !text_starts(call->arguments.items[i], "-U"))
            return true;
    return false;
}

// Headers must see the macros that they see in the other files. The C library's checks of buffers
// need the optimiser, and would be lost without a word.
static void plan_no_passes(Scope scope, const Call *call, Plan *plan) {
    if (!value_for(scope, "passes") || plan->family != FAMILY_CLANG || plan->profile || plan->lto ||
        call->own_profile || plan->level == '0' || plan->level == 'f' || is_fortified(call))
        return;
    strings_add_each(&plan->flags, "-O0", "-D__OPTIMIZE__", NULL);
    if (plan->level == 's' || plan->level == 'z')
        strings_add(&plan->flags, "-D__OPTIMIZE_SIZE__");
    plan->level = '0';
}

// A CPU with fused multiply-add would round differently.
static void plan_allowances(Scope scope, Plan *plan) {
    if (value_for(scope, "native"))
        strings_add_each(&plan->flags, "-march=native", "-ffp-contract=off", NULL);
    if (value_for(scope, "fast-math"))
        strings_add_each(&plan->flags, "-fassociative-math", "-freciprocal-math",
                         "-fno-signed-zeros", "-fno-trapping-math", "-fno-math-errno",
                         "-ffp-contract=fast", NULL);
}

static void plan_gcc(Scope scope, const Call *call, Plan *plan) {
    plan->counts = counts_key(plan->name, call->flags);
    if (plan->profile)
        strings_add(&plan->flags, PLAIN_IDS);
    if (plan->lto) {
        strings_add(&plan->flags, "-flto");
        strings_adopt(&plan->flags, text_format("-frandom-seed=0x" HASH_FORMAT, plan->counts));
    }
    add_options(scope, FAMILY_GCC, plan->profile || call->own_profile ? IR : EARLY | IR,
                &plan->flags);
}

static void plan_merging(Scope scope, Plan *plan) {
    if (value_for(scope, "merge-functions"))
        strings_add_each(&plan->flags, "-Xclang", "-fmerge-functions", NULL);
}

static void plan_clang(Scope scope, const Call *call, Plan *plan) {
    const char *cpu = value_for(scope, "tune");
    if (cpu)
        strings_adopt(&plan->flags, text_format("-mtune=%s", cpu));
    if (value_for(scope, "unroll-loops"))
        strings_add(&plan->flags, "-fno-unroll-loops");
    plan_merging(scope, plan);
    if (plan->profile)
        strings_add(&plan->hidden, PLAIN_NAMES);
    // Polly's passes, and the user's own profile, exist only inside clang.
    bool ours = !value_for(scope, "polly") && !call->own_profile && plan->level != '0';
    plan->whole = plan->lto && recipe_is_whole(scope.recipe) && !call->own_profile;
    bool split =
        ours && !plan->lto && !call->own_lto && names_function_in(scope.recipe, scope.file);
    if (split)
        plan_pieces(scope, plan);
    if (plan->whole || split) {
        strings_add(&plan->flags, "-fno-lto");
        return;
    }
    if (plan->lto)
        strings_add(&plan->flags,
                    text_equal(value_for(scope, "lto"), "thin") ? "-flto=thin" : "-flto=full");
    bool profiled = plan->profile || call->own_profile, linked_later = plan->lto || call->own_lto;
    add_options(scope, FAMILY_CLANG, IR | (profiled ? 0 : EARLY) | (linked_later ? 0 : MACHINE),
                &plan->hidden);
    if (value_for(scope, "polly"))
        strings_add(&plan->hidden, "-polly");
    if (ours && !call->own_lto)
        add_edits(scope, &plan->edits);
}

void plan_compile(const Recipe *recipe, const char *name, const Call *call, Plan *plan) {
    Scope scope = {recipe, name};
    *plan = (Plan){.level = call->level, .profile_hash = recipe->profile_hash, .name = name};
    plan_compiler(recipe, call, plan);
    if (!call->own_profile && is_on(value_for(scope, "pgo")))
        plan->profile = recipe->profile;
    plan->lto = (!call->own_lto || recipe_is_whole(recipe)) && is_on(value_for(scope, "lto"));
    plan_level(scope, plan);
    plan_no_passes(scope, call, plan);
    if (plan->level == '0') {
        plan->profile = NULL;
        plan->lto = false;
    }
    plan->fat = plan->lto;
    plan_allowances(scope, plan);
    plan->sections = value_for(scope, "sections") != NULL;
    if (plan->sections)
        strings_add_each(&plan->flags, "-ffunction-sections", "-fdata-sections", NULL);
    (plan->family == FAMILY_GCC ? plan_gcc : plan_clang)(scope, call, plan);
}

static void plan_clang_link(Scope scope, Plan *plan) {
    plan->whole = recipe_is_whole(scope.recipe);
    if (!plan->whole) {
        strings_adopt(&plan->flags, text_format("-flto=%s", value_for(scope, "lto")));
        add_options(scope, FAMILY_CLANG, EARLY | IR | MACHINE, &plan->hidden);
        return;
    }
    strings_add_each(&plan->flags, "-fno-lto", QUIET_FLAG, NULL);
    plan_merging(scope, plan);
    if (value_for(scope, "pgo"))
        plan->profile = scope.recipe->profile;
    plan_pieces(scope, plan);
}

static void plan_linker(Scope scope, bool lto, Plan *plan) {
    bool clang = recipe_family(scope.recipe) == FAMILY_CLANG,
         folds = clang && value_for(scope, "fold");
    // GNU ld lets a version script name symbols that do not exist.
    if (folds || (clang && lto))
        strings_add_each(&plan->flags, "-fuse-ld=lld", "-Wl,--undefined-version", NULL);
    if (folds)
        strings_add(&plan->flags, "-Wl,--icf=safe,-O2");
    if (value_for(scope, "sections"))
        strings_add(&plan->flags, "-Wl,--gc-sections");
}

void plan_link(const Recipe *recipe, const Tuned *link, const Call *call, bool lto, Plan *plan) {
    Scope scope = {recipe};
    *plan = (Plan){.level = link->level, .profile_hash = recipe->profile_hash};
    lto = lto && value_for(scope, "lto");
    if (!lto && !value_for(scope, "sections"))
        return;
    plan_compiler(recipe, call, plan);
    plan_linker(scope, lto, plan);
    if (!lto)
        return;
    plan->lto = plan->fat = true;
    if (value_for(scope, "opt"))
        plan->level = *value_for(scope, "opt");
    // -Ofast also links start-up code, which a later -O would take away.
    if (call->level != 'f')
        strings_adopt(&plan->flags, text_format("-O%c", plan->level));
    if (plan->family == FAMILY_CLANG) {
        plan_clang_link(scope, plan);
        return;
    }
    // One partition, so that the code does not depend on how many cores there are to make it.
    strings_add_each(&plan->flags, "-flto", "-flto-partition=one", "-frandom-seed=0", NULL);
    add_options(scope, FAMILY_GCC, IR, &plan->flags);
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

void plan_instrument(const Recipe *recipe, const Call *call, const char *folder, Plan *plan) {
    plan_compiler(recipe, call, plan);
    strings_add(&plan->flags, "-fprofile-generate");
    if (!call->links && plan->family == FAMILY_CLANG)
        strings_add(&plan->hidden, PLAIN_NAMES);
    if (!call->links && plan->family == FAMILY_GCC) {
        strings_add_each(&plan->flags, PLAIN_IDS, "-dumpdir", NULL);
        strings_adopt(&plan->flags, text_format("%s/", folder));
        strings_add(&plan->flags, "-dumpbase");
        strings_adopt(&plan->flags, text_format(HASH_FORMAT, plan->counts));
    }
}

void plan_slim(Plan *plan) {
    // An edited pipeline writes its bitcode by the very pass that makes an object fat.
    plan->fat = plan->fat && edits_matter(&plan->edits);
}

bool plan_is_empty(const Plan *plan) {
    return !plan->flags.count && !plan->hidden.count && !edits_matter(&plan->edits) &&
           !plan->program;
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
    hash = hash_edits(hash, &plan->edits);
    for (const Piece *piece = plan->pieces; piece < plan->pieces + plan->piece_count; piece++) {
        hash = hash_edits(hash_text(hash_number(hash, piece->function), piece->cpu), &piece->edits);
        hash = hash_strings(hash_strings(hash, &piece->optimiser), &piece->generator);
    }
    for (const Mark *mark = plan->marks; mark < plan->marks + plan->mark_count; mark++) {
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
    *plan = (Plan){0};
}
