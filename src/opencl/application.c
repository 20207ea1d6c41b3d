#include "opencl/application.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_USAGES = 4096 };
// A capture writes far more than the application does, and a variant is compiled at its first
// launch.
static const double capture_slack = 256, warming_slack = 20, precision = 0.01;

bool application_environment(const char *recipe, Strings *environment, Error *error) {
    char *layer = opencl_part("libhonecc-layer.so", error);
    const char *others = getenv("OPENCL_LAYERS");
    if (!layer)
        return false;
    bool more = others && *others && !strstr(others, layer);
    strings_adopt(environment,
                  text_format("OPENCL_LAYERS=%s%s%s", layer, more ? ":" : "", more ? others : ""));
    strings_adopt(environment, text_format(KERNELS_VARIABLE "=%s", recipe ? recipe : ""));
    // PyOpenCL would hand the driver binaries from a cache of its own.
    strings_add(environment, "PYOPENCL_NO_CACHE=1");
    free(layer);
    return true;
}

static bool make_executable(const Application *host, const char *side, const char *recipe,
                            Executable *executable, Error *error) {
    // What the layer notes there is not the application's output.
    executable_swap(executable, host->folder, host->folder);
    strings_adopt(&executable->environment,
                  text_format(NOTES_VARIABLE "=%s/%s", host->folder, side));
    return folder_make(strchr(executable->environment.items[0], '=') + 1, error) &&
           application_environment(recipe, &executable->environment, error);
}

typedef void TakeLaunch(void *context, Hash key, double seconds, bool swapped, char *digests);

// Reads the times that one side has noted, and removes them.
static void read_times(const Application *host, const char *side, TakeLaunch *take, void *context) {
    char *path = text_format("%s/%s/times", host->folder, side), *line = NULL;
    FILE *file = fopen(path, "re");
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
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
    Application *host;
    Index by_key;
} Ranking;

static void take_usage(void *context, Hash key, double seconds, bool swapped, char *digests) {
    Ranking *ranking = context;
    Application *host = ranking->host;
    (void)swapped;
    host->seconds += seconds;
    if (index_get(&ranking->by_key, key) < 0 && host->count < MOST_USAGES) {
        index_put(&ranking->by_key, key, host->count);
        APPEND(host->usages, host->count)->key = key;
    }
    if (index_get(&ranking->by_key, key) < 0)
        return;
    LaunchStats *usage = &host->usages[index_get(&ranking->by_key, key)];
    for (int i = 0; i < MOST_ARGUMENTS && *digests == ' '; i++) {
        unsigned digest = (unsigned)strtoul(digests, &digests, 16);
        usage->steady[i] = !usage->count || (usage->steady[i] && digest == usage->digests[i]);
        usage->digests[i] = digest;
    }
    usage->count++;
    usage->seconds += seconds;
    usage->longest = fmax(usage->longest, seconds);
}

static int by_seconds(const void *one, const void *other) {
    double a = ((const LaunchStats *)one)->seconds, b = ((const LaunchStats *)other)->seconds;
    return (a < b) - (a > b);
}

// The longest launch of each kind may hold its compile.
static void rank(Application *host) {
    Ranking ranking = {host};
    read_times(host, "plain", take_usage, &ranking);
    index_release(&ranking.by_key);
    for (LaunchStats *usage = host->usages; usage < host->usages + host->count; usage++) {
        double seconds = usage->count > 1
                             ? (usage->seconds - usage->longest) * usage->count / (usage->count - 1)
                             : usage->seconds;
        host->seconds += seconds - usage->seconds;
        usage->seconds = seconds;
    }
    if (host->count)
        qsort(host->usages, (size_t)host->count, sizeof(LaunchStats), by_seconds);
}

bool application_calibrate(Application *host, const ClOptions *cl_options, Error *error) {
    progress_phase("timing the application's kernels");
    host->folder = folder_make_temporary(error);
    if (!host->folder)
        return false;
    runner_init(&host->runner, &cl_options->workloads, cl_options->root, cl_options->scratch, 1,
                false);
    if (!make_executable(host, "plain", NULL, &host->plain, error) ||
        !make_executable(host, "rerun", NULL, &host->rerun, error) ||
        !runner_calibrate(&host->runner, &host->plain, NULL, error))
        return false;
    host->runner.baseline = &host->rerun;
    rank(host);
    char *loaded = path_join(host->folder, "plain/loaded");
    bool seen = file_exists(loaded);
    free(loaded);
    if (host->count)
        return true;
    error_set(error, ERROR_PROJECT,
              seen ? "the application launches no OpenCL kernel: %s"
                   : "the application never loads honecc's OpenCL layer: %s",
              cl_options->workloads.commands.items[0]);
    return error_note(error, seen ? "See that it has not fallen back to code for the host."
                                  : "It must use OpenCL, through a loader that knows layers: "
                                    "ocl-icd-libopencl1 2.3 or later.\n"
                                    "  `ldd APP` shows which libOpenCL it gets.");
}

void application_release(Application *host) {
    if (host->folder)
        file_remove(host->folder);
    free(host->folder);
    free(host->usages);
    executable_release(&host->plain);
    executable_release(&host->rerun);
    runner_release(&host->runner);
}

char *application_stem(const Application *host, const LaunchStats *usage) {
    return text_format("%s/plain/" HASH_FORMAT, host->folder, usage->key);
}

bool application_capture(const Application *host, Error *error) {
    Fault fault;
    progress_phase("capturing their launches");
    return runner_try(&host->runner, &host->plain, capture_slack, &fault, error) &&
           (!fault.rejection || compare_baseline_failed(&fault, error));
}

double application_final_seconds(const Application *host) {
    return (2 * LEAST_CLAIM_ROUNDS + 2) * (runner_seconds(&host->runner) + 0.02);
}

typedef struct {
    const Application *host;
    PairSource match;
    Sample kernels; // log gains
    double seconds;
    int swapped;
} Claim;

static void take_time(void *context, Hash key, double seconds, bool swapped,
                      char *digests) { // NOLINT(readability-non-const-parameter)
    Claim *claim = context;
    (void)key;
    (void)digests;
    claim->seconds += seconds;
    claim->swapped += swapped;
}

static double kernel_seconds(Claim *claim, const char *side) {
    claim->seconds = 1e-9;
    read_times(claim->host, side, take_time, claim);
    return claim->seconds;
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    Claim *claim = context;
    if (!claim->match.run(claim->match.context, workload, pair, error))
        return false;
    double plain = kernel_seconds(claim, "plain");
    sample_add(&claim->kernels, log(plain / kernel_seconds(claim, "tuned")));
    return true;
}

static void judge(const Claim *claim, const Comparison *verdict, ClResult *result) {
    double mean = claim->kernels.mean, radius = sample_radius(&claim->kernels);
    if (verdict->fault.rejection) {
        snprintf(result->detail, sizeof result->detail,
                 "the application behaves differently with them: %s", verdict->fault.detail);
        return;
    }
    result->application = (ClInterval){verdict->gain, verdict->low, verdict->high};
    result->shown = verdict->shown;
    result->kernels = (ClInterval){exp(mean), exp(mean - radius), exp(mean + radius)};
    if (!claim->swapped)
        snprintf(result->detail, sizeof result->detail,
                 "no launch of the application's takes them");
    else if (verdict->high < 1)
        snprintf(result->detail, sizeof result->detail,
                 "the whole application is slower with them, since it has more to build");
    else if (verdict->low <= 1 && result->kernels.low <= 1)
        snprintf(result->detail, sizeof result->detail,
                 "within the application they gain nothing that can be measured");
    else
        result->basis = verdict->low > 1 ? BASIS_APPLICATION : BASIS_KERNELS;
}

bool application_final_measure(const Application *host, const char *recipe, double seconds,
                               ClResult *result, Error *error) {
    progress_phase("measuring the whole application");
    Executable tuned = {0};
    PairRun pair_run = {&host->runner,
                        {&host->plain, &tuned},
                        {METHOD_ALTERNATING},
                        .random = {(uint64_t)(1e9 * host->seconds)}};
    Claim claim = {host, pair_run_match(&pair_run)};
    Comparison verdict = {.faulty = SIDE_B};
    bool done = make_executable(host, "tuned", recipe, &tuned, error) &&
                runner_try(&host->runner, &tuned, warming_slack, &verdict.fault, error);
    kernel_seconds(&claim, "plain");
    kernel_seconds(&claim, "tuned");
    done = done &&
           (verdict.fault.rejection ||
            compare_measure(&(PairSource){run_pair, &claim, 1}, (StopRule){seconds, precision},
                            &verdict, error)) &&
           (!verdict.fault.rejection || verdict.faulty == SIDE_B ||
            compare_baseline_failed(&verdict.fault, error));
    if (done)
        judge(&claim, &verdict, result);
    executable_release(&tuned);
    return done;
}
