#include "optimise/scope.h"

const char *scope_value(const PlanScope *scope, const char *knob) {
    const char *value = NULL;
    if (scope->function)
        value = recipe_value_in(scope->recipe, scope->function, knob);
    if (!value)
        value = recipe_value(scope->recipe, scope->file, knob);
    if (!value)
        value = recipe_value(scope->recipe, NULL, knob);
    return value;
}

bool scope_is_on(const PlanScope *scope, const char *knob) {
    const char *value = scope_value(scope, knob);
    return value && !text_equal(value, "off");
}

static unsigned unsafe_effects(const PlanScope *scope) {
    const Plan *plan = scope->plan;
    bool clang = plan->compiler_kind == COMPILER_CLANG;
    unsigned unsafe = EFFECTS_BANNED;
    if (scope->call->pic || !text_starts(scope->recipe->target, "x86"))
        unsafe |= KNOB_EFFECT_REGISTERS;
    if (call_is_hardened(scope->call))
        unsafe |= KNOB_EFFECT_REGISTERS | KNOB_EFFECT_HARDENING;
    if (clang && !plan_has_passes())
        unsafe |= KNOB_EFFECT_BRANCHES;
    // A function that is compiled apart is hot, and so it is known to have run.
    if (clang && plan->spares_unexecuted && !scope->function)
        unsafe |= KNOB_EFFECT_SLOWDOWN;
    return unsafe;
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

const char *scope_safe_value(const PlanScope *scope, const char *knob) {
    const char *value = scope_value(scope, knob);
    if (!value)
        return NULL;
    unsigned unsafe = knob_effects(knob, value) & unsafe_effects(scope);
    if (!unsafe)
        return value;
    // The hot functions still get such a decision, so the user is not told of a loss.
    bool kept_for_functions = unsafe == KNOB_EFFECT_SLOWDOWN && scope->recipe->function_count;
    if (!kept_for_functions)
        exclusions_add(&scope->plan->withheld, scope->plan->name, knob, reason_against(unsafe));
    return NULL;
}
