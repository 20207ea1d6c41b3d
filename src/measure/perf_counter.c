#include "measure/perf_counter.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

// Children inherit the counter switched off, and an exec switches theirs on.
int counter_open(CounterKind kind) {
    bool instructions = kind == COUNTER_INSTRUCTIONS;
    struct perf_event_attr wanted = {
        .size = sizeof wanted,
        .type = instructions ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = instructions ? (int)PERF_COUNT_HW_INSTRUCTIONS : (int)PERF_COUNT_SW_PAGE_FAULTS,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return (int)syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

double counter_close(int counter) {
    uint64_t count = 0;
    bool known = read(counter, &count, sizeof count) == sizeof count;
    close(counter);
    return known ? (double)count : 0;
}

bool counter_exists(CounterKind kind) {
    int counter = counter_open(kind);
    if (counter < 0)
        return false;
    return close(counter) == 0;
}
