#include "measure/arena.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/workers.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// A candidate may take this many times the baseline's time, memory and output, and a margin more.
enum { LIMIT_FACTOR = 4, MARGIN_SECONDS = 2, MARGIN_MEMORY = 256 << 20, MARGIN_WRITTEN = 32 << 20 };

enum { LEAST_LOOKS = 5, MOST_RERUNS = 3 };

static const size_t baseline_written_limit = (size_t)4 << 30;
static const double shortest_seconds = 0.05;

void arena_init(Arena *arena, const Workloads *workloads, const char *root, const char *scratch,
                int workers, bool swapping) {
    *arena = (Arena){
        .workloads = workloads, .root = root, .scratch = scratch, .view_count = 2 * workers};
    ViewKind kind = view_can_mount(root, scratch) ? VIEW_MOUNTED
                    : swapping                    ? VIEW_COPIED
                                                  : VIEW_IN_PLACE;
    arena->views = memory_new((size_t)arena->view_count, sizeof(View));
    for (int i = 0; i < arena->view_count; i++)
        arena->views[i] = (View){kind, root, text_format("%s/view-%03d", scratch, i)};
    for (int i = 0; i < workloads->commands.count; i++)
        arena->references[i].folder = text_format("%s/reference-%d", scratch, i);
    arena->written = written_new(workloads, scratch);
}

void arena_release(Arena *arena) {
    for (int i = 0; i < arena->view_count; i++)
        free(arena->views[i].scratch);
    for (int i = 0; i < MOST_WORKLOADS; i++)
        free(arena->references[i].folder);
    free(arena->views);
    written_free(arena->written);
    *arena = (Arena){0};
}

static Run lone_run(const Arena *arena, const Contender *contender, int workload) {
    return (Run){.workloads = arena->workloads,
                 .view = &arena->views[0],
                 .contender = contender,
                 .workload = workload,
                 .tracked = written_tracked(arena->written, workload),
                 .pattern = {.limits = arena->references[workload].limits, .unpinned = true}};
}

// Runs the baseline as `like` was run, and leaves out the files in which it differs from its first
// run. One that misbehaves may have been cut short, and so shows nothing about its files.
static bool rerun_baseline(const Arena *arena, const Run *like, bool *learned, Error *error) {
    Run run = lone_run(arena, arena->baseline, like->workload);
    run.view = like->view;
    run.pattern = like->pattern;
    Fault fault = {0};
    bool ran = run_whole(&run, error);
    if (ran)
        run_judge(&run, &arena->references[run.workload], &fault);
    *learned = ran && !fault.rejection && written_learn(arena->written, &run);
    run_release(&run);
    return ran;
}

// Afterwards the view may hold another run's files. A pattern that is learned from two random names
// can be too narrow by chance, so the baseline is run for as long as it shows something new.
static bool judge(const Arena *arena, const Run *run, Fault *fault, Error *error) {
    run_judge(run, &arena->references[run->workload], fault);
    if (fault->rejection)
        return true;
    Strings differences = {0};
    written_compare(arena->written, run, &differences, fault);
    const char *difference = written_first_difference(arena->written, run->workload, &differences);
    bool done = true, learned = true;
    for (int i = 0; done && difference && learned && i < MOST_RERUNS; i++) {
        done = rerun_baseline(arena, run, &learned, error);
        difference = written_first_difference(arena->written, run->workload, &differences);
    }
    if (difference) {
        fault->rejection = REJECTED_OUTPUT;
        snprintf(fault->detail, sizeof fault->detail, "%s", difference);
    }
    strings_release(&differences);
    return done;
}

// An input that has been edited makes every candidate differ, and is no reason to reject one.
static bool judge_candidate(const Arena *arena, const Run *run, Fault *fault, Error *error) {
    if (!judge(arena, run, fault, error))
        return false;
    if ((fault->rejection != REJECTED_OUTPUT && fault->rejection != REJECTED_STATUS) ||
        run->contender == arena->baseline)
        return true;
    Run again = lone_run(arena, arena->baseline, run->workload);
    again.view = run->view;
    again.pattern = run->pattern;
    Fault own = {0};
    bool ran = run_whole(&again, error);
    if (ran)
        run_judge(&again, &arena->references[run->workload], &own);
    run_release(&again);
    return ran && (!own.rejection || referee_baseline_failed(&own, error));
}

static bool check_metric(const Run *run, Error *error) {
    const char *pattern = run->workloads->metric.text;
    if (!pattern || run_metric(run).value > 0)
        return true;
    error_set(error, ERROR_PROJECT,
              "`%s` prints no line with a number above 0 that matches --metric '%s'",
              run_command(run), pattern);
    return error_note(error, "Put the number in brackets, as in --metric 'elapsed: ([0-9.]+)', and "
                             "match no line whose number is 0.");
}

static bool check_ending(const Run *run, Error *error) {
    const Outcome *outcome = &run->outcome;
    if (outcome->ending == ENDED_FLOOD) {
        error_set(error, ERROR_PROJECT, "the workload writes more than 4 GiB: %s",
                  run_command(run));
        return error_note(error, "Give it a smaller input, or pipe its output through md5sum.");
    }
    if (run->prepared.status != 0) {
        error_set(error, ERROR_PROJECT, "--prepare fails with status %d: %s", outcome->status,
                  run->workloads->prepare);
        run_quote(run, error);
        return false;
    }
    if (run->workloads->statuses[outcome->status])
        return check_metric(run, error);
    error_set(error, ERROR_PROJECT, "the workload ends with status %d: %s", outcome->status,
              run_command(run));
    run_quote(run, error);
    if (outcome->contact.renames_folder && run->view->kind == VIEW_MOUNTED)
        return error_note(error, "The cause may be honecc's own: its overlay cannot rename a "
                                 "folder, and the workload has not "
                                 "run in a copy either. See why with " VIEWS_VARIABLE "=copy.");
    if (outcome->contact.redirected)
        return error_note(
            error, "The cause may be honecc's own: the run is in a copy of this folder, and names "
                   "the original by its whole path.\n  Give it a relative path, or tune where "
                   "mounts are allowed.");
    if (outcome->status == 128 + SIGSEGV || outcome->status == 128 + SIGABRT)
        return error_note(error, "It has crashed. See that it runs by hand, from this folder.");
    if (outcome->status == 126 || outcome->status == 127)
        return error_note(
            error,
            "The shell could not run it. Check its path; a program in this folder is ./NAME.");
    return error_note(error,
                      "Mend the command, or if that status is right for it: --expect-status %d",
                      outcome->status);
}

// Gives the reason why this run cannot be paired, or NULL. `forbids` is set if pairing could do
// harm.
static char *why_alternate(const Run *run, bool *forbids) {
    const Contact *own = &run->outcome.contact, *prepared = &run->prepared.contact;
    const char *outside = *own->outside ? own->outside : prepared->outside;
    *forbids = true;
    if (run->workloads->metered)
        return text_copy("a meter cannot tell two runs apart");
    if (*outside)
        return text_format("the workload uses %s, outside its folder", outside);
    if (run->view->kind == VIEW_IN_PLACE && (own->inside || prepared->inside))
        return text_copy("the workload writes files, and this machine allows no private mounts");
    *forbids = false;
    if (run->workloads->metric.text)
        return text_copy("the workload measures itself");
    if (!own->known)
        return text_copy("this machine does not show what the workload writes");
    if (own->syncs)
        return text_copy("the workload waits for the disk");
    if (run->outcome.threaded)
        return text_copy("the workload has several threads");
    double busy =
        run->outcome.looks < LEAST_LOOKS ? 1 : (double)run->outcome.running / run->outcome.looks;
    if (busy > 1.3)
        return text_copy("the workload runs several processes at once");
    return busy < 0.7 ? text_copy("the workload spends its time waiting") : NULL;
}

static bool choose_method(Arena *arena, const Run *run, Error *error) {
    bool forbids, usable = true;
    char *reason = why_alternate(run, &forbids);
    if (reason && forbids && arena->workloads->method == METHOD_PAIRED) {
        error_set(error, ERROR_USAGE, "two runs at once would disturb each other: %s", reason);
        usable = error_note(error, "Leave out --method paired.");
    }
    if (reason && arena->workloads->method == METHOD_AUTOMATIC) {
        arena->method = METHOD_ALTERNATING;
        snprintf(arena->reason, sizeof arena->reason, "%s", reason);
    }
    free(reason);
    return usable;
}

static void widen_limits(const Run *run, Reference *reference) {
    Limits *limits = &reference->limits;
    const Outcome *own = &run->outcome, *prepared = &run->prepared;
    size_t memory = LIMIT_FACTOR * (own->memory + prepared->memory) + MARGIN_MEMORY;
    size_t written = LIMIT_FACTOR * (own->written + prepared->written) + MARGIN_WRITTEN;
    limits->seconds = fmax(limits->seconds, (double)LIMIT_FACTOR * (own->wall + prepared->wall) +
                                                (double)MARGIN_SECONDS);
    limits->memory = memory > limits->memory ? memory : limits->memory;
    limits->written = written > limits->written ? written : limits->written;
    reference->seconds = own->wall + prepared->wall;
}

typedef enum { STUDY_FIRST, STUDY_AGAIN, STUDY_OTHER } Study;

static bool study_again(Arena *arena, const Run *run, Error *error) {
    Fault fault = {0};
    run_judge(run, &arena->references[run->workload], &fault);
    if (fault.rejection)
        return error_set(error, ERROR_PROJECT, "`%s` varies from one run to the next: %s",
                         run_command(run), fault.detail);
    written_learn(arena->written, run);
    return true;
}

static bool study_other(const Arena *arena, const Run *run, Error *error) {
    Fault fault = {0};
    if (!judge(arena, run, &fault, error))
        return false;
    return !fault.rejection || error_set(error, ERROR_PROJECT,
                                         "the two commands do not behave alike: %s", fault.detail);
}

static void change_views(Arena *arena, View like) {
    for (int i = 0; i < arena->view_count; i++) {
        like.scratch = arena->views[i].scratch;
        arena->views[i] = like;
    }
}

// An overlay cannot rename a folder, and may hinder other writes, so a workload that fails while
// writing gets a try in a copy. False if the study must begin again.
static bool suit_views(Arena *arena, const Run *run) {
    const Contact *own = &run->outcome.contact, *prepared = &run->prepared.contact;
    View view = *run->view;
    bool writes = own->inside || prepared->inside, mounted = view.kind == VIEW_MOUNTED;
    bool fails = run->prepared.status != 0 || !run->workloads->statuses[run->outcome.status];
    bool hindered = own->renames_folder || prepared->renames_folder || (fails && writes);
    view.redirects_reads |= own->redirected || prepared->redirected;
    view.durable |= mounted && writes && own->syncs;
    if (mounted && hindered && !arena->copy_tried && run->outcome.ending != ENDED_FLOOD) {
        view.kind = VIEW_COPIED;
        arena->copy_tried = true;
    }
    arena->studies_anew = view.kind != run->view->kind || view.durable != run->view->durable ||
                          (prepared->redirected && !run->view->redirects_reads);
    change_views(arena, view);
    return !arena->studies_anew;
}

static bool study_run(Arena *arena, Run *run, Study kind, Error *error) {
    Reference *reference = &arena->references[run->workload];
    if (!run_whole(run, error) || (kind != STUDY_AGAIN && !suit_views(arena, run)) ||
        !check_ending(run, error))
        return false;
    if (kind != STUDY_AGAIN && !choose_method(arena, run, error))
        return false;
    widen_limits(run, reference);
    if (kind == STUDY_FIRST) {
        reference->status = run->outcome.status;
        if (arena->workloads->metric.text)
            reference->readout = run_metric(run);
        return run_keep(run, reference, error) && written_keep(arena->written, run, error);
    }
    bool alike =
        kind == STUDY_AGAIN ? study_again(arena, run, error) : study_other(arena, run, error);
    if (alike && run->outcome.wall < shortest_seconds && !arena->workloads->untimed)
        progress_warn(
            "`%s` takes %.0f ms, too short to time well: starting it weighs as much as its work\n"
            "  Give it an input that takes half a second or more.",
            run_command(run), run->outcome.wall * 1e3);
    return alike;
}

static bool study(Arena *arena, const Contender *contender, int workload, Study kind,
                  Error *error) {
    Run run = lone_run(arena, contender, workload);
    run.pattern.limits = (Limits){.written = baseline_written_limit};
    // Only a second watched run shows how the names of tracked files vary.
    run.pattern.watched = kind != STUDY_AGAIN || run.tracked->count;
    run.metered = arena->workloads->metered;
    run.view = &arena->views[kind == STUDY_AGAIN];
    bool studied = study_run(arena, &run, kind, error);
    run_release(&run);
    return studied;
}

// A file that holds the time in whole seconds must be known to vary before it is taken into the
// identity of a tuning, or the tuning could never be resumed.
static void await_next_second(void) {
    time_t started = time(NULL);
    while (time(NULL) == started)
        usleep(10000);
}

static bool study_workload(Arena *arena, const Contender *other, int workload, Error *error) {
    if (!study(arena, arena->baseline, workload, STUDY_FIRST, error))
        return false;
    if (written_any(arena->written, workload))
        await_next_second();
    if (!study(arena, arena->baseline, workload, STUDY_AGAIN, error))
        return false;
    return !other || study(arena, other, workload, STUDY_OTHER, error);
}

static bool check_outputs(const Arena *arena, Error *error) {
    const Workloads *workloads = arena->workloads;
    for (int output = 0; output < workloads->outputs.count; output++) {
        bool written = false;
        for (int i = 0; i < workloads->commands.count; i++)
            written |= reference_has_output(&arena->references[i], output);
        if (!written) {
            error_set(error, ERROR_PROJECT, "no workload writes the file %s",
                      workloads->outputs.items[output]);
            return error_note(error,
                              "--output names a file that a workload writes, from this folder.");
        }
    }
    return true;
}

static bool study_workloads(Arena *arena, const Contender *other, Error *error) {
    Method asked = arena->workloads->method;
    arena->method = asked == METHOD_AUTOMATIC ? METHOD_PAIRED : asked;
    snprintf(arena->reason, sizeof arena->reason, "%s",
             asked == METHOD_AUTOMATIC ? "the workload keeps one core busy and shares nothing"
                                       : "as --method asks");
    for (int i = 0; i < arena->workloads->commands.count; i++)
        if (!study_workload(arena, other, i, error))
            return false;
    return check_outputs(arena, error);
}

static void forget_study(Arena *arena) {
    for (int i = 0; i < arena->view_count; i++)
        file_remove(arena->views[i].scratch);
    for (int i = 0; i < MOST_WORKLOADS; i++)
        arena->references[i] = (Reference){.folder = arena->references[i].folder};
    written_free(arena->written);
    arena->written = written_new(arena->workloads, arena->scratch);
    arena->studies_anew = false;
}

bool arena_study(Arena *arena, const Contender *baseline, const Contender *other, Error *error) {
    arena->baseline = baseline;
    while (!study_workloads(arena, other, error)) {
        View view = arena->views[0];
        bool copy_failed = !arena->studies_anew && arena->copy_tried && view.kind == VIEW_COPIED &&
                           error->kind != ERROR_INTERRUPTED && error->kind != ERROR_DEADLINE;
        if (!copy_failed && !arena->studies_anew)
            return false;
        view.kind = copy_failed ? VIEW_MOUNTED : view.kind;
        change_views(arena, view);
        forget_study(arena);
    }
    return true;
}

void arena_announce(const Arena *arena) {
    if (arena->copy_tried && arena->views[0].kind == VIEW_COPIED)
        progress_note("runs get a copy of this folder, since the workload does what an overlay "
                      "cannot, such as renaming a folder");
    progress_note("timing is %s: %s", method_name(arena->method), arena->reason);
    for (int i = 0; i < arena->workloads->commands.count; i++) {
        const Readout *readout = &arena->references[i].readout;
        if (readout->names > 1)
            progress_note("--metric matches lines of %d names; the cost is their geometric mean",
                          readout->names);
        if (readout->lines > readout->names)
            progress_note("--metric matches several lines of one name; only the last counts");
    }
    Compared compared = {0};
    arena_compared(arena, &compared);
    if (compared.status_only)
        progress_note("only the exit status is compared: nothing else that the workload prints or "
                      "writes can be");
    compared_release(&compared);
}

void arena_compared(const Arena *arena, Compared *compared) {
    const Workloads *workloads = arena->workloads;
    compared_release(compared);
    bool any = written_describe(arena->written, compared);
    for (int i = 0; i < workloads->commands.count; i++) {
        any |= !reference_is_blank(&arena->references[i], workloads);
        for (int output = 0; output < workloads->outputs.count; output++)
            compared->files += reference_has_output(&arena->references[i], output);
    }
    compared->status_only = workloads->commands.count && !any;
}

// A file may hold the date, so its content stands for the workload's inputs only where nothing else
// does.
Hash arena_hash_written(const Arena *arena, Hash hash) {
    const Workloads *workloads = arena->workloads;
    bool exact = !workloads->likeness.ignored_count && workloads->likeness.tolerance == 0;
    for (int i = 0; i < workloads->commands.count; i++) {
        if (!written_any(arena->written, i))
            continue;
        hash = hash_text(hash, "written files are compared");
        if (exact && reference_is_blank(&arena->references[i], workloads))
            hash = hash_number(hash, written_hash(arena->written, i));
    }
    return hash;
}

int arena_workers(const Arena *arena) {
    size_t workers = (size_t)arena->view_count / 2;
    // A run's limit is several times what it needs, and so leaves room for both sides of a pair.
    for (int i = 0; i < arena->workloads->commands.count; i++)
        if (workers * arena->references[i].limits.memory > workers_memory())
            workers = workers_memory() / arena->references[i].limits.memory;
    return workers ? (int)workers : 1;
}

double arena_seconds(const Arena *arena) {
    double seconds = 0;
    for (int i = 0; i < arena->workloads->commands.count; i++)
        seconds += arena->references[i].seconds;
    return seconds;
}

typedef bool Judge(const Arena *arena, const Run *run, Fault *fault, Error *error);

static bool try_in(const Arena *arena, const View *view, const Contender *contender, double slack,
                   Judge *judge_run, Fault *fault, Error *error) {
    *fault = (Fault){0};
    for (int i = 0; !fault->rejection && i < arena->workloads->commands.count; i++) {
        Run run = lone_run(arena, contender, i);
        run.view = view;
        Limits *limits = &run.pattern.limits;
        *limits = (Limits){limits->seconds * slack, limits->memory * (size_t)slack,
                           limits->written * (size_t)slack};
        bool judged = run_whole(&run, error) && judge_run(arena, &run, fault, error);
        run_release(&run);
        if (!judged)
            return false;
    }
    return true;
}

bool arena_try(const Arena *arena, const Contender *contender, double slack, Fault *fault,
               Error *error) {
    return try_in(arena, arena->views, contender, slack, judge, fault, error);
}

// A program that is made for size may well be several times slower.
bool arena_try_at(const Arena *arena, int worker, const Contender *contender, Fault *fault,
                  Error *error) {
    return try_in(arena, &arena->views[2 * worker], contender, 3, judge_candidate, fault, error);
}

static bool run_together(Run runs[2], Error *error) {
    if (!run_prepare(&runs[0], error) || !run_prepare(&runs[1], error) ||
        !run_start(&runs[0], error))
        return false;
    bool second = run_start(&runs[1], error) && run_finish(&runs[1], error);
    return run_finish(&runs[0], error) && second;
}

static double cost_of(const Arena *arena, const Run *run, Way way) {
    if (way.gauge == GAUGE_METER)
        return run->joules;
    if (way.gauge == GAUGE_CLOCK)
        return fmax(1e-6, way.method == METHOD_PAIRED ? run->outcome.cpu : run->outcome.wall);
    Readout readout = run_metric(run);
    return metric_cost(&run->workloads->metric, &readout,
                       &arena->references[run->workload].readout);
}

static bool judge_side(const Bout *bout, const Run *run, Side side, Pair *pair, Error *error) {
    pair->costs[side] = cost_of(bout->arena, run, bout->way);
    Fault fault = {0};
    if (!judge_candidate(bout->arena, run, &fault, error))
        return false;
    // If both misbehave the fault is A's, since B is being held to A's standard.
    if (fault.rejection && (!pair->fault.rejection || side == SIDE_A)) {
        pair->fault = fault;
        pair->faulty = side;
    }
    return true;
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    Bout *bout = context;
    bool paired = bout->way.method == METHOD_PAIRED;
    double started = clock_now();
    // Going first, and in which view, must favour neither side.
    Side first = random_below(&bout->random, 2) ? SIDE_A : SIDE_B;
    const Side order[] = {first, first == SIDE_A ? SIDE_B : SIDE_A};
    Run runs[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = lone_run(bout->arena, bout->sides[order[i]], workload);
        runs[i].view = &bout->arena->views[2 * bout->worker + i];
        runs[i].pattern.limits.seconds *= paired ? 2 : 1;
        runs[i].metered = bout->way.gauge == GAUGE_METER;
        // A pairable workload also runs alone on one core, which is quieter.
        runs[i].pattern.unpinned = bout->arena->method != METHOD_PAIRED;
    }
    bool done = !paired || run_together(runs, error);
    for (int i = 0; done && i < 2; i++) {
        done = paired || run_whole(&runs[i], error);
        done = done && judge_side(bout, &runs[i], order[i], pair, error);
        bout->keepers[order[i]] = runs[i].process.keeper;
    }
    run_release(&runs[0]);
    run_release(&runs[1]);
    pair->seconds = clock_now() - started;
    return done;
}

static bool run_for_worst(void *context, int workload, Pair *pair, Error *error) {
    const Bout *bout = context;
    int count = bout->arena->workloads->commands.count;
    for (int i = 0; !pair->fault.rejection && i < bout->way.worst_of * count; i++) {
        Pair one = {0};
        if (!run_pair(context, (workload + i) % count, &one, error))
            return false;
        for (int side = SIDE_A; side <= SIDE_B; side++)
            one.costs[side] = fmax(one.costs[side], pair->costs[side]);
        one.seconds += pair->seconds;
        *pair = one;
    }
    return true;
}

Match bout_match(Bout *bout) {
    if (bout->way.worst_of)
        return (Match){run_for_worst, bout, 1, NULL};
    return (Match){run_pair, bout, bout->arena->workloads->commands.count, NULL};
}

typedef struct {
    Bout bout;
    Enough enough;
    Verdict *verdict;
    Timings *timings;
} Measurement;

static bool measure_on_core(void *context, int worker, Error *error) {
    Measurement *measurement = context;
    measurement->bout.worker = worker;
    Match match = bout_match(&measurement->bout);
    match.timings = measurement->timings;
    return referee_measure(&match, measurement->enough, measurement->verdict, error);
}

bool arena_measure(const Arena *arena, const Contender *a, const Contender *b, Way way,
                   Enough enough, Verdict *verdict, Timings *timings, Error *error) {
    Bout bout = {
        .arena = arena, .sides = {a, b}, .way = way, .random = {(uint64_t)(clock_now() * 1e9)}};
    return workers_run(1, measure_on_core, &(Measurement){bout, enough, verdict, timings}, error);
}
