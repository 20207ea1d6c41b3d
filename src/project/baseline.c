#include "project/baseline.h"

#include "elf/linked.h"
#include "optimise/optimisation.h"
#include "recipe/untuned.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const Node *first_left_alone(const Recording *recording, bool tuned) {
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (tool_is_tuned(node->step.tool) == tuned && node->step.obstacle)
            return node;
    return NULL;
}

static bool check_compiles(const Baseline *baseline, Error *error) {
    const Recording *recording = &baseline->recording;
    const Node *other = first_left_alone(recording, false),
               *odd = first_left_alone(recording, true);
    const char *other_name = other ? path_base(other->step.arguments.items[0]) : NULL;
    bool any = false;
    for (int i = 0; i < recording->count; i++)
        any |= call_is_compile(&recording->nodes[i].call);
    if (any && other)
        progress_warn("honecc tunes clang and GCC; what %s compiles passes through untuned",
                      other_name);
    if (any)
        return true;
    if (other) {
        error_set(
            error, ERROR_PROJECT,
            "the build compiles with %s, which passes through untuned: honecc tunes clang and GCC",
            other_name);
        return error_note(error, "Build with one of those, as in: --build 'make -B CC=" CLANG
                                 " CXX=" CLANGXX "'");
    }
    if (odd) {
        error_set(error, ERROR_PROJECT,
                  "the build compiles with %s, and honecc leaves such calls untouched",
                  odd->step.obstacle);
        return error_note(error, "Tune a release build, without it.");
    }
    error_set(error, ERROR_PROJECT, "the build compiles nothing: %s", baseline->request->build);
    return error_note(error,
                      "If it is up to date, have it rebuild everything: `make -B`, `cmake --build "
                      "DIR --clean-first`, or --clean 'make clean'.");
}

bool baseline_build(Baseline *baseline, Project *project, const Request *request, Error *error) {
    *baseline = (Baseline){.project = project, .request = request};
    progress_phase("recording your build");
    if (!project_record(project, request, &baseline->recording, error))
        return false;
    return check_compiles(baseline, error);
}

// Marks those of `count` artifacts from `first` on without which a workload misbehaves. Most
// builds make many programs and run few, so it tries them by halves.
static bool find_needed(const Baseline *baseline, const char *aborter, int first, int count,
                        bool *needed, Error *error) {
    Fault fault = {.rejection = REJECTED_STATUS};
    if (count <= MOST_OVERLAYS) {
        Executable broken = {0};
        for (int i = first; i < first + count; i++)
            executable_add_overlay(&broken, baseline->recording.artifacts[i].path, aborter);
        bool tried = runner_try(&baseline->runner, &broken, 1, &fault, error);
        executable_release(&broken);
        if (!tried)
            return false;
    }
    if (!fault.rejection || count == 1) {
        needed[first] = fault.rejection;
        return true;
    }
    if (!find_needed(baseline, aborter, first, count / 2, needed, error))
        return false;
    return find_needed(baseline, aborter, first + count / 2, count - count / 2, needed, error);
}

static bool not_run(const Baseline *baseline, Error *error) {
    const Recording *recording = &baseline->recording;
    error_set(error, ERROR_PROJECT,
              "the workload does not run what the build makes: it behaves the same when that is "
              "made to abort");
    for (int i = 0; i < recording->artifact_count && i < 5; i++)
        error_note(error, "built: %s", recording->artifacts[i].path);
    if (!recording->artifact_count)
        return error_note(error, "The build links no program or shared library. Have --build make "
                                 "the program that --run runs.");
    return error_note(
        error,
        "Have --run name the built program by its path, as in ./app, and not an installed copy.");
}

static bool list_built(const Recording *recording, Error *error) {
    for (int i = 0; i < recording->artifact_count && i < 5; i++)
        error_note(error, "built: %s", recording->artifacts[i].path);
    return error_note(error, "--artifact names a linked program or shared library, not an archive "
                             "or a .bin made from one.");
}

// Adds the artifacts that the user has named to those that are `needed`, and keeps their real
// paths.
static bool add_named(Baseline *baseline, bool *needed, Error *error) {
    const Recording *recording = &baseline->recording;
    const Strings *names = &baseline->request->artifacts;
    for (int i = 0; i < names->count; i++) {
        char *path = realpath(names->items[i], NULL);
        int at = 0;
        while (at < recording->artifact_count && !text_equal(recording->artifacts[at].path, path))
            at++;
        if (path)
            strings_adopt(&baseline->named, path);
        if (at == recording->artifact_count) {
            error_set(error, ERROR_USAGE, "the build does not link %s", names->items[i]);
            return list_built(recording, error);
        }
        if (baseline->runner.workloads->commands.count && !needed[at]) {
            error_set(error, ERROR_PROJECT,
                      "the workload does not run %s, and so checks nothing of it", names->items[i]);
            return error_note(
                error,
                "Have --run use that very file; or leave --run out, and test it by --check.");
        }
        needed[at] = true;
    }
    return true;
}

static bool select_named_or_all(Baseline *baseline, Error *error) {
    Recording *recording = &baseline->recording;
    bool *needed = memory_new((size_t)recording->artifact_count, sizeof *needed);
    for (int i = 0; i < recording->artifact_count; i++)
        needed[i] = !baseline->request->artifacts.count;
    bool found = add_named(baseline, needed, error);
    if (found)
        recording_select_artifacts(recording, needed);
    free(needed);
    return found;
}

static bool select_named_artifacts(Baseline *baseline, Error *error) {
    Recording *recording = &baseline->recording;
    if (!baseline->request->artifacts.count && recording->artifact_count != 1) {
        error_set(
            error, ERROR_USAGE,
            "the build links %d programs and libraries; name the one to make small by --artifact",
            recording->artifact_count);
        return list_built(recording, error);
    }
    return select_named_or_all(baseline, error);
}

static bool find_run_artifacts(const Baseline *baseline, bool *needed, Error *error) {
    // As a program this script aborts, and as a library it cannot be loaded.
    static const char script[] = "#!/bin/sh\nkill -ABRT $$\n";
    int count = baseline->recording.artifact_count;
    char *aborter = path_join(baseline->project->scratch, "aborter");
    bool found = file_write(aborter, script, strlen(script), error);
    if (found)
        found = chmod(aborter, 0755) == 0;
    if (found && count)
        found = find_needed(baseline, aborter, 0, count, needed, error);
    free(aborter);
    if (found && !memchr(needed, true, (size_t)count))
        return not_run(baseline, error);
    return found;
}

static bool select_run_artifacts(Baseline *baseline, Error *error) {
    Recording *recording = &baseline->recording;
    bool *needed = memory_new((size_t)recording->artifact_count, sizeof *needed);
    bool found = find_run_artifacts(baseline, needed, error);
    if (found)
        found = add_named(baseline, needed, error);
    if (found)
        recording_select_artifacts(recording, needed);
    free(needed);
    if (found && !recording_check_count(recording, error))
        return error_note(error, "Have --run use only those whose cost matters, and test "
                                 "the rest by --check.");
    return found;
}

static bool check_passes(const Baseline *baseline, Error *error) {
    if (baseline->request->check)
        progress_phase("running your check");
    CommandResult ran;
    bool passed = project_check(baseline->project, baseline->request, (BuildEnv){0}, &ran, error);
    if (passed && !ran.succeeded) {
        error_set(error, ERROR_PROJECT, "the check fails on your own build: %s",
                  baseline->request->check);
        process_quote(&ran.printed, error);
        passed = error_note(error, "Fix it, or leave out --check.");
    }
    buffer_release(&ran.printed);
    return passed;
}

bool baseline_study(Baseline *baseline, Error *error) {
    const Project *project = baseline->project;
    const Request *request = baseline->request;
    bool runs = request->workloads.commands.count;
    if (runs)
        progress_phase("calibrating the workload");
    runner_init(&baseline->runner, &request->workloads, project->root, project->scratch,
                request->jobs, true);
    // This is the one change that a request undergoes once it is complete.
    if (request->goal->takes_metric)
        baseline->runner.adaptable = (Workloads *)&request->workloads;
    // The executable is the tree itself until it is captured, before any other build.
    bool studied = runner_calibrate(&baseline->runner, &baseline->executable, NULL, error);
    if (studied)
        studied =
            runs ? select_run_artifacts(baseline, error) : select_named_artifacts(baseline, error);
    if (!studied) {
        if (error->kind == ERROR_PROJECT && baseline->runner.views[0].kind == VIEW_COPIED)
            error_note(error, "(Here the workloads run in a copy of this folder, and not in an "
                              "overlay: the build must put its programs inside it, and they "
                              "must not print its path.)");
        return false;
    }
    if (!request->workloads.untimed)
        runner_announce(&baseline->runner);
    int old = recording_old_objects(&baseline->recording);
    if (old)
        progress_warn(
            "%d of the objects that are linked were not compiled by this build, and stay untuned\n"
            "  If they were merely up to date, add --clean 'make clean', or build with `make -B`.",
            old);
    if (!baseline_capture(baseline, &baseline->executable, &baseline->content, error))
        return false;
    return check_passes(baseline, error);
}

bool baseline_study_unrun(Baseline *baseline, Error *error) {
    static const Workloads none = {.untimed = true};
    const Project *project = baseline->project;
    runner_init(&baseline->runner, &none, project->root, project->scratch, baseline->request->jobs,
                true);
    if (!select_named_or_all(baseline, error))
        return false;
    return baseline_capture(baseline, &baseline->executable, &baseline->content, error);
}

bool baseline_too_slow(const Baseline *baseline, Error *error) {
    error_set(error, ERROR_PROJECT,
              "the workload or the check has used up the whole budget of %.0f s",
              request_study_seconds(baseline->request));
    return error_note(error, "The workload is run many times. Give it an input that takes a second "
                             "or so, and see that it ends by itself. A server needs --serve.");
}

void baseline_release(Baseline *baseline) {
    executable_release(&baseline->executable);
    strings_release(&baseline->named);
    runner_release(&baseline->runner);
    recording_release(&baseline->recording);
}

bool baseline_capture(Baseline *baseline, Executable *executable, Hash *content, Error *error) {
    const Recording *recording = &baseline->recording;
    *content = 0;
    bool captured = true;
    for (int i = 0; captured && i < recording->artifact_count; i++) {
        const char *path = recording->artifacts[i].path;
        if (!file_exists(path)) {
            *content = 0;
            break;
        }
        char *copy = text_format("%s/artifacts/%d", baseline->project->scratch, baseline->copies++);
        captured = folder_make_above(copy, error);
        if (captured)
            captured = file_copy(path, copy, error);
        executable_add_overlay(executable, path, copy);
        *content = hash_number(*content, hash_file(copy));
        free(copy);
    }
    return captured;
}

char *baseline_compare(const Baseline *baseline, const Executable *executable,
                       const Recipe *recipe) {
    const Executable *own = &baseline->executable;
    Strings knobs = {0};
    for (int i = 0; i < recipe->decision_count; i++)
        strings_add(&knobs, recipe->decisions[i].knob);
    FactWaiver **waivers = optimisation_waivers(&knobs);
    strings_release(&knobs);
    char *words = NULL;
    for (int i = 0; !words && i < own->overlay_count && i < executable->overlay_count; i++) {
        char *difference = linked_compare(own->overlays[i].with, executable->overlays[i].with,
                                          recipe->other != NULL, waivers);
        if (difference)
            words = text_format("in %s, %s", path_base(own->overlays[i].path), difference);
        free(difference);
    }
    free((void *)waivers);
    return words;
}

char *baseline_source_name(const Baseline *baseline, const Node *node) {
    char *path = path_resolve(node->step.folder, node->call.source);
    char *name = path_relative(baseline->request->names, path);
    free(path);
    return name;
}

static Hash pic_variant(const CompilerCommand *call) {
    return call->pic ? UNTUNED_PIC : UNTUNED_NOT_PIC;
}

// Marks the compiles that the recipe lists, and puts their keys into `listed`.
static void sort_compiles(const Baseline *baseline, const Recipe *recipe, Index *listed,
                          bool *is_listed) {
    const Recording *recording = &baseline->recording;
    Index sources = {0};
    for (int i = 0; i < recipe->source_count; i++)
        index_put(&sources, hash_text(recipe->sources[i].flags, recipe->sources[i].name), i);
    for (int i = 0; i < recording->count; i++) {
        const CompilerCommand *call = &recording->nodes[i].call;
        if (!call_is_compile(call))
            continue;
        char *name = baseline_source_name(baseline, &recording->nodes[i]);
        is_listed[i] = index_get(&sources, hash_text(call->flags, name)) >= 0;
        if (is_listed[i])
            index_put(listed, hash_text(pic_variant(call), name), i);
        free(name);
    }
    index_release(&sources);
}

// A key without the fingerprint still holds after a change of flags. It is not used where it would
// also cover a listed compile.
char *baseline_list_untuned(const Baseline *baseline, const Recipe *recipe) {
    const Recording *recording = &baseline->recording;
    Strings keys = {0};
    Index listed = {0};
    bool *is_listed = memory_new((size_t)recording->count, sizeof *is_listed);
    sort_compiles(baseline, recipe, &listed, is_listed);
    for (int i = 0; i < recording->count; i++) {
        const CompilerCommand *call = &recording->nodes[i].call;
        if (call->links && call->output && !recipe_lists_link(recipe, path_base(call->output)))
            untuned_add(&keys, path_base(call->output), UNTUNED_LINK);
        if (!call_is_compile(call) || is_listed[i])
            continue;
        char *name = baseline_source_name(baseline, &recording->nodes[i]);
        bool has_twin = index_get(&listed, hash_text(pic_variant(call), name)) >= 0;
        untuned_add(&keys, name, has_twin ? call->flags : pic_variant(call));
        free(name);
    }
    free(is_listed);
    index_release(&listed);
    return untuned_join(&keys);
}
