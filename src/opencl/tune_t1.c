#include "opencl/tune_t1.h"

#include "opencl/t1/arguments.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// By Rejection.
static const char *const invalidities[REJECTION_COUNT] = {
    "correct", "compile", "runtime", "timeout", "runtime", "runtime", "correctness", "correctness"};

// A resumed trial has only its gain over the baseline.
static json_t *result_of(const Problem *problem, const KernelSubject *kernel_subject, int index) {
    const Trial *trial = history_twin(&kernel_subject->search.history, index);
    const KernelCandidate *kernel_candidate = trial->built.runnable;
    json_t *runtimes = json_array(), *measurements = json_array();
    if (!trial->rejection) {
        double seconds =
            kernel_candidate && kernel_candidate->seconds.count
                ? kernel_candidate->seconds.mean
                : kernel_subject->kernel_candidates[0]->seconds.mean / exp(trial->gain);
        json_array_append_new(runtimes, json_real(1e3 * seconds));
        json_array_append_new(measurements, json_pack("{s:s,s:f,s:s}", "name", "time", "value",
                                                      1e3 * seconds, "unit", "ms"));
    }
    return json_pack(
        "{s:o,s:[s],s:{s:f,s:o},s:s,s:i,s:o}", "configuration",
        problem_configuration(problem, &kernel_subject->search.history.trials[index].point),
        "objectives", "time", "times", "compilation_time", 1e3 * trial->built.seconds, "runtimes",
        runtimes, "invalidity", invalidities[trial->rejection], "correctness", !trial->rejection,
        "measurements", measurements);
}

static bool write_results(const Problem *problem, const KernelSubject *kernel_subject,
                          const char *path, Error *error) {
    json_t *results = json_array();
    for (int i = 0; i < kernel_subject->search.history.count; i++)
        if (history_twin(&kernel_subject->search.history, i)->state != TRIAL_PENDING)
            json_array_append_new(results, result_of(problem, kernel_subject, i));
    json_t *root = json_pack("{s:s,s:{s:s,s:s},s:o}", "schema_version", "1.0.0", "metadata",
                             "timeunit", "milliseconds", "device",
                             kernel_subject->device_client->device->name, "results", results);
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

static SearchOptions options_for(const ClOptions *cl_options, const Problem *problem,
                                 const DeviceClient *device_client) {
    const json_t *budgets = cl_options->bounded ? NULL : json_object_get(problem->root, "Budget");
    SearchOptions options = cl_options->search;
    options.deadline = cl_options->started + cl_options->budget;
    for (size_t i = 0; i < json_array_size(budgets); i++) {
        const char *kind = json_string_value(json_object_get(json_array_get(budgets, i), "Type"));
        double value = 0;
        Error fault;
        if (!problem_number(json_array_get(budgets, i), "BudgetValue", &value, &fault))
            progress_warn("Budget %zu is not used: %s", i + 1, fault.message);
        int type = text_index(kind ? kind : "",
                              (const char *const[]){"TuningDuration", "ConfigurationCount", NULL});
        if (type == 0 && value > 0)
            options.deadline = cl_options->started + value;
        if (type == 1 && value >= 1)
            options.evals = (int)fmin(value, 1e9);
    }
    char *space = json_dumps(problem->root, JSON_COMPACT);
    options.tuning = hash_text(
        hash_text(hash_text(capture_hash(device_client->capture), device_client->device->name),
                  options.strategy->name),
        space);
    options.tuning =
        hash_bytes(options.tuning, &device_client->tolerance, sizeof device_client->tolerance);
    free(space);
    return options;
}

static bool hold_kernel_subject(const ClOptions *cl_options, Problem *problem,
                                DeviceClient *device_client, ClResult *result, Error *error) {
    Fault fault;
    progress_note("tuning %s on %s", device_client->capture->kernel, device_client->device->name);
    if (!device_client_open(device_client, &fault, error))
        return false;
    if (fault.rejection) {
        error_set(error, ERROR_PROJECT,
                  "the problem's first configuration cannot be the reference: %s", fault.detail);
        return error_note(error, "Give each parameter a Default with which the kernel works.");
    }
    progress_phase("searching");
    KernelSubject kernel_subject = {device_client, problem_field(problem, cl_options->search.seed)};
    bool done = kernel_subject_run(&kernel_subject, options_for(cl_options, problem, device_client),
                                   error) &&
                write_results(problem, &kernel_subject, result->results, error);
    KernelResult *kernel_result = APPEND(result->items, result->count);
    *kernel_result = (KernelResult){text_copy(device_client->capture->kernel),
                                    range_describe(&device_client->capture->range),
                                    text_copy(device_client->device->name), 1};
    cl_result_add(result, &kernel_subject, kernel_result);
    result->replay = kernel_result->figure;
    result->basis = kernel_subject.winner == BASELINE ? BASIS_NONE : BASIS_REPLAY;
    kernel_subject_release(&kernel_subject);
    return done;
}

static const Device *choose_device(const ClOptions *cl_options, const Problem *problem,
                                   const Devices *devices, Error *error) {
    const char *named =
        json_string_value(json_object_get(json_object_get(problem->kernel, "Device"), "Name"));
    return devices_pick(devices,
                        cl_options->device ? cl_options->device
                        : named            ? named
                                           : "0",
                        error);
}

bool t1_tune(const ClOptions *cl_options, const char *path, ClResult *result, Error *error) {
    const char *name = path_base(path);
    char *stem = path_join(cl_options->scratch, "problem");
    int float_bytes[MOST_ARGUMENTS] = {0};
    Problem problem;
    Devices devices = {0};
    Capture capture = {0};
    DeviceClient device_client = {&capture, NULL, cl_options->workloads.output_match.tolerance,
                                  float_bytes};
    result->results = cl_options->results ? text_copy(cl_options->results)
                                          : text_format("%.*s-results.json",
                                                        (int)(path_extension(name) - name), name);
    bool done = problem_read(path, &problem, error) && check_results(result->results, error) &&
                (t1_capture_arguments(&problem, stem, float_bytes, error) ||
                 error_context(error, "%s", path)) &&
                capture_read(stem, &capture, error) && devices_find(&devices, error);
    if (done && json_array_size(json_object_get(problem.kernel, "ReferenceArguments")))
        progress_warn("ReferenceArguments are not used: each configuration is held to the first "
                      "one's results");
    device_client.device = done ? choose_device(cl_options, &problem, &devices, error) : NULL;
    done = device_client.device &&
           hold_kernel_subject(cl_options, &problem, &device_client, result, error);
    device_client_close(&device_client);
    devices_release(&devices);
    capture_release(&capture);
    problem_release(&problem);
    free(stem);
    return done;
}
