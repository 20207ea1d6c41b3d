#include "opencl/declared.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "opencl/filling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// By Rejection.
static const char *const invalidities[REJECTION_COUNT] = {
    "correct", "compile", "runtime", "timeout", "runtime", "runtime", "correctness", "correctness"};

// A resumed trial has only its gain over the baseline.
static json_t *result_of(const Problem *problem, const Contest *contest, int index) {
    const Trial *trial = history_twin(&contest->search.history, index);
    const Entrant *entrant = trial->built.runnable;
    json_t *runtimes = json_array(), *measurements = json_array();
    if (!trial->rejection) {
        double seconds = entrant && entrant->seconds.count
                             ? entrant->seconds.mean
                             : contest->entrants[0]->seconds.mean / exp(trial->gain);
        json_array_append_new(runtimes, json_real(1e3 * seconds));
        json_array_append_new(measurements, json_pack("{s:s,s:f,s:s}", "name", "time", "value",
                                                      1e3 * seconds, "unit", "ms"));
    }
    return json_pack("{s:o,s:[s],s:{s:f,s:o},s:s,s:i,s:o}", "configuration",
                     problem_configuration(problem, &contest->search.history.trials[index].point),
                     "objectives", "time", "times", "compilation_time", 1e3 * trial->built.seconds,
                     "runtimes", runtimes, "invalidity", invalidities[trial->rejection],
                     "correctness", !trial->rejection, "measurements", measurements);
}

static bool write_results(const Problem *problem, const Contest *contest, const char *path,
                          Error *error) {
    json_t *results = json_array();
    for (int i = 0; i < contest->search.history.count; i++)
        if (history_twin(&contest->search.history, i)->state != TRIAL_PENDING)
            json_array_append_new(results, result_of(problem, contest, i));
    json_t *root =
        json_pack("{s:s,s:{s:s,s:s},s:o}", "schema_version", "1.0.0", "metadata", "timeunit",
                  "milliseconds", "device", contest->rig->device->name, "results", results);
    char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    bool written = file_replace(path, text, strlen(text), error);
    free(text);
    json_decref(root);
    return written;
}

// Only earlier results are replaced.
static bool check_results(const char *path, Error *error) {
    json_t *root = json_load_file(path, 0, NULL);
    char *folder = path_parent(path);
    bool usable = (folder_exists(folder) && !folder_exists(path) &&
                   (!file_exists(path) || json_object_get(root, "results"))) ||
                  error_set(error, ERROR_USAGE,
                            "the results cannot go to %s: it has no folder, or holds something "
                            "else; name another by -o",
                            path);
    json_decref(root);
    free(folder);
    return usable;
}

static SearchOptions options_for(const Commission *commission, const Problem *problem,
                                 const Rig *rig) {
    const json_t *budgets = commission->bounded ? NULL : json_object_get(problem->root, "Budget");
    SearchOptions options = commission->search;
    options.deadline = commission->started + commission->budget;
    for (size_t i = 0; i < json_array_size(budgets); i++) {
        const char *kind = json_string_value(json_object_get(json_array_get(budgets, i), "Type"));
        double value = 0;
        Error fault;
        if (!problem_number(json_array_get(budgets, i), "BudgetValue", &value, &fault))
            progress_warn("Budget %zu is not used: %s", i + 1, fault.message);
        int type = text_index(kind ? kind : "",
                              (const char *const[]){"TuningDuration", "ConfigurationCount", NULL});
        if (type == 0 && value > 0)
            options.deadline = commission->started + value;
        if (type == 1 && value >= 1)
            options.evals = (int)fmin(value, 1e9);
    }
    char *space = json_dumps(problem->root, JSON_COMPACT);
    options.tuning = hash_text(
        hash_text(hash_text(capture_hash(rig->capture), rig->device->name), options.strategy->name),
        space);
    options.tuning = hash_bytes(options.tuning, &rig->tolerance, sizeof rig->tolerance);
    free(space);
    return options;
}

static bool hold_contest(const Commission *commission, Problem *problem, Rig *rig, Harvest *harvest,
                         Error *error) {
    Fault fault;
    progress_note("tuning %s on %s", rig->capture->kernel, rig->device->name);
    if (!rig_open(rig, &fault, error))
        return false;
    if (fault.rejection) {
        error_set(error, ERROR_PROJECT,
                  "the problem's first configuration cannot be the reference: %s", fault.detail);
        return error_note(error, "Give each parameter a Default with which the kernel works.");
    }
    progress_phase("searching");
    Contest contest = {rig, problem_field(problem, commission->search.seed)};
    bool done = contest_run(&contest, options_for(commission, problem, rig), error) &&
                write_results(problem, &contest, harvest->results, error);
    Showcase *showcase = APPEND(harvest->items, harvest->count);
    *showcase = (Showcase){text_copy(rig->capture->kernel), range_describe(&rig->capture->range),
                           text_copy(rig->device->name), 1};
    harvest_add(harvest, &contest, showcase);
    harvest->replay = showcase->figure;
    harvest->basis = contest.winner == BASELINE ? BASIS_NONE : BASIS_REPLAY;
    contest_release(&contest);
    return done;
}

static const Device *choose_device(const Commission *commission, const Problem *problem,
                                   const Devices *devices, Error *error) {
    const char *named =
        json_string_value(json_object_get(json_object_get(problem->kernel, "Device"), "Name"));
    return devices_pick(devices,
                        commission->device ? commission->device
                        : named            ? named
                                           : "0",
                        error);
}

bool declared_tune(const Commission *commission, const char *path, Harvest *harvest, Error *error) {
    const char *name = path_base(path);
    char *stem = path_join(commission->scratch, "problem");
    int float_bytes[MOST_ARGUMENTS] = {0};
    Problem problem;
    Devices devices = {0};
    Capture capture = {0};
    Rig rig = {&capture, NULL, commission->workloads.likeness.tolerance, float_bytes};
    harvest->results = commission->results ? text_copy(commission->results)
                                           : text_format("%.*s-results.json",
                                                         (int)(path_extension(name) - name), name);
    bool done =
        problem_read(path, &problem, error) && check_results(harvest->results, error) &&
        (filling_capture(&problem, stem, float_bytes, error) || error_context(error, "%s", path)) &&
        capture_read(stem, &capture, error) && devices_find(&devices, error);
    if (done && json_array_size(json_object_get(problem.kernel, "ReferenceArguments")))
        progress_warn("ReferenceArguments are not used: each configuration is held to the first "
                      "one's results");
    rig.device = done ? choose_device(commission, &problem, &devices, error) : NULL;
    done = rig.device && hold_contest(commission, &problem, &rig, harvest, error);
    rig_close(&rig);
    devices_release(&devices);
    capture_release(&capture);
    problem_release(&problem);
    free(stem);
    return done;
}
