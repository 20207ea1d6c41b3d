#include "tune/site_choices.h"

#include "experience/database.h"
#include "util/path.h"

#include <stdlib.h>

const ProfiledSite *site_choices_site(const BuildSpace *build_space, int knob) {
    const Knob *definition = &build_space->space.knobs[knob];
    const KnobTarget *target = &build_space->targets[knob];
    const HotFunctions *hot_functions = &build_space->analyses->hot_functions;
    if (!definition->part || definition->part > hot_functions->count || !target->spec)
        return NULL;
    char *name = knob_site(definition->name);
    Hash key = site_key(hot_functions->hot[definition->part - 1].function.checksum,
                        target->function.checksum, name);
    free(name);
    return site_profile_find(&build_space->analyses->site_profile, key);
}

char *site_choices_decision(const BuildSpace *build_space, Choice choice) {
    const Knob *knob = &build_space->space.knobs[choice.knob];
    return text_format("%s%s=%s", text_starts(knob->name, "loop.") ? "loop." : "",
                       build_space->targets[choice.knob].spec->name,
                       knob->values.items[choice.value]);
}

void site_choices_record(const BuildSpace *build_space, Choice choice, double gain, double error,
                         SiteRecord *record) {
    const ProfiledSite *site = site_choices_site(build_space, choice.knob);
    char *decision = site_choices_decision(build_space, choice);
    site_record_add(record, site->key, &site->features,
                    (SiteEffect){.decision = decision, .gain = gain, .error = error});
    free(decision);
}

bool site_choices_open_record(const BuildSpace *build_space, Hash tuning, SiteRecord *record,
                              Error *error) {
    if (!experience_load_site_record(tuning, record, error))
        return false;
    record->id = tuning;
    if (!record->program)
        record->program = text_copy(path_base(build_space->builder->baseline->project->root));
    return true;
}
