#include "util/cancel.h"

#include "util/memory.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>

static atomic_int caught;
static int bell = -1;
static _Atomic double phase_deadline = INFINITY;

double clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void on_signal(int number) {
    int saved = errno;
    caught = number;
    eventfd_write(bell, 1);
    errno = saved;
}

void cancel_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (int i = 0; i < COUNT(numbers); i++) {
        struct sigaction action = {.sa_handler = on_signal}, before;
        sigaction(numbers[i], NULL, &before);
        bool under_nohup = numbers[i] == SIGHUP && before.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(numbers[i], &action, NULL);
    }
}

int cancel_signal(void) {
    return caught;
}

int cancel_descriptor(void) {
    return bell;
}

void cancel_at(double deadline) {
    phase_deadline = deadline;
}

double cancel_deadline(void) {
    return phase_deadline;
}

bool cancel_check(Error *error) {
    if (caught)
        return error_set(error, ERROR_INTERRUPTED, "interrupted");
    if (clock_now() >= phase_deadline)
        return error_set(error, ERROR_DEADLINE, "the time is up");
    return true;
}
