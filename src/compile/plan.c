#include "compile/plan.h"

#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>

bool plan_has_passes(void) {
    char *passes = path_of_part("honecc-passes");
    bool has = file_exists(passes);
    free(passes);
    return has;
}

bool edits_matter(const Edits *edits) {
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        if (edits->formulas[i])
            return true;
    return edits->count || edits->order || edits->skim;
}

bool plan_is_partitioned(const Plan *plan) {
    return plan->whole || plan->piece_count;
}

Hash plan_lto_kind(const Plan *plan) {
    const Recipe *recipe = plan->recipe;
    return hash_text(hash_text(0, recipe->other ? recipe->other : recipe->compiler),
                     plan->whole ? LTO_WHOLE : recipe_value(recipe, NULL, KNOB_LTO));
}

bool plan_is_empty(const Plan *plan) {
    return !plan->flags.count && !plan->hidden.count && !edits_matter(&plan->edits) &&
           !plan->program && !plan->lto && !plan->sections && !plan->piece_count;
}

static Hash hash_edits(Hash hash, const Edits *edits) {
    for (const Edit *edit = edits->items; edit < edits->items + edits->count; edit++) {
        const int numbers[] = {edit->occurrence, (int)edit->kind, edit->length, edit->distance};
        hash = hash_bytes(hash_text(hash_text(hash, edit->pass), edit->inserted), numbers,
                          sizeof numbers);
    }
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        hash = hash_text(hash, edits->formulas[i]);
    return hash_text(hash_number(hash, edits->skim), edits->order);
}

Hash plan_hash(const Plan *plan) {
    Hash hash = hash_text(plan->profile ? plan->profile_hash : 0, plan->program);
    hash = hash_strings(hash_strings(hash_number(hash, plan->whole), &plan->flags), &plan->hidden);
    hash = hash_strings(hash_edits(hash, &plan->edits), &plan->slowing);
    const bool switches[] = {plan->sections, plan->folds, plan->may_round && !plan_is_empty(plan)};
    hash = hash_bytes(hash_number(hash, plan->lto ? plan_lto_kind(plan) : 0), switches,
                      sizeof switches);
    for (int i = 0; i < plan->withheld.count; i++)
        hash = hash_text(hash, plan->withheld.items[i].from);
    for (const Partition *piece = plan->pieces; piece < plan->pieces + plan->piece_count; piece++) {
        hash = hash_edits(hash_text(hash_number(hash, piece->function), piece->cpu), &piece->edits);
        hash = hash_strings(hash_strings(hash, &piece->optimiser), &piece->generator);
    }
    for (const Hint *mark = plan->marks; mark < plan->marks + plan->mark_count; mark++) {
        hash = hash_text(hash_number(hash, mark->function), mark->site);
        hash = hash_text(hash_text(hash, mark->spec->name), mark->value);
    }
    return hash;
}

void plan_release(Plan *plan) {
    for (int i = 0; i < plan->piece_count; i++) {
        strings_release(&plan->pieces[i].optimiser);
        strings_release(&plan->pieces[i].generator);
        free(plan->pieces[i].edits.items);
    }
    for (int i = 0; i < plan->mark_count; i++)
        free(plan->marks[i].site);
    free(plan->pieces);
    free(plan->marks);
    free(plan->program);
    free(plan->edits.items);
    strings_release(&plan->flags);
    strings_release(&plan->hidden);
    strings_release(&plan->expected);
    strings_release(&plan->slowing);
    strings_release(&plan->first_steps);
    strings_release(&plan->profiled_steps);
    exclusions_release(&plan->withheld);
    *plan = (Plan){0};
}
