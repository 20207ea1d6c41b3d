#include "ml/logistic.h"

#include "ml/adam.h"
#include "ml/safetensors.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

#define KIND "honecc logistics"
enum { VERSION = 1, FILE_LIMIT = 1 << 20, STEPS = 500 };
static const float rate = 0.1F, decay = 1e-4F;

static float predict(const float *weights, const float *inputs, int count) {
    float sum = weights[count];
    for (int i = 0; i < count; i++)
        sum += weights[i] * inputs[i];
    return 1 / (1 + expf(-sum));
}

static float *row_of(const Logistics *logistics, int index) {
    return logistics->weights + (size_t)index * (size_t)(logistics->inputs + 1);
}

void logistics_fit(Logistics *logistics, const char *name, const float *rows, const bool *outcomes,
                   int count) {
    int inputs = logistics->inputs;
    size_t width = (size_t)inputs + 1;
    strings_add(&logistics->names, name);
    logistics->weights =
        memory_resize(logistics->weights, (size_t)logistics->names.count * width * sizeof(float));
    float *weights = row_of(logistics, logistics->names.count - 1);
    float *gradient = memory_new(width, sizeof(float));
    for (int i = 0; i <= inputs; i++)
        weights[i] = 0;

    Adam adam;
    adam_init(&adam, inputs + 1);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i <= inputs; i++)
            gradient[i] = decay * weights[i];
        const float *row = rows;
        for (int k = 0; k < count; k++, row += inputs) {
            float residual = (predict(weights, row, inputs) - (float)outcomes[k]) / (float)count;
            for (int i = 0; i < inputs; i++)
                gradient[i] += residual * row[i];
            gradient[inputs] += residual;
        }
        adam_step(&adam, rate * (1 - (float)step / (float)STEPS), gradient, weights);
    }
    adam_release(&adam);
    free(gradient);
}

double logistics_chance(const Logistics *logistics, const char *name, const float *inputs) {
    int index = strings_find(&logistics->names, name);
    return index < 0 ? 1 : predict(row_of(logistics, index), inputs, logistics->inputs);
}

bool logistics_save(const Logistics *logistics, const char *path, Error *error) {
    Tensors tensors = {0};
    char *names = strings_join(&logistics->names, " ");
    tensors_put_text(&tensors, "kind", KIND);
    tensors_put_number(&tensors, "version", VERSION);
    tensors_put_text(&tensors, "names", names);
    tensors_put(&tensors, "weights", logistics->weights, logistics->names.count,
                logistics->inputs + 1);
    bool saved = tensors_save(&tensors, path, error);
    tensors_release(&tensors);
    free(names);
    return saved;
}

static bool take_tensors(const Tensors *tensors, Logistics *logistics) {
    const char *names = tensors_text(tensors, "names");
    if (!names || !text_equal(tensors_text(tensors, "kind"), KIND) ||
        tensors_number(tensors, "version", VERSION) != VERSION ||
        !tensors_checksum_matches(tensors))
        return false;
    strings_split(&logistics->names, names, " ");
    logistics->weights =
        memory_new((size_t)logistics->names.count * (size_t)(logistics->inputs + 1), sizeof(float));
    return tensors_get(tensors, "weights", logistics->weights, logistics->names.count,
                       logistics->inputs + 1);
}

bool logistics_load(const char *path, Logistics *logistics, Error *error) {
    Tensors tensors;
    bool loaded = tensors_load(path, FILE_LIMIT, &tensors, error);
    if (loaded && !take_tensors(&tensors, logistics))
        loaded = error_set(error, ERROR_MACHINE,
                           "%s is damaged, or of another version; install honecc again", path);
    tensors_release(&tensors);
    return loaded;
}

void logistics_release(Logistics *logistics) {
    strings_release(&logistics->names);
    free(logistics->weights);
}
