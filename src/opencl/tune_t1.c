#include "opencl/tune_t1.h"

#include "opencl/t1/arguments.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// T4's word for each way in which a configuration can fail.
static const char *const invalidities[REJECTION_COUNT] = {
    [REJECTED_NOT] = "correct",        [REJECTED_BUILD] = "compile",
    [REJECTED_STATUS] = "runtime",     [REJECTED_TIME] = "timeout",
    [REJECTED_MEMORY] = "runtime",     [REJECTED_OUTPUT_LIMIT] = "runtime",
    [REJECTED_OUTPUT] = "correctness", [REJECTED_CHECK] = "correctness",
};

// A resumed trial has only its gain over the baseline.
static double launch_seconds(const KernelSubject *kernel, const Trial *trial) {
    const KernelCandidate *candidate = trial->built.runnable;
    if (candidate && candidate->seconds.count)
        return candidate->seconds.mean;
    return kernel->candidates[0]->seconds.mean / exp(trial->gain);
}

static json_t *result_of(const Problem *problem, const KernelSubject *kernel, int index) {
    const Trial *trial = history_original(&kernel->search.history, index);
    json_t *runtimes = json_array(), *measurements = json_array();
    if (!trial->rejection) {
        double seconds = launch_seconds(kernel, trial);
        json_array_append_new(runtimes, json_real(1e3 * seconds));
        json_array_append_new(measurements, json_pack("{s:s,s:f,s:s}", "name", "time", "value",
                                                      1e3 * seconds, "unit", "ms"));
    }
    return json_pack("{s:o,s:[s],s:{s:f,s:o},s:s,s:i,s:o}", "configuration",
                     problem_configuration(problem, &kernel->search.history.trials[index].point),
                     "objectives", "time", "times", "compilation_time", 1e3 * trial->built.seconds,
                     "runtimes", runtimes, "invalidity", invalidities[trial->rejection],
                     "correctness", !trial->rejection, "measurements", measurements);
}

static bool write_results(const Problem *problem, const KernelSubject *kernel, const char *path,
                          Error *error) {
    json_t *results = json_array();
    for (int i = 0; i < kernel->search.history.count; i++)
        if (history_original(&kernel->search.history, i)->state != TRIAL_PENDING)
            json_array_append_new(results, result_of(problem, kernel, i));
    json_t *root =
        json_pack("{s:s,s:{s:s,s:s},s:o}", "schema_version", "1.0.0", "metadata", "timeunit",
                  "milliseconds", "device", kernel->client->device->name, "results", results);
    char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    bool written = file_replace(path, text, strlen(text), error);
    free(text);
    json_decref(root);
    return written;
}

// An existing file is replaced only if it holds earlier results.
static bool check_results_path(const char *path, Error *error) {
    json_t *root = json_load_file(path, 0, NULL);
    char *folder = path_parent(path);
    bool replaceable = !file_exists(path) || json_object_get(root, "results");
    bool usable = folder_exists(folder) && !folder_exists(path) && replaceable;
    json_decref(root);
    free(folder);
    if (usable)
        return true;
    return error_set(error, ERROR_USAGE,
                     "the results cannot go to %s: it has no folder, or holds something "
                     "else; name another by -o",
                     path);
}

static void apply_budgets(const Problem *problem, double started, SearchOptions *options) {
    const json_t *budgets = json_object_get(problem->root, "Budget");
    for (size_t i = 0; i < json_array_size(budgets); i++) {
        json_t *budget = json_array_get(budgets, i);
        const char *type = json_string_value(json_object_get(budget, "Type"));
        double value = 0;
        Error fault;
        if (!problem_number(budget, "BudgetValue", &value, &fault))
            progress_warn("Budget %zu is not used: %s", i + 1, fault.message);
        if (text_equal(type, "TuningDuration") && value > 0)
            options->deadline = started + value;
        else if (text_equal(type, "ConfigurationCount") && value >= 1)
            options->evals = (int)fmin(value, 1e9);
        else if (text_equal(type, "ConfigurationFraction") && value > 0)
            options->evals = (int)fmin(fmax(1, round(value * problem_count(problem))), 1e9);
        else if (value != 0)
            progress_warn("Budget %zu is not used: it needs a BudgetValue above 0, and the Type "
                          "TuningDuration, ConfigurationCount or ConfigurationFraction",
                          i + 1);
    }
}

static Hash tuning_identity(const Problem *problem, const DeviceClient *client,
                            const Strategy *strategy) {
    char *text = json_dumps(problem->root, JSON_COMPACT);
    Hash hash = hash_text(capture_hash(client->capture), client->device->name);
    hash = hash_text(hash, strategy->name);
    hash = hash_text(hash, text);
    free(text);
    return hash_bytes(hash, &client->tolerance, sizeof client->tolerance);
}

static SearchOptions options_for(const ClOptions *cl_options, const Problem *problem,
                                 const DeviceClient *client) {
    SearchOptions options = cl_options->search;
    options.deadline = cl_options->started + cl_options->budget;
    if (!cl_options->bounded)
        apply_budgets(problem, cl_options->started, &options);
    options.tuning = tuning_identity(problem, client, options.strategy);
    return options;
}

static bool search_problem(const ClOptions *cl_options, Problem *problem, DeviceClient *client,
                           ClResult *result, Error *error) {
    Fault fault;
    progress_note("tuning %s on %s", client->capture->kernel, client->device->name);
    if (!device_client_open(client, &fault, error))
        return false;
    if (fault.rejection) {
        error_set(error, ERROR_PROJECT,
                  "the problem's first configuration cannot be the reference: %s", fault.detail);
        return error_note(error, "Give each parameter a Default with which the kernel works.");
    }
    progress_phase("searching");
    KernelSubject kernel = {.client = client,
                            .setting = problem_setting(problem, cl_options->search.seed)};
    bool done = kernel_subject_run(&kernel, options_for(cl_options, problem, client), error);
    if (done)
        done = write_results(problem, &kernel, result->results, error);
    KernelResult *kernel_result = APPEND(result->items, result->count);
    *kernel_result = (KernelResult){.kernel = text_copy(client->capture->kernel),
                                    .launch = range_describe(&client->capture->range),
                                    .device = text_copy(client->device->name),
                                    .share = 1};
    kernel_result_fill(kernel_result, &kernel);
    result->replay = kernel_result->interval;
    result->basis = kernel.winner == BASELINE ? BASIS_NONE : BASIS_REPLAY;
    kernel_subject_release(&kernel);
    return done;
}

// --device goes before the problem's own choice, and that before the first device.
static const char *device_name(const ClOptions *cl_options, const Problem *problem) {
    if (cl_options->device)
        return cl_options->device;
    const char *name =
        json_string_value(json_object_get(json_object_get(problem->kernel, "Device"), "Name"));
    return name ? name : "0";
}

typedef struct {
    Problem problem;
    char *stem; // of the files of the launch that is made from the problem
    int float_bytes[MOST_ARGUMENTS];
    Capture capture;
    Devices devices;
    DeviceClient client;
} T1Tuning;

static bool run_tuning(T1Tuning *tuning, const ClOptions *cl_options, const char *path,
                       ClResult *result, Error *error) {
    Problem *problem = &tuning->problem;
    if (!problem_read(path, problem, error))
        return false;
    if (!check_results_path(result->results, error))
        return false;
    if (!t1_capture_arguments(problem, tuning->stem, tuning->float_bytes, error))
        return error_context(error, "%s", path);
    if (!capture_read(tuning->stem, &tuning->capture, error))
        return false;
    if (!devices_find(&tuning->devices, error))
        return false;
    const Device *device = devices_pick(&tuning->devices, device_name(cl_options, problem), error);
    if (!device)
        return false;
    tuning->client = (DeviceClient){.capture = &tuning->capture,
                                    .device = device,
                                    .tolerance = cl_options->workloads.output_match.tolerance,
                                    .float_bytes = tuning->float_bytes};
    return search_problem(cl_options, problem, &tuning->client, result, error);
}

bool t1_tune(const ClOptions *options, const char *path, ClResult *result, Error *error) {
    const char *name = path_base(path);
    if (options->results)
        result->results = text_copy(options->results);
    else
        result->results =
            text_format("%.*s-results.json", (int)(path_extension(name) - name), name);
    T1Tuning tuning = {.stem = path_join(options->scratch, "problem")};
    bool done = run_tuning(&tuning, options, path, result, error);
    device_client_close(&tuning.client);
    devices_release(&tuning.devices);
    capture_release(&tuning.capture);
    problem_release(&tuning.problem);
    free(tuning.stem);
    return done;
}
