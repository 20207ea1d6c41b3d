#include "search/surrogate.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// Beyond this many it learns from the best half and the latest half, to keep a proposal quick.
enum { MOST_LEARNED = 240 };

enum { FIRST_STEPS = 10, LATER_STEPS = 2 };

// The features of a knob. Hardware favours powers of two, whatever lies between them.
enum { BY_VALUE, BY_RANK, BY_POWER, FEATURES };

enum { MOST_GAPS = 2 * MOST_CHOICES * FEATURES };

static const double major_relevance = 0.1, minor_relevance = 0.03;

// The baseline's values were chosen with care, so leaving one is expected to cost this share of
// the knob's typical effect.
static const double expected_harm = 0.4;

typedef struct {
    double rank; // among the knob's values, from 0 to 1
    bool power;
} Mark;

struct Scale {
    Mark *marks; // the baseline's value first; NULL unless all values are known numbers
    double harm;
};

static Mark *mark_values(const Knob *knob) {
    int count = knob->values.count + 1;
    double *numbers = memory_new((size_t)count, sizeof *numbers);
    bool numeric = knob->usual && count > 2;
    for (int i = 0; numeric && i < count; i++) {
        char *end;
        numbers[i] = strtod(i ? knob->values.items[i - 1] : knob->usual, &end);
        numeric = !*end;
    }
    Mark *marks = numeric ? memory_new((size_t)count, sizeof *marks) : NULL;
    for (int i = 0, exponent; marks && i < count; i++) {
        for (int k = 0; k < count; k++)
            marks[i].rank += (numbers[k] < numbers[i]) / (count - 1.0);
        marks[i].power = numbers[i] == 0 || frexp(numbers[i], &exponent) == 0.5;
    }
    free(numbers);
    return marks;
}

void surrogate_init(Surrogate *model, const History *history) {
    const Space *space = history->space;
    *model = (Surrogate){.history = history};
    model->scales = memory_new((size_t)space->count, sizeof *model->scales);
    model->trials = memory_new(MOST_LEARNED, sizeof *model->trials);
    double *relevances = memory_new((size_t)space->count * FEATURES, sizeof *relevances);
    double most_promise = 1e-9;
    for (int i = 0; i < space->count; i++)
        most_promise = fmax(most_promise, space->knobs[i].promise);
    for (int i = 0; i < space->count; i++) {
        const Knob *knob = &space->knobs[i];
        double relevance = knob->major
                               ? major_relevance
                               : minor_relevance * sqrt(1e-3 + knob->promise / most_promise) *
                                     pow(knob->stake, 1.5);
        model->scales[i] =
            (struct Scale){mark_values(knob), knob->major ? 0 : expected_harm * sqrt(relevance)};
        for (int feature = 0; feature < FEATURES; feature++)
            relevances[i * FEATURES + feature] = relevance;
    }
    gaussian_init(&model->process, relevances, space->count * FEATURES);
    free(relevances);
}

void surrogate_release(Surrogate *model) {
    for (int i = 0; i < model->history->space->count; i++)
        free(model->scales[i].marks);
    free(model->scales);
    free(model->trials);
    gaussian_release(&model->process);
}

static FeatureDistance *add_gaps(const Surrogate *model, int knob, int a, int b,
                                 FeatureDistance *gap) {
    if (a == b)
        return gap;
    *gap++ = (FeatureDistance){knob * FEATURES + BY_VALUE, 1};
    const Mark *marks = model->scales[knob].marks;
    if (!marks)
        return gap;
    *gap++ =
        (FeatureDistance){knob * FEATURES + BY_RANK, fabs(marks[a + 1].rank - marks[b + 1].rank)};
    if (marks[a + 1].power != marks[b + 1].power)
        *gap++ = (FeatureDistance){knob * FEATURES + BY_POWER, 1};
    return gap;
}

static int gaps_between(const Surrogate *model, const Point *a, const Point *b,
                        FeatureDistance *gaps) {
    FeatureDistance *gap = gaps;
    for (int i = 0, k = 0; i < a->count || k < b->count;) {
        bool in_a = k == b->count || (i < a->count && a->choices[i].knob <= b->choices[k].knob);
        int knob = in_a ? a->choices[i].knob : b->choices[k].knob;
        bool in_b = k < b->count && b->choices[k].knob == knob;
        gap = add_gaps(model, knob, in_a ? a->choices[i++].value : UNSET,
                       in_b ? b->choices[k++].value : UNSET, gap);
    }
    return (int)(gap - gaps);
}

static const Point *learned_point(const Surrogate *model, int index) {
    return &model->history->trials[model->trials[index]].point;
}

static int list_gaps(const void *context, int a, int b, FeatureDistance *gaps) {
    return gaps_between(context, learned_point(context, a), learned_point(context, b), gaps);
}

static double harm_of(const Surrogate *model, const Point *point) {
    double harm = 0;
    for (int i = 0; i < point->count; i++)
        harm += model->scales[point->choices[i].knob].harm;
    return harm;
}

static int choose_trials(Surrogate *model) {
    const History *history = model->history;
    int count = history_best(history, MOST_LEARNED / 2, model->trials), best_count = count;
    for (int trial = history->count - 1; trial >= 0 && count < MOST_LEARNED; trial--) {
        bool wanted = history_twin(history, trial)->state != TRIAL_PENDING;
        for (int i = 0; wanted && i < best_count; i++)
            wanted = model->trials[i] != trial;
        if (wanted)
            model->trials[count++] = trial;
    }
    return count;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// How bad a bad point is matters little, and would drown the differences among good ones. So
// gains below the median are squeezed, and a rejected point counts as a poor one.
static void scale_gains(const Surrogate *model, int count, double noise, double *values,
                        double *variances) {
    double sorted[MOST_LEARNED] = {0}, mean = 0, squares = 0;
    int measured = 0;
    for (int i = 0; i < count; i++) {
        const Trial *trial = history_twin(model->history, model->trials[i]);
        if (trial->state == TRIAL_MEASURED)
            sorted[measured++] = trial->gain;
    }
    qsort(sorted, (size_t)measured, sizeof *sorted, ascending);
    double median = sorted[measured / 2], poor = sorted[measured / 4];
    double reach = sorted[measured ? measured - 1 : 0] - median + noise + 1e-3;
    for (int i = 0; i < count; i++) {
        const Trial *trial = history_twin(model->history, model->trials[i]);
        double gain = (trial->state == TRIAL_MEASURED ? trial->gain : poor) - median;
        values[i] = gain > 0 ? gain : -reach * log1p(-gain / reach);
        variances[i] = noise * noise / fmax(1, trial->rounds);
        mean += values[i] / count;
        squares += values[i] * values[i] / count;
    }
    double spread = sqrt(fmax(0, squares - mean * mean)) + 1e-3;
    for (int i = 0; i < count; i++) {
        values[i] = values[i] / spread + harm_of(model, learned_point(model, i));
        variances[i] /= spread * spread;
    }
}

void surrogate_update(Surrogate *model, double noise) {
    int settled = 0;
    for (int i = 0; i < model->history->count; i++)
        settled += model->history->trials[i].state != TRIAL_PENDING;
    if (settled == model->settled)
        return;
    double values[MOST_LEARNED], variances[MOST_LEARNED];
    int count = choose_trials(model);
    scale_gains(model, count, noise, values, variances);
    gaussian_fit(&model->process,
                 &(Observations){count, values, variances, list_gaps, model, MOST_GAPS},
                 model->settled ? LATER_STEPS : FIRST_STEPS);
    model->settled = settled;
    model->best = -INFINITY;
    for (int i = 0; i < count; i++)
        model->best = fmax(model->best, surrogate_mean(model, learned_point(model, i)));
}

static double expect(const Surrogate *model, const Point *point, double *covariances) {
    FeatureDistance gaps[MOST_GAPS];
    for (int i = 0; i < model->process.count; i++)
        covariances[i] = gaussian_covariance(
            &model->process, gaps, gaps_between(model, point, learned_point(model, i), gaps));
    return gaussian_mean(&model->process, covariances) - harm_of(model, point);
}

double surrogate_mean(const Surrogate *model, const Point *point) {
    double covariances[MOST_LEARNED];
    return expect(model, point, covariances);
}

enum { MOST_HEEDED = 64 };

// What a trial that is under way will tell is not worth asking twice. Only the latest count, or a
// proposal would take longer with every worker.
static double novelty(const Surrogate *model, const Point *point) {
    const History *history = model->history;
    const GaussianProcess *process = &model->process;
    FeatureDistance gaps[MOST_GAPS];
    double nearest = 0;
    for (int i = history->count - 1, heeded = 0; i >= 0 && heeded < MOST_HEEDED; i--) {
        if (history->trials[i].state != TRIAL_PENDING)
            continue;
        int count = gaps_between(model, point, &history->trials[i].point, gaps);
        nearest = fmax(nearest, gaussian_covariance(process, gaps, count));
        heeded++;
    }
    return pow(1 - nearest / gaussian_covariance(process, gaps, 0), 2);
}

double surrogate_expected_improvement(const Surrogate *model, const Point *point) {
    double covariances[MOST_LEARNED];
    double lead = expect(model, point, covariances) - model->best;
    double deviation = gaussian_deviation(&model->process, covariances), z = lead / deviation;
    return (lead * erfc(-z / M_SQRT2) / 2 + deviation * exp(-z * z / 2) / sqrt(2 * M_PI)) *
           novelty(model, point);
}
