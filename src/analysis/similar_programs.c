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

// Enough to tell how the code is written, and with the inlining that the samples have seen.
#define TIDYING                                                                                    \
    "function(sroa,early-cse,simplifycfg),cgscc(inline),function(sroa,simplifycfg),globaldce"

// Besides the hot files; and no more once they have taken so many seconds.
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
static void add_functions(const FeatureExtraction *feature_extraction, const FeatureRows *functions,
                          double share) {
    double sampled = 0, size = 0;
    for (const FeatureRow *one = functions->items; one < functions->items + functions->count;
         one++) {
        sampled += sampled_share(feature_extraction->hot_files, one->function);
        size += one->features.instcount[TOTAL_INSTRUCTIONS];
    }
    for (const FeatureRow *one = functions->items; one < functions->items + functions->count; one++)
        program_features_add(
            feature_extraction->traits, &one->features,
            share * (sampled > 0
                         ? sampled_share(feature_extraction->hot_files, one->function) / sampled
                         : one->features.instcount[TOTAL_INSTRUCTIONS] / size));
}

// Always by our own clang at one level, so that builds can be compared. A file that it cannot read
// is left out.
static bool add_file(FeatureExtraction *feature_extraction, const Node *node, double share,
                     Error *error) {
    char *folder = path_join(feature_extraction->builder->baseline->project->scratch, "traits");
    char *bitcode = path_join(folder, "module.bc");
    Plan plan = {.program = text_copy(CLANG)};
    CompileResult applied;
    FeatureRows functions = {0};
    strings_add_each(&plan.arguments.flags, "-O2", "-w", "-g0", NULL);
    strings_adopt(&plan.arguments.flags,
                  text_format("--target=%s", feature_extraction->builder
                                                 ->toolchains[feature_extraction->builder->own]
                                                 .compiler.target));
    bool done =
        replay_step(&(StepReplay){node, &plan, .folder = folder, .output = bitcode,
                                  .extent = EXTENT_FRONT_END},
                    &applied, error) &&
        (!applied.succeeded || (server_open(&feature_extraction->server, bitcode, error) &&
                                server_step(&feature_extraction->server, TIDYING, error) &&
                                feature_rows_fetch(&feature_extraction->server,
                                                   GRANULARITY_FUNCTION, &functions, error)));
    add_functions(feature_extraction, &functions, share);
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

static bool add_source(FeatureExtraction *feature_extraction, const char *name, Error *error) {
    const Recording *recording = &feature_extraction->builder->baseline->recording;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (!node->call.links && text_equal(node->name, name))
            return add_file(feature_extraction, node, share_of(feature_extraction->hot_files, name),
                            error);
    return true;
}

static bool find_traits(const Builder *builder, const HotFiles *hot_files, ProgramFeatures *traits,
                        Error *error) {
    FeatureExtraction feature_extraction = {builder, hot_files, {.timeout = 60}, traits};
    const Recipe *blank = &builder->blank;
    double started = clock_now();
    bool done = true;
    for (int i = 0; done && i < hot_files->count; i++)
        done = add_source(&feature_extraction, hot_files->files[i].name, error);
    int stride = (blank->source_count + MOST_OTHER_FILES - 1) / MOST_OTHER_FILES;
    for (int i = 0; done && i < blank->source_count && clock_now() - started < ample_seconds;
         i += stride)
        done = share_of(hot_files, blank->sources[i].name) > 0 ||
               add_source(&feature_extraction, blank->sources[i].name, error);
    server_stop(&feature_extraction.server);
    program_features_finish(traits);
    return done;
}

bool similar_programs_take(SimilarPrograms *similar_programs, const Builder *builder,
                           const HotFiles *hot_files, Error *error) {
    const Request *request = builder->baseline->request;
    if (request->no_experience)
        return true;
    PastTunings past_tunings = {0};
    similar_programs->usable = experience_load(request->goal, builder->own, &past_tunings, error) &&
                               find_traits(builder, hot_files, &similar_programs->traits, error);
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
    if (!experience_add(&(PastTunings){&past_tuning, 1}, &error))
        progress_warn("this tuning is not added to your experience: %s", error.message);
    past_tuning_release(&past_tuning);
}

void similar_programs_release(SimilarPrograms *similar_programs) {
    predictor_release(&similar_programs->recall);
}
