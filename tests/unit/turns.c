// Jobs that take turns.
#include "process/process.h"

#include "unit.h"
#include "util/cancel.h"

// A timer runs on while its process is paused, so about half of the sleep lies in the job's turns.
TEST(the_wall_time_of_a_job_is_that_of_its_own_turns) {
    Outcome outcome;
    Error error;
    double started = clock_now();
    assert_true(
        process_run(&(Job){.argv = SHELL("sleep 0.4"), .turn = TURN_ODD}, &outcome, &error));
    assert_int_equal(outcome.status, 0);
    assert_true(outcome.wall > 0.05 && outcome.wall < 0.8 * (clock_now() - started));
}

TEST(a_job_that_takes_turns_still_ends_at_its_limit) {
    Job job = {.argv = SHELL("sleep 60"), .turn = TURN_EVEN, .limits.seconds = 0.05};
    Outcome outcome;
    Error error;
    assert_true(process_run(&job, &outcome, &error));
    assert_int_equal(outcome.ending, ENDED_TIME);
}

RUN_TESTS(CASE(the_wall_time_of_a_job_is_that_of_its_own_turns),
          CASE(a_job_that_takes_turns_still_ends_at_its_limit))
