#include "stats/compare.h"

#include "util/memory.h"

#include <math.h>

// Two copies of one program can differ permanently by where their pages happen to lie. No number of
// rounds averages that away, so every interval is wider by this much, and no smaller gain counts.
static const double layout_bias = 0.002;

// A large gain need not be known as finely as a small one. After MANY_ROUNDS the second share
// holds, since each further round then narrows the interval by little.
static const double share_of_gain = 0.03, late_share_of_gain = 0.1;

// A number of rounds that is fixed beforehand needs only Student's interval. This is its half
// width in standard errors, for BRIEF_ROUNDS.
static const double brief_errors = 4.303;

static const double race_alpha = 0.2;
static const double tolerated_loss = 0.005;

// The chances that one of all the workloads is wrongly suspected of being slowed, and found to be.
static const double suspicion_alpha = 0.07, slowdown_alpha = 0.05;
enum { FOLLOW_UP_PAIRS = 12 };

// The deviation of one round's log gain is taken to be this until it has been measured.
static const double default_deviation = 0.05;

// In a race the pooled noise counts as this many rounds of its own.
static const double pooled_weight = 4;

enum { SETTLED_ROUNDS = 10, MANY_ROUNDS = 30, CALIBRATION_ROUNDS = 3 };

// A search drifts towards its limits, so a probe must be nearly as strict as the final measurement.
static const double probe_errors = 2.5;
enum { MOST_PROBE_ROUNDS = 20 };

const char *rejection_name(Rejection rejection) {
    static const char *const names[REJECTION_COUNT] = {"none",   "build", "status", "timeout",
                                                       "memory", "flood", "output", "check"};
    return names[rejection];
}

bool compare_baseline_failed(const Fault *fault, Error *error) {
    error_set(error, ERROR_PROJECT,
              "the workload varies from one run of your own build to the next: %s", fault->detail);
    return error_note(error, "If one of its inputs was edited meanwhile, just run honecc again.");
}

static void set_interval(Comparison *comparison, double radius) {
    radius += layout_bias;
    comparison->interval.gain = exp(comparison->rounds.mean);
    comparison->interval.low = exp(comparison->rounds.mean - radius);
    comparison->interval.high = exp(comparison->rounds.mean + radius);
}

static double log_gain_of(const Pair *pair) {
    return log(fmax(pair->costs[SIDE_A], 1e-100) / fmax(pair->costs[SIDE_B], 1e-100));
}

typedef struct {
    Pair pairs[MOST_WORKLOADS];
    int count;
    bool has_walls;
} Round;

// A fault ends the round, and replaces all that `comparison` holds.
static bool take_round(const PairSource *source, Round *round, Comparison *comparison,
                       Error *error) {
    round->count = source->workload_count;
    round->has_walls = false;
    for (int workload = 0; workload < round->count; workload++) {
        Pair *pair = &round->pairs[workload];
        *pair = (Pair){0};
        if (!source->run(source->context, workload, pair, error))
            return false;
        if (pair->fault.rejection) {
            *comparison = (Comparison){.fault = pair->fault, .faulty = pair->faulty};
            return true;
        }
        round->has_walls = pair->walls[SIDE_A] > 0;
        if (source->timings)
            *APPEND(source->timings->items, source->timings->count) =
                (Timing){.workload = workload, .costs = {pair->costs[SIDE_A], pair->costs[SIDE_B]}};
    }
    return true;
}

// Returns the round's log gain.
static double add_round(const Round *round, Comparison *comparison) {
    double sum = 0, costs[2] = {0};
    for (int workload = 0; workload < round->count; workload++) {
        const Pair *pair = &round->pairs[workload];
        double log_gain = log_gain_of(pair);
        sample_add(&comparison->workloads[workload], log_gain);
        for (int part = 0; part < MOST_PARTS; part++)
            sample_add(&comparison->savings[part],
                       pair->shares[SIDE_A][part] - pair->shares[SIDE_B][part] * exp(-log_gain));
        sum += log_gain;
        costs[SIDE_A] += pair->costs[SIDE_A];
        costs[SIDE_B] += pair->costs[SIDE_B];
        comparison->seconds += pair->seconds;
    }
    sample_add(&comparison->rounds, sum / round->count);
    for (int side = SIDE_A; side <= SIDE_B; side++)
        comparison->costs[side] +=
            (costs[side] - comparison->costs[side]) / comparison->rounds.count;
    if (comparison->shown.count < MOST_SHOWN_ROUNDS) {
        float *shown = comparison->shown.costs[comparison->shown.count++];
        shown[SIDE_A] = (float)costs[SIDE_A];
        shown[SIDE_B] = (float)costs[SIDE_B];
    }
    set_interval(comparison, sample_radius(&comparison->rounds));
    return sum / round->count;
}

bool compare_add_round(const PairSource *source, Comparison *comparison, Error *error) {
    Round round;
    if (!take_round(source, &round, comparison, error))
        return false;
    if (!comparison->fault.rejection)
        add_round(&round, comparison);
    return true;
}

static bool should_stop(const Comparison *comparison, StopRule stop_rule) {
    int rounds = comparison->rounds.count;
    if (stop_rule.is_brief)
        return rounds >= BRIEF_ROUNDS;
    if (rounds < LEAST_FINAL_ROUNDS)
        return false;
    if (comparison->seconds * (rounds + 1) / rounds > stop_rule.seconds)
        return true;
    bool clear = comparison->interval.low > exp(stop_rule.bar) ||
                 comparison->interval.high < exp(stop_rule.bar);
    double share = rounds < MANY_ROUNDS ? share_of_gain : late_share_of_gain;
    bool precise = log(comparison->interval.high / comparison->interval.gain) <=
                   stop_rule.precision + share * fabs(comparison->rounds.mean);
    return rounds >= SETTLED_ROUNDS && (precise || (clear && stop_rule.when_clear));
}

// The same rounds as a measurement has, by their wall times. It stays {0} if the pairs have none.
typedef struct {
    Comparison comparison;
    Sample gaps; // by how much each round's log gain differs from that in CPU time
} WallCheck;

static void use_walls(Pair *pair) {
    pair->costs[SIDE_A] = pair->walls[SIDE_A];
    pair->costs[SIDE_B] = pair->walls[SIDE_B];
}

static bool run_checked_round(const PairSource *source, Comparison *comparison, WallCheck *check,
                              Error *error) {
    Round round;
    if (!take_round(source, &round, comparison, error))
        return false;
    if (comparison->fault.rejection) {
        *check = (WallCheck){0};
        return true;
    }
    double log_gain = add_round(&round, comparison);
    if (!round.has_walls)
        return true;
    for (int workload = 0; workload < round.count; workload++)
        use_walls(&round.pairs[workload]);
    sample_add(&check->gaps, add_round(&round, &check->comparison) - log_gain);
    return true;
}

static bool wall_disagrees(const WallCheck *check) {
    return fabs(check->gaps.mean) > sample_radius(&check->gaps) + layout_bias;
}

static bool is_finished(const Comparison *comparison, const WallCheck *check, StopRule stop_rule) {
    if (comparison->fault.rejection)
        return true;
    if (check->gaps.count && !should_stop(&check->comparison, stop_rule))
        return false;
    return wall_disagrees(check) || should_stop(comparison, stop_rule);
}

// Each workload is tested twice, before and after its follow-up, and all those tests share the
// chance of an error.
static bool is_surely_slowed(const Sample *gains, int workloads) {
    double errors = -(gains->mean + tolerated_loss) / sample_error(gains);
    return errors > 0 && student_tail(errors, gains->count - 1) < slowdown_alpha / (2 * workloads);
}

// So strict a test would miss most slowdowns in six rounds, so a suspect gets more pairs by itself.
static bool follow_up(const PairSource *source, int workload, bool by_wall, Comparison *comparison,
                      Error *error) {
    Sample *gains = &comparison->workloads[workload];
    if (!compare_is_slowdown(gains->mean, sample_error(gains), 1) ||
        comparison_slowed(comparison) >= 0)
        return true;
    for (int i = 0; i < FOLLOW_UP_PAIRS && !comparison->fault.rejection; i++) {
        Pair pair = {0};
        if (!source->run(source->context, workload, &pair, error))
            return false;
        if (by_wall)
            use_walls(&pair);
        if (pair.fault.rejection)
            *comparison = (Comparison){.fault = pair.fault, .faulty = pair.faulty};
        else
            sample_add(gains, log_gain_of(&pair));
    }
    return true;
}

bool compare_measure(const PairSource *source, StopRule stop_rule, Comparison *comparison,
                     Error *error) {
    *comparison = (Comparison){0};
    WallCheck check = {0};
    while (!is_finished(comparison, &check, stop_rule))
        if (!run_checked_round(source, comparison, &check, error))
            return false;
    if (stop_rule.is_brief && !comparison->fault.rejection) {
        set_interval(comparison, brief_errors * sample_error(&comparison->rounds));
        return true;
    }
    bool by_wall = wall_disagrees(&check);
    if (by_wall)
        *comparison = check.comparison;
    else
        comparison->wall = check.comparison.interval;
    for (int i = 0; source->workload_count > 1 && i < source->workload_count; i++)
        if (!follow_up(source, i, by_wall, comparison, error))
            return false;
    return true;
}

void noise_learn(Noise *noise, const Sample *rounds) {
    noise->squares += rounds->squares;
    noise->freedom += fmax(0, rounds->count - 1);
}

double noise_deviation(Noise noise) {
    return noise.freedom > 0 ? sqrt(noise.squares / noise.freedom) : default_deviation;
}

bool compare_calibrate(const PairSource *source, Noise *noise, Error *error) {
    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        Comparison comparison = {0};
        if (!compare_add_round(source, &comparison, error))
            return false;
        if (comparison.fault.rejection)
            return compare_baseline_failed(&comparison.fault, error);
        noise->squares += pow(comparison.rounds.mean, 2);
        noise->freedom++;
    }
    return true;
}

bool compare_race(const PairSource *source, Noise noise, Comparison *comparison, bool *won,
                  Error *error) {
    *comparison = (Comparison){0};
    *won = false;
    const Sample *rounds = &comparison->rounds;
    while (rounds->count < MOST_RACE_ROUNDS) {
        if (!compare_add_round(source, comparison, error))
            return false;
        if (comparison->fault.rejection)
            break;
        if (source->exact) {
            *won = rounds->mean > 0;
            break;
        }
        Noise blend = {.squares = pooled_weight * pow(noise_deviation(noise), 2),
                       .freedom = pooled_weight};
        noise_learn(&blend, rounds);
        double deviation = noise_deviation(blend);
        double threshold = fmax(layout_bias, known_radius(deviation, rounds->count, race_alpha));
        double last_threshold =
            fmax(layout_bias, known_radius(deviation, MOST_RACE_ROUNDS, race_alpha));
        // One run can be thrown far off by an accident, so no race is won in one round.
        *won = rounds->count > 1 && rounds->mean > threshold;
        if (*won || rounds->mean + deviation / sqrt(rounds->count) < last_threshold)
            break;
    }
    return true;
}

bool compare_probe(const PairSource *source, double least_gain, Comparison *comparison,
                   Error *error) {
    *comparison = (Comparison){0};
    const Sample *rounds = &comparison->rounds;
    for (bool clear = false; !clear && rounds->count < MOST_PROBE_ROUNDS;) {
        if (!compare_add_round(source, comparison, error))
            return false;
        double prior_variance = pow(default_deviation, 2) / fmax(1, rounds->count);
        Noise noise = {.squares = prior_variance, .freedom = 1};
        noise_learn(&noise, rounds);
        double radius =
            layout_bias + probe_errors * noise_deviation(noise) / sqrt(fmax(1, rounds->count));
        comparison->interval.low = exp(rounds->mean - radius);
        comparison->interval.high = exp(rounds->mean + radius);
        clear = comparison->fault.rejection || comparison->interval.low > least_gain ||
                comparison->interval.high < least_gain;
    }
    return true;
}

bool compare_is_slowdown(double log_gain, double error, int workloads) {
    double errors = -(log_gain + tolerated_loss) / error;
    return erfc(errors * M_SQRT1_2) / 2 < suspicion_alpha / workloads;
}

int comparison_slowed(const Comparison *comparison) {
    int count = 0;
    while (count < MOST_WORKLOADS && comparison->workloads[count].count)
        count++;
    for (int i = 0; count > 1 && i < count; i++)
        if (is_surely_slowed(&comparison->workloads[i], count))
            return i;
    return -1;
}
