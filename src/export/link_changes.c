#include "export/link_changes.h"

#include "optimise/optimisation.h"
#include "util/path.h"

#include <stdlib.h>

static bool write_assembly(LinkReport *report, const char *folder, Error *error) {
    char *path = path_join(folder, RUNTIME_ASSEMBLY);
    Buffer printed = {0};
    invoke_substitute(&report->compile, STEP_OUTPUT, path);
    bool done = process_output(report->compile.items, &printed, error);
    buffer_release(&printed);
    free(path);
    return done;
}

static bool add_flags(LinkReport *report, const char *folder, PlainFlags *flags, Error *error) {
    strings_add(&flags->program, report->name);
    strings_add_all(&flags->program_link, &report->arguments);
    if (!report->compile.count)
        return true;
    strings_add(&flags->program_link, EXPORT_FOLDER "/" RUNTIME_ASSEMBLY);
    return write_assembly(report, folder, error);
}

bool export_add_link_changes(Builder *builder, const Recipe *recipe, const char *folder,
                             Recipe *plain, PlainFlags *flags, Error *error) {
    Recipe changes;
    builder_empty_recipe(builder, builder->own, &changes);
    for (int i = 0; i < recipe->decision_count; i++) {
        const Decision *decision = &recipe->decisions[i];
        const Optimisation *optimisation = optimisation_of(decision->knob);
        if (optimisation && optimisation->change_link && !optimisation->changes_libraries)
            recipe_decide(&changes, NULL, decision->knob, decision->value);
    }
    LinkReport report = {0};
    BuildResult made = {0};
    bool done = true;
    if (changes.decision_count && builder->replays)
        done =
            replay_build(&builder->replay,
                         (BuildRequest){.recipe = &changes, .link_report = &report}, &made, error);
    if (done && report.name && plain_flags_can_name(report.name) && !made.exclusions.count) {
        recipe_copy_decisions(plain, &changes);
        done = add_flags(&report, folder, flags, error);
    }
    build_result_release(&made);
    link_report_release(&report);
    recipe_release(&changes);
    return done;
}
