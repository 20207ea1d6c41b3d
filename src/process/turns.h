// Lets two jobs take turns on the whole machine.
//
// The clock is divided into short slots. One job runs in the even ones and the other in the odd
// ones, so their supervisors need not know of each other. It uses no heap, as a supervisor needs.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum { TURN_ALWAYS, TURN_EVEN, TURN_ODD } Turn;

// The caller sets the first two members.
typedef struct {
    Turn turn;
    pid_t process; // its process group is paused, and a process that leaves the group is not
    bool paused;
    double paused_at, earlier_pauses;
} Turns;

// Pauses or resumes the job, as the current slot asks. Returns the seconds until it must be called
// again, which are INFINITY for TURN_ALWAYS.
double turns_follow(Turns *turns);

// Returns how long the job has been paused in all.
double turns_paused_seconds(const Turns *turns);
