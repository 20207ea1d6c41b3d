// The clauses of all kernels as one subject of the common search. A point is a change to the
// sources.
#include "base/memory.h"
#include "base/progress.h"
#include "offload/nest.h"
#include "offload/patch.h"
#include "offload/pragmas.h"
#include "search/finals.h"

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
    const Page *page;
    const Directive *kernel;
} Target;

typedef struct {
    Workshop workshop;
    Drafts drafts; // as the search starts from them
    Insight insight;
    Space space;
    Target *targets; // for each knob
    Contender **built;
    int target_count, built_count;
    Random random;
} ClauseTuning;

static void add_knob(ClauseTuning *tuning, Target target, const char *name, Strings *values,
                     double share) {
    const Clause *old = directive_clause(target.kernel, name);
    char *scope = insight_place(&tuning->insight, target.page, target.kernel->start);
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
                             : nest_depth(&tuning->insight, target.page, target.kernel);
             depth > from; depth--)
            strings_adopt(&values, text_format("%d", depth));
        if (directive_clause(target.kernel, dials[i].needs))
            add_knob(tuning, target, dials[i].clause, &values, share);
        strings_release(&values);
    }
}

static void make_space(ClauseTuning *tuning, Patch *patch, bool fast_math) {
    const Trace *trace = &patch->before;
    EACH_PAGE(page, &tuning->insight)
    EACH_DIRECTIVE(kernel, page) {
        const Flow *flow = kernel->kind == DIRECTIVE_KERNEL && kernel->reached
                               ? trace_find(trace, page->path, kernel->line, "")
                               : NULL;
        if (!flow || flow->kernels.seconds < least_share * trace->sum.kernels.seconds)
            continue;
        const char *obstacle = nest_obstacle(&tuning->insight, page, kernel, fast_math);
        char *place = insight_place(&tuning->insight, page, kernel->start);
        if (obstacle)
            strings_adopt(&patch->dropped, text_format("%s: %s", place, obstacle));
        else
            add_kernel(tuning, (Target){page, kernel},
                       flow->kernels.seconds / trace->sum.kernels.seconds);
        free(place);
    }
}

// `words` takes each choice, and may be NULL.
static Drafts drafts_at(const ClauseTuning *tuning, const Point *point, Strings *words) {
    Change change = {0};
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const Knob *knob = &tuning->space.knobs[choice->knob];
        Target target = tuning->targets[choice->knob];
        char *clause = text_format("%s(%s)", knob->name, knob->values.items[choice->value]);
        change_set_clause(&change, target.page, target.kernel,
                          directive_clause(target.kernel, knob->name), clause);
        if (words)
            strings_adopt(words, text_format("%s: %s", knob->scope, clause));
        free(clause);
    }
    Drafts drafts = drafts_change(&tuning->drafts, &change);
    change_release(&change);
    return drafts;
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    ClauseTuning *tuning = self;
    Drafts drafts = drafts_at(tuning, point, NULL);
    Contender *contender = *APPEND(tuning->built, tuning->built_count) =
        memory_new(1, sizeof *contender);
    *built = (Built){0};
    bool done = workshop_build(&tuning->workshop, &drafts, contender, &built->binary, error);
    built->failed = !built->binary;
    built->runnable = built->failed ? NULL : contender;
    drafts_release(&drafts);
    return done;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    ClauseTuning *tuning = self;
    Bout bout = {&tuning->workshop.arena,
                 {runnables[SIDE_A], runnables[SIDE_B]},
                 {METHOD_ALTERNATING},
                 worker,
                 {random_bits(&tuning->random)}};
    Match match = bout_match(&bout);
    return match.run(match.context, workload, pair, error);
}

static double closing_seconds(void *self, const Built *winner) {
    (void)winner;
    return workshop_measuring_seconds(&((ClauseTuning *)self)->workshop);
}

static bool confirm(void *self, const Built *finalist, Verdict *verdict, Error *error) {
    const Workshop *workshop = &((ClauseTuning *)self)->workshop;
    progress_phase("confirming on fresh runs");
    return workshop_measure(workshop, &workshop->baseline, finalist->runnable, verdict, error);
}

// Trials are resumed only for the same program, workloads and devices.
static Hash identify(const Workshop *workshop, Hash binary, const Trace *trace) {
    const Request *request = workshop->request;

    Hash hash = hash_strings(hash_number(binary, request->allowed), &trace->devices);
    hash = arena_hash_written(&workshop->arena, hash);
    return workloads_hash(hash_text(hash, request->strategy->name), &request->workloads,
                          workshop->arena.references);
}

static bool search_clauses(ClauseTuning *tuning, const Errand *errand, Patch *patch, Error *error) {
    const Request *request = errand->request;
    Subject subject = {.self = tuning,
                       .space = &tuning->space,
                       .workload_count = request->workloads.commands.count,
                       .exclusive = true,
                       .build = build,
                       .run_pair = run_pair,
                       .closing_seconds = closing_seconds};
    if (!build(tuning, &(Point){0}, &subject.baseline, error))
        return false;
    SearchOptions options = {
        .strategy = request->strategy,
        .workers = 1,
        .evals = request->evals,
        .deadline = errand->deadline,
        .seed = request->seed,
        .store = errand->project->store,
        .tuning = identify(&tuning->workshop, subject.baseline.binary, &patch->before)};
    Search search;
    int winner;
    Verdict verdict;
    progress_phase("searching");
    search_init(&search, &subject, &options);
    bool done =
        search_run(&search, error) && finals_run(&search, confirm, &winner, &verdict, error);
    if (done) {
        Drafts drafts = drafts_at(tuning, &search.history.trials[winner].point, &patch->changes);
        patch->tally = history_tally(&search.history);
        patch->milestones = search_milestones(&search, search.started);
        done = patch_finish(errand, &tuning->workshop, &drafts, &verdict, patch, error);
        drafts_release(&drafts);
    }
    search_release(&search);
    return done;
}

bool patch_tune(const Errand *errand, Patch *patch, Error *error) {
    ClauseTuning tuning = {.random = {errand->request->seed}};
    bool done = workshop_open(&tuning.workshop, errand->project, errand->request, errand->deadline,
                              &patch->before, error);
    tuning.drafts = pragmas_spell_out(&tuning.workshop.originals);
    done = done && insight_gain(&tuning.insight, &tuning.workshop, &tuning.drafts, error);
    if (done && trace_is_on_host(&patch->before))
        progress_warn("the device is the host's own CPU; these figures do not carry to a GPU, so "
                      "tune again there");
    if (done && tuning.insight.obstacle)
        patch->obstacle = text_copy(tuning.insight.obstacle);
    else if (done)
        make_space(&tuning, patch, errand->request->allowed & ALLOW_FAST_MATH);
    done = done && (!tuning.space.count || search_clauses(&tuning, errand, patch, error));
    if (done)
        arena_compared(&tuning.workshop.arena, &patch->compared);
    for (int i = 0; i < tuning.built_count; i++) {
        contender_release(tuning.built[i]);
        free(tuning.built[i]);
    }
    free((void *)tuning.built);
    free(tuning.targets);
    space_release(&tuning.space);
    insight_release(&tuning.insight);
    drafts_release(&tuning.drafts);
    workshop_close(&tuning.workshop);
    return done;
}
