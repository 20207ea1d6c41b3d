#include "process/turns.h"

#include "util/cancel.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

// A slot is short beside the changes in a machine's speed, and long beside the time that a job
// needs to fill the caches again.
static const double slot_seconds = 0.02;

// The group is looked up each time, since honecc-peak moves to that of its command.
static void signal_group(pid_t process, int signal_number) {
    pid_t group = getpgid(process);
    if (group > 0 && group != getpgrp())
        kill(-group, signal_number);
}

double turns_follow(Turns *turns) {
    if (turns->turn == TURN_ALWAYS)
        return INFINITY;
    double now = clock_now();
    double slot = floor(now / slot_seconds);
    Turn current = fmod(slot, 2) == 0 ? TURN_EVEN : TURN_ODD;
    bool must_pause = current != turns->turn;
    if (must_pause != turns->paused) {
        turns->earlier_pauses = turns_paused_seconds(turns);
        turns->paused = must_pause;
        turns->paused_at = now;
        signal_group(turns->process, must_pause ? SIGSTOP : SIGCONT);
    }
    return fmax(0, (slot + 1) * slot_seconds - clock_now());
}

double turns_paused_seconds(const Turns *turns) {
    return turns->earlier_pauses + (turns->paused ? clock_now() - turns->paused_at : 0);
}
