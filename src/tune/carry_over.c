#include "tune/carry_over.h"

#include "launcher/match.h"
#include "recipe/compilers.h"
#include "tune/recipe_study.h"
#include "tune/stale_decisions.h"

#include <stdlib.h>

static bool stays_out(const Builder *builder, const Recipe *old, const Node *node) {
    if (recipe_lists_source(old, node->name) ||
        recipe_study_find_source(builder->baseline, old, node))
        return false;
    return old->other || match_is_untuned(old, node->name, &node->call);
}

CompilerKind carry_over_sources(Builder *builder, const Recipe *old) {
    const Recording *recording = &builder->baseline->recording;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (node->name && !node->call.links && stays_out(builder, old, node))
            index_put(&builder->unexecuted.names, hash_text(0, node->name), 0);
    CompilerKind kind = builder->own;
    if (old->other && builder->offers[recipe_compiler_kind(old)])
        kind = recipe_compiler_kind(old);
    for (CompilerKind other = 0; other < COMPILER_COUNT; other++)
        builder->offers[other] = other == kind;
    return kind;
}

// Adds each old name of a source, followed by its name now.
static void list_names(const Builder *builder, const Recipe *old, Strings *names) {
    const Recording *recording = &builder->baseline->recording;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (!node->name || node->call.links)
            continue;
        const RecipeFile *source = recipe_study_find_source(builder->baseline, old, node);
        strings_add_each(names, source ? source->name : node->name, node->name, NULL);
    }
}

// Returns the decision's value for this compiler, or NULL if it has no such knob.
static const char *value_for(const Builder *builder, const Recipe *old, const Decision *decision,
                             CompilerKind kind) {
    const Toolchain *toolchain = &builder->toolchains[kind];
    const KnobSpec *spec = knob_spec_named(decision->knob);
    bool can_split =
        builder->replays && toolchain->lto && (kind == COMPILER_GCC || toolchain->pipelines);
    if (text_equal(decision->knob, KNOB_LTO) && !decision->file) {
        bool is_clangs = kind == COMPILER_CLANG &&
                         (toolchain->pipelines || !text_equal(decision->value, LTO_WHOLE));
        if (!toolchain->lto)
            return NULL;
        return is_clangs ? decision->value : "full";
    }
    if (decision->function && (kind != recipe_compiler_kind(old) || !can_split))
        return NULL;
    // Each version of clang has its own pipeline, in which edits and orders name places.
    if (!spec)
        return compilers_are_one_series(toolchain->compiler.name, recipe_compiler(old))
                   ? decision->value
                   : NULL;
    return toolchain_has(toolchain, spec, decision->value) ? decision->value : NULL;
}

// The loops and calls of a function that has changed may have other numbers now.
static bool has_lost_site(const Decision *decision, const Strings *stale) {
    char *label = decision_label(decision);
    bool lost =
        text_among(decision->knob, LIST("loop.*", "call.*")) && strings_find(stale, label) >= 0;
    free(label);
    return lost;
}

static bool list_stale(const Builder *builder, const Recipe *old, CompilerKind kind, Strings *stale,
                       Error *error) {
    if (kind != recipe_compiler_kind(old) || kind == COMPILER_GCC)
        return true;
    Recipe now = *old;
    now.compiler = (char *)builder->toolchains[builder->own].compiler.name;
    now.other = kind == builder->own ? NULL : (char *)builder->toolchains[kind].compiler.name;
    return stale_decisions_find(builder->baseline, &now, stale, error);
}

// Names the functions under their sources' new names, with their checksums of today.
static bool renew_functions(const Builder *builder, const Recipe *old, const Strings *names,
                            Recipe *renewed, Error *error) {
    for (const Function *function = old->functions; function < old->functions + old->function_count;
         function++) {
        Function renamed = *function;
        renamed.file = (char *)strings_value(names, function->file);
        if (renamed.file)
            recipe_name_function(renewed, &renamed);
    }
    return stale_decisions_renew(builder->baseline, renewed, error);
}

static bool add_decision(const Decision *decision, const char *value, const Strings *names,
                         const Recipe *renewed, Recipe *recipe) {
    Decision renamed = *decision;
    renamed.file = decision->file ? (char *)strings_value(names, decision->file) : NULL;
    const Function *function = recipe_function_of(renewed, &renamed);
    if (!value || (decision->file && !renamed.file) ||
        (decision->function && !(function && function->checksum)))
        return false;
    if (function)
        recipe_decide_in(recipe, function, decision->knob, value);
    else if (!recipe_value(recipe, renamed.file, decision->knob))
        recipe_decide(recipe, renamed.file, decision->knob, value);
    return true;
}

bool carry_over_decisions(const Builder *builder, const Recipe *old, Recipe *recipe,
                          Strings *dropped, Error *error) {
    CompilerKind kind = recipe_compiler_kind(recipe);
    Strings names = {0}, stale = {0};
    Recipe renewed;
    builder_empty_recipe(builder, kind, &renewed);
    list_names(builder, old, &names);
    bool done = list_stale(builder, old, kind, &stale, error);
    if (done && kind == recipe_compiler_kind(old) && builder->replays)
        done = renew_functions(builder, old, &names, &renewed, error);
    for (int i = 0; i < renewed.function_count; i++)
        if (renewed.functions[i].apart && renewed.functions[i].checksum)
            recipe_name_function(recipe, &renewed.functions[i]);
    for (const Decision *at = old->decisions; at < old->decisions + old->decision_count; at++) {
        if (text_equal(at->knob, KNOB_COMPILER))
            continue;
        const char *value = has_lost_site(at, &stale) ? NULL : value_for(builder, old, at, kind);
        if (!add_decision(at, value, &names, &renewed, recipe))
            strings_adopt(dropped, decision_label(at));
    }
    recipe_release(&renewed);
    strings_release(&stale);
    strings_release(&names);
    return done;
}
