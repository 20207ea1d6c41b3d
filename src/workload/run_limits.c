#include "workload/run_limits.h"

#include <math.h>

// A candidate may take LIMIT_FACTOR times the baseline's time, memory and output, plus a margin.
enum { LIMIT_FACTOR = 4, MARGIN_SECONDS = 2, MARGIN_MEMORY = 256 << 20, MARGIN_WRITTEN = 32 << 20 };

ProcessLimits run_limits_initial(void) {
    return (ProcessLimits){.written = (size_t)4 << 30};
}

void run_limits_widen(ProcessLimits *limits, const Run *run) {
    const Outcome *own = &run->outcome, *preparation = &run->preparation;
    double seconds =
        (double)LIMIT_FACTOR * (own->wall + preparation->wall) + (double)MARGIN_SECONDS;
    size_t memory = LIMIT_FACTOR * (own->memory + preparation->memory) + MARGIN_MEMORY;
    size_t written = LIMIT_FACTOR * (own->written + preparation->written) + MARGIN_WRITTEN;
    limits->seconds = fmax(limits->seconds, seconds);
    if (memory > limits->memory)
        limits->memory = memory;
    if (written > limits->written)
        limits->written = written;
}

ProcessLimits run_limits_scale(ProcessLimits limits, double factor) {
    return (ProcessLimits){.seconds = limits.seconds * factor,
                           .memory = limits.memory * (size_t)factor,
                           .written = limits.written * (size_t)factor};
}
