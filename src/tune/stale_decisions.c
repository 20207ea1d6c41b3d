#include "tune/stale_decisions.h"

#include "build/replay_step.h"
#include "elf/function.h"
#include "optimise/planner.h"
#include "tune/recipe_study.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static bool names_function_in(const Recipe *recipe, const char *file) {
    for (int i = 0; i < recipe->function_count; i++)
        if (text_equal(recipe->functions[i].file, file))
            return true;
    return false;
}

// What the sources with decisions hold today.
typedef struct {
    Sites sites;     // under clang
    Hash *checksums; // for each function of the recipe; 0 if it is gone
} Outline;

// A compile spells a place from its own folder, and a recipe from the project's. The system's
// headers are in the same place on every machine.
static void rename_places(const Baseline *baseline, const Node *node, Site *sites, int count) {
    for (Site *site = sites; site < sites + count; site++) {
        if (!strchr(site->place, ':'))
            continue;
        char *path = path_resolve(node->step.folder, site->place);
        free(site->place);
        site->place = text_starts(path, "/usr/") && !path_within(baseline->request->names, path)
                          ? text_copy(path)
                          : path_relative(baseline->request->names, path);
        free(path);
    }
}

static bool outline_for_clang(const Baseline *baseline, const Recipe *recipe, const Node *node,
                              const char *name, Sites *sites, Error *error) {
    char *folder = path_join(baseline->project->scratch, "outline");
    Plan plan;
    Buffer listing = {0};
    CompileResult applied;
    plan_compile(recipe, name, &node->call, &plan);
    bool done = replay_step(&(StepReplay){.node = node,
                                          .plan = &plan,
                                          .folder = folder,
                                          .output = "unused",
                                          .sites = &listing,
                                          .extent = EXTENT_OUTLINE},
                            &applied, error);
    int before = sites->count;
    sites_parse(buffer_text(&listing), sites);
    if (sites->count > before)
        rename_places(baseline, node, sites->items + before, sites->count - before);
    buffer_release(&listing);
    plan_release(&plan);
    free(folder);
    return done;
}

// Under GCC a function's checksum is that of the user's own machine code.
static bool outline_for_gcc(const Baseline *baseline, const Recipe *recipe, const Node *node,
                            const char *name, Hash *checksums, Error *error) {
    char *folder = path_join(baseline->project->scratch, "outline");
    char *object = path_join(folder, "own.o");
    CompileResult compiled;
    bool done = replay_step(
        &(StepReplay){.node = node, .plan = &(Plan){0}, .folder = folder, .output = object},
        &compiled, error);
    Image image;
    image_open(object, &image);
    image_read_symbols(&image);
    for (int i = 0; i < recipe->function_count; i++)
        if (text_equal(recipe->functions[i].file, name) &&
            checksums[i] != recipe->functions[i].checksum)
            checksums[i] = function_checksum(&image, recipe->functions[i].symbol);
    image_release(&image);
    free(object);
    free(folder);
    return done;
}

static bool outline_node(const Baseline *baseline, const Recipe *recipe, const Node *node,
                         Outline *outline, Error *error) {
    const RecipeFile *source = recipe_study_find_source(baseline, recipe, node);
    if (!source || !names_function_in(recipe, source->name))
        return true;
    if (recipe_compiler_kind(recipe) == COMPILER_GCC)
        return outline_for_gcc(baseline, recipe, node, source->name, outline->checksums, error);
    return outline_for_clang(baseline, recipe, node, source->name, &outline->sites, error);
}

static void find_checksums(const Recipe *recipe, Outline *outline) {
    const Sites *sites = &outline->sites;
    for (int i = 0; i < recipe->function_count; i++)
        for (const Site *site = sites->items; site < sites->items + sites->count; site++)
            if (text_equal(site->symbol, recipe->functions[i].symbol) &&
                text_equal(site->file, recipe->functions[i].file))
                outline->checksums[i] = site->checksum;
}

// `outline` must be released either way.
static bool outline_make(const Baseline *baseline, const Recipe *recipe, Outline *outline,
                         Error *error) {
    const Recording *recording = &baseline->recording;
    *outline = (Outline){.checksums = memory_new((size_t)recipe->function_count, sizeof(Hash))};
    for (int i = 0; recipe->function_count && i < recording->count; i++)
        if (!outline_node(baseline, recipe, &recording->nodes[i], outline, error))
            return false;
    find_checksums(recipe, outline);
    return true;
}

static void outline_release(Outline *outline) {
    sites_release(&outline->sites);
    free(outline->checksums);
}

static bool place_decision(const Recipe *recipe, const Outline *outline, Decision *decision) {
    const Sites *sites = &outline->sites;
    const Function *function = recipe_function_of(recipe, decision);
    Hash checksum = function->checksum;
    if (recipe_compiler_kind(recipe) == COMPILER_GCC)
        return outline->checksums[function - recipe->functions] == checksum;
    char *name = knob_site(decision->knob);
    const Site *found = NULL;
    for (const Site *site = sites->items; !found && site < sites->items + sites->count; site++)
        if (site->checksum == checksum && text_equal(site->name, name))
            found = site;
    if (found && strchr(found->place, ':')) {
        free(decision->place);
        decision->place = text_starts(name, "call")
                              ? text_format("%s, call of %s", found->place, found->target)
                              : text_copy(found->place);
    }
    free(name);
    return found != NULL;
}

bool stale_decisions_find(const Baseline *baseline, Recipe *recipe, Strings *stale_decisions,
                          Error *error) {
    // GCC's decisions get no places, so only a caller that asks for the stale ones needs a compile.
    if (recipe_compiler_kind(recipe) == COMPILER_GCC && !stale_decisions)
        return true;
    Outline outline;
    bool done = outline_make(baseline, recipe, &outline, error);
    for (Decision *decision = recipe->decisions;
         done && decision < recipe->decisions + recipe->decision_count; decision++)
        if (decision->function && !place_decision(recipe, &outline, decision) && stale_decisions)
            strings_adopt(stale_decisions, decision_label(decision));
    outline_release(&outline);
    return done;
}

bool stale_decisions_renew(const Baseline *baseline, Recipe *recipe, Error *error) {
    Outline outline;
    bool done = outline_make(baseline, recipe, &outline, error);
    for (int i = 0; done && i < recipe->function_count; i++)
        recipe->functions[i].checksum = outline.checksums[i];
    outline_release(&outline);
    return done;
}
