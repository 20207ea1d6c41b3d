#include "util/cancel.h"

#include "util/memory.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>

static atomic_int caught_signal;
static int signal_event = -1;
static _Atomic double phase_deadline = INFINITY;

double clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void on_signal(int number) {
    int saved = errno;
    caught_signal = number;
    eventfd_write(signal_event, 1);
    errno = saved;
}

void cancel_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    signal_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (int i = 0; i < COUNT(numbers); i++) {
        struct sigaction action = {.sa_handler = on_signal}, before;
        sigaction(numbers[i], NULL, &before);
        bool under_nohup = numbers[i] == SIGHUP && before.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(numbers[i], &action, NULL);
    }
}

int cancel_signal(void) {
    return caught_signal;
}

int cancel_descriptor(void) {
    return signal_event;
}

void cancel_at(double deadline) {
    phase_deadline = deadline;
}

double cancel_deadline(void) {
    return phase_deadline;
}

bool cancel_check(Error *error) {
    if (caught_signal)
        return error_set(error, ERROR_INTERRUPTED, "interrupted");
    if (clock_now() >= phase_deadline)
        return error_set(error, ERROR_DEADLINE, "the time is up");
    return true;
}
