#include "tune/misfits.h"

#include "launcher/match.h"
#include "project/build_status.h"

#include <stdlib.h>

static void list_recipe_files(const RecipeStudy *study, Strings *misfits) {
    char *folder = project_status_folder(study->baseline.project);
    BuildStatus status = {0};
    build_status_add(&status, folder, study->recipe, &study->all);
    for (const FileStatus *file = status.items; file < status.items + status.count; file++) {
        char *cause = file_status_describe(file);
        if (cause)
            strings_add_each(misfits, file->file->name, cause, NULL);
        free(cause);
    }
    build_status_release(&status);
    free(folder);
}

// Returns why the launcher passes over a compile of the program, or NULL if the tuning did too.
static char *describe_unmatched(const Recipe *recipe, const char *name,
                                const CompilerCommand *call) {
    if (match_is_untuned(recipe, name, call))
        return NULL;
    if (!recipe_lists_source(recipe, name))
        return recipe->untuned ? text_copy("it is new since the tuning, and not tuned") : NULL;
    char *flags = match_describe_flags(call);
    char *cause = text_format("it is compiled with %s, as in a debug or cross build", flags);
    free(flags);
    return cause;
}

void misfits_list(const RecipeStudy *study, Strings *misfits) {
    const Baseline *baseline = &study->baseline;
    const Recording *recording = &baseline->recording;
    list_recipe_files(study, misfits);
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (!node->live || !call_is_compile(&node->call) ||
            recipe_study_find_source(baseline, study->recipe, node))
            continue;
        char *name = baseline_source_name(baseline, node);
        char *cause = describe_unmatched(study->recipe, name, &node->call);
        if (cause)
            strings_add_each(misfits, name, cause, NULL);
        free(cause);
        free(name);
    }
}
