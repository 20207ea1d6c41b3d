#include "opencl/application.h"

#include "launcher/layer.h"
#include "offload/trace/read.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KINDS = 4096 };
// These factors loosen the limits on a run. A capture writes far more than the application does,
// and the warm-up waits for the variants to be built.
static const double capture_slack = 256, warm_up_slack = 100;

static const double precision = 0.01;

// Faster kernels are kept without a measurable gain of the whole application, but not below this.
static const double least_application_gain = 0.98;

static bool make_executable(const Application *application, const char *side, const char *recipe,
                            Executable *executable, Error *error) {
    // What the layer notes there is not the application's output.
    executable_add_overlay(executable, application->folder, application->folder);
    char *notes = path_join(application->folder, side);
    strings_adopt(&executable->environment, text_format(NOTES_VARIABLE "=%s", notes));
    bool made = folder_make(notes, error);
    free(notes);
    if (!made)
        return false;
    return layer_environment(recipe, &executable->environment, error);
}

typedef void TakeLaunch(void *context, Hash key, double seconds, bool swapped, char *digests);

// Reads the times that one side has noted, and removes them.
static void read_times(const Application *application, const char *side, TakeLaunch *take,
                       void *context) {
    char *path = text_format("%s/%s/times", application->folder, side);
    char *line = NULL;
    FILE *file = fopen(path, "re");
    size_t room = 0;
    while (file && getline(&line, &room, file) > 0) {
        char *at;
        Hash key = strtoull(line, &at, 16);
        double seconds = 1e-9 * strtod(at, &at);
        bool swapped = strtol(at, &at, 10);
        take(context, key, seconds, swapped, at);
    }
    if (file)
        fclose(file);
    file_remove(path);
    free(line);
    free(path);
}

typedef struct {
    Application *application;
    Index by_key;
} LaunchRanking;

static void count_launch(void *context, Hash key, double seconds, bool swapped, char *digests) {
    LaunchRanking *ranking = context;
    Application *application = ranking->application;
    (void)swapped;
    application->seconds += seconds;
    if (index_get(&ranking->by_key, key) < 0 && application->count < MOST_KINDS) {
        index_put(&ranking->by_key, key, application->count);
        APPEND(application->kinds, application->count)->key = key;
    }
    if (index_get(&ranking->by_key, key) < 0)
        return;
    LaunchStats *launches = &application->kinds[index_get(&ranking->by_key, key)];
    for (int i = 0; i < MOST_ARGUMENTS && *digests == ' '; i++) {
        unsigned digest = (unsigned)strtoul(digests, &digests, 16);
        launches->steady[i] =
            !launches->count || (launches->steady[i] && digest == launches->digests[i]);
        launches->digests[i] = digest;
    }
    launches->has_offsets |= *digests == '+';
    launches->count++;
    launches->seconds += seconds;
    launches->longest = fmax(launches->longest, seconds);
}

static int by_seconds(const void *one, const void *other) {
    double a = ((const LaunchStats *)one)->seconds, b = ((const LaunchStats *)other)->seconds;
    return (a < b) - (a > b);
}

static Hash class_of(const Application *application, const LaunchStats *launches) {
    char *stem = application_stem(application, launches), *path = text_format("%s.json", stem);
    json_t *about = json_load_file(path, 0, NULL);
    const char *name = json_string_value(json_object_get(about, "class"));
    Hash hash = name ? hash_text(0, name) : launches->key;
    json_decref(about);
    free(path);
    free(stem);
    return hash;
}

// The first kind of each class stands for all of it. No argument is steady among several sizes.
static void merge_classes(Application *application) {
    Index by_class = {0};
    int kept = 0;
    for (int i = 0; i < application->count; i++) {
        Hash key = class_of(application, &application->kinds[i]);
        if (index_get(&by_class, key) < 0) {
            index_put(&by_class, key, kept);
            application->kinds[kept++] = application->kinds[i];
            continue;
        }
        LaunchStats *first = &application->kinds[index_get(&by_class, key)];
        first->seconds += application->kinds[i].seconds;
        first->has_offsets |= application->kinds[i].has_offsets;
        memset(first->steady, false, sizeof first->steady);
    }
    application->count = kept;
    index_release(&by_class);
}

// The longest launch of each kind is counted as an average one, since it may include the compile.
static void rank_launches(Application *application) {
    LaunchRanking ranking = {.application = application};
    read_times(application, "plain", count_launch, &ranking);
    index_release(&ranking.by_key);
    for (LaunchStats *launches = application->kinds;
         launches < application->kinds + application->count; launches++) {
        launches->typical = launches->seconds;
        if (launches->count <= 1)
            continue;
        double seconds =
            (launches->seconds - launches->longest) * launches->count / (launches->count - 1);
        application->seconds += seconds - launches->seconds;
        launches->seconds = seconds;
        launches->typical = seconds / launches->count;
    }
    if (!application->count)
        return;
    qsort(application->kinds, (size_t)application->count, sizeof(LaunchStats), by_seconds);
    merge_classes(application);
    qsort(application->kinds, (size_t)application->count, sizeof(LaunchStats), by_seconds);
}

bool application_calibrate(Application *application, const ClOptions *options, Error *error) {
    progress_phase("timing the application's kernels");
    application->folder = folder_make_temporary(error);
    if (!application->folder)
        return false;
    runner_init(&application->runner, &options->workloads, options->root, options->scratch, 1,
                false);
    if (!make_executable(application, "plain", NULL, &application->plain, error))
        return false;
    if (!make_executable(application, "rerun", NULL, &application->rerun, error))
        return false;
    if (!runner_calibrate(&application->runner, &application->plain, NULL, error))
        return false;
    application->runner.baseline = &application->rerun;
    rank_launches(application);
    char *loaded = path_join(application->folder, "plain/loaded");
    bool seen = file_exists(loaded);
    free(loaded);
    if (application->count)
        return true;
    error_set(error, ERROR_PROJECT,
              seen ? "the application launches no OpenCL kernel: %s"
                   : "the application never loads honecc's OpenCL layer: %s",
              options->workloads.commands.items[0]);
    return error_note(error, seen ? "See that it has not fallen back to code for the host."
                                  : "It must use OpenCL, through a loader that knows layers: "
                                    "ocl-icd-libopencl1 2.3 or later.\n"
                                    "  `ldd APP` shows which libOpenCL it gets.");
}

void application_release(Application *application) {
    if (application->folder)
        file_remove(application->folder);
    free(application->folder);
    free(application->kinds);
    executable_release(&application->plain);
    executable_release(&application->rerun);
    runner_release(&application->runner);
}

char *application_stem(const Application *application, const LaunchStats *launches) {
    return text_format("%s/plain/" HASH_FORMAT, application->folder, launches->key);
}

bool application_trace(const Application *application, CallTrace *calls, Error *error) {
    Executable traced = {0};
    Fault fault = {0};
    char *folder = path_join(application->folder, "calls");
    executable_add_overlay(&traced, application->folder, application->folder);
    strings_adopt(&traced.environment, text_format(CALLS_VARIABLE "=%s", folder));
    bool done = folder_make(folder, error) && layer_environment(NULL, &traced.environment, error);
    double started = clock_now();
    if (done)
        done = runner_try(&application->runner, &traced, capture_slack, &fault, error);
    calls->seconds = clock_now() - started;
    if (done && fault.rejection)
        done = compare_baseline_failed(&fault, error);
    if (done)
        done = trace_read(folder, NULL, &calls->trace, error);
    executable_release(&traced);
    free(folder);
    return done;
}

bool application_capture(const Application *application, Error *error) {
    Fault fault;
    progress_phase("capturing their launches");
    if (!runner_try(&application->runner, &application->plain, capture_slack, &fault, error))
        return false;
    if (fault.rejection)
        return compare_baseline_failed(&fault, error);
    return true;
}

double application_final_seconds(const Application *application) {
    return (2 * LEAST_FINAL_ROUNDS + 2) * (runner_seconds(&application->runner) + 0.02);
}

// The final measurement times the kernels as well as the whole application.
typedef struct {
    const Application *application;
    PairSource whole;
    Sample kernels; // the log gain in the kernels' time, for each pair
    double seconds; // of the kernels in the run that is being read
    int swapped;    // launches that took a tuned variant
} KernelTiming;

static void add_launch(void *context, Hash key, double seconds, bool swapped,
                       char *digests) { // NOLINT(readability-non-const-parameter)
    KernelTiming *timing = context;
    (void)key;
    (void)digests;
    timing->seconds += seconds;
    timing->swapped += swapped;
}

// Returns the kernels' time in one side's runs since the last call.
static double take_kernel_seconds(KernelTiming *timing, const char *side) {
    timing->seconds = 1e-9;
    read_times(timing->application, side, add_launch, timing);
    return timing->seconds;
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    KernelTiming *timing = context;
    if (!timing->whole.run(timing->whole.context, workload, pair, error))
        return false;
    double plain = take_kernel_seconds(timing, "plain");
    double tuned = take_kernel_seconds(timing, "tuned");
    sample_add(&timing->kernels, log(plain / tuned));
    return true;
}

static bool warm_up_and_compare(KernelTiming *timing, const char *recipe, double seconds,
                                Comparison *comparison, Error *error) {
    *comparison = (Comparison){.faulty = SIDE_B};
    Executable waiting = {0};
    strings_add(&waiting.environment, WAIT_VARIABLE "=1");
    bool done = make_executable(timing->application, "tuned", recipe, &waiting, error);
    if (done)
        done = runner_try(&timing->application->runner, &waiting, warm_up_slack, &comparison->fault,
                          error);
    executable_release(&waiting);
    if (!done)
        return false;
    if (comparison->fault.rejection)
        return true;
    // The times of the runs so far are discarded.
    take_kernel_seconds(timing, "plain");
    take_kernel_seconds(timing, "tuned");
    PairSource source = {.run = run_pair, .context = timing, .workload_count = 1};
    if (!compare_measure(&source, (StopRule){.seconds = seconds, .precision = precision},
                         comparison, error))
        return false;
    if (comparison->fault.rejection && comparison->faulty == SIDE_A)
        return compare_baseline_failed(&comparison->fault, error);
    return true;
}

static FinalistOutcome fill_result(const KernelTiming *timing, const Comparison *comparison,
                                   ClResult *result) {
    if (comparison->fault.rejection) {
        snprintf(result->detail, sizeof result->detail,
                 "the application behaves differently with them: %s", comparison->fault.detail);
        return FINALIST_INVALID;
    }
    double mean = timing->kernels.mean, radius = sample_radius(&timing->kernels);
    result->application = comparison->interval;
    result->shown = comparison->shown;
    result->kernels =
        (Interval){.gain = exp(mean), .low = exp(mean - radius), .high = exp(mean + radius)};
    if (!timing->swapped) {
        snprintf(result->detail, sizeof result->detail,
                 "none of the application's launches uses them");
        return FINALIST_NONE;
    }
    if (result->application.high < 1) {
        snprintf(result->detail, sizeof result->detail,
                 "the whole application is slower with them");
        return FINALIST_SLOWS_WORKLOAD;
    }
    bool may_lose = result->application.gain < least_application_gain;
    if (result->application.low <= 1 && (result->kernels.low <= 1 || may_lose)) {
        snprintf(result->detail, sizeof result->detail,
                 "within the application they gain nothing that can be measured");
        return FINALIST_NOT_SIGNIFICANT;
    }
    result->basis = result->application.low > 1 ? BASIS_APPLICATION : BASIS_KERNELS;
    return FINALIST_CONFIRMED;
}

bool application_final_measure(const Application *application, const char *recipe, double seconds,
                               ClResult *result, FinalistOutcome *outcome, Error *error) {
    progress_phase("measuring the whole application");
    Executable tuned = {0};
    PairRun pair_run = {.runner = &application->runner,
                        .sides = {&application->plain, &tuned},
                        .mode = {.method = METHOD_ALTERNATING},
                        .random = {(uint64_t)(1e9 * application->seconds)}};
    KernelTiming timing = {.application = application, .whole = pair_run_source(&pair_run)};
    Comparison comparison;
    bool done = make_executable(application, "tuned", recipe, &tuned, error);
    if (done)
        done = warm_up_and_compare(&timing, recipe, seconds, &comparison, error);
    if (done)
        *outcome = fill_result(&timing, &comparison, result);
    executable_release(&tuned);
    return done;
}
