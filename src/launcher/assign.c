#include "launcher/assign.h"

#include "launcher/cmake.h"
#include "launcher/fit.h"
#include "launcher/mixed_objects.h"
#include "launcher/variables.h"
#include "optimise/optimisation.h"
#include "optimise/pgo.h"
#include "optimise/planner.h"
#include "optimise/split.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

#define WITHOUT_RECIPE "building without the recipe: "

typedef struct {
    const Lookup *lookup;
    const CompilerCommand *link; // the call's last part if that links, or else NULL
    bool compiles_tuned;         // some part so far is compiled under a recipe
    bool compiles_other;         // some C or C++ is not
} Assignment;

typedef const RecipeFile *Matcher(const Assignment *assignment, const Recipe *recipe,
                                  const CompilerCommand *call);

static const RecipeFile *source_exactly(const Assignment *assignment, const Recipe *recipe,
                                        const CompilerCommand *call) {
    return match_source_exactly(recipe, lookup_place(assignment->lookup, call), call);
}

static const RecipeFile *source_loosely(const Assignment *assignment, const Recipe *recipe,
                                        const CompilerCommand *call) {
    return match_source_loosely(recipe, lookup_place(assignment->lookup, call), call);
}

static const RecipeFile *link_by_name(const Assignment *assignment, const Recipe *recipe,
                                      const CompilerCommand *call) {
    (void)assignment;
    return match_link_by_name(recipe, call);
}

static bool takes_objects_of(const LinkedObjects *objects, const Recipe *recipe) {
    Hash stamp = recipe_hash(recipe);
    for (int i = 0; i < objects->count; i++)
        if (objects->items[i].recipe == stamp && !objects->items[i].is_member)
            return true;
    return false;
}

static const RecipeFile *renamed_link(const Assignment *assignment, const Recipe *recipe,
                                      const CompilerCommand *call) {
    const LinkedObjects *objects = &assignment->lookup->objects;
    bool compiles_all = assignment->compiles_tuned && !assignment->compiles_other;
    if (!compiles_all && !takes_objects_of(objects, recipe))
        return NULL;
    return match_renamed_link(recipe, call,
                              compiles_all || linked_objects_have_tuned_main(objects));
}

// A recipe that fits comes first, then that of the program which the call links, then the latest.
static void choose_recipe(const Assignment *assignment, Matcher *match, Part *part) {
    const Recipes *recipes = &assignment->lookup->recipes;
    int best = 0;
    for (int i = 0; i < recipes->count; i++) {
        const Recipe *recipe = &recipes->items[i];
        const RecipeFile *file = match(assignment, recipe, &part->call);
        Error error;
        Fit fit = file ? fit_check(recipe, &part->call, &error) : FIT_CROSS;
        bool is_linked = assignment->link && match_link_by_name(recipe, assignment->link);
        int rank = 1 + 2 * (fit == FIT_YES) + is_linked;
        if (fit == FIT_CROSS || rank <= best)
            continue;
        best = rank;
        free(part->miss);
        *part = (Part){
            .call = part->call, .recipe = recipe, .file = file, .is_applied = fit == FIT_YES};
        if (fit == FIT_MISSED)
            part_miss(part, WITHOUT_RECIPE "%s", error.message);
    }
}

static bool changes_links(const Recipe *recipe) {
    for (const Optimisation *const *row = optimisations; *row; row++)
        if ((*row)->change_link && recipe_value(recipe, NULL, (*row)->knob->name))
            return true;
    return recipe_value(recipe, NULL, KNOB_SECTIONS) != NULL;
}

static bool is_intercepted(void) {
    return getenv(START_VARIABLE) || getenv(PROJECT_VARIABLE);
}

// Notes the decisions that the plan has no way to apply.
static void note_losses(Part *part) {
    const Recipe *recipe = part->recipe;
    const Plan *plan = &part->plan;
    bool needs_link = plan->lto || changes_links(recipe);
    bool has_own_lto = part->call.own_lto && !plan->whole;
    if (part->flag_changes && ((part->call.own_profile && recipe_value(recipe, NULL, KNOB_PGO)) ||
                               (has_own_lto && (recipe->function_count || changes_links(recipe)))))
        part_miss(part,
                  "%s misses a part of the recipe under your own flags for LTO or PGO: %s\n"
                  "  Leave those out, or tune with them.",
                  part_name(part), part->flag_changes);
    if (plan->is_renamed && plan->profile && plan->compiler_kind == COMPILER_CLANG &&
        !plan->runs_passes)
        part_miss(part,
                  "%s was %s, and its static functions miss their profile\n"
                  "  To take a new profile: honecc refresh",
                  part_name(part), part->file->name);
    if (needs_link && !is_intercepted() && cmake_links_without_launcher(part->call.output))
        part_miss(part,
                  "CMake will link %s without honecc, which loses the recipe's LTO and its other "
                  "changes to the link\n"
                  "  Configure with -DCMAKE_PROJECT_INCLUDE=\"$(honecc --cmake-file)\".",
                  part_name(part));
}

// GCC's profile knows the source by the fingerprint that it was tuned under.
static void plan_source(Part *part) {
    const RecipeFile *file = part->file;
    part->flag_changes = match_flag_changes(part->recipe, file, &part->call);
    if (part->is_applied && !match_flags_suit(part->recipe, file, &part->call)) {
        part->is_applied = false;
        part_miss(part,
                  WITHOUT_RECIPE "it is not for these flags of %s: %s\n"
                                 "  To carry its decisions over to them: honecc refresh",
                  part_name(part), part->flag_changes);
    }
    if (!part->is_applied)
        return;
    part->call.flags = file->flags;
    plan_compile(part->recipe, file->name, &part->call, &part->plan);
    plan_expect(part->recipe, &part->plan);
    part->plan.is_renamed = !text_equal(path_base(file->name), path_base(part->call.source));
    note_losses(part);
}

static void assign_compile(Assignment *assignment, Part *part) {
    choose_recipe(assignment, source_exactly, part);
    if (!part->recipe)
        choose_recipe(assignment, source_loosely, part);
    if (part->recipe)
        plan_source(part);
    assignment->compiles_tuned |= part->is_applied;
    assignment->compiles_other |= !part->is_applied;
}

// A debug build may link with the very same command as a release, and only its objects differ.
static void assign_link(const Assignment *assignment, Part *part) {
    const Lookup *lookup = assignment->lookup;
    choose_recipe(assignment, link_by_name, part);
    if (!part->recipe)
        choose_recipe(assignment, renamed_link, part);
    if (!part->recipe)
        return;
    Error error;
    bool is_tuned = assignment->compiles_tuned || lookup->objects.stamped;
    bool is_checked = part->is_applied && !assignment->compiles_other && !getenv(PROJECT_VARIABLE);
    if (is_checked && !mixed_objects_check(lookup, part->recipe, &part->call, &error)) {
        part_miss(part, "%s misses a part of the recipe: %s", part_name(part), error.message);
    } else if (!is_tuned) {
        free(part->miss);
        *part = (Part){.call = part->call};
    }
    if (is_tuned && part->is_applied)
        plan_link(part->recipe, part->file, &part->call,
                  !part->call.own_lto || recipe_is_whole(part->recipe), &part->plan);
}

static void add_instrumentation(const Lookup *lookup, Part *part) {
    const char *folder = getenv(INSTRUMENT_VARIABLE);
    if (folder && (part->recipe || part->call.links) && lookup->recipes.count)
        plan_instrument(lookup->recipes.items, &part->call, folder, &part->plan);
}

void assign_parts(const Lookup *lookup, const CompilerCommand *call, const char *scratch,
                  Parts *parts) {
    CompilerCommand *calls;
    parts->count = call_split(call, scratch, &calls);
    parts->items = memory_new((size_t)parts->count, sizeof(Part));
    Assignment assignment = {.lookup = lookup,
                             .link = call->links ? &calls[parts->count - 1] : NULL};
    for (int i = 0; i < parts->count; i++) {
        Part *part = &parts->items[i];
        part->call = calls[i];
        if (call_is_compile(&part->call))
            assign_compile(&assignment, part);
        else if (part->call.links && !part->call.partial)
            assign_link(&assignment, part);
        add_instrumentation(lookup, part);
    }
    free(calls);
}

void parts_release(Parts *parts) {
    for (int i = 0; i < parts->count; i++)
        part_release(&parts->items[i]);
    free(parts->items);
    *parts = (Parts){0};
}

bool assign_has_source(const Lookup *lookup, const CompilerCommand *call) {
    MatchPlace place = lookup_place(lookup, call);
    for (int i = 0; i < lookup->recipes.count; i++)
        if (match_source_exactly(&lookup->recipes.items[i], place, call) ||
            match_source_loosely(&lookup->recipes.items[i], place, call))
            return true;
    return false;
}
