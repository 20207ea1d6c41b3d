#include "offload/project.h"

#include "build/record.h"
#include "offload/analysis/lint.h"
#include "offload/events.h"
#include "offload/trace/read.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double tracing_slack = 3, precision = 0.01, ample_rounds = 15, most_seconds = 20;

static bool is_source_of(const Node *node, const char *path) {
    char *given = node->call.source ? path_join(node->step.folder, node->call.source) : NULL,
         *real = given ? realpath(given, NULL) : NULL;
    bool same = text_equal(real, path);
    free(real);
    free(given);
    return same;
}

static bool may_read(const Recording *recording, const Node *node, const char *path) {
    for (int i = 0; i < recording->count; i++)
        if (is_source_of(&recording->nodes[i], path))
            return is_source_of(node, path);
    return true;
}

bool offload_project_remap(const OffloadProject *offload, const SourceBuffers *buffers,
                           const Node *node, Strings *flags, Error *error) {
    bool done = true;
    for (int i = 0; done && i < buffers->count; i++) {
        const SourceBuffer *draft = &buffers->items[i];
        if (text_equal(draft->text, offload->originals.items[i].text) ||
            !may_read(&offload->recording, node, draft->path))
            continue;
        char *file = text_format("%s/draft-" HASH_FORMAT, offload->project->scratch,
                                 hash_text(0, draft->text));
        done = file_exists(file) || file_write(file, draft->text, strlen(draft->text), error);
        strings_add_each(flags, "-Xclang", "-remap-file", "-Xclang", NULL);
        strings_adopt(flags, text_format("%s;%s", draft->path, file));
        free(file);
    }
    return done;
}

bool offload_project_build(OffloadProject *offload, const SourceBuffers *buffers,
                           Executable *executable, Hash *content, Error *error) {
    const Recording *recording = &offload->recording;
    Strings *flags = memory_new((size_t)recording->count, sizeof *flags);
    BuildResult made = {0};
    bool done = true;
    for (int i = 0; done && i < recording->count; i++) {
        const Node *node = &recording->nodes[i];
        if (!node->call.offloading || node->call.links)
            continue;
        // Clang hands the runtime the names of variables only with debug information.
        if (!call_has_debug_info(&node->call))
            strings_add(&flags[i], "-g1");
        done = offload_project_remap(offload, buffers, node, &flags[i], error);
    }
    done = done && replay_build(&offload->replay, (BuildRequest){.flags = flags}, &made, error);
    *content = done && !made.failed ? made.content : 0;
    for (int i = 0; *content && i < made.paths.count; i++)
        executable_add_overlay(executable, recording->artifacts[i].path, made.paths.items[i]);
    strings_add(&executable->environment, "OMP_TARGET_OFFLOAD=mandatory");
    for (int i = 0; i < recording->count; i++)
        strings_release(&flags[i]);
    free(flags);
    build_result_release(&made);
    return done;
}

bool offload_project_trace(const OffloadProject *offload, const Executable *executable,
                           Trace *trace, Fault *fault, Error *error) {
    Executable traced = {executable->overlays, executable->overlay_count};
    strings_add_all(&traced.environment, &executable->environment);
    strings_add(&traced.environment, POISON_VARIABLE "=1");
    *fault = (Fault){0};
    bool done = trace_environment(offload->events, &traced.environment, error) &&
                runner_try(&offload->runner, &traced, tracing_slack, fault, error) &&
                trace_read(offload->events, NULL, trace, error);
    strings_release(&traced.environment);
    return done;
}

double offload_project_measuring_seconds(const OffloadProject *offload) {
    double round = 2 * runner_seconds(&offload->runner);
    return fmax((int)LEAST_FINAL_ROUNDS * round, fmin(1 + ample_rounds * round, most_seconds));
}

bool offload_project_measure(const OffloadProject *offload, const Executable *a,
                             const Executable *b, Comparison *verdict, Error *error) {
    return runner_measure(&offload->runner, a, b, (MeasureMode){METHOD_ALTERNATING},
                          (StopRule){offload_project_measuring_seconds(offload), precision},
                          verdict, NULL, error);
}

static bool record(OffloadProject *offload, Error *error) {
    Recording *recording = &offload->recording;
    progress_phase("recording your build");
    setenv(OFFLOADING_VARIABLE, "1", true);
    if (!project_record(offload->project, offload->request, recording, error))
        return false;
    bool *chosen = memory_new((size_t)recording->artifact_count, sizeof *chosen), offloads = false;
    for (int i = 0; i < recording->artifact_count; i++)
        chosen[i] = recording->artifacts[i].producer >= 0;
    recording_select_artifacts(recording, chosen);
    free(chosen);
    if (!recording_check_count(recording, error))
        return error_note(error, "Have --build make only those that --run uses.");
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        offloads |= node->live && node->call.offloading && node->call.source;
    if (offloads && recording_is_complete(recording))
        return true;
    error_set(
        error, ERROR_PROJECT,
        offloads ? "a step of the build is unknown to honecc, so it cannot build a patched copy: %s"
                 : "the build compiles and links nothing for a device, so its program never "
                   "offloads: %s",
        offload->request->build);
    return error_note(error, "It must rebuild everything, as make -B does, with clang and "
                             "-fopenmp -fopenmp-targets=TARGET.");
}

static void read_sources(OffloadProject *offload) {
    Strings listed = {0}, paths = {0};
    sources_list(&offload->replay.sources, &listed);
    for (int i = 0; i < listed.count; i++) {
        char *real = realpath(listed.items[i], NULL);
        if (real && (path_within(offload->project->root, real) || !text_starts(real, "/usr/")))
            strings_add(&paths, real);
        free(real);
    }
    strings_sort(&paths);
    for (int i = 0; i < paths.count; i++) {
        Buffer text = {0};
        if (file_read(paths.items[i], SOURCE_LIMIT, &text, &(Error){0}) &&
            strlen(buffer_text(&text)) == text.size)
            source_buffers_add(&offload->originals, paths.items[i], buffer_text(&text));
        buffer_release(&text);
    }
    strings_release(&listed);
    strings_release(&paths);
}

static bool check_maps(const OffloadProject *offload, Trace *trace, const Fault *fault,
                       Error *error) {
    if (!lint_trace_sources(trace, error))
        return false;
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++) {
        if (!site->wastes[WASTE_MISSING_MAP].count)
            continue;
        char *name = path_relative(offload->project->root, site->file);
        error_set(error, ERROR_PROJECT,
                  "%s:%d: the kernel uses %s, and nothing maps what it points to", name, site->line,
                  site->name);
        free(name);
        return error_note(error,
                          "That works only on a device that shares the host's memory. Add "
                          "map(%s[0:LENGTH]), and run this again.",
                          site->name);
    }
    if (!fault->rejection)
        return true;
    error_set(error, ERROR_PROJECT,
              "the workload behaves otherwise when new memory on the device is not zero: %s",
              fault->detail);
    return error_note(error, "A kernel probably reads what is mapped only as `alloc` or `from`. "
                             "Map it as `to`, and run this again.");
}

// Later runs have limits that follow from these.
static bool study(OffloadProject *offload, double deadline, Error *error) {
    cancel_at(deadline);
    bool studied = runner_calibrate(&offload->runner, &offload->baseline, NULL, error);
    cancel_at(INFINITY);
    if (studied || error->kind != ERROR_DEADLINE)
        return studied;
    error_set(error, ERROR_PROJECT,
              "the build and the first runs of the workload have used up the budget");
    return error_note(error, "See that the workload ends by itself, and give a --budget of 30 "
                             "times its time, or a smaller input.");
}

bool offload_project_open(OffloadProject *offload, Project *project, const Request *request,
                          double deadline, Trace *trace, Error *error) {
    *offload = (OffloadProject){.project = project,
                                .request = request,
                                .deadline = deadline,
                                .events = folder_make_temporary(error)};
    if (!offload->events || !record(offload, error))
        return false;
    char *objects = path_join(project->scratch, "objects");
    replay_init(&offload->replay, &offload->recording, objects, 1);
    free(objects);
    Hash content = 0;
    if (!offload_project_build(offload, &offload->originals, &offload->baseline, &content, error))
        return false;
    if (!content) {
        error_set(error, ERROR_PROJECT, "the steps of the build fail when they are run again");
        return error_note(error, "See that the build keeps the sources that it generates.");
    }
    read_sources(offload);
    progress_phase("tracing the workload");
    runner_init(&offload->runner, &request->workloads, project->root, project->scratch, 1, true);
    Fault fault;
    return study(offload, deadline, error) &&
           offload_project_trace(offload, &offload->baseline, trace, &fault, error) &&
           trace_check(trace, request->workloads.commands.items[0], error) &&
           check_maps(offload, trace, &fault, error);
}

void offload_project_close(OffloadProject *offload) {
    if (offload->events)
        file_remove(offload->events);
    free(offload->events);
    if (offload->runner.views)
        runner_release(&offload->runner);
    executable_release(&offload->baseline);
    source_buffers_release(&offload->originals);
    replay_release(&offload->replay);
    recording_release(&offload->recording);
}
