// The time that one command may take. A budget has one deadline, gives each phase its share, and
// records the seconds that each phase took.
#pragma once

// The shares of a budget that its phases may take at most. Those of the analyses are a column of
// their table, in analysis/analyses.c.
typedef struct {
    // These are shares of the search's time.
    double likely_presets; // the likely presets are tried until this much has passed
    double other_presets;  // the same for the remaining ones
    double minimising;     // removing the winner's decisions that gain nothing

    // These are shares of the whole budget, and the search ends early enough to leave them.
    double spare_finalists;       // trying the next best, if a check or a limit may reject the best
    double paired_confirm;        // the final measurement, if both sides run at the same time
    double alternating_confirm;   // the same, if they take turns
    double opencl_confirm;        // the same, for an OpenCL application
    double without_memory;        // measuring the winner without its memory decisions
    double not_allowed;           // measuring it with the decisions that are not allowed
    double promising_not_allowed; // the same, if one of them can lower much of the time
} BudgetShares;

extern const BudgetShares budget_shares;

enum { MOST_PHASES = 24 };

typedef struct {
    const char *name; // a static text
    double seconds;
} Phase;

typedef struct {
    Phase items[MOST_PHASES]; // in the order in which they ran
    int count;
} Phases;

typedef struct {
    double seconds;           // may be INFINITY
    double started, deadline; // times of clock_now()
    Phases phases;            // those that have ended
    const char *phase;        // the one that is running, or NULL
    double phase_started;
} Budget;

void budget_init(Budget *budget, double started, double seconds);

double budget_spent(const Budget *budget);

// The result is negative after the deadline.
double budget_left(const Budget *budget);

// Starts a phase that is never cancelled for its time. Phases do not nest.
void budget_begin(Budget *budget, const char *phase);

// These start a phase in which waiting for a child fails with ERROR_DEADLINE (util/cancel.h): at
// the deadline; after a share of the whole budget, or at the deadline if that comes first; and
// after a number of seconds, whatever the deadline.
void budget_begin_until_deadline(Budget *budget, const char *phase);
void budget_begin_share(Budget *budget, const char *phase, double share);
void budget_begin_seconds(Budget *budget, const char *phase, double seconds);

// Records the phase's seconds, and lifts its time limit.
void budget_end(Budget *budget);
