// A budget limits each phase, and records it.
#include "util/budget.h"

#include "unit.h"
#include "util/cancel.h"

#include <math.h>

TEST(a_phase_gets_its_share_of_the_whole_budget) {
    Budget budget;
    double before = clock_now();
    budget_init(&budget, before - 400, 1000);
    budget_begin_share(&budget, "quarter", 0.25);
    assert_true(before + 250 <= cancel_deadline() && cancel_deadline() <= clock_now() + 250);
    budget_end(&budget);
    assert_true(isinf(cancel_deadline()));
}

TEST(a_share_ends_at_the_deadline_at_the_latest) {
    Budget budget;
    budget_init(&budget, clock_now() - 900, 1000);
    budget_begin_share(&budget, "half", 0.5);
    assert_true(cancel_deadline() == budget.deadline);
    budget_end(&budget);
}

TEST(only_a_limited_phase_is_cancelled_after_the_deadline) {
    Budget budget;
    Error error;
    budget_init(&budget, clock_now() - 2, 1);
    budget_begin(&budget, "unlimited");
    assert_true(cancel_check(&error));
    budget_end(&budget);
    budget_begin_until_deadline(&budget, "limited");
    assert_false(cancel_check(&error));
    assert_int_equal(error.kind, ERROR_DEADLINE);
    budget_end(&budget);
    assert_int_equal(budget.phases.count, 2);
    assert_string_equal(budget.phases.items[1].name, "limited");
}

RUN_TESTS(CASE(a_phase_gets_its_share_of_the_whole_budget),
          CASE(a_share_ends_at_the_deadline_at_the_latest),
          CASE(only_a_limited_phase_is_cancelled_after_the_deadline))
