#include "policy/observation.h"

#include "stats/interval.h"
#include "util/file.h"
#include "util/json.h"
#include "util/memory.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { VOCABULARY_LIMIT = 16 << 20 };

// These bounds keep a number that hardly varied in training, or an unusual module, from outweighing
// the rest.
static const double least_deviation = 0.01, most_deviations = 5;

const char *const part_names[] = {"ir2vec", "ir2vec-flow", "autophase", "instcount", NULL};

static bool read_vector(const json_t *numbers, int entity, Vocabulary *vocabulary) {
    size_t size = json_array_size(numbers);
    if (!size || size > MOST_DIMENSIONS)
        return false;
    if (!vocabulary->vectors)
        *vocabulary = (Vocabulary){.dimensions = (int)size,
                                   .vectors = memory_new(size * ENTITIES, sizeof(float))};
    if ((int)size != vocabulary->dimensions)
        return false;
    for (size_t i = 0; i < size; i++) {
        const json_t *number = json_array_get(numbers, i);
        if (!json_is_number(number) || fabs(json_number_value(number)) >= 1e30)
            return false;
        vocabulary->vectors[(size_t)entity * size + i] = (float)json_number_value(number);
    }
    return true;
}

static const char *section_of(int entity) {
    if (entity < FIRST_TYPE)
        return "Opcodes";
    return entity < FIRST_OPERAND ? "Types" : "Arguments";
}

static bool read_vectors(const json_t *root, const char *path, Vocabulary *vocabulary,
                         Error *error) {
    for (int entity = 0; entity < ENTITIES; entity++) {
        const json_t *section = json_object_get(root, section_of(entity));
        const json_t *numbers = json_object_get(section, entity_names[entity]);
        if (numbers && !read_vector(numbers, entity, vocabulary))
            return error_set(error, ERROR_USAGE,
                             "%s: %s must be a list of 1 to %d numbers, as long as the others",
                             path, entity_names[entity], MOST_DIMENSIONS);
    }
    if (!vocabulary->vectors)
        return error_set(error, ERROR_USAGE, "%s has no vector under Opcodes, Types or Arguments",
                         path);
    return true;
}

bool vocabulary_read(const char *path, Vocabulary *vocabulary, Error *error) {
    json_t *root = json_read_file(path, VOCABULARY_LIMIT, 0, error);
    if (!root)
        return false;
    bool read = read_vectors(root, path, vocabulary, error);
    json_decref(root);
    return read;
}

int part_size(FeatureSet part, const Vocabulary *vocabulary) {
    if (part == PART_AUTOPHASE)
        return AUTOPHASE_SIZE;
    if (part == PART_INSTCOUNT)
        return INSTCOUNT_SIZE;
    return vocabulary->dimensions;
}

// Returns the vector's length.
static double embed(const Vocabulary *vocabulary, const double *weights, double *vector) {
    double squares = 0;
    for (int i = 0; i < vocabulary->dimensions; i++) {
        vector[i] = 0;
        for (int entity = 0; entity < ENTITIES; entity++)
            vector[i] += weights[entity] * vocabulary->vectors[entity * vocabulary->dimensions + i];
        squares += vector[i] * vector[i];
    }
    return sqrt(squares);
}

void part_values(FeatureSet part, const Vocabulary *vocabulary, const Features *features,
                 bool normalised, double values[MOST_DIMENSIONS]) {
    const double *numbers = values;
    double whole = features->instcount[TOTAL_INSTRUCTIONS];
    if (part < PART_AUTOPHASE)
        whole = embed(vocabulary, part == PART_FLOW ? features->flow : features->symbolic, values);
    else
        numbers = part == PART_AUTOPHASE ? features->autophase : features->instcount;
    for (int i = 0; i < part_size(part, vocabulary); i++)
        values[i] = normalised && whole > 0 ? numbers[i] / whole : numbers[i];
}

void observer_init(Observer *observer, unsigned parts, Vocabulary vocabulary) {
    *observer = (Observer){.parts = parts, .vocabulary = vocabulary, .size = OBSERVED_EXTRAS};
    for (FeatureSet part = 0; part < PART_COUNT; part++)
        if (parts >> part & 1)
            observer->size += part_size(part, &vocabulary);
    observer->means = memory_new((size_t)observer->size, sizeof(float));
    observer->scales = memory_new((size_t)observer->size, sizeof(float));
    for (int i = 0; i < observer->size; i++)
        observer->scales[i] = 1;
}

void observer_release(Observer *observer) {
    free(observer->vocabulary.vectors);
    free(observer->means);
    free(observer->scales);
    *observer = (Observer){0};
}

void observer_see(const Observer *observer, ObservationInput input, float *observation) {
    int at = 0;
    for (FeatureSet part = 0; part < PART_COUNT; part++) {
        double values[MOST_DIMENSIONS];
        if (!(observer->parts >> part & 1))
            continue;
        part_values(part, &observer->vocabulary, input.now, true, values);
        for (int i = 0; i < part_size(part, &observer->vocabulary); i++, at++) {
            // Most shares are small, and a square root spreads them out.
            double value = part < PART_AUTOPHASE ? values[i] : sqrt(values[i]);
            value = (value - observer->means[at]) * observer->scales[at];
            observation[at] = (float)fmax(-most_deviations, fmin(most_deviations, value));
        }
    }
    double size = log1p(input.now->instcount[TOTAL_INSTRUCTIONS]);
    observation[at++] = (float)(4 * input.left - 2);
    observation[at++] = (float)(size / 2 - 3);
    observation[at++] = (float)(4 * (size - log1p(input.first_size)));
    observation[at] = input.changed ? 1 : -1;
}

void observer_fit(Observer *observer, const Features *samples, int count) {
    int size = observer->size;
    float *seen = memory_new((size_t)count * (size_t)size, sizeof *seen);
    for (int k = 0; k < count; k++)
        observer_see(observer, (ObservationInput){.now = &samples[k]},
                     seen + (size_t)k * (size_t)size);
    for (int i = 0; i < size - OBSERVED_EXTRAS; i++) {
        Sample sample = {0};
        for (int k = 0; k < count; k++)
            sample_add(&sample, seen[k * size + i]);
        observer->means[i] = (float)sample.mean;
        observer->scales[i] = (float)(1 / fmax(least_deviation, sqrt(sample.squares / count)));
    }
    free(seen);
}
