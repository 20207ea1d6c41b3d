#include "build/replay.h"

#include "build/replay_step.h"
#include "optimise/pgo.h"
#include "optimise/planner.h"
#include "process/threads.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// A step may take this many times as long as in the baseline, and a margin more. A link under LTO
// is measured against the whole build.
static const double limit_factor = 5, margin_seconds = 10;

enum { MOST_TRIES = 5 };

typedef enum { STEP_ABSENT, STEP_RUNNING, STEP_MADE, STEP_FAILED } StepState;

struct StepOutput {
    StepState state;
    char *path;
    Hash content;
    double seconds, reusable_seconds;
    bool lto;   // the output holds intermediate code for the link
    bool stale; // as in a CompileResult
    Exclusions exclusions;
    PartitionCode partition_code;
};

typedef struct StepOutput StepOutput;

// One candidate on its way through the steps.
typedef struct {
    Replay *replay;
    BuildRequest request;
    StepOutput *outputs; // for each node; the cache owns their paths
    int generation;      // of the sources
    char *cache;
    Index listed; // the recipe's sources, by the hashes of their names
} ReplayRun;

void replay_init(Replay *replay, const Recording *recording, const char *folder, int workers) {
    *replay = (Replay){.recording = recording,
                       .folder = text_copy(folder),
                       .workers = workers,
                       .sources.since = recording->started};
    replay->baseline_seconds = memory_new((size_t)recording->count, sizeof(double));
    pthread_mutex_init(&replay->lock, NULL);
    pthread_cond_init(&replay->finished, NULL);
}

void replay_release(Replay *replay) {
    if (!replay->folder)
        return;
    for (int i = 0; i < replay->output_count; i++) {
        free(replay->outputs[i].path);
        exclusions_release(&replay->outputs[i].exclusions);
    }
    free(replay->outputs);
    free(replay->first_failure);
    free(replay->baseline_seconds);
    free(replay->folder);
    index_release(&replay->by_key);
    sources_release(&replay->sources);
    pthread_mutex_destroy(&replay->lock);
    pthread_cond_destroy(&replay->finished);
    *replay = (Replay){0};
}

// Plans a step as the launcher would, but from the graph instead of from the files.
static void plan_node(const ReplayRun *run, const Node *node, bool lto_inputs, Plan *plan) {
    const Recipe *recipe = run->request.recipe;
    *plan = (Plan){0};
    if (!recipe || !tool_is_tuned(node->step.tool))
        return;
    if (node->name && !node->call.links) {
        if (index_get(&run->listed, hash_text(0, node->name)) < 0)
            return;
        plan_compile(recipe, node->name, &node->call, plan);
    } else if (node->name) {
        plan_link(recipe,
                  recipe_find(recipe->links, recipe->link_count, node->name, node->call.flags),
                  &node->call, lto_inputs, plan);
        if (plan->whole)
            plan->late_counters = run->request.late_counters;
    }
    if (run->request.counts && (node->name || (node->call.links && !node->call.partial)))
        plan_instrument(recipe, &node->call, run->request.counts, plan);
}

static ProcessLimits limits_for(const Replay *replay, const ReplayRun *run, int index) {
    if (!run->request.recipe)
        return (ProcessLimits){0};
    bool links = replay->recording->nodes[index].call.links;
    double usual = links ? replay->total_seconds : replay->baseline_seconds[index];
    return (ProcessLimits){.seconds = limit_factor * usual + margin_seconds,
                           .memory = workers_memory() / (size_t)(replay->workers + 1)};
}

static void keep_first_failure(Replay *replay, char *diagnostic) {
    pthread_mutex_lock(&replay->lock);
    if (!replay->first_failure)
        SWAP(replay->first_failure, diagnostic);
    pthread_mutex_unlock(&replay->lock);
    free(diagnostic);
}

static bool make_output(const ReplayRun *run, int index, Plan *plan, Hash key, StepOutput *output,
                        Error *error) {
    Replay *replay = run->replay;
    const Node *node = &replay->recording->nodes[index];
    const char **inputs = (const char **)memory_new((size_t)node->step.input_count, sizeof *inputs);
    for (int i = 0; i < node->step.input_count; i++)
        if (node->step.inputs[i].producer >= 0)
            inputs[i] = run->outputs[node->step.inputs[i].producer].path;
    char *folder = text_format("%s/" HASH_FORMAT, replay->folder, key);
    char *listing =
        !run->request.recipe && node->call.source ? path_join(folder, ".sources") : NULL;
    output->path = path_join(folder, path_base(node->step.output));
    StepReplay step = {.node = node,
                       .plan = plan,
                       .inputs = inputs,
                       .folder = folder,
                       .output = output->path,
                       .listing = listing,
                       .limits = limits_for(replay, run, index),
                       .cache = run->cache,
                       .sites = run->request.sites,
                       .link_report = run->request.link_report,
                       .lists_only = run->request.lists_only,
                       .jobs = replay->step_jobs};
    char *diagnostic = NULL;
    if (run->request.recipe && !run->request.sites)
        step.diagnostic = &diagnostic;
    if (plan->recipe && !node->call.links)
        step.plain = replay_baseline_output(replay, index);
    double started = clock_now();
    CompileResult compiled;
    bool ran = replay_step(&step, &compiled, error);
    keep_first_failure(replay, diagnostic);
    output->seconds = clock_now() - started + compiled.spared;
    // The launcher runs the user's own compile first, unless it does without the guards.
    if (plan->quick && !exclusions_have(&compiled.exclusions, plan->name, FROM_ALL))
        output->seconds -= compiled.checking;
    else if (step.plain && !plan_is_empty(plan))
        output->seconds = (plan->quick ? 0 : output->seconds) + replay->baseline_seconds[index];
    output->reusable_seconds = compiled.reusable;
    exclusions_release(&output->exclusions);
    output->exclusions = compiled.exclusions;
    output->stale = compiled.stale;
    output->partition_code = compiled.partition_code;
    output->content = compiled.succeeded ? hash_file(output->path) : 0;
    output->state = STEP_ABSENT;
    if (ran)
        output->state = output->content ? STEP_MADE : STEP_FAILED;
    if (listing) {
        pthread_mutex_lock(&replay->lock);
        sources_add_listed(&replay->sources, &node->step, listing);
        pthread_mutex_unlock(&replay->lock);
    }
    free(listing);
    free(folder);
    free((void *)inputs);
    return ran;
}

// Returns the output as the cache has it. If that is STEP_ABSENT, the caller has to make it and
// then publish it.
static StepOutput reserve(Replay *replay, Hash key, bool wait, int *slot) {
    pthread_mutex_lock(&replay->lock);
    *slot = index_get(&replay->by_key, key);
    if (*slot < 0) {
        *slot = replay->output_count;
        index_put(&replay->by_key, key, *slot);
        (void)APPEND(replay->outputs, replay->output_count);
    }
    while (wait && replay->outputs[*slot].state == STEP_RUNNING)
        pthread_cond_wait(&replay->finished, &replay->lock);
    StepOutput output = replay->outputs[*slot];
    if (output.state == STEP_ABSENT)
        replay->outputs[*slot].state = STEP_RUNNING;
    pthread_mutex_unlock(&replay->lock);
    return output;
}

static void publish(Replay *replay, int slot, const StepOutput *output) {
    pthread_mutex_lock(&replay->lock);
    free(replay->outputs[slot].path);
    replay->outputs[slot] = *output;
    pthread_cond_broadcast(&replay->finished);
    pthread_mutex_unlock(&replay->lock);
}

static bool obtain_output(const ReplayRun *run, int index, bool wait, Error *error) {
    const Node *node = &run->replay->recording->nodes[index];
    Hash key = hash_number(0, (uint64_t)index);
    bool lto_inputs = false;
    for (const Input *input = node->step.inputs; input < node->step.inputs + node->step.input_count;
         input++) {
        key = hash_number(key, input->producer < 0 ? 0 : run->outputs[input->producer].content);
        lto_inputs |= input->producer >= 0 && run->outputs[input->producer].lto;
    }
    Plan plan;
    plan_node(run, node, lto_inputs, &plan);
    if (run->request.flags)
        strings_add_all(&plan.arguments.flags, &run->request.flags[index]);
    key = hash_number(key, plan_hash(&plan) + (plan_is_empty(&plan) ? 0 : (Hash)run->generation));
    // The listing comes only from running the step, whose stages are in the cache if it has run.
    if (run->request.sites && (plan.partition_count || node->call.links))
        key = hash_text(key, run->request.lists_only ? "only listed" : "listed");
    int slot;
    StepOutput output = reserve(run->replay, key, wait, &slot);
    bool obtained = true;
    if (output.state == STEP_ABSENT) {
        output.lto = plan.lto || lto_inputs;
        obtained = make_output(run, index, &plan, key, &output, error);
        publish(run->replay, slot, &output);
    }
    run->outputs[index] = output;
    plan_release(&plan);
    return obtained;
}

// The first sweep runs the compiles that no other worker has begun. The second waits for the other
// workers, and runs the remaining steps.
static bool run_steps(const ReplayRun *run, bool *failed, Error *error) {
    const Recording *recording = run->replay->recording;
    int sweeps = run->request.compiles_only ? 1 : 2;
    for (int sweep = 0; sweep < sweeps; sweep++) {
        for (int i = 0; i < recording->count && !*failed; i++) {
            const Node *node = &recording->nodes[i];
            bool due = node->live && run->outputs[i].state != STEP_MADE &&
                       (sweep || !node->step.input_count);
            if (due && !obtain_output(run, i, sweep, error))
                return false;
            // When only listing, each file that is split fails, and the others are still wanted.
            *failed = run->outputs[i].state == STEP_FAILED && (sweep || !run->request.lists_only);
        }
    }
    return true;
}

static bool check_sources(Replay *replay, int *generation, Error *error) {
    pthread_mutex_lock(&replay->lock);
    bool same = sources_check(&replay->sources, error);
    *generation = replay->sources.generation;
    pthread_mutex_unlock(&replay->lock);
    return same;
}

static char *cache_of(const Replay *replay, int generation) {
    return text_format("%s/cache-%d", replay->folder, generation);
}

char *replay_cache(const Replay *replay) {
    return cache_of(replay, replay->sources.generation);
}

// Repeats the build until no source has been written while it ran.
static bool run_until_stable(ReplayRun *run, bool *failed, Error *error) {
    Replay *replay = run->replay;
    Buffer *sites = run->request.sites;
    int latest;
    bool ran = check_sources(replay, &latest, error);
    for (int tries = 0; ran && (!tries || latest != run->generation); tries++) {
        if (tries == MOST_TRIES) {
            error_set(error, ERROR_PROJECT,
                      "the sources are written again and again during the tuning");
            return error_note(error, "Stop what does that, and run it again.");
        }
        if (tries && sites)
            buffer_release(sites);
        memset(run->outputs, 0, (size_t)replay->recording->count * sizeof(StepOutput));
        *failed = false;
        run->generation = latest;
        run->cache = cache_of(replay, latest);
        ran = folder_make(run->cache, error);
        if (ran)
            ran = run_steps(run, failed, error);
        if (ran)
            ran = check_sources(replay, &latest, error);
        free(run->cache);
    }
    return ran;
}

bool replay_build(Replay *replay, BuildRequest request, BuildResult *result, Error *error) {
    const Recording *recording = replay->recording;
    ReplayRun run = {.replay = replay,
                     .request = request,
                     .outputs = memory_new((size_t)recording->count, sizeof(StepOutput))};
    *result = (BuildResult){0};
    for (int i = 0; request.recipe && i < request.recipe->source_count; i++)
        index_put(&run.listed, hash_text(0, request.recipe->sources[i].name), i);
    bool ran = run_until_stable(&run, &result->failed, error);
    bool is_whole = ran && !result->failed && !request.compiles_only;
    for (int i = 0; is_whole && i < recording->artifact_count; i++) {
        const StepOutput *output = &run.outputs[recording->artifacts[i].producer];
        strings_add(&result->paths, output->path);
        result->content = hash_number(result->content, output->content);
    }
    pthread_mutex_lock(&replay->lock);
    for (int i = 0; i < recording->count; i++) {
        result->seconds += run.outputs[i].seconds;
        result->reusable_seconds += run.outputs[i].reusable_seconds;
        if (recording->nodes[i].call.links) {
            result->link_seconds += run.outputs[i].seconds;
            result->relink_seconds += run.outputs[i].seconds - run.outputs[i].reusable_seconds;
        }
        result->stale |= run.outputs[i].stale;
        partition_code_add_all(&result->partition_code, &run.outputs[i].partition_code);
        exclusions_add_all(&result->exclusions, &run.outputs[i].exclusions);
        if (!request.recipe)
            replay->baseline_seconds[i] = run.outputs[i].seconds;
    }
    pthread_mutex_unlock(&replay->lock);
    index_release(&run.listed);
    free(run.outputs);
    return ran;
}

void build_result_release(BuildResult *result) {
    strings_release(&result->paths);
    exclusions_release(&result->exclusions);
}

typedef struct {
    Replay *replay;
    BuildResult result;
} BaselineBuild;

// Every worker builds the whole baseline, and so they share its steps. The first keeps the result.
static bool build_baseline(void *context, int worker, Error *error) {
    BaselineBuild *baseline = context;
    BuildResult own = {0};
    bool built =
        replay_build(baseline->replay, (BuildRequest){0}, worker ? &own : &baseline->result, error);
    build_result_release(&own);
    return built;
}

bool replay_verify(Replay *replay, bool *identical, Error *error) {
    BaselineBuild baseline = {.replay = replay};
    bool ran = workers_run(replay->workers, build_baseline, &baseline, error);
    BuildResult result = baseline.result;
    Hash recorded = 0;
    for (int i = 0; i < replay->recording->artifact_count; i++)
        recorded = hash_number(recorded, replay->recording->artifacts[i].content);
    *identical = ran && !result.failed && result.content == recorded;
    replay->total_seconds = result.seconds;
    build_result_release(&result);
    return ran;
}

const char *replay_baseline_output(Replay *replay, int node) {
    pthread_mutex_lock(&replay->lock);
    int slot = index_get(&replay->by_key,
                         hash_number(hash_number(0, (uint64_t)node), plan_hash(&(Plan){0})));
    bool ready = slot >= 0 && replay->outputs[slot].state == STEP_MADE;
    const char *path = ready ? replay->outputs[slot].path : NULL;
    pthread_mutex_unlock(&replay->lock);
    return path;
}
