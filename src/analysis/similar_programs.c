#include "analysis/similar_programs.h"

#include "build/replay_step.h"
#include "experience/database.h"
#include "experience/summarise.h"
#include "policy/inspect.h"
#include "util/cancel.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

// These passes are enough to show how the code is written, with the inlining that samples see.
#define CLEANUP_PASSES                                                                             \
    "function(sroa,early-cse,simplifycfg),cgscc(inline),function(sroa,simplifycfg),globaldce"

// Besides the hot files, a few others are read, until all have taken `ample_seconds`.
enum { MOST_OTHER_FILES = 6 };
static const double ample_seconds = 2;

typedef struct {
    const Builder *builder;
    const HotFiles *hot_files;
    Server server;
    ProgramFeatures *traits;
} FeatureExtraction;

static double sampled_share(const HotFiles *hot_files, const char *symbol) {
    for (int i = 0; hot_files->sampled && i < hot_files->spots.count; i++)
        if (text_equal(hot_files->spots.items[i].symbol, symbol))
            return hot_files->spots.items[i].share;
    return 0;
}

// The file's share goes to its functions by their samples, or else by their sizes.
static void add_functions(const FeatureExtraction *extraction, const FeatureRows *functions,
                          double share) {
    double sampled = 0, size = 0;
    for (const FeatureRow *one = functions->items; one < functions->items + functions->count;
         one++) {
        sampled += sampled_share(extraction->hot_files, one->function);
        size += one->features.instcount[TOTAL_INSTRUCTIONS];
    }
    for (const FeatureRow *one = functions->items; one < functions->items + functions->count; one++)
        program_features_add(
            extraction->traits, &one->features,
            share * (sampled > 0 ? sampled_share(extraction->hot_files, one->function) / sampled
                                 : one->features.instcount[TOTAL_INSTRUCTIONS] / size));
}

static bool read_features(Server *server, const char *bitcode, FeatureRows *functions,
                          Error *error) {
    if (!server_open(server, bitcode, error))
        return false;
    if (!server_step(server, CLEANUP_PASSES, error))
        return false;
    return feature_rows_fetch(server, GRANULARITY_FUNCTION, functions, error);
}

// Features always come from honecc's own clang at one level, so that builds can be compared. A file
// that it cannot compile is left out.
static bool add_file(FeatureExtraction *extraction, const Node *node, double share, Error *error) {
    char *folder = path_join(extraction->builder->baseline->project->scratch, "traits");
    char *bitcode = path_join(folder, "module.bc");
    Plan plan = {.program = text_copy(CLANG)};
    CompileResult applied;
    FeatureRows functions = {0};
    strings_add_each(&plan.arguments.flags, "-O2", "-w", "-g0", NULL);
    strings_adopt(
        &plan.arguments.flags,
        text_format("--target=%s",
                    extraction->builder->toolchains[extraction->builder->own].compiler.target));
    StepReplay front_end = {.node = node,
                            .plan = &plan,
                            .folder = folder,
                            .output = bitcode,
                            .extent = EXTENT_FRONT_END};
    bool done = replay_step(&front_end, &applied, error);
    if (done && applied.succeeded)
        done = read_features(&extraction->server, bitcode, &functions, error);
    add_functions(extraction, &functions, share);
    feature_rows_release(&functions);
    plan_release(&plan);
    free(bitcode);
    free(folder);
    return done || error->kind == ERROR_PROJECT;
}

static double share_of(const HotFiles *hot_files, const char *file) {
    for (int i = 0; i < hot_files->count; i++)
        if (text_equal(hot_files->files[i].name, file))
            return hot_files->files[i].share;
    return 0;
}

static bool add_source(FeatureExtraction *extraction, const char *name, Error *error) {
    const Recording *recording = &extraction->builder->baseline->recording;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (!node->call.links && text_equal(node->name, name))
            return add_file(extraction, node, share_of(extraction->hot_files, name), error);
    return true;
}

static bool find_features(const Builder *builder, const HotFiles *hot_files,
                          ProgramFeatures *traits, Error *error) {
    FeatureExtraction extraction = {
        .builder = builder, .hot_files = hot_files, .server = {.timeout = 60}, .traits = traits};
    const Recipe *blank = &builder->blank;
    double started = clock_now();
    bool done = true;
    for (int i = 0; done && i < hot_files->count; i++)
        done = add_source(&extraction, hot_files->files[i].name, error);
    int stride = (blank->source_count + MOST_OTHER_FILES - 1) / MOST_OTHER_FILES;
    for (int i = 0; done && i < blank->source_count && clock_now() - started < ample_seconds;
         i += stride)
        if (share_of(hot_files, blank->sources[i].name) <= 0)
            done = add_source(&extraction, blank->sources[i].name, error);
    server_stop(&extraction.server);
    program_features_finish(traits);
    return done;
}

bool similar_programs_take(SimilarPrograms *similar_programs, const Builder *builder,
                           const HotFiles *hot_files, Error *error) {
    const Request *request = builder->baseline->request;
    if (request->no_experience)
        return true;
    PastTunings past_tunings = {0};
    similar_programs->usable = experience_load(request->goal, builder->own, &past_tunings, error);
    if (similar_programs->usable)
        similar_programs->usable =
            find_features(builder, hot_files, &similar_programs->traits, error);
    bool stopped = !similar_programs->usable &&
                   (error->kind == ERROR_INTERRUPTED || error->kind == ERROR_DEADLINE);
    if (similar_programs->usable)
        predictor_init(&similar_programs->recall, &past_tunings, &similar_programs->traits);
    else if (!stopped)
        progress_warn("going on without experience: %s", error->message);
    if (similar_programs->recall.nearest[0])
        progress_note("experience: of %d earlier tunings, that of `%s` is most like this one",
                      similar_programs->recall.past_tunings.count,
                      similar_programs->recall.nearest[0]->program);
    past_tunings_release(&past_tunings);
    return !stopped;
}

void similar_programs_keep(const SimilarPrograms *similar_programs, const Builder *builder,
                           const Search *search, const Point *confirmed, double gain) {
    if (!similar_programs->usable)
        return;
    PastTuning past_tuning = {.id = search->options.tuning,
                              .program = text_copy(path_base(builder->baseline->project->root)),
                              .goal = builder->baseline->request->goal,
                              .compiler_kind = builder->own,
                              .level = builder->sample->call.level,
                              .gain = gain,
                              .traits = similar_programs->traits};
    Error error;
    summarise_history(search->subject, &search->history, confirmed, &past_tuning);
    if (!experience_add(&(Experience){.tunings = {&past_tuning, 1}}, &error))
        progress_warn("this tuning is not added to your experience: %s", error.message);
    past_tuning_release(&past_tuning);
}

void similar_programs_release(SimilarPrograms *similar_programs) {
    predictor_release(&similar_programs->recall);
}
