#include "opencl/dry_run.h"

#include "util/cancel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A dry run stands for a real launch if it takes at least this share of its time.
static const double least_share = 0.9;
static const double check_seconds = 2;
enum { MOST_PAIRS = 8 };

// Returns the kind of each argument, or NULL if one is an image or a sampler.
static char *kinds_of(const KernelAnalysis *analysis) {
    Buffer kinds = {0};
    for (int i = 0; i < analysis->count; i++) {
        const KernelParameter *parameter = &analysis->parameters[i];
        bool is_written = parameter->kind == ARGUMENT_BUFFER && !parameter->read_only;
        buffer_format(&kinds, "%c", is_written ? WRITTEN_BUFFER : parameter->kind);
    }
    if (!strchr(buffer_text(&kinds), ARGUMENT_IMAGE) &&
        !strchr(buffer_text(&kinds), ARGUMENT_SAMPLER))
        return buffer_take(&kinds);
    buffer_release(&kinds);
    return NULL;
}

// A kernel whose loops or addresses depend on its data may be quicker on zeros, or never end. Noise
// only adds time, so the least times are compared.
static bool compare_with_zeros(DeviceClient *client, const Variant *variant, bool *is_alike,
                               Error *error) {
    double real = INFINITY, dry = INFINITY, deadline = clock_now() + check_seconds;
    for (int pairs = 1;; pairs++) {
        double started = clock_now(), seconds;
        Fault fault;
        if (!device_client_launch(client, &(int){0}, variant, &seconds, &fault, error))
            return false;
        if (fault.rejection)
            return true;
        real = fmin(real, seconds);
        double timeout = 3 * (clock_now() - started) + check_seconds;
        if (!device_client_time_on_zeros(client, variant, timeout, &seconds, error))
            return false;
        dry = fmin(dry, seconds);
        bool is_last = pairs == MOST_PAIRS || dry <= 0 || clock_now() > deadline;
        *is_alike = dry >= least_share * real && (is_last || pairs > 1);
        if (is_last || *is_alike)
            return true;
    }
}

bool dry_run_check(DeviceClient *client, const KernelAnalysis *analysis, const Variant *variant,
                   char **kinds, Error *error) {
    *kinds = kinds_of(analysis);
    bool is_alike = false;
    bool done = !*kinds || compare_with_zeros(client, variant, &is_alike, error);
    if (!is_alike) {
        free(*kinds);
        *kinds = NULL;
    }
    return done;
}
