#include "tune/stale_decisions.h"

#include "build/replay_step.h"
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

static bool outline_node(const Baseline *baseline, const Recipe *recipe, const Node *node,
                         Sites *sites, Error *error) {
    char *name = baseline_source_name(baseline, node);
    bool done = true;
    if (has_function_decisions(recipe, name) &&
        recipe_find(recipe->sources, recipe->source_count, name, node->call.flags)) {
        char *folder = path_join(baseline->project->scratch, "outline");
        Plan plan;
        Buffer listing = {0};
        CompileResult applied;
        plan_compile(recipe, name, &node->call, &plan);
        done = replay_step(&(StepReplay){.node = node,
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
    }
    free(name);
    return done;
}

static bool place_decision(const Recipe *recipe, const Sites *sites, Decision *decision) {
    Hash checksum = recipe_function_of(recipe, decision)->checksum;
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
    Sites sites = {0};
    bool done = true;
    for (const Node *node = recording->nodes; done && node < recording->nodes + recording->count;
         node++)
        if (call_is_compile(&node->call))
            done = outline_node(baseline, recipe, node, &sites, error);
    for (Decision *decision = recipe->decisions;
         done && decision < recipe->decisions + recipe->decision_count; decision++)
        if (decision->function && !place_decision(recipe, &sites, decision) && stale_decisions)
            strings_adopt(stale_decisions, decision_label(decision));
    sites_release(&sites);
    return done;
}
