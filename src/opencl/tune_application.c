#include "opencl/tune_application.h"

#include "opencl/application.h"
#include "opencl/kernel/read.h"
#include "opencl/tune_kernel.h"
#include "util/budget.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TARGETS = 8 };

// A kind of launch with a smaller share of the time on devices is not tuned.
static const double least_share = 0.02;

// A search restores and compares the buffers so often that it needs a second for so many bytes.
static const double searched_bytes_a_second = 25e6;

// The time for measuring one device's winner on another device.
static const double cross_device_seconds = 1;

// One kind of launch that is worth tuning.
typedef struct {
    const LaunchStats *launches;
    Capture capture;
    int float_bytes[MOST_ARGUMENTS];
    double least_seconds; // of a search on one device
} HotLaunch;

typedef struct {
    const ClOptions *cl_options;
    ClResult *result;
    Devices devices;
    const Device **chosen; // by --device
    int chosen_count;
    Kernels recipe; // the previous recipe, to which the winners are added
    char *staged;   // the folder of the recipe's copy for the final measurement
    Application application;
    HotLaunch targets[MOST_TARGETS];
    int target_count;
    double least_seconds; // that the searches need
    double weight;        // the sum over the searches that are yet to come
    int winners;
    int winners_in_use; // for the device that the application uses
} AppTuning;

static double share_of(const AppTuning *tuning, const LaunchStats *launches) {
    return launches->seconds / fmax(1e-12, tuning->application.seconds);
}

static KernelResult *add_result(const AppTuning *tuning, const HotLaunch *target,
                                const char *device, const char *obstacle) {
    KernelResult *result = APPEND(tuning->result->items, tuning->result->count);
    *result = (KernelResult){.kernel = text_copy(target->capture.kernel),
                             .launch = range_describe(&target->capture.range),
                             .device = text_copy(device),
                             .share = share_of(tuning, target->launches),
                             .obstacle = obstacle ? text_copy(obstacle) : NULL};
    return result;
}

// The searches share the time in proportion to this.
static double weight_of(const HotLaunch *target) {
    return sqrt(target->launches->seconds + 1e-12);
}

static bool write_wanted(const Capture *capture, const KernelAnalysis *analysis, Error *error) {
    if (!analysis->count)
        return error_set(error, ERROR_PROJECT, "it has no arguments");
    char kinds[MOST_ARGUMENTS];
    for (int i = 0; i < analysis->count; i++)
        kinds[i] = analysis->parameters[i].kind;
    char *path = text_format("%s.wanted", capture->stem);
    bool written = file_write(path, kinds, (size_t)analysis->count, error);
    free(path);
    return written;
}

// Returns the budget that the tuning needs, with further searches of this length.
static double least_budget(const AppTuning *tuning, double searching) {
    return clock_now() - tuning->cl_options->started + tuning->least_seconds +
           searching * fmax(1, tuning->chosen_count) +
           application_final_seconds(&tuning->application);
}

// Asks the layer to capture the launch, and tells it the kind of each argument, unless the budget
// is used up by more expensive ones. ERROR_PROJECT means that the launch cannot be tuned.
static bool request_capture(const AppTuning *tuning, HotLaunch *target, Error *error) {
    const Capture *capture = &target->capture;
    if (capture->obstacle)
        return error_set(error, ERROR_PROJECT, "%s", capture->obstacle);
    const Device *device = devices_named(&tuning->devices, capture->device);
    if (!device)
        return error_set(error, ERROR_PROJECT, "`honecc cl devices` does not list its device");
    KernelAnalysis analysis;
    bool done = kernel_read(capture, device, &analysis, error);
    memcpy(target->float_bytes, analysis.float_bytes, sizeof target->float_bytes);
    if (done) {
        target->least_seconds = kernel_tuning_seconds(capture, &analysis, device, target->launches);
        tuning->result->is_cut_short =
            tuning->target_count &&
            least_budget(tuning, target->least_seconds) > tuning->cl_options->budget;
    }
    if (done && !tuning->result->is_cut_short)
        done = write_wanted(capture, &analysis, error);
    kernel_analysis_release(&analysis);
    return done;
}

// A launch that cannot be tuned gets a result that says why.
static bool add_target(AppTuning *tuning, const LaunchStats *launches, Error *error) {
    HotLaunch target = {.launches = launches};
    char *stem = application_stem(&tuning->application, launches);
    bool read = capture_read(stem, &target.capture, error);
    free(stem);
    bool is_tunable = read && request_capture(tuning, &target, error);
    if (is_tunable && !tuning->result->is_cut_short) {
        tuning->targets[tuning->target_count++] = target;
        tuning->least_seconds += target.least_seconds * fmax(1, tuning->chosen_count);
        tuning->weight += weight_of(&target) * fmax(1, tuning->chosen_count);
        return true;
    }
    bool left_alone = read && !is_tunable && error->kind == ERROR_PROJECT;
    if (left_alone)
        add_result(tuning, &target, target.capture.device, error->message);
    capture_release(&target.capture);
    return is_tunable || left_alone;
}

static bool choose_targets(AppTuning *tuning, Error *error) {
    const Application *application = &tuning->application;
    for (int i = 0; i < application->count && tuning->target_count < MOST_TARGETS; i++) {
        if (i > 0 && application->kinds[i].seconds < least_share * application->seconds)
            break;
        if (!add_target(tuning, &application->kinds[i], error))
            return false;
        if (tuning->result->is_cut_short)
            break;
    }
    for (int i = tuning->target_count + tuning->result->count; i < application->count; i++) {
        tuning->result->others++;
        tuning->result->others_share += share_of(tuning, &application->kinds[i]);
    }
    return true;
}

static bool check_budget(const AppTuning *tuning, Error *error) {
    const ClOptions *cl_options = tuning->cl_options;
    double least = least_budget(tuning, 0);
    if (tuning->target_count > 1 || least <= cl_options->budget)
        return true;
    error_set(error, ERROR_USAGE, "a budget of %.0f s is too small: the application takes %.1f s",
              cl_options->budget, runner_seconds(&tuning->application.runner));
    return error_note(error, "This would do: --budget %.0fs", 10 * ceil(least / 5));
}

static double final_measure_seconds(const AppTuning *tuning) {
    double least = application_final_seconds(&tuning->application);
    return fmax(least, fmin(3 * least, budget_shares.opencl_confirm * tuning->cl_options->budget));
}

// What an earlier search leaves of its time goes to the later ones.
static SearchOptions options_for(AppTuning *tuning, const HotLaunch *target, const Device *device) {
    const ClOptions *cl_options = tuning->cl_options;
    SearchOptions options = cl_options->search;
    double weight = weight_of(target);
    double left =
        cl_options->started + cl_options->budget - final_measure_seconds(tuning) - clock_now();
    double least = target->least_seconds;
    double spare = fmax(0, left - tuning->least_seconds);
    options.deadline = clock_now() + fmin(left, least + spare * fmin(1, weight / tuning->weight));
    tuning->least_seconds -= least;
    tuning->weight -= weight;
    options.tuning =
        hash_text(hash_text(capture_hash(&target->capture), device->name), options.strategy->name);
    options.tuning =
        hash_bytes(options.tuning, &cl_options->workloads.output_match.tolerance, sizeof(double));
    return options;
}

static const TunedKernel *entry_for(const AppTuning *tuning, const Capture *capture,
                                    const char *device) {
    return kernels_find(&tuning->recipe,
                        launch_key(capture->program, capture->kernel, &capture->range), device);
}

static DeviceClient client_for(const AppTuning *tuning, const HotLaunch *target,
                               const Device *device) {
    return (DeviceClient){.capture = &target->capture,
                          .device = device,
                          .tolerance = tuning->cl_options->workloads.output_match.tolerance,
                          .float_bytes = target->float_bytes};
}

static bool tune_on_device(AppTuning *tuning, const HotLaunch *target, const Device *device,
                           Error *error) {
    const Capture *capture = &target->capture;
    SearchOptions options = options_for(tuning, target, device);
    KernelResult *result = add_result(tuning, target, device->name, capture->obstacle);
    if (!capture->obstacle && !capture->argument_count)
        result->obstacle = text_copy("in a further run it was not launched");
    if (result->obstacle)
        return true;

    progress_note("tuning %s, %s, on %s: %.0f%% of the kernels' time", capture->kernel,
                  result->launch, device->name, 100 * result->share);
    const TunedKernel *previous = entry_for(tuning, capture, device->name);
    KernelTuning kernel = {.client = client_for(tuning, target, device),
                           .launches = target->launches,
                           .previous = previous ? &previous->decisions : NULL,
                           .options = options};
    TunedKernel winner = {0};
    if (!kernel_tune(&kernel, result, &winner, error))
        return false;
    if (!winner.kernel)
        return true;
    kernels_put(&tuning->recipe, &winner);
    tuning->winners++;
    if (text_equal(capture->device, device->name))
        tuning->winners_in_use++;
    return true;
}

// Measures every device's winner on the device with index `on`. `results` are the target's, one for
// each chosen device.
static bool measure_winners_on(const AppTuning *tuning, DeviceClient *client, int on,
                               KernelResult *results, Error *error) {
    bool usable = !results[on].obstacle;
    if (usable) {
        Fault fault;
        if (!device_client_open(client, &fault, error))
            return false;
        usable = !fault.rejection;
    }
    for (int i = 0; i < tuning->chosen_count; i++) {
        KernelResult *result = &results[i];
        if (result->interval.gain == 0)
            continue;
        if (!result->device_gains)
            result->device_gains = memory_new((size_t)tuning->chosen_count, sizeof(double));
        if (i == on) {
            result->device_gains[on] = result->interval.gain;
        } else if (usable) {
            const Variant *variant = &entry_for(tuning, client->capture, result->device)->variant;
            Comparison comparison;
            if (!kernel_subject_measure(client, variant, cross_device_seconds, &comparison, error))
                return false;
            result->device_gains[on] = comparison.interval.gain;
        }
    }
    return true;
}

static bool measure_across_devices(const AppTuning *tuning, const HotLaunch *target, Error *error) {
    KernelResult *results = tuning->result->items + tuning->result->count - tuning->chosen_count;
    for (int on = 0; on < tuning->chosen_count; on++) {
        DeviceClient client = client_for(tuning, target, tuning->chosen[on]);
        bool done = measure_winners_on(tuning, &client, on, results, error);
        device_client_close(&client);
        if (!done)
            return false;
    }
    return true;
}

static bool tune_target(AppTuning *tuning, const HotLaunch *target, Error *error) {
    if (!tuning->chosen_count)
        return tune_on_device(tuning, target,
                              devices_named(&tuning->devices, target->capture.device), error);
    for (int i = 0; i < tuning->chosen_count; i++)
        if (!tune_on_device(tuning, target, tuning->chosen[i], error))
            return false;
    if (tuning->chosen_count == 1)
        return true;
    return measure_across_devices(tuning, target, error);
}

// Combines the kernels' gains in replayed launches, weighted by their shares. This is the only
// figure for a device that the application does not use.
static Interval replay_interval(const ClResult *result) {
    Interval costs = {0};
    double all = 0;
    for (const KernelResult *kernel = result->items; kernel < result->items + result->count;
         kernel++) {
        double share = kernel->share + 1e-12;
        all += share;
        costs.gain += share / fmax(1, kernel->interval.gain);
        costs.low += share / fmax(1, kernel->interval.low);
        costs.high += share / fmax(1, kernel->interval.high);
    }
    return (Interval){.gain = all / costs.gain, .low = all / costs.low, .high = all / costs.high};
}

// The application's only finalist is the recipe with all winners.
static bool stage_recipe(void *self, bool *found, Error *error) {
    AppTuning *tuning = self;
    *found = tuning->winners_in_use > 0;
    if (!*found)
        return true;
    tuning->staged = path_join(tuning->application.folder, "recipe");
    return kernels_save(&tuning->recipe, tuning->staged, error);
}

static bool measure_recipe(void *self, FinalistOutcome *outcome, Error *error) {
    AppTuning *tuning = self;
    return application_final_measure(&tuning->application, tuning->staged,
                                     final_measure_seconds(tuning), tuning->result, outcome, error);
}

static bool confirm_and_save(AppTuning *tuning, Error *error) {
    ClResult *result = tuning->result;
    Finalists finalists = {
        .self = tuning, .most = 1, .prepare = stage_recipe, .measure = measure_recipe};
    FinalistOutcome outcome;
    if (!confirm_finalists(&finalists, &outcome, error))
        return false;
    if (tuning->winners)
        result->replay = replay_interval(result);
    if (tuning->winners && !tuning->winners_in_use)
        result->basis = BASIS_REPLAY;
    if (result->basis == BASIS_NONE)
        return true;
    return kernels_save(&tuning->recipe, tuning->cl_options->recipe, error);
}

static bool choose_devices(AppTuning *tuning, Error *error) {
    if (!devices_find(&tuning->devices, error))
        return false;
    tuning->chosen = (const Device **)memory_new((size_t)tuning->devices.count, sizeof(Device *));
    if (!cl_options_devices(tuning->cl_options, &tuning->devices, tuning->chosen,
                            &tuning->chosen_count, error))
        return false;
    for (int i = 0; i < tuning->chosen_count; i++)
        strings_add(&tuning->result->devices, tuning->chosen[i]->name);
    return true;
}

// Large buffers lengthen a search, and only a capture tells their size.
static bool read_captured(AppTuning *tuning, HotLaunch *target, Error *error) {
    char *stem = text_copy(target->capture.stem);
    capture_release(&target->capture);
    bool read = capture_read(stem, &target->capture, error);
    free(stem);
    double seconds = (double)capture_bytes(&target->capture) / searched_bytes_a_second;
    target->least_seconds += seconds;
    tuning->least_seconds += seconds * fmax(1, tuning->chosen_count);
    return read;
}

static void drop_last_target(AppTuning *tuning) {
    HotLaunch *target = &tuning->targets[--tuning->target_count];
    tuning->least_seconds -= target->least_seconds * fmax(1, tuning->chosen_count);
    tuning->weight -= weight_of(target) * fmax(1, tuning->chosen_count);
    tuning->result->others++;
    tuning->result->others_share += share_of(tuning, target->launches);
    tuning->result->is_cut_short = true;
    capture_release(&target->capture);
}

static bool capture_targets(AppTuning *tuning, Error *error) {
    if (!application_calibrate(&tuning->application, tuning->cl_options, error))
        return false;
    if (!application_trace(&tuning->application, &tuning->result->calls, error))
        return false;
    if (!choose_targets(tuning, error))
        return false;
    if (!tuning->target_count)
        return true;
    if (!check_budget(tuning, error))
        return false;
    if (!application_capture(&tuning->application, error))
        return false;
    for (int i = 0; i < tuning->target_count; i++)
        if (!read_captured(tuning, &tuning->targets[i], error))
            return false;
    while (tuning->target_count > 1 && least_budget(tuning, 0) > tuning->cl_options->budget)
        drop_last_target(tuning);
    return true;
}

static bool capture_within_budget(AppTuning *tuning, Error *error) {
    cancel_at(tuning->cl_options->started + tuning->cl_options->budget);
    bool done = capture_targets(tuning, error);
    cancel_at(INFINITY);
    if (done || error->kind != ERROR_DEADLINE)
        return done;
    error_set(error, ERROR_PROJECT, "the first runs of the application have used up the budget");
    return error_note(error, "See that it ends by itself, and give a --budget of 30 times its "
                             "time, or a smaller input.");
}

static bool run_tuning(AppTuning *tuning, Error *error) {
    RecipeState state = kernels_load(tuning->cl_options->recipe, &tuning->recipe, error);
    if (state != RECIPE_LOADED && state != RECIPE_ABSENT)
        return false;
    if (!choose_devices(tuning, error))
        return false;
    if (!capture_within_budget(tuning, error))
        return false;
    progress_phase("searching");
    for (int i = 0; i < tuning->target_count; i++)
        if (!tune_target(tuning, &tuning->targets[i], error))
            return false;
    if (!confirm_and_save(tuning, error))
        return false;
    runner_compared(&tuning->application.runner, &tuning->result->compared);
    return true;
}

bool application_tune(const ClOptions *options, ClResult *result, Error *error) {
    AppTuning *tuning = memory_new(1, sizeof *tuning);
    tuning->cl_options = options;
    tuning->result = result;
    bool done = run_tuning(tuning, error);
    free(tuning->staged);
    for (int i = 0; i < tuning->target_count; i++)
        capture_release(&tuning->targets[i].capture);
    application_release(&tuning->application);
    kernels_release(&tuning->recipe);
    free((void *)tuning->chosen);
    devices_release(&tuning->devices);
    free(tuning);
    return done;
}
