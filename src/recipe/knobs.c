#include "recipe/knobs.h"

#include "ir/heuristic.h"
#include "recipe/pass_order.h"
#include "recipe/pipeline_edit.h"
#include "util/memory.h"
#include "util/text.h"

#include <string.h>

// clang-format off
static const KnobSpec common[] = {
    {"compiler", GROUP_BUILD, STAGE_DRIVER, 1, VALUES("gcc", "clang"), "the compiler that runs in place of yours", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS | KNOB_EFFECT_ABI},
    {"opt", GROUP_BUILD, STAGE_DRIVER, 2, VALUES("3", "2", "s", "1", "z"), "optimisation level", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    // What never ran is optimised for size, and a choice that always went one way becomes a branch.
    {"pgo", GROUP_BUILD, STAGE_DRIVER, 2, VALUES("on", "off"), "optimise by the workload's profile", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS},
    // Clang sees through masks made in other files, and GCC forgets flags that the link is not
    // given.
    {"lto", GROUP_BUILD, STAGE_DRIVER, 3, VALUES("whole", "full", "thin", "off"), "optimise across files at the link", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS | KNOB_EFFECT_ABI},
    {"split", GROUP_BUILD, STAGE_DRIVER, 2, VALUES("on"), "compile the hot functions apart", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    // With wider vector registers, vectors are passed in another way.
    {"native", GROUP_BUILD, STAGE_DRIVER, 5, VALUES("on"), "use all instructions of the CPU that compiles", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_ABI | KNOB_EFFECT_CPU},
    {"fast-math", GROUP_BUILD, STAGE_DRIVER, 5, VALUES("on"), "reorder floating-point arithmetic", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING},
    {"rounding", GROUP_BUILD, STAGE_DRIVER, 5, VALUES("on"), "tune also code whose floating-point rounding may then change", .effects = KNOB_EFFECT_ROUNDING},
    {"sections", GROUP_BUILD, STAGE_DRIVER, 0, VALUES("on"), "leave out functions and data that nothing uses", .effects = KNOB_EFFECT_SECTIONS},
    {"cold", GROUP_BUILD, STAGE_DRIVER, 0, VALUES("0.5", "0.1", "2", "5"), "compile quickly the files that take less than this percentage of the time", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    // The C library's checks of buffers need the optimiser.
    {"bare", GROUP_BUILD, STAGE_DRIVER, 0, VALUES("0.1", "0.5", "2"), "leave unoptimised the files that take less than this percentage of the time", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_HARDENING},
    {"calls", GROUP_BUILD, STAGE_DRIVER, 0, VALUES("on"), "inline call by call, for size", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS},
};

static const KnobSpec of_functions[] = {
    {"align", GROUP_ALIGNMENT, STAGE_MARK, 2, VALUES("32", "16", "64"), "alignment of the function", .effects = KNOB_EFFECT_NONE},
    {"size", GROUP_LAYOUT, STAGE_MARK, 3, VALUES("on"), "optimise the function for size", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"heat", GROUP_LAYOUT, STAGE_MARK, 1, VALUES("hot", "cold"), "treat the function as hot or cold", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS},
};

static const KnobSpec of_loops[] = {
    // A loop is marked only if it ran, so none of these slows one that did not.
    {"unroll", GROUP_UNROLLING, STAGE_MARK, 9, VALUES("1", "2", "4", "8"), "copies of the loop's body", .effects = KNOB_EFFECT_ROUNDING},
    {"width", GROUP_VECTORS, STAGE_MARK, 6, VALUES("1", "4", "2", "8", "16"), "elements in the loop's vectors", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"interleave", GROUP_VECTORS, STAGE_MARK, 4, VALUES("4", "1", "2", "8"), "vector iterations run side by side", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"align", GROUP_ALIGNMENT, STAGE_MARK, 6, VALUES("64", "32"), "alignment of the loop", .effects = KNOB_EFFECT_NONE},
    {"distribute", GROUP_LOOPS, STAGE_MARK, 1, VALUES("on"), "split the loop so that a part vectorises", .effects = KNOB_EFFECT_ROUNDING},
    {"prefetch", GROUP_LOOPS, STAGE_LAST_MARK, 3, VALUES("256", "64", "1024"), "bytes that the loop's loads fetch ahead", .effects = KNOB_EFFECT_NONE},
};

static const KnobSpec of_calls[] = {
    {"inline", GROUP_INLINING, STAGE_MARK, 7, VALUES("on", "off"), "inline this call", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS},
};
// clang-format on

const KnobTable common_knobs = {common, COUNT(common)};
const KnobTable function_knobs = {of_functions, COUNT(of_functions)};
const KnobTable loop_knobs = {of_loops, COUNT(of_loops)};
const KnobTable call_knobs = {of_calls, COUNT(of_calls)};

const KnobTable *knobs_of(CompilerKind compiler_kind) {
    return compiler_kind == COMPILER_GCC ? &gcc_knobs : &clang_knobs;
}

const KnobSpec *knob_in(const KnobTable *table, const char *name) {
    EACH_SPEC (spec, table)
        if (text_equal(spec->name, name))
            return spec;
    return NULL;
}

// What follows "KIND.NUMBER." in `name`, or NULL.
static const char *after_site(const char *name, const char *kind) {
    if (!text_starts(name, kind))
        return NULL;
    const char *number = name + strlen(kind);
    size_t digits = strspn(number, "0123456789");
    return digits && digits < 8 && *number != '0' && number[digits] == '.' ? number + digits + 1
                                                                           : NULL;
}

const KnobSpec *knob_spec_named(const char *name) {
    static const KnobTable *const tables[] = {&common_knobs, &clang_knobs, &gcc_knobs,
                                              &function_knobs};
    if (after_site(name, "loop."))
        return knob_in(&loop_knobs, after_site(name, "loop."));
    if (after_site(name, "call."))
        return knob_in(&call_knobs, after_site(name, "call."));
    const KnobSpec *spec = NULL;
    for (int i = 0; !spec && i < COUNT(tables); i++)
        spec = knob_in(tables[i], name);
    return spec;
}

bool knob_is_hint(const KnobSpec *spec) {
    return spec && spec->stage >= STAGE_MARK;
}

char *knob_site(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && knob_is_hint(knob_spec_named(name)) ? text_slice(name, (size_t)(dot - name))
                                                      : text_copy(FUNCTION_SITE);
}

bool knob_accepts(const char *name, const char *value, KnobScope reach) {
    Edit edit;
    if (edit_is_knob(name))
        return edit_parse(name, value, &edit);
    if (text_equal(name, ORDER_KNOB))
        return order_is_valid(value);
    if (heuristic_named(name))
        return formula_parse(value, heuristic_named(name)->terms, &(Formula){0});
    const KnobSpec *spec = knob_spec_named(name);
    if (!spec || !(text_among(value, spec->values) || priority_has(name, value)))
        return false;
    if (reach == SCOPE_FUNCTION)
        return knob_is_hint(spec) || text_equal(name, "tune") ||
               (knob_in(&clang_knobs, name) && spec->stage != STAGE_DRIVER);
    // The profile and the link belong to the whole build; a file can only stay out of them.
    if (text_equal(name, "pgo") || text_equal(name, "lto"))
        return text_equal(value, "off") == (reach == SCOPE_FILE);
    if (spec->group == GROUP_BUILD && !text_equal(name, "opt"))
        return reach == SCOPE_BUILD;
    return !knob_is_hint(spec);
}

// A pass that is dropped, or moved before the one that prepares its work, may be the vectoriser.
unsigned knob_effects(const char *name, const char *value) {
    const KnobSpec *spec = knob_spec_named(name);
    if (spec && spec->harmless && text_among(value, spec->harmless))
        return spec->effects & ~(unsigned)KNOB_EFFECT_SLOWDOWN;
    if (spec)
        return spec->effects;
    bool loses_passes = text_equal(name, ORDER_KNOB) || text_among(value, LIST("drop *", "move *"));
    return KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES |
           (loses_passes ? KNOB_EFFECT_SLOWDOWN : 0);
}

const char *compiler_kind_name(CompilerKind compiler_kind) {
    return compiler_kind == COMPILER_GCC ? "gcc" : "clang";
}

CompilerKind compiler_kind_of(const char *compiler) {
    return text_starts(compiler, "gcc") ? COMPILER_GCC : COMPILER_CLANG;
}
