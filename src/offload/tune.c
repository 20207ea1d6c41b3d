// The clauses of all kernels as one subject of the common search. A point is a change to the
// sources.
#include "offload/analysis/loop_nest.h"
#include "offload/patch.h"
#include "offload/source/pragma_operator.h"
#include "search/confirm.h"
#include "util/memory.h"
#include "util/progress.h"

#include <stdlib.h>

// A kernel with less of the time on devices is left alone.
static const double least_share = 0.02;

static const struct {
    const char *clause, *needs, *values;
} dials[] = {
    {"num_teams", "teams", "1 2 8 32 128 1024 8192"},
    {"thread_limit", "teams", "1 2 8 32 64 128 256 1024"},
    {"schedule", "for", "static static,1 static,64 dynamic,16 dynamic,256 guided"},
    {"collapse", "target", ""},
};

typedef struct {
    const SourceFile *source;
    const Directive *kernel;
} Target;

typedef struct {
    OffloadProject offload_project;
    SourceBuffers source_buffers; // as the search starts from them
    ProgramEffects program_effects;
    Space space;
    Target *targets; // for each knob
    Executable **built;
    int target_count, built_count;
    Random random;
} ClauseTuning;

static void add_knob(ClauseTuning *tuning, Target target, const char *name, Strings *values,
                     double share) {
    const Clause *old = directive_clause(target.kernel, name);
    char *scope =
        program_effects_place(&tuning->program_effects, target.source, target.kernel->start);
    Strings others = {0};
    for (int i = 0; i < values->count; i++)
        if (!old || !tokens_equal(old->inside, values->items[i]))
            strings_add(&others, values->items[i]);
    if (others.count) {
        Knob *knob = space_knob(&tuning->space, scope, name);
        knob->values = others;
        knob->promise = 1;
        knob->stake = share;
        knob->group = target.kernel->line;
        *APPEND(tuning->targets, tuning->target_count) = target;
    }
    free(scope);
}

static void add_kernel(ClauseTuning *tuning, Target target, double share) {
    for (int i = 0; i < COUNT(dials); i++) {
        Strings values = {0};
        strings_split(&values, dials[i].values, " ");
        // Fewer loops than the user has collapsed might share a counter.
        const Clause *old = directive_clause(target.kernel, "collapse");
        int from = old && old->inside ? (int)strtol(old->inside, NULL, 10) : 1;
        for (int depth = *dials[i].values || !from
                             ? 0
                             : nest_depth(&tuning->program_effects, target.source, target.kernel);
             depth > from; depth--)
            strings_adopt(&values, text_format("%d", depth));
        if (directive_clause(target.kernel, dials[i].needs))
            add_knob(tuning, target, dials[i].clause, &values, share);
        strings_release(&values);
    }
}

static void make_space(ClauseTuning *tuning, Patch *patch, bool fast_math) {
    const Trace *trace = &patch->before;
    EACH_SOURCE(source, &tuning->program_effects)
    EACH_DIRECTIVE(kernel, source) {
        const TraceSite *site = kernel->kind == DIRECTIVE_KERNEL && kernel->reached
                                    ? trace_find(trace, source->path, kernel->line, "")
                                    : NULL;
        if (!site || site->kernels.seconds < least_share * trace->sum.kernels.seconds)
            continue;
        const char *obstacle = nest_obstacle(&tuning->program_effects, source, kernel, fast_math);
        char *place = program_effects_place(&tuning->program_effects, source, kernel->start);
        if (obstacle)
            strings_adopt(&patch->dropped, text_format("%s: %s", place, obstacle));
        else
            add_kernel(tuning, (Target){source, kernel},
                       site->kernels.seconds / trace->sum.kernels.seconds);
        free(place);
    }
}

// `words` takes each choice, and may be NULL.
static SourceBuffers source_buffers_at(const ClauseTuning *tuning, const Point *point,
                                       Strings *words) {
    Change change = {0};
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const Knob *knob = &tuning->space.knobs[choice->knob];
        Target target = tuning->targets[choice->knob];
        char *clause = text_format("%s(%s)", knob->name, knob->values.items[choice->value]);
        change_set_clause(&change, target.source, target.kernel,
                          directive_clause(target.kernel, knob->name), clause);
        if (words)
            strings_adopt(words, text_format("%s: %s", knob->scope, clause));
        free(clause);
    }
    SourceBuffers source_buffers = source_buffers_change(&tuning->source_buffers, &change);
    change_release(&change);
    return source_buffers;
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    ClauseTuning *tuning = self;
    SourceBuffers source_buffers = source_buffers_at(tuning, point, NULL);
    Executable *executable = *APPEND(tuning->built, tuning->built_count) =
        memory_new(1, sizeof *executable);
    *built = (Built){0};
    bool done = offload_project_build(&tuning->offload_project, &source_buffers, executable,
                                      &built->binary, error);
    built->failed = !built->binary;
    built->runnable = built->failed ? NULL : executable;
    source_buffers_release(&source_buffers);
    return done;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    ClauseTuning *tuning = self;
    PairRun pair_run = {&tuning->offload_project.runner,
                        {runnables[SIDE_A], runnables[SIDE_B]},
                        {METHOD_ALTERNATING},
                        worker,
                        {random_bits(&tuning->random)}};
    PairSource match = pair_run_match(&pair_run);
    return match.run(match.context, workload, pair, error);
}

static double finalists_seconds(void *self, const Built *winner) {
    (void)winner;
    return offload_project_measuring_seconds(&((ClauseTuning *)self)->offload_project);
}

static bool confirm(void *self, const Built *finalist, Comparison *verdict, Error *error) {
    const OffloadProject *offload_project = &((ClauseTuning *)self)->offload_project;
    progress_phase("confirming on fresh runs");
    return offload_project_measure(offload_project, &offload_project->baseline, finalist->runnable,
                                   verdict, error);
}

// Trials are resumed only for the same program, workloads and devices.
static Hash identify(const OffloadProject *offload_project, Hash binary, const Trace *trace) {
    const Request *request = offload_project->request;

    Hash hash = hash_strings(hash_number(binary, request->allowed), &trace->devices);
    hash = runner_hash_written(&offload_project->runner, hash);
    return workloads_hash(hash_text(hash, request->strategy->name), &request->workloads,
                          offload_project->runner.references);
}

static bool search_clauses(ClauseTuning *tuning, const PatchOptions *patch_options, Patch *patch,
                           Error *error) {
    const Request *request = patch_options->request;
    Subject subject = {.self = tuning,
                       .space = &tuning->space,
                       .workload_count = request->workloads.commands.count,
                       .exclusive = true,
                       .build = build,
                       .run_pair = run_pair,
                       .finalists_seconds = finalists_seconds};
    if (!build(tuning, &(Point){0}, &subject.baseline, error))
        return false;
    SearchOptions options = {
        .strategy = request->strategy,
        .workers = 1,
        .evals = request->evals,
        .deadline = patch_options->deadline,
        .seed = request->seed,
        .store = patch_options->project->store,
        .tuning = identify(&tuning->offload_project, subject.baseline.binary, &patch->before)};
    Search search;
    int winner;
    Comparison verdict;
    progress_phase("searching");
    search_init(&search, &subject, &options);
    bool done =
        search_run(&search, error) && confirmation_run(&search, confirm, &winner, &verdict, error);
    if (done) {
        SourceBuffers source_buffers =
            source_buffers_at(tuning, &search.history.trials[winner].point, &patch->changes);
        patch->search_stats = history_search_stats(&search.history);
        patch->improvements = search_improvements(&search, search.started);
        done = patch_finish(patch_options, &tuning->offload_project, &source_buffers, &verdict,
                            patch, error);
        source_buffers_release(&source_buffers);
    }
    search_release(&search);
    return done;
}

bool patch_tune(const PatchOptions *patch_options, Patch *patch, Error *error) {
    ClauseTuning tuning = {.random = {patch_options->request->seed}};
    bool done = offload_project_open(&tuning.offload_project, patch_options->project,
                                     patch_options->request, patch_options->deadline,
                                     &patch->before, error);
    tuning.source_buffers = pragmas_spell_out(&tuning.offload_project.originals);
    done = done && program_effects_analyse(&tuning.program_effects, &tuning.offload_project,
                                           &tuning.source_buffers, error);
    if (done && trace_is_on_host(&patch->before))
        progress_warn("the device is the host's own CPU; these figures do not carry to a GPU, so "
                      "tune again there");
    if (done && tuning.program_effects.obstacle)
        patch->obstacle = text_copy(tuning.program_effects.obstacle);
    else if (done)
        make_space(&tuning, patch, patch_options->request->allowed & ALLOW_FAST_MATH);
    done = done && (!tuning.space.count || search_clauses(&tuning, patch_options, patch, error));
    if (done)
        runner_compared(&tuning.offload_project.runner, &patch->compared);
    for (int i = 0; i < tuning.built_count; i++) {
        executable_release(tuning.built[i]);
        free(tuning.built[i]);
    }
    free((void *)tuning.built);
    free(tuning.targets);
    space_release(&tuning.space);
    program_effects_release(&tuning.program_effects);
    source_buffers_release(&tuning.source_buffers);
    offload_project_close(&tuning.offload_project);
    return done;
}
