#include "export/export.h"

#include "export/files.h"
#include "export/flags.h"
#include "export/link_changes.h"
#include "tune/confirm_build.h"
#include "tune/refresh.h"
#include "tune/verify.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const exported_names[] = {
    MAKE_FILE, CMAKE_FILE, MESON_FILE, GCC_PROFILE, CLANG_PROFILE, RUNTIME_ASSEMBLY, NULL};

bool export_check_folder(const char *folder, Error *error) {
    Strings names = {0};
    folder_list(folder, &names);
    bool is_free = !file_exists(folder) && (!names.count || strings_find(&names, MAKE_FILE) >= 0);
    strings_release(&names);
    if (is_free)
        return true;
    error_set(error, ERROR_USAGE, "%s is there already, and is not an export", folder);
    return error_note(error, "Name a new folder, as in: honecc export -o honecc-export");
}

typedef struct {
    Builder *builder;
    const Recipe *old;
    const char *destination;
    char *staged; // the export until it is confirmed
    Export *export;
    Recipe plain;
    Strings variables; // for the build
    BuildEnv env;
    Executable built;
    Hash content;
} ExportTrial;

static void trial_reset(ExportTrial *trial) {
    recipe_release(&trial->plain);
    strings_release(&trial->variables);
    executable_release(&trial->built);
    plain_flags_release(&trial->export->flags);
    result_release(&trial->export->plain);
    file_remove(trial->staged);
}

// The launcher's guards of a link tell whether LTO is safe for it.
static bool links_refuse_lto(const Result *verified) {
    for (int i = 0; i < verified->exclusions.count; i++)
        if (text_equal(verified->exclusions.items[i].from, FROM_LTO))
            return true;
    return false;
}

// The profile is taken anew, since the recipe's may be for another compiler, or for code that the
// guards had changed.
static bool stage(ExportTrial *trial, bool changes_links, Error *error) {
    Builder *builder = trial->builder;
    Export *export = trial->export;
    builder_empty_recipe(builder, builder->own, &trial->plain);
    export_choose_decisions(trial->old, changes_links && !links_refuse_lto(&export->recipe),
                            &trial->plain);
    if (!refresh_take_profiles(builder, &trial->plain, error) || !folder_make(trial->staged, error))
        return false;
    progress_phase("checking each source under the flags");
    export->plain = confirm_build_start(builder->baseline);
    if (!export_find_flags(builder, &trial->plain, trial->staged, &export->flags,
                           &export->plain.exclusions, error))
        return false;
    if (changes_links && !export_add_link_changes(builder, trial->old, trial->staged, &trial->plain,
                                                  &export->flags, error))
        return false;
    export->plain.decisions = trial->plain.decision_count;
    return export_write_files(builder, &export->flags, trial->staged, trial->destination, error);
}

static bool build(ExportTrial *trial, bool by_makefile, Error *error) {
    Baseline *baseline = trial->builder->baseline;
    strings_release(&trial->variables);
    executable_release(&trial->built);
    if (by_makefile)
        strings_adopt(&trial->variables, text_format("MAKEFILES=%s/" MAKE_FILE, trial->staged));
    else
        plain_flags_hand_over(&trial->export->flags, trial->staged, &trial->variables);
    trial->env = (BuildEnv){.recipe = by_makefile ? NULL : "off", .variables = &trial->variables};
    CommandResult ran;
    bool done = project_rebuild(baseline->project, baseline->request, trial->env, &ran, error);
    if (done)
        done = baseline_capture(baseline, &trial->built, &trial->content, error);
    if (done && (!ran.succeeded || !trial->content))
        confirm_build_note_failure(&trial->export->plain, "your build", &ran);
    buffer_release(&ran.printed);
    return done;
}

static bool is_made_by_make(const char *build) {
    return strstr(build, "make") && !strstr(build, "cmake");
}

static bool build_and_confirm(ExportTrial *trial, Error *error) {
    Baseline *baseline = trial->builder->baseline;
    Result *result = &trial->export->plain;
    bool by_makefile = is_made_by_make(baseline->request->build);
    progress_phase("running your build with the flags");
    if (!build(trial, by_makefile, error))
        return false;
    trial->export->ignores_makefile = by_makefile && trial->content == baseline->content;
    if (trial->export->ignores_makefile && !build(trial, false, error))
        return false;
    if (result->verdict == VERDICT_MISMATCH)
        return true;
    char *difference = baseline_compare(baseline, &trial->built, &trial->plain);
    if (difference) {
        confirm_build_note_difference(result, "the flags", difference);
        free(difference);
        return true;
    }
    if (trial->content != baseline->content)
        return confirm_build(baseline, &trial->plain, trial->env, &trial->built, trial->content,
                             result, error);
    snprintf(result->detail, sizeof result->detail,
             "no decision of the recipe is a plain flag that changes this build");
    return true;
}

static bool copy_tree(const char *from, const char *to, Error *error) {
    if (!folder_exists(from))
        return !file_exists(from) || file_copy(from, to, error);
    Strings names = {0};
    folder_list(from, &names);
    bool done = folder_make(to, error);
    for (int i = 0; done && i < names.count; i++) {
        char *source = path_join(from, names.items[i]), *copy = path_join(to, names.items[i]);
        done = copy_tree(source, copy, error);
        free(source);
        free(copy);
    }
    strings_release(&names);
    return done;
}

// Whatever else the user keeps in an earlier export stays.
static bool publish(const ExportTrial *trial, Error *error) {
    for (const char *const *name = exported_names; *name; name++) {
        char *path = path_join(trial->destination, *name);
        file_remove(path);
        free(path);
    }
    return copy_tree(trial->staged, trial->destination, error);
}

static bool export_recipe(ExportTrial *trial, Error *error) {
    const Export *export = trial->export;
    if (!stage(trial, true, error) || !build_and_confirm(trial, error))
        return false;
    bool changes_links = recipe_value(&trial->plain, NULL, KNOB_LTO) || export->flags.program.count;
    if (export->plain.verdict == VERDICT_MISMATCH && changes_links) {
        progress_note("trying without LTO and other changes to the link, since %s",
                      export->plain.detail);
        trial_reset(trial);
        if (!stage(trial, false, error) || !build_and_confirm(trial, error))
            return false;
    }
    return !verdict_is_good(export->plain.verdict) || publish(trial, error);
}

static bool export_with(Builder *builder, const Recipe *old, const char *folder, Export *export,
                        Error *error) {
    const Baseline *baseline = builder->baseline;
    ExportTrial trial = {.builder = builder,
                         .old = old,
                         .destination = folder,
                         .export = export,
                         .staged = path_join(baseline->project->scratch, "export")};
    builder->replay.step_jobs = builder->workers;
    builder->offers[builder->own == COMPILER_GCC ? COMPILER_CLANG : COMPILER_GCC] = false;
    bool done = export_recipe(&trial, error);
    recipe_release(&trial.plain);
    strings_release(&trial.variables);
    executable_release(&trial.built);
    free(trial.staged);
    return done && project_restore(baseline->project, baseline->request, error);
}

bool export_build(Project *project, Request *request, const char *folder, Export *export,
                  Error *error) {
    RecipeStudy study = {0};
    Builder builder = {0};
    bool done = recipe_study_run(&study, project, request, error);
    if (done)
        done = builder_open(&builder, &study.baseline, error);
    if (done)
        done = verify_recipe_holds(&study, &export->recipe, error);
    if (done)
        done = export_with(&builder, study.recipe, folder, export, error);
    builder_close(&builder);
    recipe_study_release(&study);
    return done;
}

void export_release(Export *export) {
    result_release(&export->recipe);
    result_release(&export->plain);
    plain_flags_release(&export->flags);
}

double export_share_kept(const Export *export) {
    if (export->recipe.verdict != VERDICT_GAIN)
        return 0;
    return (export->plain.interval.gain - 1) / (export->recipe.interval.gain - 1);
}
