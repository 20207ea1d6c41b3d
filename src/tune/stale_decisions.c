#include "tune/stale_decisions.h"

#include "build/replay_step.h"
#include "elf/function.h"
#include "optimise/planner.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static bool has_function_decisions(const Recipe *recipe, const char *file) {
    for (int i = 0; i < recipe->decision_count; i++)
        if (recipe->decisions[i].function && text_equal(recipe->decisions[i].file, file))
            return true;
    return false;
}

// A compile spells a place from its own folder, and a recipe from the project's.
static void rename_places(const Baseline *baseline, const Node *node, Site *sites, int count) {
    for (Site *site = sites; site < sites + count; site++) {
        if (!strchr(site->place, ':'))
            continue;
        char *path = path_resolve(node->step.folder, site->place);
        free(site->place);
        site->place = path_within(baseline->request->names, path)
                          ? path_relative(baseline->request->names, path)
                          : text_copy(path_base(path));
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
                            Index *checksums, Error *error) {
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
        index_put(checksums, function_checksum(&image, recipe->functions[i].symbol), i);
    image_release(&image);
    free(object);
    free(folder);
    return done;
}

// What the sources with decisions hold today.
typedef struct {
    Sites sites;     // under clang
    Index checksums; // under GCC
} Outline;

static bool outline_node(const Baseline *baseline, const Recipe *recipe, const Node *node,
                         Outline *outline, Error *error) {
    char *name = baseline_source_name(baseline, node);
    bool wanted = has_function_decisions(recipe, name) &&
                  recipe_find(recipe->sources, recipe->source_count, name, node->call.flags);
    bool done = true;
    if (wanted && recipe_compiler_kind(recipe) == COMPILER_GCC)
        done = outline_for_gcc(baseline, recipe, node, &outline->checksums, error);
    else if (wanted)
        done = outline_for_clang(baseline, recipe, node, name, &outline->sites, error);
    free(name);
    return done;
}

static bool place_decision(const Recipe *recipe, const Outline *outline, Decision *decision) {
    const Sites *sites = &outline->sites;
    Hash checksum = recipe_function_of(recipe, decision)->checksum;
    if (index_get(&outline->checksums, checksum) >= 0)
        return true;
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
    const Recording *recording = &baseline->recording;
    // GCC's decisions get no places, so only a caller that asks for the stale ones needs a compile.
    if (recipe_compiler_kind(recipe) == COMPILER_GCC && !stale_decisions)
        return true;
    Outline outline = {0};
    bool done = true;
    for (const Node *node = recording->nodes; done && node < recording->nodes + recording->count;
         node++)
        if (call_is_compile(&node->call))
            done = outline_node(baseline, recipe, node, &outline, error);
    for (Decision *decision = recipe->decisions;
         done && decision < recipe->decisions + recipe->decision_count; decision++)
        if (decision->function && !place_decision(recipe, &outline, decision) && stale_decisions)
            strings_adopt(stale_decisions, decision_label(decision));
    sites_release(&outline.sites);
    index_release(&outline.checksums);
    return done;
}
