#include "recipe/knobs.h"

#include "ir/heuristic.h"
#include "recipe/pass_order.h"
#include "recipe/pipeline_edit.h"
#include "util/memory.h"
#include "util/text.h"

#include <string.h>

// clang-format off
static const KnobSpec of_functions[] = {
    {"align", GROUP_ALIGNMENT, STAGE_MARK, 2, VALUES("32", "16", "64"), "alignment of the function", .effects = KNOB_EFFECT_NONE},
    {"size", GROUP_LAYOUT, STAGE_MARK, 3, VALUES("on"), "optimise the function for size", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"heat", GROUP_LAYOUT, STAGE_MARK, 1, VALUES("hot", "cold"), "treat the function as hot or cold", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS},
    {KNOB_LATE_ORDER, GROUP_SCALARS, STAGE_LAST_MARK, 0, VALUES("hoist-sink", "rebuild-ssa", "scalarise", "merge-paths"), "further passes on the optimised function", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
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
    static const KnobTable *const tables[] = {&clang_knobs, &gcc_knobs, &gcc_pass_knobs,
                                              &function_knobs};
    if (after_site(name, "loop."))
        return knob_in(&loop_knobs, after_site(name, "loop."));
    if (after_site(name, "call."))
        return knob_in(&call_knobs, after_site(name, "call."));
    for (int i = 0; build_knob_at(i); i++)
        if (text_equal(build_knob_at(i)->name, name))
            return build_knob_at(i);
    for (int i = 0; i < COUNT(tables); i++) {
        const KnobSpec *spec = knob_in(tables[i], name);
        if (spec)
            return spec;
    }
    return NULL;
}

bool knob_is_hint(const KnobSpec *spec) {
    return spec && spec->stage >= STAGE_MARK;
}

char *knob_site(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && knob_is_hint(knob_spec_named(name)) ? text_slice(name, (size_t)(dot - name))
                                                      : text_copy(FUNCTION_SITE);
}

KnobScope knob_scope_of(const char *file, const char *function) {
    if (function)
        return SCOPE_FUNCTION;
    return file ? SCOPE_FILE : SCOPE_BUILD;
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
    if (!spec || !(text_among(value, spec->values) || knob_has_goal_value(name, value)))
        return false;
    if (spec->per_function || knob_in(&gcc_pass_knobs, name))
        return reach == SCOPE_FUNCTION;
    if (reach == SCOPE_FUNCTION)
        return knob_is_hint(spec) || text_equal(name, "tune") ||
               (knob_in(&clang_knobs, name) && spec->stage != STAGE_DRIVER);
    if (spec->per_file == PER_FILE_OFF)
        return text_equal(value, "off") == (reach == SCOPE_FILE);
    if (spec->group == GROUP_BUILD && spec->per_file == PER_FILE_NEVER)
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
