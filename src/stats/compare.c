#include "stats/compare.h"

#include "util/memory.h"

#include <math.h>

// Two copies of one program can differ for good by where their pages happen to lie. No number of
// rounds averages that away, so every interval is wider by this much, and no smaller gain counts.
static const double standing_bias = 0.002;

// A large gain need not be known as finely as a small one.
static const double share_of_gain = 0.03;

static const double race_alpha = 0.2;
static const double tolerated_loss = 0.005;

// The chances that one of all the workloads is wrongly suspected of being slowed, and found to be.
static const double suspicion_alpha = 0.07, slowdown_alpha = 0.05;
enum { FOLLOW_UP_PAIRS = 12 };

// In a race the pooled noise counts as this many rounds of its own.
static const double pooled_weight = 4;

enum { SETTLED_ROUNDS = 10, CALIBRATION_ROUNDS = 3 };

// A search drifts towards its limits, so a probe must be nearly as strict as the claim after it.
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

static void conclude(Comparison *verdict) {
    double radius = sample_radius(&verdict->rounds) + standing_bias;
    verdict->gain = exp(verdict->rounds.mean);
    verdict->low = exp(verdict->rounds.mean - radius);
    verdict->high = exp(verdict->rounds.mean + radius);
}

static double log_gain_of(const Pair *pair) {
    return log(fmax(pair->costs[SIDE_A], 1e-100) / fmax(pair->costs[SIDE_B], 1e-100));
}

static bool play_round(const PairSource *match, Comparison *verdict, Error *error) {
    double sum = 0, costs[2] = {0};
    for (int workload = 0; workload < match->workload_count; workload++) {
        Pair pair = {0};
        if (!match->run(match->context, workload, &pair, error))
            return false;
        if (pair.fault.rejection) {
            *verdict = (Comparison){.fault = pair.fault, .faulty = pair.faulty};
            return true;
        }
        if (match->timings)
            *APPEND(match->timings->items, match->timings->count) =
                (Timing){workload, {pair.costs[SIDE_A], pair.costs[SIDE_B]}};
        double log_gain = log_gain_of(&pair);
        sample_add(&verdict->workloads[workload], log_gain);
        for (int part = 0; part < MOST_PARTS; part++)
            sample_add(&verdict->savings[part],
                       pair.shares[SIDE_A][part] - pair.shares[SIDE_B][part] * exp(-log_gain));
        sum += log_gain;
        costs[SIDE_A] += pair.costs[SIDE_A];
        costs[SIDE_B] += pair.costs[SIDE_B];
        verdict->seconds += pair.seconds;
    }
    sample_add(&verdict->rounds, sum / match->workload_count);
    for (int side = SIDE_A; side <= SIDE_B; side++)
        verdict->costs[side] += (costs[side] - verdict->costs[side]) / verdict->rounds.count;
    if (verdict->shown.count < MOST_SHOWN_ROUNDS) {
        float *shown = verdict->shown.costs[verdict->shown.count++];
        shown[SIDE_A] = (float)costs[SIDE_A];
        shown[SIDE_B] = (float)costs[SIDE_B];
    }
    conclude(verdict);
    return true;
}

static bool is_enough(const Comparison *verdict, StopRule stop_rule) {
    int rounds = verdict->rounds.count;
    if (rounds < LEAST_CLAIM_ROUNDS)
        return false;
    if (verdict->seconds * (rounds + 1) / rounds > stop_rule.seconds)
        return true;
    bool clear = verdict->low > exp(stop_rule.bar) || verdict->high < exp(stop_rule.bar);
    bool precise = log(verdict->high / verdict->gain) <=
                   stop_rule.precision + share_of_gain * fabs(verdict->rounds.mean);
    return rounds >= SETTLED_ROUNDS && (precise || (clear && stop_rule.when_clear));
}

// Each workload is tested twice, before and after its follow-up, and all those tests share the
// chance of an error.
static bool is_surely_slowed(const Sample *gains, int workloads) {
    double errors = -(gains->mean + tolerated_loss) / sample_error(gains);
    return errors > 0 && student_tail(errors, gains->count - 1) < slowdown_alpha / (2 * workloads);
}

// So strict a test would miss most slowdowns in six rounds, so a suspect gets more pairs by itself.
static bool follow_up(const PairSource *match, int workload, Comparison *verdict, Error *error) {
    Sample *gains = &verdict->workloads[workload];
    if (!compare_is_slowdown(gains->mean, sample_error(gains), 1) ||
        comparison_slowed(verdict) >= 0)
        return true;
    for (int i = 0; i < FOLLOW_UP_PAIRS && !verdict->fault.rejection; i++) {
        Pair pair = {0};
        if (!match->run(match->context, workload, &pair, error))
            return false;
        if (pair.fault.rejection)
            *verdict = (Comparison){.fault = pair.fault, .faulty = pair.faulty};
        else
            sample_add(gains, log_gain_of(&pair));
    }
    return true;
}

bool compare_measure(const PairSource *match, StopRule stop_rule, Comparison *verdict,
                     Error *error) {
    *verdict = (Comparison){0};
    while (!verdict->fault.rejection && !is_enough(verdict, stop_rule))
        if (!play_round(match, verdict, error))
            return false;
    for (int i = 0; match->workload_count > 1 && i < match->workload_count; i++)
        if (!follow_up(match, i, verdict, error))
            return false;
    return true;
}

void noise_learn(Noise *noise, const Sample *rounds) {
    noise->squares += rounds->squares;
    noise->freedom += fmax(0, rounds->count - 1);
}

double noise_deviation(Noise noise) {
    return noise.freedom > 0 ? sqrt(noise.squares / noise.freedom) : 0.05;
}

bool compare_calibrate(const PairSource *match, Noise *noise, Error *error) {
    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        Comparison verdict = {0};
        if (!play_round(match, &verdict, error))
            return false;
        if (verdict.fault.rejection)
            return compare_baseline_failed(&verdict.fault, error);
        noise->squares += pow(verdict.rounds.mean, 2);
        noise->freedom++;
    }
    return true;
}

bool compare_race(const PairSource *match, Noise noise, Comparison *verdict, bool *won,
                  Error *error) {
    *verdict = (Comparison){0};
    *won = false;
    const Sample *rounds = &verdict->rounds;
    while (rounds->count < MOST_RACE_ROUNDS) {
        if (!play_round(match, verdict, error))
            return false;
        if (verdict->fault.rejection)
            break;
        if (match->exact) {
            *won = rounds->mean > 0;
            break;
        }
        Noise blend = {pooled_weight * pow(noise_deviation(noise), 2), pooled_weight};
        noise_learn(&blend, rounds);
        double deviation = noise_deviation(blend);
        double bar = fmax(standing_bias, known_radius(deviation, rounds->count, race_alpha));
        double last_bar =
            fmax(standing_bias, known_radius(deviation, MOST_RACE_ROUNDS, race_alpha));
        // One run can be thrown far off by an accident, so no race is won in one round.
        *won = rounds->count > 1 && rounds->mean > bar;
        if (*won || rounds->mean + deviation / sqrt(rounds->count) < last_bar)
            break;
    }
    return true;
}

bool compare_probe(const PairSource *match, double least_gain, Comparison *verdict, Error *error) {
    *verdict = (Comparison){0};
    const Sample *rounds = &verdict->rounds;
    for (bool clear = false; !clear && rounds->count < MOST_PROBE_ROUNDS;) {
        if (!play_round(match, verdict, error))
            return false;
        Noise noise = {pow(noise_deviation((Noise){0}), 2) / fmax(1, rounds->count), 1};
        noise_learn(&noise, rounds);
        double doubt =
            standing_bias + probe_errors * noise_deviation(noise) / sqrt(fmax(1, rounds->count));
        verdict->low = exp(rounds->mean - doubt);
        verdict->high = exp(rounds->mean + doubt);
        clear = verdict->fault.rejection || verdict->low > least_gain || verdict->high < least_gain;
    }
    return true;
}

bool compare_is_slowdown(double log_gain, double error, int workloads) {
    double errors = -(log_gain + tolerated_loss) / error;
    return erfc(errors * M_SQRT1_2) / 2 < suspicion_alpha / workloads;
}

int comparison_slowed(const Comparison *verdict) {
    int count = 0;
    while (count < MOST_WORKLOADS && verdict->workloads[count].count)
        count++;
    for (int i = 0; count > 1 && i < count; i++)
        if (is_surely_slowed(&verdict->workloads[i], count))
            return i;
    return -1;
}
