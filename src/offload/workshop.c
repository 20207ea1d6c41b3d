#include "offload/workshop.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/stop.h"
#include "build/record.h"
#include "inject/events.h"
#include "offload/review.h"
#include "offload/tracer.h"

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

bool workshop_remap(const Workshop *workshop, const Drafts *drafts, const Node *node,
                    Strings *flags, Error *error) {
    bool done = true;
    for (int i = 0; done && i < drafts->count; i++) {
        const Draft *draft = &drafts->items[i];
        if (text_equal(draft->text, workshop->originals.items[i].text) ||
            !may_read(&workshop->recording, node, draft->path))
            continue;
        char *file = text_format("%s/draft-" HASH_FORMAT, workshop->project->scratch,
                                 hash_text(0, draft->text));
        done = file_exists(file) || file_write(file, draft->text, strlen(draft->text), error);
        strings_add_each(flags, "-Xclang", "-remap-file", "-Xclang", NULL);
        strings_adopt(flags, text_format("%s;%s", draft->path, file));
        free(file);
    }
    return done;
}

bool workshop_build(Workshop *workshop, const Drafts *drafts, Contender *contender, Hash *content,
                    Error *error) {
    const Recording *recording = &workshop->recording;
    Strings *flags = memory_new((size_t)recording->count, sizeof *flags);
    Made made = {0};
    bool done = true;
    for (int i = 0; done && i < recording->count; i++) {
        const Node *node = &recording->nodes[i];
        if (!node->call.offloading || node->call.links)
            continue;
        // Clang hands the runtime the names of variables only with debug information.
        if (!call_has_debug_info(&node->call))
            strings_add(&flags[i], "-g1");
        done = workshop_remap(workshop, drafts, node, &flags[i], error);
    }
    done = done && replay_build(&workshop->replay, (Order){.flags = flags}, &made, error);
    *content = done && !made.failed ? made.content : 0;
    for (int i = 0; *content && i < made.paths.count; i++)
        contender_swap(contender, recording->artifacts[i].path, made.paths.items[i]);
    strings_add(&contender->environment, "OMP_TARGET_OFFLOAD=mandatory");
    for (int i = 0; i < recording->count; i++)
        strings_release(&flags[i]);
    free(flags);
    made_release(&made);
    return done;
}

bool workshop_trace(const Workshop *workshop, const Contender *contender, Trace *trace,
                    Fault *fault, Error *error) {
    Contender traced = {contender->swaps, contender->swap_count};
    strings_add_all(&traced.environment, &contender->environment);
    strings_add(&traced.environment, POISON_VARIABLE "=1");
    *fault = (Fault){0};
    bool done = tracer_environment(workshop->events, &traced.environment, error) &&
                arena_try(&workshop->arena, &traced, tracing_slack, fault, error) &&
                tracer_collect(workshop->events, NULL, trace, error);
    strings_release(&traced.environment);
    return done;
}

double workshop_measuring_seconds(const Workshop *workshop) {
    double round = 2 * arena_seconds(&workshop->arena);
    return fmax((int)LEAST_CLAIM_ROUNDS * round, fmin(1 + ample_rounds * round, most_seconds));
}

bool workshop_measure(const Workshop *workshop, const Contender *a, const Contender *b,
                      Verdict *verdict, Error *error) {
    return arena_measure(&workshop->arena, a, b, (Way){METHOD_ALTERNATING},
                         (Enough){workshop_measuring_seconds(workshop), precision}, verdict, NULL,
                         error);
}

static bool record(Workshop *workshop, Error *error) {
    Recording *recording = &workshop->recording;
    progress_phase("recording your build");
    setenv(OFFLOADING_VARIABLE, "1", true);
    if (!project_record(workshop->project, workshop->request, recording, error))
        return false;
    bool *chosen = memory_new((size_t)recording->artifact_count, sizeof *chosen), offloads = false;
    for (int i = 0; i < recording->artifact_count; i++)
        chosen[i] = recording->artifacts[i].producer >= 0;
    recording_focus(recording, chosen);
    free(chosen);
    if (!recording_check_count(recording, error))
        return error_note(error, "Have --build make only those that --run uses.");
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        offloads |= node->live && node->call.offloading && node->call.source;
    if (offloads && recording_is_whole(recording))
        return true;
    error_set(
        error, ERROR_PROJECT,
        offloads ? "a step of the build is unknown to honecc, so it cannot build a patched copy: %s"
                 : "the build compiles and links nothing for a device, so its program never "
                   "offloads: %s",
        workshop->request->build);
    return error_note(error, "It must build everything anew, as make -B does, with clang and "
                             "-fopenmp -fopenmp-targets=TARGET.");
}

static void read_sources(Workshop *workshop) {
    Strings listed = {0}, paths = {0};
    sources_list(&workshop->replay.sources, &listed);
    for (int i = 0; i < listed.count; i++) {
        char *real = realpath(listed.items[i], NULL);
        if (real && (path_within(workshop->project->root, real) || !text_starts(real, "/usr/")))
            strings_add(&paths, real);
        free(real);
    }
    strings_sort(&paths);
    for (int i = 0; i < paths.count; i++) {
        Buffer text = {0};
        if (file_read(paths.items[i], PAGE_LIMIT, &text, &(Error){0}) &&
            strlen(buffer_text(&text)) == text.size)
            drafts_add(&workshop->originals, paths.items[i], buffer_text(&text));
        buffer_release(&text);
    }
    strings_release(&listed);
    strings_release(&paths);
}

static bool check_maps(const Workshop *workshop, Trace *trace, const Fault *fault, Error *error) {
    if (!review_sources(trace, error))
        return false;
    for (const Flow *flow = trace->flows; flow < trace->flows + trace->count; flow++) {
        if (!flow->wastes[WASTE_MISSING_MAP].count)
            continue;
        char *name = path_relative(workshop->project->root, flow->file);
        error_set(error, ERROR_PROJECT,
                  "%s:%d: the kernel uses %s, and nothing maps what it points to", name, flow->line,
                  flow->name);
        free(name);
        return error_note(error,
                          "That works only on a device that shares the host's memory. Add "
                          "map(%s[0:LENGTH]), and run this again.",
                          flow->name);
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
static bool study(Workshop *workshop, double deadline, Error *error) {
    stop_at(deadline);
    bool studied = arena_study(&workshop->arena, &workshop->baseline, NULL, error);
    stop_at(INFINITY);
    if (studied || error->kind != ERROR_DEADLINE)
        return studied;
    error_set(error, ERROR_PROJECT,
              "the build and the first runs of the workload have used up the budget");
    return error_note(error, "See that the workload ends by itself, and give a --budget of 30 "
                             "times its time, or a smaller input.");
}

bool workshop_open(Workshop *workshop, Project *project, const Request *request, double deadline,
                   Trace *trace, Error *error) {
    *workshop = (Workshop){project, request, .events = folder_make_temporary(error)};
    if (!workshop->events || !record(workshop, error))
        return false;
    char *objects = path_join(project->scratch, "objects");
    replay_init(&workshop->replay, &workshop->recording, objects, 1);
    free(objects);
    Hash content = 0;
    if (!workshop_build(workshop, &workshop->originals, &workshop->baseline, &content, error))
        return false;
    if (!content) {
        error_set(error, ERROR_PROJECT, "the steps of the build fail when they are run again");
        return error_note(error, "See that the build keeps the sources that it generates.");
    }
    read_sources(workshop);
    progress_phase("tracing the workload");
    arena_init(&workshop->arena, &request->workloads, project->root, project->scratch, 1, true);
    Fault fault;
    return study(workshop, deadline, error) &&
           workshop_trace(workshop, &workshop->baseline, trace, &fault, error) &&
           trace_check(trace, request->workloads.commands.items[0], error) &&
           check_maps(workshop, trace, &fault, error);
}

void workshop_close(Workshop *workshop) {
    if (workshop->events)
        file_remove(workshop->events);
    free(workshop->events);
    if (workshop->arena.views)
        arena_release(&workshop->arena);
    contender_release(&workshop->baseline);
    drafts_release(&workshop->originals);
    replay_release(&workshop->replay);
    recording_release(&workshop->recording);
}
