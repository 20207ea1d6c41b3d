#include "search/surrogate.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// Beyond this many trials the surrogate learns half from the best and half from the latest, to keep
// a proposal quick.
enum { MOST_LEARNED = 240 };

// The steps of optimising the hyperparameters in the first fit, and in each later one.
enum { FIRST_STEPS = 10, LATER_STEPS = 2 };

// The features of a knob. Hardware favours powers of two and their multiples, whatever lies between
// them.
enum { BY_VALUE, BY_RANK, BY_POWER, BY_TWOS, FEATURES };

enum { MOST_DISTANCES = 2 * MOST_CHOICES * FEATURES };

static const double major_relevance = 0.1, minor_relevance = 0.03;

// The baseline's values were chosen with care, so leaving one is expected to cost this share of
// the knob's typical effect.
static const double expected_harm = 0.4;

typedef struct {
    double rank; // among the knob's values, from 0 to 1
    bool power;  // it is 0 or a power of two
    int twos;    // how often it can be halved, if it is a whole number above 0
} EncodedValue;

struct KnobEncoding {
    EncodedValue *values; // the baseline's value first; NULL unless all values are known numbers
    double harm;
};

static EncodedValue *encode_values(const Knob *knob) {
    int count = knob->values.count + 1;
    double *numbers = memory_new((size_t)count, sizeof *numbers);
    bool numeric = knob->usual && count > 2;
    for (int i = 0; numeric && i < count; i++) {
        char *end;
        numbers[i] = strtod(i ? knob->values.items[i - 1] : knob->usual, &end);
        numeric = !*end;
    }
    EncodedValue *values = numeric ? memory_new((size_t)count, sizeof *values) : NULL;
    for (int i = 0; values && i < count; i++) {
        int exponent;
        for (int k = 0; k < count; k++)
            values[i].rank += (numbers[k] < numbers[i]) / (count - 1.0);
        values[i].power = numbers[i] == 0 || frexp(numbers[i], &exponent) == 0.5;
        while (numbers[i] >= 2 && fmod(numbers[i], ldexp(2, values[i].twos)) == 0)
            values[i].twos++;
    }
    free(numbers);
    return values;
}

void surrogate_init(Surrogate *surrogate, const History *history) {
    const Space *space = history->space;
    *surrogate = (Surrogate){.history = history};
    surrogate->encodings = memory_new((size_t)space->count, sizeof *surrogate->encodings);
    surrogate->trials = memory_new(MOST_LEARNED, sizeof *surrogate->trials);
    double *relevances = memory_new((size_t)space->count * FEATURES, sizeof *relevances);
    double most_promise = 1e-9;
    for (int i = 0; i < space->count; i++)
        most_promise = fmax(most_promise, space->knobs[i].priority);
    for (int i = 0; i < space->count; i++) {
        const Knob *knob = &space->knobs[i];
        double relevance = major_relevance, harm = 0;
        if (!knob->is_base) {
            relevance = minor_relevance * sqrt(1e-3 + knob->priority / most_promise) *
                        pow(knob->cost_share, 1.5);
            harm = expected_harm * sqrt(relevance);
        }
        surrogate->encodings[i] =
            (struct KnobEncoding){.values = encode_values(knob), .harm = harm};
        for (int feature = 0; feature < FEATURES; feature++)
            relevances[i * FEATURES + feature] = relevance;
    }
    gaussian_init(&surrogate->process, relevances, space->count * FEATURES);
    free(relevances);
}

void surrogate_release(Surrogate *surrogate) {
    for (int i = 0; i < surrogate->history->space->count; i++)
        free(surrogate->encodings[i].values);
    free(surrogate->encodings);
    free(surrogate->trials);
    gaussian_release(&surrogate->process);
}

static FeatureDistance *add_distances(const Surrogate *surrogate, int knob, int a, int b,
                                      FeatureDistance *next) {
    if (a == b)
        return next;
    *next++ = (FeatureDistance){knob * FEATURES + BY_VALUE, 1};
    const EncodedValue *values = surrogate->encodings[knob].values;
    if (!values)
        return next;
    *next++ =
        (FeatureDistance){knob * FEATURES + BY_RANK, fabs(values[a + 1].rank - values[b + 1].rank)};
    if (values[a + 1].power != values[b + 1].power)
        *next++ = (FeatureDistance){knob * FEATURES + BY_POWER, 1};
    int twos_apart = abs(values[a + 1].twos - values[b + 1].twos);
    if (twos_apart)
        *next++ = (FeatureDistance){knob * FEATURES + BY_TWOS, fmin(1, twos_apart / 2.0)};
    return next;
}

// Merges the two sorted lists of choices. Returns the number of features in which they differ.
static int distances_between(const Surrogate *surrogate, const Point *a, const Point *b,
                             FeatureDistance *distances) {
    FeatureDistance *next = distances;
    for (int i = 0, k = 0; i < a->count || k < b->count;) {
        bool in_a = k == b->count || (i < a->count && a->choices[i].knob <= b->choices[k].knob);
        int knob = in_a ? a->choices[i].knob : b->choices[k].knob;
        bool in_b = k < b->count && b->choices[k].knob == knob;
        int value_a = UNSET, value_b = UNSET;
        if (in_a)
            value_a = a->choices[i++].value;
        if (in_b)
            value_b = b->choices[k++].value;
        next = add_distances(surrogate, knob, value_a, value_b, next);
    }
    return (int)(next - distances);
}

static const Point *learned_point(const Surrogate *surrogate, int index) {
    return &surrogate->history->trials[surrogate->trials[index]].point;
}

static int list_distances(const void *context, int a, int b, FeatureDistance *distances) {
    return distances_between(context, learned_point(context, a), learned_point(context, b),
                             distances);
}

static double harm_of(const Surrogate *surrogate, const Point *point) {
    double harm = 0;
    for (int i = 0; i < point->count; i++)
        harm += surrogate->encodings[point->choices[i].knob].harm;
    return harm;
}

static int choose_trials(Surrogate *surrogate) {
    const History *history = surrogate->history;
    int best_count = history_best(history, MOST_LEARNED / 2, surrogate->trials);
    int count = best_count;
    for (int trial = history->count - 1; trial >= 0 && count < MOST_LEARNED; trial--) {
        bool wanted = history_original(history, trial)->state != TRIAL_PENDING;
        for (int i = 0; wanted && i < best_count; i++)
            wanted = surrogate->trials[i] != trial;
        if (wanted)
            surrogate->trials[count++] = trial;
    }
    return count;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// How bad a bad point is matters little, and would drown the differences among good ones. So
// gains below the median are squeezed, and a rejected point counts as a poor one.
static void scale_gains(const Surrogate *surrogate, int count, double noise, double *values,
                        double *variances) {
    double sorted[MOST_LEARNED] = {0}, mean = 0, squares = 0;
    int measured = 0;
    for (int i = 0; i < count; i++) {
        const Trial *trial = history_original(surrogate->history, surrogate->trials[i]);
        if (trial->state == TRIAL_MEASURED)
            sorted[measured++] = trial->gain;
    }
    qsort(sorted, (size_t)measured, sizeof *sorted, ascending);
    double median = sorted[measured / 2], poor = sorted[measured / 4];
    double range = sorted[measured ? measured - 1 : 0] - median + noise + 1e-3;
    for (int i = 0; i < count; i++) {
        const Trial *trial = history_original(surrogate->history, surrogate->trials[i]);
        double gain = (trial->state == TRIAL_MEASURED ? trial->gain : poor) - median;
        values[i] = gain > 0 ? gain : -range * log1p(-gain / range);
        variances[i] = noise * noise / fmax(1, trial->rounds);
        mean += values[i] / count;
        squares += values[i] * values[i] / count;
    }
    double spread = sqrt(fmax(0, squares - mean * mean)) + 1e-3;
    for (int i = 0; i < count; i++) {
        values[i] = values[i] / spread + harm_of(surrogate, learned_point(surrogate, i));
        variances[i] /= spread * spread;
    }
}

void surrogate_update(Surrogate *surrogate, double noise) {
    int finished = 0;
    for (int i = 0; i < surrogate->history->count; i++)
        finished += surrogate->history->trials[i].state != TRIAL_PENDING;
    if (finished == surrogate->finished)
        return;
    double values[MOST_LEARNED], variances[MOST_LEARNED];
    int count = choose_trials(surrogate);
    scale_gains(surrogate, count, noise, values, variances);
    gaussian_fit(
        &surrogate->process,
        &(Observations){count, values, variances, list_distances, surrogate, MOST_DISTANCES},
        surrogate->finished ? LATER_STEPS : FIRST_STEPS);
    surrogate->finished = finished;
    surrogate->best = -INFINITY;
    for (int i = 0; i < count; i++)
        surrogate->best =
            fmax(surrogate->best, surrogate_mean(surrogate, learned_point(surrogate, i)));
}

static double predict_mean(const Surrogate *surrogate, const Point *point, double *covariances) {
    FeatureDistance distances[MOST_DISTANCES];
    for (int i = 0; i < surrogate->process.count; i++)
        covariances[i] = gaussian_covariance(
            &surrogate->process, distances,
            distances_between(surrogate, point, learned_point(surrogate, i), distances));
    return gaussian_mean(&surrogate->process, covariances) - harm_of(surrogate, point);
}

double surrogate_mean(const Surrogate *surrogate, const Point *point) {
    double covariances[MOST_LEARNED];
    return predict_mean(surrogate, point, covariances);
}

enum { MOST_PENDING = 64 };

// Returns a factor that falls to 0 near a pending trial, whose result is not worth asking for
// twice. Only the latest pending trials count, or a proposal would take longer with every worker.
static double novelty(const Surrogate *surrogate, const Point *point) {
    const History *history = surrogate->history;
    const GaussianProcess *process = &surrogate->process;
    FeatureDistance distances[MOST_DISTANCES];
    double nearest = 0;
    for (int i = history->count - 1, pending = 0; i >= 0 && pending < MOST_PENDING; i--) {
        if (history->trials[i].state != TRIAL_PENDING)
            continue;
        int count = distances_between(surrogate, point, &history->trials[i].point, distances);
        nearest = fmax(nearest, gaussian_covariance(process, distances, count));
        pending++;
    }
    return pow(1 - nearest / gaussian_covariance(process, distances, 0), 2);
}

double surrogate_expected_improvement(const Surrogate *surrogate, const Point *point,
                                      double exploration) {
    double covariances[MOST_LEARNED];
    double improvement = predict_mean(surrogate, point, covariances) - surrogate->best;
    double deviation = exploration * gaussian_deviation(&surrogate->process, covariances);
    double z = improvement / deviation;
    return (improvement * erfc(-z / M_SQRT2) / 2 + deviation * exp(-z * z / 2) / sqrt(2 * M_PI)) *
           novelty(surrogate, point);
}
