// Virtual machines often lack a counter of instructions, but the same code counts page faults
// anywhere.
#include "measure/perf_counter.h"

#include "process/process.h"
#include "unit.h"

static double faults_of(const char *command) {
    Outcome outcome;
    Error error;
    int counter = counter_open(COUNTER_PAGE_FAULTS);
    assert_true(process_run(&(Job){.argv = SHELL(command)}, &outcome, &error));
    assert_int_equal(outcome.status, 0);
    return counter_close(counter);
}

TEST(a_counter_takes_in_every_program_that_a_job_starts) {
    if (!counter_exists(COUNTER_PAGE_FAULTS)) {
        print_message("this machine lends no counters\n");
        skip();
    }
    double one = faults_of("/bin/true; :");
    double many = faults_of("for i in 1 2 3 4 5 6 7 8 9 10; do /bin/true; done; :");
    assert_true(one > 10);
    assert_true(many > 3 * one);
    assert_true(many < 10 * one);
}

RUN_TESTS(CASE(a_counter_takes_in_every_program_that_a_job_starts))
