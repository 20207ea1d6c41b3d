#include "opencl/tune_application.h"

#include "opencl/application.h"
#include "opencl/space.h"
#include "recipe/kernels.h"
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
static const double claim_share = 0.15, least_kernel_subject_seconds = 8, crossing_seconds = 1;

// One kind of launch that is worth tuning.
typedef struct {
    const LaunchStats *usage;
    Capture capture;
    int float_bytes[MOST_ARGUMENTS];
} Target;

typedef struct {
    const ClOptions *cl_options;
    ClResult *result;
    Devices devices;
    const Device **chosen; // by --device
    int chosen_count;
    Kernels recipe; // the earlier one, and then the winners
    Application host;
    Target targets[MOST_TARGETS];
    int target_count;
    double weight;   // of the contests that are yet to come
    int won, in_use; // winners, and those of them for the application's own device
} AppTuning;

static KernelResult *show(const AppTuning *app_tuning, const Target *target, const char *device,
                          const char *obstacle) {
    KernelResult *kernel_result = APPEND(app_tuning->result->items, app_tuning->result->count);
    *kernel_result = (KernelResult){text_copy(target->capture.kernel),
                                    range_describe(&target->capture.range), text_copy(device),
                                    target->usage->seconds / fmax(1e-12, app_tuning->host.seconds),
                                    obstacle ? text_copy(obstacle) : NULL};
    return kernel_result;
}

// Tells the layer what the arguments are.
static bool want(const AppTuning *app_tuning, Target *target, Error *error) {
    const Device *device = devices_named(&app_tuning->devices, target->capture.device);
    if (target->capture.obstacle || !device)
        return error_set(error, ERROR_PROJECT, "%s",
                         target->capture.obstacle ? target->capture.obstacle
                                                  : "`honecc cl devices` does not list its device");
    KernelAnalysis kernel_analysis;
    char kinds[MOST_ARGUMENTS], *path = text_format("%s.wanted", target->capture.stem);
    bool done = kernel_analysis_read(&target->capture, device, &kernel_analysis, error) &&
                (kernel_analysis.count || error_set(error, ERROR_PROJECT, "it has no arguments"));
    for (int i = 0; done && i < kernel_analysis.count; i++)
        kinds[i] = kernel_analysis.parameters[i].kind;
    memcpy(target->float_bytes, kernel_analysis.float_bytes, sizeof target->float_bytes);
    done = done && file_write(path, kinds, (size_t)kernel_analysis.count, error);
    kernel_analysis_release(&kernel_analysis);
    free(path);
    return done;
}

static bool choose_targets(AppTuning *app_tuning, Error *error) {
    const Application *host = &app_tuning->host;
    bool done = true;
    for (int i = 0; done && i < host->count && app_tuning->target_count < MOST_TARGETS; i++) {
        if (i && host->usages[i].seconds < least_share * host->seconds)
            break;
        Target target = {&host->usages[i]};
        char *stem = application_stem(host, target.usage);
        done = capture_read(stem, &target.capture, error);
        free(stem);
        if (done && want(app_tuning, &target, error)) {
            app_tuning->targets[app_tuning->target_count++] = target;
            app_tuning->weight +=
                sqrt(target.usage->seconds + 1e-12) * fmax(1, app_tuning->chosen_count);
            continue;
        }
        done = done && error->kind == ERROR_PROJECT;
        if (done)
            show(app_tuning, &target, target.capture.device, error->message);
        capture_release(&target.capture);
    }
    for (int i = app_tuning->target_count + app_tuning->result->count; i < host->count; i++) {
        app_tuning->result->others++;
        app_tuning->result->others_share += host->usages[i].seconds / fmax(1e-12, host->seconds);
    }
    return done;
}

static bool check_budget(const AppTuning *app_tuning, Error *error) {
    const ClOptions *cl_options = app_tuning->cl_options;
    double least =
        clock_now() - cl_options->started + application_final_seconds(&app_tuning->host) +
        least_kernel_subject_seconds * app_tuning->target_count * fmax(1, app_tuning->chosen_count);
    if (least <= cl_options->budget)
        return true;
    error_set(error, ERROR_USAGE,
              "a budget of %.0f s is too small: the application takes %.1f s, and has %d kernel%s "
              "to tune",
              cl_options->budget, runner_seconds(&app_tuning->host.runner),
              app_tuning->target_count, app_tuning->target_count == 1 ? "" : "s");
    return error_note(error, "This would do: --budget %.0fs", 10 * ceil(least / 5));
}

static double final_measure_seconds(const AppTuning *app_tuning) {
    double least = application_final_seconds(&app_tuning->host);
    return fmax(least, fmin(3 * least, claim_share * app_tuning->cl_options->budget));
}

// What an earlier contest leaves of its time goes to the later ones.
static SearchOptions options_for(AppTuning *app_tuning, const Target *target,
                                 const Device *device) {
    const ClOptions *cl_options = app_tuning->cl_options;
    SearchOptions options = cl_options->search;
    double weight = sqrt(target->usage->seconds + 1e-12);
    double left =
        cl_options->started + cl_options->budget - final_measure_seconds(app_tuning) - clock_now();
    options.deadline = clock_now() + left * fmin(1, weight / app_tuning->weight);
    app_tuning->weight -= weight;
    options.tuning =
        hash_text(hash_text(capture_hash(&target->capture), device->name), options.strategy->name);
    options.tuning =
        hash_bytes(options.tuning, &cl_options->workloads.output_match.tolerance, sizeof(double));
    return options;
}

static void keep_winner(AppTuning *app_tuning, const KernelSubject *kernel_subject,
                        const KernelAnalysis *kernel_analysis, const KernelResult *kernel_result) {
    const Capture *capture = kernel_subject->device_client->capture;
    const Variant *variant =
        &kernel_subject_kernel_candidate(kernel_subject, kernel_subject->winner)->variant;
    TunedKernel entry = {text_copy(capture->kernel),
                         text_copy(kernel_result->device),
                         capture->program,
                         capture->range,
                         {variant->source ? text_copy(variant->source) : NULL, variant->range},
                         variant->source ? text_copy(kernel_analysis->text.data) : NULL,
                         .gain = kernel_result->figure.gain,
                         .low = kernel_result->figure.low,
                         .high = kernel_result->figure.high};
    strings_add_all(&entry.variant.needs, &variant->needs);
    strings_add_all(&entry.decisions, &kernel_result->decisions);
    kernels_put(&app_tuning->recipe, &entry);
    app_tuning->won++;
    app_tuning->in_use += text_equal(capture->device, kernel_result->device);
}

static const TunedKernel *entry_for(const AppTuning *app_tuning, const Capture *capture,
                                    const char *device) {
    return kernels_find(&app_tuning->recipe,
                        launch_key(capture->program, capture->kernel, &capture->range), device);
}

static DeviceClient device_client_for(const AppTuning *app_tuning, const Target *target,
                                      const Device *device) {
    return (DeviceClient){&target->capture, device,
                          app_tuning->cl_options->workloads.output_match.tolerance,
                          target->float_bytes};
}

static bool hold_kernel_subject(AppTuning *app_tuning, const Target *target, const Device *device,
                                Error *error) {
    const Capture *capture = &target->capture;
    SearchOptions options = options_for(app_tuning, target, device);
    KernelResult *kernel_result = show(app_tuning, target, device->name, capture->obstacle);
    if (!capture->obstacle && !capture->argument_count)
        kernel_result->obstacle = text_copy(
            "in a further run it was not launched, or waits for an event of the application's");
    if (kernel_result->obstacle)
        return true;

    progress_note("tuning %s, %s, on %s: %.0f%% of the kernels' time", capture->kernel,
                  kernel_result->launch, device->name, 100 * kernel_result->share);
    const TunedKernel *earlier = entry_for(app_tuning, capture, device->name);
    KernelAnalysis kernel_analysis;
    DeviceClient device_client = device_client_for(app_tuning, target, device);
    KernelSpace kernel_space = {&kernel_analysis, &device_client, target->usage->steady,
                                earlier ? &earlier->decisions : NULL};
    KernelSubject kernel_subject = {&device_client};
    Fault fault = {0};
    bool done = kernel_analysis_read(capture, device, &kernel_analysis, error) &&
                device_client_open(&device_client, &fault, error);
    if (done && !fault.rejection) {
        kernel_subject.field = kernel_space_make(&kernel_space);
        done = kernel_subject_run(&kernel_subject, options, error);
        cl_result_add(app_tuning->result, &kernel_subject, kernel_result);
    }
    if (done && kernel_subject.winner != BASELINE)
        keep_winner(app_tuning, &kernel_subject, &kernel_analysis, kernel_result);
    if (fault.rejection || (!done && error->kind == ERROR_PROJECT))
        kernel_result->obstacle = text_copy(fault.rejection ? fault.detail : error->message);
    kernel_subject_release(&kernel_subject);
    kernel_space_release(&kernel_space);
    device_client_close(&device_client);
    kernel_analysis_release(&kernel_analysis);
    return done || kernel_result->obstacle;
}

// `kernel_results` are the target's, one for each chosen device.
static bool cross_over(const AppTuning *app_tuning, const Target *target,
                       KernelResult *kernel_results, Error *error) {
    bool done = true;
    for (int on = 0; done && on < app_tuning->chosen_count; on++) {
        DeviceClient device_client = device_client_for(app_tuning, target, app_tuning->chosen[on]);
        Fault fault = {kernel_results[on].obstacle ? REJECTED_STATUS : REJECTED_NOT};
        done = fault.rejection || device_client_open(&device_client, &fault, error);
        for (int of = 0; done && of < app_tuning->chosen_count; of++) {
            KernelResult *kernel_result = &kernel_results[of];
            Comparison verdict = {.gain = of == on ? kernel_result->figure.gain : 0};
            if (kernel_result->figure.gain == 0)
                continue;
            if (!kernel_result->elsewhere)
                kernel_result->elsewhere =
                    memory_new((size_t)app_tuning->chosen_count, sizeof(double));
            if (of != on && !fault.rejection)
                done = kernel_subject_measure(
                    &device_client,
                    &entry_for(app_tuning, &target->capture, kernel_result->device)->variant,
                    crossing_seconds, &verdict, error);
            kernel_result->elsewhere[on] = verdict.gain;
        }
        device_client_close(&device_client);
    }
    return done;
}

static bool tune_target(AppTuning *app_tuning, Target *target, Error *error) {
    char *stem = text_copy(target->capture.stem);
    capture_release(&target->capture);
    bool done = capture_read(stem, &target->capture, error);
    free(stem);
    if (!app_tuning->chosen_count)
        return done && hold_kernel_subject(
                           app_tuning, target,
                           devices_named(&app_tuning->devices, target->capture.device), error);
    for (int i = 0; done && i < app_tuning->chosen_count; i++)
        done = hold_kernel_subject(app_tuning, target, app_tuning->chosen[i], error);
    ClResult *result = app_tuning->result;
    return done && (app_tuning->chosen_count == 1 ||
                    cross_over(app_tuning, target,
                               result->items + result->count - app_tuning->chosen_count, error));
}

// For devices that the application does not use: the kernels' gains, weighed by their shares.
static ClInterval replay_figure(const ClResult *result) {
    double costs[3] = {0}, all = 0;
    for (const KernelResult *kernel_result = result->items;
         kernel_result < result->items + result->count; kernel_result++) {
        const double gains[3] = {kernel_result->figure.gain, kernel_result->figure.low,
                                 kernel_result->figure.high};
        all += kernel_result->share + 1e-12;
        for (int i = 0; i < 3; i++)
            costs[i] += (kernel_result->share + 1e-12) / fmax(1, gains[i]);
    }
    return (ClInterval){all / costs[0], all / costs[1], all / costs[2]};
}

static bool close_app_tuning(AppTuning *app_tuning, Error *error) {
    const ClOptions *cl_options = app_tuning->cl_options;
    ClResult *result = app_tuning->result;
    char *staged = path_join(app_tuning->host.folder, "recipe");
    bool done = !app_tuning->in_use ||
                (kernels_save(&app_tuning->recipe, staged, error) &&
                 application_final_measure(&app_tuning->host, staged,
                                           final_measure_seconds(app_tuning), result, error));
    free(staged);
    if (app_tuning->won)
        result->replay = replay_figure(result);
    if (app_tuning->won && !app_tuning->in_use)
        result->basis = BASIS_REPLAY;
    return done && (!result->basis || kernels_save(&app_tuning->recipe, cl_options->recipe, error));
}

static bool prepare(AppTuning *app_tuning, Error *error) {
    const ClOptions *cl_options = app_tuning->cl_options;
    RecipeState state = kernels_load(cl_options->recipe, &app_tuning->recipe, error);
    if ((state != RECIPE_LOADED && state != RECIPE_ABSENT) ||
        !devices_find(&app_tuning->devices, error))
        return false;
    app_tuning->chosen =
        (const Device **)memory_new((size_t)app_tuning->devices.count, sizeof(Device *));
    if (!cl_options_devices(cl_options, &app_tuning->devices, app_tuning->chosen,
                            &app_tuning->chosen_count, error))
        return false;
    for (int i = 0; i < app_tuning->chosen_count; i++)
        strings_add(&app_tuning->result->devices, app_tuning->chosen[i]->name);

    cancel_at(cl_options->started + cl_options->budget);
    bool done = application_calibrate(&app_tuning->host, cl_options, error) &&
                choose_targets(app_tuning, error) &&
                (!app_tuning->target_count || (check_budget(app_tuning, error) &&
                                               application_capture(&app_tuning->host, error)));
    cancel_at(INFINITY);
    if (done || error->kind != ERROR_DEADLINE)
        return done;
    error_set(error, ERROR_PROJECT, "the first runs of the application have used up the budget");
    return error_note(error, "See that it ends by itself, and give a --budget of 30 times its "
                             "time, or a smaller input.");
}

bool application_tune(const ClOptions *cl_options, ClResult *result, Error *error) {
    AppTuning *app_tuning = memory_new(1, sizeof *app_tuning);
    app_tuning->cl_options = cl_options;
    app_tuning->result = result;
    bool done = prepare(app_tuning, error);
    if (done)
        progress_phase("searching");
    for (int i = 0; done && i < app_tuning->target_count; i++)
        done = tune_target(app_tuning, &app_tuning->targets[i], error);
    done = done && close_app_tuning(app_tuning, error);
    if (done)
        runner_compared(&app_tuning->host.runner, &result->compared);

    for (int i = 0; i < app_tuning->target_count; i++)
        capture_release(&app_tuning->targets[i].capture);
    application_release(&app_tuning->host);
    kernels_release(&app_tuning->recipe);
    free((void *)app_tuning->chosen);
    devices_release(&app_tuning->devices);
    free(app_tuning);
    return done;
}
