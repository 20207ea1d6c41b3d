// `omp tune` searches the clauses of all offloaded kernels as one subject. A point is a change to
// the sources.
#include "offload/analysis/loop_nest.h"
#include "offload/patch.h"
#include "offload/source/pragma_operator.h"
#include "search/confirm.h"
#include "search/search.h"
#include "util/memory.h"
#include "util/progress.h"

#include <stdlib.h>

// A kernel with a smaller share of the time on devices is left alone.
static const double least_share = 0.02;

static const struct {
    const char *name;
    const char *construct; // the directive must have this word
    const char *values;    // NULL if they depend on the loop nest
} clauses[] = {
    {"num_teams", "teams", "1 2 8 32 128 1024 8192"},
    {"thread_limit", "teams", "1 2 8 32 64 128 256 1024"},
    {"schedule", "for", "static static,1 static,64 dynamic,16 dynamic,256 guided"},
    {"collapse", "target", NULL},
};

typedef struct {
    const SourceFile *source;
    const Directive *kernel;
} KernelDirective;

typedef struct {
    OffloadProject project;
    SourceBuffers buffers; // the sources at the empty point
    ProgramEffects effects;
    Space space;
    KernelDirective *targets; // for each knob
    Executable **built;
    int target_count, built_count;
    Random random;
} ClauseTuning;

static void add_knob(ClauseTuning *tuning, KernelDirective target, const char *name,
                     Strings *values, double share) {
    const Clause *old = directive_clause(target.kernel, name);
    char *scope = program_effects_place(&tuning->effects, target.source, target.kernel->start);
    Strings others = {0};
    for (int i = 0; i < values->count; i++)
        if (!old || !tokens_equal(old->inside, values->items[i]))
            strings_add(&others, values->items[i]);
    if (others.count) {
        Knob *knob = space_knob(&tuning->space, scope, name);
        knob->values = others;
        knob->priority = 1;
        knob->cost_share = share;
        knob->group = target.kernel->line;
        *APPEND(tuning->targets, tuning->target_count) = target;
    }
    free(scope);
}

// Only deeper collapses than the user's own are offered, since fewer loops might share a counter.
static void list_collapse_depths(ClauseTuning *tuning, KernelDirective target, Strings *values) {
    const Clause *old = directive_clause(target.kernel, "collapse");
    int own_depth = old && old->inside ? (int)strtol(old->inside, NULL, 10) : 1;
    if (!own_depth)
        return;
    for (int depth = loop_nest_collapsible_depth(&tuning->effects, target.source, target.kernel);
         depth > own_depth; depth--)
        strings_adopt(values, text_format("%d", depth));
}

static void add_kernel(ClauseTuning *tuning, KernelDirective target, double share) {
    for (int i = 0; i < COUNT(clauses); i++) {
        Strings values = {0};
        if (clauses[i].values)
            strings_split(&values, clauses[i].values, " ");
        else
            list_collapse_depths(tuning, target, &values);
        if (directive_clause(target.kernel, clauses[i].construct))
            add_knob(tuning, target, clauses[i].name, &values, share);
        strings_release(&values);
    }
}

static void make_space(ClauseTuning *tuning, Patch *patch, bool fast_math) {
    const Trace *trace = &patch->before;
    EACH_SOURCE (source, &tuning->effects)
        EACH_DIRECTIVE (kernel, source) {
            if (kernel->kind != DIRECTIVE_KERNEL || !kernel->reached)
                continue;
            const TraceSite *site = trace_find(trace, source->path, kernel->line, "");
            // On any other device than the host, OMPT times only the submission of a kernel.
            if (!site || (trace_is_on_host(trace) &&
                          site->kernels.seconds < least_share * trace->sum.kernels.seconds))
                continue;
            const char *obstacle = loop_nest_blocker(&tuning->effects, source, kernel, fast_math);
            char *place = program_effects_place(&tuning->effects, source, kernel->start);
            if (obstacle)
                strings_adopt(&patch->dropped, text_format("%s: %s", place, obstacle));
            else
                add_kernel(tuning, (KernelDirective){.source = source, .kernel = kernel},
                           site->kernels.seconds / trace->sum.kernels.seconds);
            free(place);
        }
}

// `words` receives a description of each choice, and may be NULL.
static SourceBuffers sources_at(const ClauseTuning *tuning, const Point *point, Strings *words) {
    Change change = {0};
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const Knob *knob = &tuning->space.knobs[choice->knob];
        KernelDirective target = tuning->targets[choice->knob];
        char *clause = text_format("%s(%s)", knob->name, knob->values.items[choice->value]);
        change_set_clause(&change, target.source, target.kernel,
                          directive_clause(target.kernel, knob->name), clause);
        if (words)
            strings_adopt(words, text_format("%s: %s", knob->scope, clause));
        free(clause);
    }
    SourceBuffers buffers = source_buffers_edit(&tuning->buffers, &change);
    change_release(&change);
    return buffers;
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    ClauseTuning *tuning = self;
    SourceBuffers buffers = sources_at(tuning, point, NULL);
    Executable *executable = memory_new(1, sizeof *executable);
    *APPEND(tuning->built, tuning->built_count) = executable;
    *built = (Built){0};
    bool done =
        offload_project_build(&tuning->project, &buffers, executable, &built->binary, error);
    built->failed = !built->binary;
    built->runnable = built->failed ? NULL : executable;
    source_buffers_release(&buffers);
    return done;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    ClauseTuning *tuning = self;
    PairRun pair_run = {.runner = &tuning->project.runner,
                        .sides = {runnables[SIDE_A], runnables[SIDE_B]},
                        .mode = {.method = METHOD_ALTERNATING},
                        .worker = worker,
                        .random = {random_bits(&tuning->random)}};
    PairSource source = pair_run_source(&pair_run);
    return source.run(source.context, workload, pair, error);
}

static double finalists_seconds(void *self, const Built *winner) {
    (void)winner;
    return offload_project_measuring_seconds(&((ClauseTuning *)self)->project);
}

static bool measure_finalist(void *self, const Built *finalist, Comparison *comparison,
                             Error *error) {
    const OffloadProject *project = &((ClauseTuning *)self)->project;
    progress_phase("confirming on fresh runs");
    return offload_project_measure(project, &project->baseline, finalist->runnable, comparison,
                                   error);
}

// Trials are resumed only for the same program, workloads and devices.
static Hash tuning_identity(const OffloadProject *project, Hash binary, const Trace *trace) {
    const Request *request = project->request;

    Hash hash = hash_strings(hash_number(binary, request->allowed), &trace->devices);
    hash = runner_hash_written(&project->runner, hash);
    return workloads_hash(hash_text(hash, request->strategy.name), &request->workloads,
                          project->runner.references);
}

static bool confirm_and_patch(const ClauseTuning *tuning, Search *search,
                              const PatchOptions *options, Patch *patch, Error *error) {
    int winner;
    Comparison comparison;
    if (!confirm_incumbent(search, measure_finalist, &winner, &comparison, error))
        return false;
    SourceBuffers buffers =
        sources_at(tuning, &search->history.trials[winner].point, &patch->changes);
    patch->search = search_summary(search, search->started);
    bool done = patch_finish(options, &tuning->project, &buffers, &comparison, patch, error);
    source_buffers_release(&buffers);
    return done;
}

static bool search_clauses(ClauseTuning *tuning, const PatchOptions *options, Patch *patch,
                           Error *error) {
    const Request *request = options->request;
    Subject subject = {.self = tuning,
                       .space = &tuning->space,
                       .workload_count = request->workloads.commands.count,
                       .exclusive = true,
                       .build = build,
                       .run_pair = run_pair,
                       .finalists_seconds = finalists_seconds};
    if (!build(tuning, &(Point){0}, &subject.baseline, error))
        return false;
    SearchOptions search_options = {
        .strategy = &request->strategy,
        .workers = 1,
        .evals = request->evals,
        .deadline = options->deadline,
        .seed = request->seed,
        .store = options->project->store,
        .tuning = tuning_identity(&tuning->project, subject.baseline.binary, &patch->before)};
    Search search;
    progress_phase("searching");
    search_init(&search, &subject, &search_options);
    bool done = search_run(&search, error);
    if (done)
        done = confirm_and_patch(tuning, &search, options, patch, error);
    search_release(&search);
    return done;
}

static bool tune_clauses(ClauseTuning *tuning, const PatchOptions *options, Patch *patch,
                         Error *error) {
    if (!offload_project_open(&tuning->project, options->project, options->request,
                              options->deadline, &patch->before, error))
        return false;
    tuning->buffers = pragmas_spell_out(&tuning->project.originals);
    if (!program_effects_analyse(&tuning->effects, &tuning->project, &tuning->buffers, error))
        return false;
    if (trace_is_on_host(&patch->before))
        progress_warn("the device is the host's own CPU; these figures do not apply to a GPU, so "
                      "tune again there");
    if (tuning->effects.obstacle)
        patch->obstacle = text_copy(tuning->effects.obstacle);
    else
        make_space(tuning, patch, options->request->allowed & ALLOW_FAST_MATH);
    if (tuning->space.count && !search_clauses(tuning, options, patch, error))
        return false;
    runner_compared(&tuning->project.runner, &patch->compared);
    return true;
}

bool patch_tune(const PatchOptions *options, Patch *patch, Error *error) {
    ClauseTuning tuning = {.random = {options->request->seed}};
    bool done = tune_clauses(&tuning, options, patch, error);
    for (int i = 0; i < tuning.built_count; i++) {
        executable_release(tuning.built[i]);
        free(tuning.built[i]);
    }
    free((void *)tuning.built);
    free(tuning.targets);
    space_release(&tuning.space);
    program_effects_release(&tuning.effects);
    source_buffers_release(&tuning.buffers);
    offload_project_close(&tuning.project);
    return done;
}
