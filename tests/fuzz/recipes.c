// A recipe's files, and the small languages of its decisions.
#include "fuzz.h"

#include "compile/pipeline.h"
#include "ir/heuristic.h"
#include "recipe/format.h"
#include "recipe/kernels.h"
#include "report/json.h"
#include "report/kernels.h"
#include "report/text.h"
#include "toolchain/gcda.h"
#include "util/file.h"

#include <math.h>
#include <string.h>

bool fuzz_recipe(const Buffer *input) {
    Recipes recipes = {0}, again = {0};
    Buffer printed = {0};
    Error error = {0};
    bool read = recipe_parse(input, &recipes, &error) == RECIPE_LOADED;
    for (int i = 0; read && i < recipes.count; i++)
        for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
            if (recipes.items[i].profiles[kind].hash)
                recipes.items[i].profiles[kind].path = text_copy("profile");
    if (read) {
        recipe_print(&recipes, &printed);
        HOLD(recipe_parse(&printed, &again, &error) == RECIPE_LOADED &&
             again.count == recipes.count);
        report_recipes(&recipes, &printed);
        json_decref(report_recipe_json(&recipes, &(Kernels){0}));
    }
    for (int i = 0; i < again.count; i++) {
        const Recipe *first = &recipes.items[i], *second = &again.items[i];
        HOLD(recipe_hash(second) == recipe_hash(first) && second->goal == first->goal);
        HOLD(second->source_count == first->source_count &&
             second->link_count == first->link_count &&
             second->function_count == first->function_count);
    }
    buffer_release(&printed);
    recipes_release(&again);
    recipes_release(&recipes);
    return fuzz_outcome(read, &error);
}

bool fuzz_kernels(const Buffer *input) {
    Kernels kernels, again = {0};
    Error error = {0};
    fuzz_file(KERNELS_FILE, input);
    bool read = kernels_load(".", &kernels, &error) == RECIPE_LOADED;
    if (read) {
        HOLD(kernels_save(&kernels, ".", &error) &&
             kernels_load(".", &again, &error) == RECIPE_LOADED);
        HOLD(again.count == kernels.count);
    }
    for (int i = 0; i < again.count; i++) {
        const TunedKernel *entry = &kernels.items[i];
        HOLD(variant_hash(&again.items[i].variant) == variant_hash(&entry->variant));
        HOLD(kernels_find(&again, launch_key(entry->program, entry->kernel, &entry->launch),
                          entry->device));
    }
    kernels_release(&again);
    kernels_release(&kernels);
    return fuzz_outcome(read, &error);
}

static void check_formula(const char *text, const Term *terms) {
    static const double values[MOST_TERMS] = {1, 0, -3, 1e300, 0.5, 7, 2, 1, 4};
    Formula formula, again;
    HOLD(formula_parse(text, terms, &formula) && !isnan(formula_value(&formula, values)));
    char *printed = formula_print(&formula, terms);
    HOLD(formula_parse(printed, terms, &again) && again.count == formula.count);
    for (int i = 0; i < formula.count; i++)
        HOLD(again.nodes[i].kind == formula.nodes[i].kind &&
             again.nodes[i].term == formula.nodes[i].term &&
             fabs(again.nodes[i].number - formula.nodes[i].number) <=
                 1e-5 * fabs(formula.nodes[i].number) + 1e-9);
    free(printed);
}

// An edit leaves a pipeline that can be read.
static void check_edit(const char *knob, const char *value) {
    Edit edit;
    Pass root, again;
    Buffer early = {0}, late = {0};
    HOLD(edit_parse(knob, value, &edit));
    HOLD(pipeline_parse(
        "pgo-instr-use,function(sroa<modify-cfg>,gvn,loop(licm,indvars),gvn,lower-expect)", &root,
        &(Error){0}));
    pipeline_edit(&root, &edit);
    pipeline_print(&root, &early, &late);
    HOLD(strstr(buffer_text(&late), "lower-expect") &&
         pipeline_parse(late.data, &again, &(Error){0}));
    pipeline_release(&again);
    pipeline_release(&root);
    buffer_release(&early);
    buffer_release(&late);
}

// KNOB=VALUE: options, marks, edits, orders and formulas.
bool fuzz_decision(const Buffer *input) {
    const char *text = buffer_text(input), *equals = strchr(text, '=');
    if (!equals)
        return false;
    char *knob = text_slice(text, (size_t)(equals - text)),
         *value = text_slice(equals + 1, strcspn(equals + 1, "\n"));
    bool taken =
        knob_accepts(knob, value, SCOPE_BUILD) || knob_accepts(knob, value, SCOPE_FUNCTION);
    if (taken && heuristic_named(knob))
        check_formula(value, heuristic_named(knob)->terms);
    if (taken && edit_is_knob(knob))
        check_edit(knob, value);
    free(value);
    free(knob);
    return taken;
}

bool fuzz_pipeline(const Buffer *input) {
    Pass root, again;
    Error error = {0};
    if (!pipeline_parse(buffer_text(input), &root, &error))
        return fuzz_outcome(false, &error);
    Buffer first = {0}, second = {0};
    pipeline_print_some(root.inner, root.inner_count, (PassChoice){0}, &first);
    if (first.size) {
        HOLD(pipeline_parse(first.data, &again, &error));
        pipeline_print_some(again.inner, again.inner_count, (PassChoice){0}, &second);
        HOLD(text_equal(first.data, second.data));
        pipeline_release(&again);
    }
    Strings places = {0};
    pipeline_places(&root, &places, &places);
    for (int i = 0; i < places.count; i++) {
        Edit edit;
        if (edit_parse(places.items[i],
                       (const char *const[]){"drop 2", "move 2 by -3", "insert cleanup"}[i % 3],
                       &edit))
            pipeline_edit(&root, &edit);
    }
    strings_release(&places);
    buffer_release(&first);
    buffer_release(&second);
    pipeline_release(&root);
    return true;
}

// GCC's, of which the member with the key 1 is wanted.
bool fuzz_profile(const Buffer *input) {
    Buffer counts = {0};
    HOLD(gcda_total(fuzz_file("packed", input), 1) >= 0);
    HOLD(gcda_unpack("packed", 1, 0, &counts, &(bool){0}, &(Error){0}));
    gcda_repack((Mapping){buffer_text(input), input->size}, &counts);
    bool found = counts.size > 0;
    buffer_release(&counts);
    return found;
}
