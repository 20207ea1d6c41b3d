#include "compile/plan.h"

#include "base/memory.h"
#include "recipe/knobs.h"

#include <stdlib.h>
#include <string.h>

// Without this a static function loses its profile when its file's path is spelt another way.
#define PLAIN_NAMES "-static-func-full-module-prefix=false"

// A file's own decision goes before the whole build's.
static const char *value_for(const Recipe *recipe, const char *name, const char *knob) {
    const char *own = recipe_value(recipe, name, knob);
    return own ? own : recipe_value(recipe, NULL, knob);
}

static bool is_on(const char *value) {
    return value && !text_equal(value, "off");
}

static void add_hidden(const KnobSpec *spec, const char *value, Strings *hidden) {
    strings_adopt(hidden, text_format("-%s=%s", spec->name, value));
    if (spec->twin)
        strings_adopt(hidden, text_format("-%s=%s", spec->twin, value));
}

static void plan_level(const Recipe *recipe, const char *name, Plan *plan) {
    // A profile fits only the level that it was taken at, and -Ofast is more than a level.
    const char *level = value_for(recipe, plan->profile ? NULL : name, "opt");
    if (!level || plan->level == 'f' || plan->level == *level)
        return;
    plan->level = *level;
    strings_adopt(&plan->flags, text_format("-O%s", level));
}

static void plan_driver(const Recipe *recipe, const char *name, Plan *plan) {
    const char *cpu = value_for(recipe, name, "tune");
    if (cpu)
        strings_adopt(&plan->flags, text_format("-mtune=%s", cpu));
    if (value_for(recipe, name, "unroll-loops"))
        strings_add(&plan->flags, "-fno-unroll-loops");
    plan->fat = plan->lto;
    if (plan->lto)
        strings_adopt(&plan->flags, text_format("-flto=%s", recipe_value(recipe, NULL, "lto")));
    if (plan->profile)
        strings_add(&plan->hidden, PLAIN_NAMES);
}

static void plan_hidden(const Recipe *recipe, const char *name, const Call *call, Plan *plan) {
    bool profiled = plan->profile || call->own_profile, linked_later = plan->lto || call->own_lto;
    for (const KnobSpec *spec = knob_specs; spec < knob_specs + knob_spec_count; spec++) {
        const char *value = value_for(recipe, name, spec->name);
        if (value && (spec->stage == STAGE_IR || (spec->stage == STAGE_EARLY && !profiled) ||
                      (spec->stage == STAGE_MACHINE && !linked_later)))
            add_hidden(spec, value, &plan->hidden);
    }
}

// In the order of their places' names, so that the order of a recipe's lines never matters.
static void plan_edits(const Recipe *recipe, const char *name, Plan *plan) {
    Strings knobs = {0};
    for (int i = 0; i < recipe->decision_count; i++)
        if (edit_is_knob(recipe->decisions[i].knob))
            strings_add(&knobs, recipe->decisions[i].knob);
    strings_sort(&knobs);
    for (int i = 0; i < knobs.count; i++) {
        const char *value = value_for(recipe, name, knobs.items[i]);
        if (value)
            edit_parse(knobs.items[i], value, APPEND(plan->edits, plan->edit_count));
    }
    strings_release(&knobs);
}

void plan_compile(const Recipe *recipe, const char *name, const Call *call, Plan *plan) {
    *plan = (Plan){.level = call->level, .profile_hash = recipe->profile_hash};
    if (!call->own_profile && is_on(value_for(recipe, name, "pgo")))
        plan->profile = recipe->profile;
    plan->lto = !call->own_lto && is_on(value_for(recipe, name, "lto"));
    plan_level(recipe, name, plan);
    if (plan->level == '0') {
        plan->profile = NULL;
        plan->lto = false;
    }
    plan_driver(recipe, name, plan);
    plan_hidden(recipe, name, call, plan);
    // Polly's passes, and the user's own LTO and profile, exist only inside clang.
    if (value_for(recipe, name, "polly"))
        strings_add(&plan->hidden, "-polly");
    else if (!call->own_lto && !call->own_profile && plan->level != '0')
        plan_edits(recipe, name, plan);
}

void plan_link(const Recipe *recipe, const Tuned *link, const Call *call, Plan *plan) {
    *plan = (Plan){.level = link->level};
    const char *lto = recipe_value(recipe, NULL, "lto"), *level = recipe_value(recipe, NULL, "opt");
    if (!lto)
        return;
    plan->lto = plan->fat = true;
    strings_adopt(&plan->flags, text_format("-flto=%s", lto));
    // -Ofast also links start-up code, which a later -O would take away.
    if (call->level != 'f')
        strings_adopt(&plan->flags, text_format("-O%c", level ? *level : link->level));
    strings_add(&plan->flags, "-fuse-ld=lld");
    // GNU ld lets a version script name symbols that do not exist.
    strings_add(&plan->flags, "-Wl,--undefined-version");
    for (const KnobSpec *spec = knob_specs; spec < knob_specs + knob_spec_count; spec++) {
        const char *value = recipe_value(recipe, NULL, spec->name);
        if (value && spec->stage != STAGE_DRIVER)
            add_hidden(spec, value, &plan->hidden);
    }
}

void plan_instrument(const Call *call, Plan *plan) {
    strings_add(&plan->flags, "-fprofile-generate");
    if (!call->links)
        strings_add(&plan->hidden, PLAIN_NAMES);
}

void plan_slim(Plan *plan) {
    // An edited pipeline writes its bitcode by the very pass that makes an object fat.
    plan->fat = plan->fat && plan->edit_count;
}

bool plan_is_empty(const Plan *plan) {
    return !plan->flags.count && !plan->hidden.count && !plan->edit_count;
}

Hash plan_hash(const Plan *plan) {
    Hash hash = hash_strings(hash_strings(plan->profile ? plan->profile_hash : 0, &plan->flags),
                             &plan->hidden);
    for (int i = 0; i < plan->edit_count; i++) {
        const Edit *edit = &plan->edits[i];
        const int numbers[] = {edit->occurrence, (int)edit->kind, edit->length, edit->distance};
        hash = hash_bytes(hash_text(hash_text(hash, edit->pass), edit->inserted), numbers,
                          sizeof numbers);
    }
    return hash;
}

void plan_release(Plan *plan) {
    strings_release(&plan->flags);
    strings_release(&plan->hidden);
    free(plan->edits);
    *plan = (Plan){0};
}
