#include "compile/plan.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

bool plan_has_passes(void) {
    char *passes = path_of_helper("honecc-passes");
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
    return plan->whole || plan->partition_count;
}

void plan_drop_lto(Plan *plan) {
    plan->lto = false;
    plan->whole = false;
    strings_release(&plan->arguments.lto);
}

Hash plan_lto_kind(const Plan *plan) {
    const Recipe *recipe = plan->recipe;
    const char *kind = plan->whole ? LTO_WHOLE : recipe_value(recipe, NULL, KNOB_LTO);
    return hash_text(hash_text(0, recipe_compiler(recipe)), kind);
}

bool plan_is_empty(const Plan *plan) {
    return !plan->arguments.flags.count && !plan->arguments.backend.count &&
           !edits_matter(&plan->edits) && !plan->program && !plan->lto && !plan->sections &&
           !plan->partition_count && !plan->arguments.link_changes.count && !plan->link_step_count;
}

static Hash hash_list(Hash hash, const Strings *list) {
    return hash_strings(hash_number(hash, (uint64_t)list->count), list);
}

static Hash hash_edits(Hash hash, const Edits *edits) {
    for (int i = 0; i < edits->count; i++) {
        const Edit *edit = &edits->items[i];
        const int numbers[] = {edit->occurrence, (int)edit->kind, edit->length, edit->distance};
        hash = hash_text(hash, edit->pass);
        hash = hash_text(hash, edit->inserted);
        hash = hash_bytes(hash, numbers, sizeof numbers);
    }
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        hash = hash_text(hash, edits->formulas[i]);
    hash = hash_number(hash, edits->skim);
    return hash_text(hash, edits->order);
}

static Hash hash_partition(Hash hash, const Partition *partition) {
    hash = hash_number(hash, partition->function);
    hash = hash_text(hash, partition->cpu);
    hash = hash_number(hash, partition->has_avx2_version);
    hash = hash_edits(hash, &partition->edits);
    hash = hash_list(hash, &partition->optimiser);
    return hash_list(hash, &partition->generator);
}

static Hash hash_hint(Hash hash, const Hint *hint) {
    hash = hash_number(hash, hint->function);
    hash = hash_text(hash, hint->site);
    hash = hash_text(hash, hint->spec->name);
    return hash_text(hash, hint->value);
}

// The guards and the link act on these parts of a plan, which no argument shows.
static Hash hash_switches(Hash hash, const Plan *plan) {
    const bool switches[] = {plan->sections, plan->folds, plan->may_round && !plan_is_empty(plan)};
    hash = hash_bytes(hash, switches, sizeof switches);
    hash = hash_number(hash, plan->lto ? plan_lto_kind(plan) : 0);
    for (int i = 0; i < plan->withheld.count; i++)
        hash = hash_text(hash, plan->withheld.items[i].from);
    return hash;
}

enum { ARGUMENT_LIST_COUNT = sizeof(PlanArguments) / sizeof(Strings) };

static void copy_argument_lists(const Plan *plan, Strings lists[ARGUMENT_LIST_COUNT]) {
    memcpy(lists, &plan->arguments, sizeof plan->arguments);
}

Hash plan_hash(const Plan *plan) {
    Strings lists[ARGUMENT_LIST_COUNT];
    copy_argument_lists(plan, lists);
    Hash hash = hash_text(plan->profile ? plan->profile->hash : 0, plan->program);
    for (int i = 0; i < ARGUMENT_LIST_COUNT; i++)
        hash = hash_list(hash, &lists[i]);
    for (int i = 0; i < plan->link_step_count; i++)
        hash = hash_list(hash, &plan->link_steps[i].arguments);
    if (plan->context_profile)
        hash = hash_number(hash, plan->context_profile->hash);
    if (plan->binds_libc_early)
        hash = hash_text(hash, "no-plt");
    if (plan->late_counters)
        hash = hash_number(hash, plan->late_counters);
    hash = hash_edits(hash, &plan->edits);
    for (int i = 0; i < plan->partition_count; i++)
        hash = hash_partition(hash, &plan->partitions[i]);
    for (int i = 0; i < plan->hint_count; i++)
        hash = hash_hint(hash, &plan->hints[i]);
    return hash_switches(hash, plan);
}

void plan_release(Plan *plan) {
    Strings lists[ARGUMENT_LIST_COUNT];
    copy_argument_lists(plan, lists);
    for (int i = 0; i < ARGUMENT_LIST_COUNT; i++)
        strings_release(&lists[i]);
    for (int i = 0; i < plan->link_step_count; i++)
        strings_release(&plan->link_steps[i].arguments);
    for (int i = 0; i < plan->partition_count; i++) {
        strings_release(&plan->partitions[i].optimiser);
        strings_release(&plan->partitions[i].generator);
        free(plan->partitions[i].edits.items);
    }
    for (int i = 0; i < plan->hint_count; i++)
        free(plan->hints[i].site);
    free(plan->link_steps);
    free(plan->partitions);
    free(plan->hints);
    free(plan->program);
    free(plan->edits.items);
    exclusions_release(&plan->withheld);
    *plan = (Plan){0};
}
