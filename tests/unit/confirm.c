// The rule for trying another finalist, on simulated subjects.
#include "search/confirm.h"

#include "unit.h"
#include "util/memory.h"

enum { MOST = 8 };

// A subject whose finalists have given outcomes.
typedef struct {
    FinalistOutcome outcomes[MOST + 1]; // FINALIST_NONE where they run out
    int failing_measurement;            // from 1; 0 for none
    int measured, dropped;
} Script;

static bool prepare(void *self, bool *found, Error *error) {
    (void)error;
    const Script *script = self;
    *found = script->outcomes[script->measured] != FINALIST_NONE;
    return true;
}

static bool measure(void *self, FinalistOutcome *outcome, Error *error) {
    Script *script = self;
    *outcome = script->outcomes[script->measured++];
    if (script->measured == script->failing_measurement)
        return error_set(error, ERROR_PROJECT, "the baseline fails");
    return true;
}

static bool drop(void *self, FinalistOutcome outcome, Error *error) {
    (void)error;
    Script *script = self;
    assert_int_equal(outcome, script->outcomes[script->dropped]);
    script->dropped++;
    return true;
}

static Finalists finalists_of(Script *script, int most) {
    return (Finalists){
        .self = script, .most = most, .prepare = prepare, .measure = measure, .drop = drop};
}

static FinalistOutcome run(Script *script, int most) {
    Finalists finalists = finalists_of(script, most);
    FinalistOutcome outcome;
    assert_true(confirm_finalists(&finalists, &outcome, &(Error){0}));
    return outcome;
}

TEST(the_first_confirmed_finalist_wins_and_is_not_dropped) {
    Script script = {.outcomes = {FINALIST_CONFIRMED, FINALIST_CONFIRMED}};
    assert_int_equal(run(&script, MOST), FINALIST_CONFIRMED);
    assert_int_equal(script.measured, 1);
    assert_int_equal(script.dropped, 0);
}

TEST(a_noisy_failure_allows_no_other_finalist) {
    const FinalistOutcome noisy[] = {FINALIST_NOT_SIGNIFICANT, FINALIST_SLOWS_WORKLOAD};
    for (int i = 0; i < COUNT(noisy); i++) {
        Script script = {.outcomes = {FINALIST_INVALID, noisy[i], FINALIST_CONFIRMED}};
        assert_int_equal(run(&script, MOST), noisy[i]);
        assert_int_equal(script.measured, 2);
        assert_int_equal(script.dropped, 2);
    }
}

TEST(other_failures_give_way_to_the_next_finalist) {
    Script script = {.outcomes = {FINALIST_INVALID, FINALIST_OVER_LIMIT, FINALIST_NOT_SMALLER,
                                  FINALIST_CONFIRMED}};
    assert_int_equal(run(&script, MOST), FINALIST_CONFIRMED);
    assert_int_equal(script.dropped, 3);
}

TEST(no_more_finalists_are_tried_than_the_subject_allows_or_has) {
    Script limited = {.outcomes = {FINALIST_INVALID, FINALIST_OVER_LIMIT, FINALIST_CONFIRMED}};
    assert_int_equal(run(&limited, 2), FINALIST_OVER_LIMIT);
    Script exhausted = {.outcomes = {FINALIST_INVALID}};
    assert_int_equal(run(&exhausted, MOST), FINALIST_NONE);
    assert_int_equal(exhausted.measured, 1);
}

TEST(an_error_ends_the_confirmation) {
    Script script = {.outcomes = {FINALIST_INVALID, FINALIST_CONFIRMED}, .failing_measurement = 1};
    Finalists finalists = finalists_of(&script, MOST);
    FinalistOutcome outcome;
    assert_false(confirm_finalists(&finalists, &outcome, &(Error){0}));
    assert_int_equal(script.measured, 1);
    assert_int_equal(script.dropped, 0);
}

static bool always_prepare(void *self, bool *found, Error *error) {
    (void)self;
    (void)error;
    *found = true;
    return true;
}

// Half of the finalists are invalid. The others gain nothing, and pass one time in twenty.
static bool measure_by_chance(void *self, FinalistOutcome *outcome, Error *error) {
    (void)error;
    if (random_below(self, 2))
        *outcome = FINALIST_INVALID;
    else
        *outcome = random_below(self, 20) ? FINALIST_NOT_SIGNIFICANT : FINALIST_CONFIRMED;
    return true;
}

// Going on after every failure would confirm 1 - 0.975^8 = 18% of the time.
TEST(many_finalists_make_no_more_false_gains_than_one) {
    enum { REPEATS = 10000 };
    Random random = {1};
    Finalists finalists = {
        .self = &random, .most = MOST, .prepare = always_prepare, .measure = measure_by_chance};
    int confirmed = 0;
    for (int i = 0; i < REPEATS; i++) {
        FinalistOutcome outcome;
        assert_true(confirm_finalists(&finalists, &outcome, &(Error){0}));
        confirmed += outcome == FINALIST_CONFIRMED;
    }
    assert_in_range(confirmed, REPEATS * 4 / 100, REPEATS * 6 / 100);
}

RUN_TESTS(CASE(the_first_confirmed_finalist_wins_and_is_not_dropped),
          CASE(a_noisy_failure_allows_no_other_finalist),
          CASE(other_failures_give_way_to_the_next_finalist),
          CASE(no_more_finalists_are_tried_than_the_subject_allows_or_has),
          CASE(an_error_ends_the_confirmation),
          CASE(many_finalists_make_no_more_false_gains_than_one))
