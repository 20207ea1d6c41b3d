#include "experience/predict.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// The network's evidence is the side of the mean on which a program lies, along each of the axes on
// which programs differ most.
enum { AXES = 3 };
enum { COLUMNS = 2 * PROGRAM_FEATURE_COUNT };
enum { POWER_STEPS = 60, PREDICTION_DRAWS = 200, LEAST_SEEN = 3 };

// The weight of a past tuning halves by this rank.
static const double half_rank = 4;
// A decision is taken to have done nothing on one more neighbour, of this weight.
static const double prior_weight = 0.5;

// A row holds a program's whole and then its hot features, each standardised. The new program is
// the last row.
typedef struct {
    double (*rows)[COLUMNS];
    int count;
} FeatureMatrix;

static const ProgramFeatures *features_at(const PastTunings *tunings, const ProgramFeatures *own,
                                          int index) {
    return index < tunings->count ? &tunings->items[index].traits : own;
}

// A past tuning without hot features counts as equally hot everywhere.
static double feature_at(const ProgramFeatures *features, int column) {
    if (column >= PROGRAM_FEATURE_COUNT && program_features_exist(features->hot))
        return features->hot[column - PROGRAM_FEATURE_COUNT];
    return features->whole[column % PROGRAM_FEATURE_COUNT];
}

static FeatureMatrix make_matrix(const PastTunings *tunings, const ProgramFeatures *own) {
    FeatureMatrix matrix = {.count = tunings->count + 1};
    matrix.rows = memory_new((size_t)matrix.count, sizeof *matrix.rows);
    int columns = program_features_exist(own->hot) ? COLUMNS : PROGRAM_FEATURE_COUNT;
    for (int column = 0; column < columns; column++) {
        double mean = 0, squares = 0;
        for (int i = 0; i < matrix.count; i++) {
            double value = feature_at(features_at(tunings, own, i), column);
            matrix.rows[i][column] = value;
            mean += value / matrix.count;
            squares += value * value / matrix.count;
        }
        double spread = sqrt(fmax(0, squares - mean * mean)) + 0.01;
        double weight = column >= PROGRAM_FEATURE_COUNT ? 2 : 1;
        for (int i = 0; i < matrix.count; i++)
            matrix.rows[i][column] = (matrix.rows[i][column] - mean) / spread * weight;
    }
    return matrix;
}

typedef struct {
    const PastTuning *tuning;
    double distance;
} Neighbour;

static int by_distance(const void *one, const void *other) {
    const Neighbour *a = one, *b = other;
    if (a->distance != b->distance)
        return a->distance > b->distance ? 1 : -1;
    return (a->tuning > b->tuning) - (a->tuning < b->tuning);
}

static Neighbour *rank_neighbours(const PastTunings *tunings, FeatureMatrix matrix) {
    Neighbour *neighbours = memory_new((size_t)tunings->count, sizeof *neighbours);
    for (int i = 0; i < tunings->count; i++) {
        neighbours[i].tuning = &tunings->items[i];
        for (int k = 0; k < COLUMNS; k++)
            neighbours[i].distance += pow(matrix.rows[i][k] - matrix.rows[tunings->count][k], 2);
    }
    qsort(neighbours, (size_t)tunings->count, sizeof *neighbours, by_distance);
    return neighbours;
}

static int by_hope(const void *one, const void *other) {
    const PredictedEffect *a = one, *b = other;
    return (a->upside < b->upside) - (a->upside > b->upside);
}

static void find_predicted_effects(Predictor *predictor, const Neighbour *neighbours) {
    Index by_decision = {0};
    double *weights = NULL;
    for (int rank = 0; rank < predictor->past_tunings.count; rank++) {
        const PastTuning *tuning = neighbours[rank].tuning;
        double weight = 1 / (1 + rank / half_rank);
        for (int i = 0; i < tuning->tried.count; i++) {
            Hash key = hash_text(0, tuning->tried.items[i]);
            int index = index_get(&by_decision, key), count = predictor->predicted_effect_count;
            if (!weights || index < 0) {
                index = count;
                index_put(&by_decision, key, index);
                *APPEND(weights, count) = prior_weight;
                APPEND(predictor->predicted_effects, predictor->predicted_effect_count)->decision =
                    tuning->tried.items[i];
            }
            PredictedEffect *predicted = &predictor->predicted_effects[index];
            double effect = tuning->effects[i];
            weights[index] += weight;
            predicted->expected += weight * effect;
            predicted->error += weight * effect * effect;
            predicted->upside += weight * fmax(0, effect);
            predicted->seen++;
        }
    }
    // So far the fields hold weighted sums, and `error` a sum of squares.
    for (int i = 0; weights && i < predictor->predicted_effect_count; i++) {
        PredictedEffect *predicted = &predictor->predicted_effects[i];
        predicted->expected /= weights[i];
        predicted->upside /= weights[i];
        predicted->error = sqrt(
            fmax(0, predicted->error / weights[i] - pow(predicted->expected, 2)) / predicted->seen);
    }
    if (predictor->predicted_effect_count)
        qsort(predictor->predicted_effects, (size_t)predictor->predicted_effect_count,
              sizeof(PredictedEffect), by_hope);
    free(weights);
    index_release(&by_decision);
}

static double dot(const double *row, const double *axis) {
    double sum = 0;
    for (int k = 0; k < COLUMNS; k++)
        sum += row[k] * axis[k];
    return sum;
}

// Finds the first principal component by power iteration, records each row's side of it as a bit,
// and subtracts the component from the rows.
static void split_by_principal_axis(FeatureMatrix matrix, int bit, uint64_t *sides) {
    double axis[COLUMNS];
    for (int k = 0; k < COLUMNS; k++)
        axis[k] = sin(k + 1);
    for (int step = 0; step < POWER_STEPS; step++) {
        double next[COLUMNS] = {0};
        for (int i = 0; i < matrix.count; i++) {
            double projection = dot(matrix.rows[i], axis);
            for (int k = 0; k < COLUMNS; k++)
                next[k] += projection * matrix.rows[i][k];
        }
        double length = sqrt(dot(next, next)) + 1e-12;
        for (int k = 0; k < COLUMNS; k++)
            axis[k] = next[k] / length;
    }
    for (int i = 0; i < matrix.count; i++) {
        double projection = dot(matrix.rows[i], axis);
        sides[i] |= (uint64_t)(projection > 0) << bit;
        for (int k = 0; k < COLUMNS; k++)
            matrix.rows[i][k] -= projection * axis[k];
    }
}

// The nodes are the decisions that have won most often. Returns the number of nodes, including
// those of the evidence.
static int choose_nodes(Predictor *predictor) {
    PredictedEffect *wins = NULL;
    int count = 0, nodes = AXES;
    Index by_decision = {0};
    const PastTunings *all = &predictor->past_tunings;
    for (const PastTuning *tuning = all->items; tuning < all->items + all->count; tuning++)
        for (int i = 0; i < tuning->winner_count; i++)
            for (char *const *decision = tuning->winners[i].items; decision && *decision;
                 decision++) {
                Hash key = hash_text(0, *decision);
                if (!wins || index_get(&by_decision, key) < 0) {
                    index_put(&by_decision, key, count);
                    APPEND(wins, count)->decision = *decision;
                }
                wins[index_get(&by_decision, key)].upside += i ? 1 : MOST_WINNERS;
            }
    if (count)
        qsort(wins, (size_t)count, sizeof *wins, by_hope);
    for (int i = 0; i < count && nodes < MOST_BAYES_NODES; i++)
        predictor->node_decisions[nodes++] = wins[i].decision;
    free(wins);
    index_release(&by_decision);
    return nodes;
}

static void learn_network(Predictor *predictor, FeatureMatrix matrix) {
    uint64_t *sides = memory_new((size_t)matrix.count, sizeof *sides), *rows = NULL;
    int nodes = choose_nodes(predictor), count = 0;
    for (int axis = 0; axis < AXES; axis++)
        split_by_principal_axis(matrix, axis, sides);
    for (int i = 0; i < predictor->past_tunings.count; i++) {
        const PastTuning *tuning = &predictor->past_tunings.items[i];
        for (int k = 0; k < tuning->winner_count; k++) {
            uint64_t row = sides[i];
            for (int node = AXES; node < nodes; node++)
                if (strings_find(&tuning->winners[k], predictor->node_decisions[node]) >= 0)
                    row |= (uint64_t)1 << node;
            *APPEND(rows, count) = row;
        }
    }
    bayes_net_learn(&predictor->network, nodes, rows, count);
    predictor->evidence = sides[matrix.count - 1];
    free(rows);
    free(sides);
}

void predictor_init(Predictor *predictor, PastTunings *tunings, const ProgramFeatures *features) {
    *predictor = (Predictor){.past_tunings = *tunings};
    *tunings = (PastTunings){0};
    FeatureMatrix matrix = make_matrix(&predictor->past_tunings, features);
    Neighbour *neighbours = rank_neighbours(&predictor->past_tunings, matrix);
    for (int i = 0, found = 0; i < predictor->past_tunings.count && found < MOST_NEAREST; i++)
        if (neighbours[i].tuning->winner_count)
            predictor->nearest[found++] = neighbours[i].tuning;
    find_predicted_effects(predictor, neighbours);
    learn_network(predictor, matrix);
    free(neighbours);
    free((void *)matrix.rows);
}

void predictor_release(Predictor *predictor) {
    past_tunings_release(&predictor->past_tunings);
    free(predictor->predicted_effects);
}

void predictor_draw(const Predictor *predictor, Random *random, Strings *decisions) {
    uint64_t drawn = bayes_net_sample(&predictor->network, AXES, predictor->evidence, random);
    for (int node = AXES; node < predictor->network.count; node++)
        if (drawn >> node & 1)
            strings_add(decisions, predictor->node_decisions[node]);
}

void predictor_predict(const Predictor *predictor, Strings *decisions) {
    Strings drawn = {0};
    Random random = {.state = 1};
    for (int i = 0; i < PREDICTION_DRAWS; i++)
        predictor_draw(predictor, &random, &drawn);
    for (const PredictedEffect *predicted = predictor->predicted_effects;
         predicted < predictor->predicted_effects + predictor->predicted_effect_count;
         predicted++) {
        int draws = 0;
        for (int i = 0; i < drawn.count; i++)
            draws += text_equal(drawn.items[i], predicted->decision);
        bool likely = 2 * draws > PREDICTION_DRAWS;
        double threshold = likely ? 0 : 2 * predicted->error;
        if (predicted->seen >= LEAST_SEEN && predicted->expected > threshold)
            strings_add(decisions, predicted->decision);
    }
    strings_release(&drawn);
}
