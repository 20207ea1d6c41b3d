#include "experience/predict.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// The evidence: on which side of the middle a program lies, along the axes on which programs differ
// most.
enum { AXES = 3 };
enum { POWER_STEPS = 60, GUESS_DRAWS = 200, LEAST_SEEN = 3 };

// The weight of a past tuning halves by this rank.
static const double half_rank = 4;
// A decision is taken to have done nothing on one more neighbour, of this weight.
static const double doubt = 0.5;

// Each trait is set against its mean and spread. The new program is the last row.
typedef struct {
    double (*rows)[2 * TRAITS];
    int count;
} Cloud;

static const ProgramFeatures *traits_at(const PastTunings *past_tunings, const ProgramFeatures *own,
                                        int index) {
    return index < past_tunings->count ? &past_tunings->items[index].traits : own;
}

// A past tuning without hot traits counts as hot all over.
static Cloud cloud_make(const PastTunings *past_tunings, const ProgramFeatures *own) {
    Cloud cloud = {memory_new((size_t)past_tunings->count + 1, sizeof *cloud.rows),
                   past_tunings->count + 1};
    for (int column = 0; column < (program_features_exist(own->hot) ? 2 : 1) * TRAITS; column++) {
        double mean = 0, squares = 0;
        for (int i = 0; i < cloud.count; i++) {
            const ProgramFeatures *traits = traits_at(past_tunings, own, i);
            double value = (column >= TRAITS && program_features_exist(traits->hot)
                                ? traits->hot
                                : traits->whole)[column % TRAITS];
            cloud.rows[i][column] = value;
            mean += value / cloud.count;
            squares += value * value / cloud.count;
        }
        double spread = sqrt(fmax(0, squares - mean * mean)) + 0.01;
        for (int i = 0; i < cloud.count; i++)
            cloud.rows[i][column] =
                (cloud.rows[i][column] - mean) / spread * (column >= TRAITS ? 2 : 1);
    }
    return cloud;
}

typedef struct {
    const PastTuning *past_tuning;
    double distance;
} Neighbour;

static int by_distance(const void *one, const void *other) {
    const Neighbour *a = one, *b = other;
    if (a->distance != b->distance)
        return a->distance > b->distance ? 1 : -1;
    return (a->past_tuning > b->past_tuning) - (a->past_tuning < b->past_tuning);
}

static Neighbour *rank_neighbours(const PastTunings *past_tunings, Cloud cloud) {
    Neighbour *neighbours = memory_new((size_t)past_tunings->count, sizeof *neighbours);
    for (int i = 0; i < past_tunings->count; i++) {
        neighbours[i].past_tuning = &past_tunings->items[i];
        for (int k = 0; k < 2 * TRAITS; k++)
            neighbours[i].distance += pow(cloud.rows[i][k] - cloud.rows[past_tunings->count][k], 2);
    }
    qsort(neighbours, (size_t)past_tunings->count, sizeof *neighbours, by_distance);
    return neighbours;
}

static int by_hope(const void *one, const void *other) {
    const PredictedEffect *a = one, *b = other;
    return (a->hope < b->hope) - (a->hope > b->hope);
}

static void find_predicted_effects(Predictor *recall, const Neighbour *neighbours) {
    Index by_decision = {0};
    double *weights = NULL;
    for (int rank = 0; rank < recall->past_tunings.count; rank++) {
        const PastTuning *past_tuning = neighbours[rank].past_tuning;
        double weight = 1 / (1 + rank / half_rank);
        for (int i = 0; i < past_tuning->tried.count; i++) {
            Hash key = hash_text(0, past_tuning->tried.items[i]);
            int index = index_get(&by_decision, key), count = recall->predicted_effect_count;
            if (!weights || index < 0) {
                index = count;
                index_put(&by_decision, key, index);
                *APPEND(weights, count) = doubt;
                APPEND(recall->predicted_effects, recall->predicted_effect_count)->decision =
                    past_tuning->tried.items[i];
            }
            PredictedEffect *predicted_effect = &recall->predicted_effects[index];
            double effect = past_tuning->effects[i];
            weights[index] += weight;
            *predicted_effect = (PredictedEffect){
                predicted_effect->decision, predicted_effect->expected + weight * effect,
                predicted_effect->error + weight * effect * effect,
                predicted_effect->hope + weight * fmax(0, effect), predicted_effect->seen + 1};
        }
    }
    for (int i = 0; weights && i < recall->predicted_effect_count; i++) {
        PredictedEffect *predicted_effect = &recall->predicted_effects[i];
        predicted_effect->expected /= weights[i];
        predicted_effect->hope /= weights[i];
        predicted_effect->error = sqrt(
            fmax(0, predicted_effect->error / weights[i] - pow(predicted_effect->expected, 2)) /
            predicted_effect->seen);
    }
    if (recall->predicted_effect_count)
        qsort(recall->predicted_effects, (size_t)recall->predicted_effect_count,
              sizeof(PredictedEffect), by_hope);
    free(weights);
    index_release(&by_decision);
}

static double along(const double *row, const double *axis) {
    double sum = 0;
    for (int k = 0; k < 2 * TRAITS; k++)
        sum += row[k] * axis[k];
    return sum;
}

// Finds the first principal component, notes each row's side as a bit, and takes it out of them.
static void split_cloud(Cloud cloud, int bit, uint64_t *sides) {
    double axis[2 * TRAITS];
    for (int k = 0; k < 2 * TRAITS; k++)
        axis[k] = sin(k + 1);
    for (int step = 0; step < POWER_STEPS; step++) {
        double next[2 * TRAITS] = {0};
        for (int i = 0; i < cloud.count; i++) {
            double reach = along(cloud.rows[i], axis);
            for (int k = 0; k < 2 * TRAITS; k++)
                next[k] += reach * cloud.rows[i][k];
        }
        double length = sqrt(along(next, next)) + 1e-12;
        for (int k = 0; k < 2 * TRAITS; k++)
            axis[k] = next[k] / length;
    }
    for (int i = 0; i < cloud.count; i++) {
        double reach = along(cloud.rows[i], axis);
        sides[i] |= (uint64_t)(reach > 0) << bit;
        for (int k = 0; k < 2 * TRAITS; k++)
            cloud.rows[i][k] -= reach * axis[k];
    }
}

// The nodes are the decisions that have won most often. Gives their number, with the evidence.
static int choose_nodes(Predictor *recall) {
    PredictedEffect *wins = NULL;
    int count = 0, nodes = AXES;
    Index by_decision = {0};
    const PastTunings *all = &recall->past_tunings;
    for (const PastTuning *past_tuning = all->items; past_tuning < all->items + all->count;
         past_tuning++)
        for (int i = 0; i < past_tuning->winner_count; i++)
            for (char *const *decision = past_tuning->winners[i].items; decision && *decision;
                 decision++) {
                Hash key = hash_text(0, *decision);
                if (!wins || index_get(&by_decision, key) < 0) {
                    index_put(&by_decision, key, count);
                    APPEND(wins, count)->decision = *decision;
                }
                wins[index_get(&by_decision, key)].hope += i ? 1 : MOST_WINNERS;
            }
    if (count)
        qsort(wins, (size_t)count, sizeof *wins, by_hope);
    for (int i = 0; i < count && nodes < MOST_BELIEFS; i++)
        recall->beliefs[nodes++] = wins[i].decision;
    free(wins);
    index_release(&by_decision);
    return nodes;
}

static void learn_belief(Predictor *recall, Cloud cloud) {
    uint64_t *sides = memory_new((size_t)cloud.count, sizeof *sides), *rows = NULL;
    int nodes = choose_nodes(recall), count = 0;
    for (int axis = 0; axis < AXES; axis++)
        split_cloud(cloud, axis, sides);
    for (int i = 0; i < recall->past_tunings.count; i++) {
        const PastTuning *past_tuning = &recall->past_tunings.items[i];
        for (int k = 0; k < past_tuning->winner_count; k++) {
            uint64_t row = sides[i];
            for (int node = AXES; node < nodes; node++)
                row |=
                    (uint64_t)(strings_find(&past_tuning->winners[k], recall->beliefs[node]) >= 0)
                    << node;
            *APPEND(rows, count) = row;
        }
    }
    bayes_net_learn(&recall->belief, nodes, rows, count);
    recall->evidence = sides[cloud.count - 1];
    free(rows);
    free(sides);
}

void predictor_init(Predictor *recall, PastTunings *past_tunings, const ProgramFeatures *traits) {
    *recall = (Predictor){*past_tunings};
    *past_tunings = (PastTunings){0};
    Cloud cloud = cloud_make(&recall->past_tunings, traits);
    Neighbour *neighbours = rank_neighbours(&recall->past_tunings, cloud);
    for (int i = 0, found = 0; i < recall->past_tunings.count && found < MOST_NEAREST; i++)
        if (neighbours[i].past_tuning->winner_count)
            recall->nearest[found++] = neighbours[i].past_tuning;
    find_predicted_effects(recall, neighbours);
    learn_belief(recall, cloud);
    free(neighbours);
    free((void *)cloud.rows);
}

void predictor_release(Predictor *recall) {
    past_tunings_release(&recall->past_tunings);
    free(recall->predicted_effects);
}

void predictor_draw(const Predictor *recall, Random *random, Strings *decisions) {
    uint64_t drawn = bayes_net_sample(&recall->belief, AXES, recall->evidence, random);
    for (int node = AXES; node < recall->belief.count; node++)
        if (drawn >> node & 1)
            strings_add(decisions, recall->beliefs[node]);
}

void predictor_predict(const Predictor *recall, Strings *decisions) {
    Strings drawn = {0};
    Random random = {1};
    for (int i = 0; i < GUESS_DRAWS; i++)
        predictor_draw(recall, &random, &drawn);
    for (const PredictedEffect *predicted_effect = recall->predicted_effects;
         predicted_effect < recall->predicted_effects + recall->predicted_effect_count;
         predicted_effect++) {
        int draws = 0;
        for (int i = 0; i < drawn.count; i++)
            draws += text_equal(drawn.items[i], predicted_effect->decision);
        if (predicted_effect->seen >= LEAST_SEEN &&
            predicted_effect->expected >
                (2 * draws > GUESS_DRAWS ? 0 : 2 * predicted_effect->error))
            strings_add(decisions, predicted_effect->decision);
    }
    strings_release(&drawn);
}
