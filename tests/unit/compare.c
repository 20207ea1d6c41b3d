// The comparison of two programs, on a simulated clock.
#include "stats/compare.h"

#include "unit.h"
#include "util/random.h"

#include <math.h>

enum { REPEATS = 2000 };

typedef struct {
    Random random;
    double gains[MOST_WORKLOADS]; // the truth, for each workload
    double noise;
    double accidents;             // the chance that a run takes half as long again
    double wall_gain, wall_noise; // set if the costs are the CPU times of several threads
    int pairs, failing_pair;
} Machine;

static bool simulate(void *context, int workload, Pair *pair, Error *error) {
    (void)error;
    Machine *machine = context;
    double drift = exp(0.3 * random_normal(&machine->random));
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        double luck = exp(machine->noise * M_SQRT1_2 * random_normal(&machine->random));
        pair->costs[side] =
            0.5 * drift * luck * (random_unit(&machine->random) < machine->accidents ? 1.5 : 1);
    }
    if (machine->wall_gain > 0) {
        double luck = exp(machine->wall_noise * random_normal(&machine->random));
        pair->walls[SIDE_A] = pair->costs[SIDE_A] / 2;
        pair->walls[SIDE_B] = pair->costs[SIDE_B] / 2 * luck / machine->wall_gain;
    }
    pair->costs[SIDE_B] /= machine->gains[workload];
    pair->seconds = 1;
    if (++machine->pairs == machine->failing_pair)
        *pair = (Pair){.fault.rejection = REJECTED_OUTPUT, .faulty = SIDE_B};
    return true;
}

static Comparison measure(Machine *machine, int workloads, StopRule stop_rule) {
    Comparison comparison;
    Error error;
    assert_true(compare_measure(
        &(PairSource){.run = simulate, .context = machine, .workload_count = workloads}, stop_rule,
        &comparison, &error));
    return comparison;
}

static int count_wins(Machine *machine) {
    int wins = 0;
    for (int i = 0; i < REPEATS; i++) {
        Comparison comparison;
        Error error;
        bool won;
        assert_true(compare_race(
            &(PairSource){.run = simulate, .context = machine, .workload_count = 1},
            (Noise){.squares = pow(machine->noise, 2), .freedom = 1}, &comparison, &won, &error));
        wins += won;
    }
    return wins;
}

TEST(equal_programs_are_rarely_called_different_however_often_it_looks) {
    const Machine machines[] = {
        {.noise = 0.006}, {.noise = 0.15}, {.noise = 0.05, .accidents = 0.1}};
    for (int m = 0; m < 3; m++) {
        Machine machine = machines[m];
        machine.gains[0] = 1;
        int alarms = 0;
        for (int i = 0; i < REPEATS; i++) {
            Comparison comparison =
                measure(&machine, 1, (StopRule){.seconds = 300, .when_clear = true});
            alarms += comparison.interval.low > 1 || comparison.interval.high < 1;
        }
        print_message("noise %g, accidents %g: %d false alarms in %d\n", machine.noise,
                      machine.accidents, alarms, REPEATS);
        assert_in_range(alarms, 0, REPEATS / 20);
    }
}

TEST(the_interval_holds_the_true_gain_and_finds_two_percent) {
    Machine machine = {.gains = {1.02}, .noise = 0.008};
    int held = 0, found = 0;
    for (int i = 0; i < REPEATS; i++) {
        Comparison comparison = measure(&machine, 1, (StopRule){.seconds = 18, .when_clear = true});
        held += comparison.interval.low <= 1.02 && 1.02 <= comparison.interval.high;
        found += comparison.interval.low > 1;
    }
    assert_in_range(held, REPEATS * 95 / 100, REPEATS);
    assert_in_range(found, REPEATS * 9 / 10, REPEATS);
}

// At the end of the interval, the test martingale must stand at exactly 1 / alpha.
TEST(the_radius_is_where_the_martingale_reaches_twenty) {
    const double values[] = {0.3, -1.2, 0.8, 2.1, 0.05, -0.4, 1.7};
    const double n = 7, precision = 0.25;
    Sample sample = {0};
    for (int i = 0; i < 7; i++)
        sample_add(&sample, values[i]);
    double end = sample.mean + sample_radius(&sample), sum = 0, squares = 0;
    for (int i = 0; i < 7; i++) {
        sum += values[i] - end;
        squares += pow(values[i] - end, 2);
    }
    double scaled = (n + precision) * squares;
    assert_near(sqrt(precision / (n + precision)) * pow(scaled / (scaled - sum * sum), n / 2), 20,
                1e-4);
}

TEST(a_measurement_keeps_to_its_time) {
    Machine machine = {.gains = {1}, .noise = 0.1};
    assert_int_equal(measure(&machine, 1, (StopRule){.seconds = 14.5}).rounds.count, 14);
    assert_int_equal(measure(&machine, 1, (StopRule){0}).rounds.count, LEAST_FINAL_ROUNDS);
}

TEST(a_clear_loser_is_dropped_after_one_pair) {
    Machine machine = {.gains = {0.95}, .noise = 0.006};
    assert_int_equal(count_wins(&machine), 0);
    assert_int_equal(machine.pairs, REPEATS);
}

TEST(a_race_is_won_by_the_better_and_seldom_by_an_equal) {
    assert_in_range(count_wins(&(Machine){.gains = {1.02}, .noise = 0.006}), REPEATS * 98 / 100,
                    REPEATS);
    assert_in_range(count_wins(&(Machine){.gains = {1}, .noise = 0.006}), 0, REPEATS / 15);
}

TEST(a_slowed_workload_is_named_although_the_mean_gains) {
    Comparison comparison =
        measure(&(Machine){.gains = {1.5, 0.97}, .noise = 0.006}, 2, (StopRule){.seconds = 30});
    assert_near(comparison.interval.gain, sqrt(1.5 * 0.97), 0.01);
    assert_int_equal(comparison_slowed(&comparison), 1);
    comparison =
        measure(&(Machine){.gains = {1.5, 1}, .noise = 0.006}, 2, (StopRule){.seconds = 30});
    assert_int_equal(comparison_slowed(&comparison), -1);
}

TEST(one_wrong_run_among_many_is_a_rejection) {
    Comparison comparison = measure(&(Machine){.gains = {2}, .noise = 0.01, .failing_pair = 5}, 1,
                                    (StopRule){.seconds = 30});
    assert_int_equal(comparison.fault.rejection, REJECTED_OUTPUT);
    assert_true(comparison.interval.gain == 0 && comparison.interval.low == 0);
}

static double share_called_slowed(int workloads, double first_gain) {
    Machine machine = {.noise = 0.03};
    int slowed = 0;
    for (int i = 0; i < workloads; i++)
        machine.gains[i] = i ? 1 : first_gain;
    for (int i = 0; i < REPEATS; i++) {
        Comparison comparison = measure(&machine, workloads, (StopRule){0});
        slowed += comparison_slowed(&comparison) >= 0;
    }
    return slowed / (double)REPEATS;
}

TEST(many_workloads_make_no_more_false_slowdowns_and_hide_no_real_one) {
    for (int workloads = 2; workloads <= MOST_WORKLOADS; workloads *= 2) {
        assert_true(share_called_slowed(workloads, 1) < 0.05);
        assert_true(share_called_slowed(workloads, 0.95) > 0.9);
    }
}

// From a printed table of Student's t.
TEST(the_tail_of_t_is_as_tabulated) {
    assert_near(student_tail(6.314, 1), 0.05, 1e-4);
    assert_near(student_tail(4.303, 2), 0.025, 1e-4);
    assert_near(student_tail(4.032, 5), 0.005, 1e-5);
    assert_near(student_tail(2.552, 18), 0.01, 1e-4);
}

// Returns the share of the measurements that find B faster, with two threads.
static double share_called_faster(double cpu_gain, double wall_gain, double wall_noise) {
    Machine machine = {
        .gains = {cpu_gain}, .noise = 0.007, .wall_gain = wall_gain, .wall_noise = wall_noise};
    int faster = 0;
    for (int i = 0; i < REPEATS; i++)
        faster +=
            measure(&machine, 1, (StopRule){.seconds = 60, .precision = 0.005, .when_clear = true})
                .interval.low > 1;
    double share = (double)faster / (int)REPEATS;
    print_message("CPU %g, wall %g with noise %g: faster in %.1f%%\n", cpu_gain, wall_gain,
                  wall_noise, 100 * share);
    return share;
}

TEST(cpu_time_finds_what_noisy_wall_time_hides_and_no_false_gain) {
    assert_true(share_called_faster(1.02, 1.02, 0.1) > 0.9);
    assert_true(share_called_faster(1, 1, 0.1) < 0.025);
    assert_true(share_called_faster(1, 1, 0.01) < 0.025);
}

TEST(wall_time_decides_when_the_critical_path_has_moved) {
    assert_true(share_called_faster(1.02, 1, 0.01) < 0.025);
    assert_true(share_called_faster(1.1, 0.9, 0.1) < 0.025);
    assert_true(share_called_faster(0.95, 1.5, 0.1) > 0.99);
}

RUN_TESTS(CASE(cpu_time_finds_what_noisy_wall_time_hides_and_no_false_gain),
          CASE(wall_time_decides_when_the_critical_path_has_moved),
          CASE(many_workloads_make_no_more_false_slowdowns_and_hide_no_real_one),
          CASE(the_tail_of_t_is_as_tabulated),
          CASE(equal_programs_are_rarely_called_different_however_often_it_looks),
          CASE(the_interval_holds_the_true_gain_and_finds_two_percent),
          CASE(the_radius_is_where_the_martingale_reaches_twenty),
          CASE(a_measurement_keeps_to_its_time), CASE(a_clear_loser_is_dropped_after_one_pair),
          CASE(a_race_is_won_by_the_better_and_seldom_by_an_equal),
          CASE(a_slowed_workload_is_named_although_the_mean_gains),
          CASE(one_wrong_run_among_many_is_a_rejection))
