#include "program/hindsight.h"

#include "base/path.h"
#include "base/progress.h"
#include "base/stop.h"
#include "build/rerun.h"
#include "experience/archive.h"
#include "experience/digest.h"
#include "policy/inspect.h"

#include <math.h>
#include <stdlib.h>

// Enough to tell how the code is written, and with the inlining that the samples have seen.
#define TIDYING                                                                                    \
    "function(sroa,early-cse,simplifycfg),cgscc(inline),function(sroa,simplifycfg),globaldce"

// Besides the hot files; and no more once they have taken so many seconds.
enum { MOST_OTHER_FILES = 6 };
static const double ample_seconds = 2;

typedef struct {
    const Factory *factory;
    const Heat *heat;
    Server server;
    Traits *traits;
} Portrait;

static double sampled_share(const Heat *heat, const char *symbol) {
    for (int i = 0; heat->sampled && i < heat->spots.count; i++)
        if (text_equal(heat->spots.items[i].symbol, symbol))
            return heat->spots.items[i].share;
    return 0;
}

// The file's share goes to its functions by their samples, or else by their sizes.
static void add_functions(const Portrait *portrait, const Portions *functions, double share) {
    double sampled = 0, size = 0;
    for (const Portion *one = functions->items; one < functions->items + functions->count; one++) {
        sampled += sampled_share(portrait->heat, one->function);
        size += one->features.instcount[TOTAL_INSTRUCTIONS];
    }
    for (const Portion *one = functions->items; one < functions->items + functions->count; one++)
        traits_add(portrait->traits, &one->features,
                   share * (sampled > 0 ? sampled_share(portrait->heat, one->function) / sampled
                                        : one->features.instcount[TOTAL_INSTRUCTIONS] / size));
}

// Always by our own clang at one level, so that builds can be compared. A file that it cannot read
// is left out.
static bool add_file(Portrait *portrait, const Node *node, double share, Error *error) {
    char *folder = path_join(portrait->factory->baseline->project->scratch, "traits");
    char *bitcode = path_join(folder, "module.bc");
    Plan plan = {.program = text_copy(CLANG)};
    Applied applied;
    Portions functions = {0};
    strings_add_each(&plan.flags, "-O2", "-w", "-g0", NULL);
    strings_adopt(
        &plan.flags,
        text_format("--target=%s",
                    portrait->factory->toolchains[portrait->factory->own].compiler.target));
    bool done = rerun_step(&(Rerun){node, &plan, .folder = folder, .output = bitcode,
                                    .extent = EXTENT_FRONT_END},
                           &applied, error) &&
                (!applied.succeeded ||
                 (server_open(&portrait->server, bitcode, error) &&
                  server_step(&portrait->server, TIDYING, error) &&
                  portions_fetch(&portrait->server, GRAIN_FUNCTION, &functions, error)));
    add_functions(portrait, &functions, share);
    portions_release(&functions);
    plan_release(&plan);
    free(bitcode);
    free(folder);
    return done || error->kind == ERROR_PROJECT;
}

static double share_of(const Heat *heat, const char *file) {
    for (int i = 0; i < heat->count; i++)
        if (text_equal(heat->files[i].name, file))
            return heat->files[i].share;
    return 0;
}

static bool add_source(Portrait *portrait, const char *name, Error *error) {
    const Recording *recording = &portrait->factory->baseline->recording;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (!node->call.links && text_equal(node->name, name))
            return add_file(portrait, node, share_of(portrait->heat, name), error);
    return true;
}

static bool find_traits(const Factory *factory, const Heat *heat, Traits *traits, Error *error) {
    Portrait portrait = {factory, heat, {.patience = 60}, traits};
    const Recipe *blank = &factory->blank;
    double started = clock_now();
    bool done = true;
    for (int i = 0; done && i < heat->count; i++)
        done = add_source(&portrait, heat->files[i].name, error);
    int stride = (blank->source_count + MOST_OTHER_FILES - 1) / MOST_OTHER_FILES;
    for (int i = 0; done && i < blank->source_count && clock_now() - started < ample_seconds;
         i += stride)
        done = share_of(heat, blank->sources[i].name) > 0 ||
               add_source(&portrait, blank->sources[i].name, error);
    server_stop(&portrait.server);
    traits_finish(traits);
    return done;
}

bool hindsight_take(Hindsight *hindsight, const Factory *factory, const Heat *heat, Error *error) {
    const Request *request = factory->baseline->request;
    if (request->forgetful)
        return true;
    Precedents precedents = {0};
    hindsight->usable = archive_load(request->goal, factory->own, &precedents, error) &&
                        find_traits(factory, heat, &hindsight->traits, error);
    bool stopped =
        !hindsight->usable && (error->kind == ERROR_INTERRUPTED || error->kind == ERROR_DEADLINE);
    if (hindsight->usable)
        recall_init(&hindsight->recall, &precedents, &hindsight->traits);
    else if (!stopped)
        progress_warn("going on without experience: %s", error->message);
    if (hindsight->recall.nearest[0])
        progress_note("experience: of %d earlier tunings, that of `%s` is most like this one",
                      hindsight->recall.precedents.count, hindsight->recall.nearest[0]->program);
    precedents_release(&precedents);
    return !stopped;
}

void hindsight_keep(const Hindsight *hindsight, const Factory *factory, const Search *search,
                    const Point *confirmed, double gain) {
    if (!hindsight->usable)
        return;
    Precedent precedent = {.id = search->options.tuning,
                           .program = text_copy(path_base(factory->baseline->project->root)),
                           .goal = factory->baseline->request->goal,
                           .family = factory->own,
                           .level = factory->sample->call.level,
                           .gain = gain,
                           .traits = hindsight->traits};
    Error error;
    digest_history(search->subject, &search->history, confirmed, &precedent);
    if (!archive_add(&(Precedents){&precedent, 1}, &error))
        progress_warn("this tuning is not added to your experience: %s", error.message);
    precedent_release(&precedent);
}

void hindsight_release(Hindsight *hindsight) {
    recall_release(&hindsight->recall);
}
