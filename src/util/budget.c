#include "util/budget.h"

#include "util/cancel.h"

#include <math.h>
#include <stddef.h>

const BudgetShares budget_shares = {
    .likely_presets = 0.25,
    .other_presets = 0.06,
    .minimising = 0.15,
    .spare_finalists = 0.15,
    .paired_confirm = 0.08,
    .alternating_confirm = 0.2,
    .opencl_confirm = 0.15,
    .without_memory = 0.06,
    .not_allowed = 0.05,
    .promising_not_allowed = 0.15,
};

void budget_init(Budget *budget, double started, double seconds) {
    *budget = (Budget){.seconds = seconds, .started = started, .deadline = started + seconds};
}

double budget_spent(const Budget *budget) {
    return clock_now() - budget->started;
}

double budget_left(const Budget *budget) {
    return budget->deadline - clock_now();
}

static void begin_until(Budget *budget, const char *phase, double deadline) {
    budget->phase = phase;
    budget->phase_started = clock_now();
    cancel_at(deadline);
}

void budget_begin(Budget *budget, const char *phase) {
    begin_until(budget, phase, INFINITY);
}

void budget_begin_until_deadline(Budget *budget, const char *phase) {
    begin_until(budget, phase, budget->deadline);
}

void budget_begin_share(Budget *budget, const char *phase, double share) {
    begin_until(budget, phase, fmin(budget->deadline, clock_now() + share * budget->seconds));
}

void budget_begin_seconds(Budget *budget, const char *phase, double seconds) {
    begin_until(budget, phase, clock_now() + seconds);
}

void budget_end(Budget *budget) {
    cancel_at(INFINITY);
    Phases *phases = &budget->phases;
    if (phases->count < MOST_PHASES)
        phases->items[phases->count++] =
            (Phase){.name = budget->phase, .seconds = clock_now() - budget->phase_started};
    budget->phase = NULL;
}
