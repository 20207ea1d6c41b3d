#include "ml/lstm.h"

#include "util/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The four parts of a row of gates, each as long as the memory.
enum { GATE_INPUT, GATE_FORGET, GATE_OUTPUT, GATE_CANDIDATE, GATE_COUNT };

static float *floats(int count) {
    return memory_new((size_t)count, sizeof(float));
}

static float *row_of(float *matrix, int row, int width) {
    return matrix + (size_t)row * (size_t)width;
}

static void randomise(Network *network, Random *random) {
    // Values start small, as the rewards are.
    static const double gains[LAYER_COUNT] = {2, 2, 1, 0.5, 2, 0.001};
    for (int i = 0; i < LAYER_COUNT; i++) {
        const Layer *layer = &network->layers[i];
        for (int k = layer->weights; k < layer->biases; k++)
            network->parameters[k] =
                (float)(random_normal(random) * sqrt(gains[i] / layer->inputs));
    }
    int memory = network->shape.memory;
    for (int i = 0; i < memory; i++)
        network->parameters[network->layers[LAYER_GATES].biases + GATE_FORGET * memory + i] = 1;
}

void network_init(Network *network, Shape shape, Random *random) {
    *network = (Network){.shape = shape,
                         .layers = {{"first", shape.inputs, shape.hidden},
                                    {"second", shape.hidden, shape.memory},
                                    {"gates", shape.memory, GATE_COUNT * shape.memory},
                                    {"recall", shape.memory, GATE_COUNT * shape.memory},
                                    {"third", shape.memory, shape.hidden},
                                    {"values", shape.hidden, shape.outputs}}};
    for (Layer *layer = network->layers; layer < network->layers + LAYER_COUNT; layer++) {
        layer->weights = network->count;
        layer->biases = layer->weights + layer->inputs * layer->outputs;
        network->count = layer->biases + layer->outputs;
    }
    network->parameters = floats(network->count);
    if (random)
        randomise(network, random);
}

void network_copy(Network *to, const Network *from) {
    memcpy(to->parameters, from->parameters, (size_t)from->count * sizeof(float));
}

void network_release(Network *network) {
    free(network->parameters);
    *network = (Network){0};
}

void activations_init(Activations *activations, Shape shape, int steps, int episodes) {
    int rows = steps * episodes;
    *activations = (Activations){.steps = steps,
                                 .episodes = episodes,
                                 .inputs = floats(rows * shape.inputs),
                                 .first = floats(rows * shape.hidden),
                                 .second = floats(rows * shape.memory),
                                 .gates = floats(rows * GATE_COUNT * shape.memory),
                                 .cells = floats(rows * shape.memory),
                                 .states = floats(rows * shape.memory),
                                 .third = floats(rows * shape.hidden),
                                 .values = floats(rows * shape.outputs)};
}

void activations_release(Activations *activations) {
    float *arrays[] = {activations->inputs, activations->first, activations->second,
                       activations->gates,  activations->cells, activations->states,
                       activations->third,  activations->values};
    for (int i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
    *activations = (Activations){0};
}

// With `accumulates`, the result is added to what `out` already holds.
static void affine_forward(const Network *network, LayerName name, const float *in, float *out,
                           int rows, bool accumulates) {
    const Layer *layer = &network->layers[name];
    const float *biases = network->parameters + layer->biases;
    for (int row = 0; row < rows; row++) {
        float *line = row_of(out, row, layer->outputs);
        for (int i = 0; i < layer->outputs; i++)
            line[i] = accumulates ? line[i] + biases[i] : biases[i];
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, layer->outputs, layer->inputs, 1, in,
                layer->inputs, network->parameters + layer->weights, layer->inputs, 1, out,
                layer->outputs);
}

static void affine_backward_parameters(const Network *network, LayerName name, const float *in,
                                       float *out_slopes, int rows, float *gradient) {
    const Layer *layer = &network->layers[name];
    for (int row = 0; row < rows; row++) {
        const float *line = row_of(out_slopes, row, layer->outputs);
        for (int i = 0; i < layer->outputs; i++)
            gradient[layer->biases + i] += line[i];
    }
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, layer->outputs, layer->inputs, rows, 1,
                out_slopes, layer->outputs, in, layer->inputs, 1, gradient + layer->weights,
                layer->inputs);
}

static void affine_backward_inputs(const Network *network, LayerName name, const float *out_slopes,
                                   float *in_slopes, int rows, bool accumulates) {
    const Layer *layer = &network->layers[name];
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, layer->inputs, layer->outputs, 1,
                out_slopes, layer->outputs, network->parameters + layer->weights, layer->inputs,
                accumulates ? 1.0F : 0.0F, in_slopes, layer->inputs);
}

static void relu_forward(float *values, int count) {
    for (int i = 0; i < count; i++)
        values[i] = values[i] > 0 ? values[i] : 0;
}

static void relu_backward(const float *values, float *slopes, int count) {
    for (int i = 0; i < count; i++)
        slopes[i] = values[i] > 0 ? slopes[i] : 0;
}

// Lambert's continued fraction, within 1e-4 of tanh. Unlike the C library's, it vectorises.
static inline float fast_tanh(float x) {
    x = x < -4.97F ? -4.97F : x;
    x = x > 4.97F ? 4.97F : x;
    float square = x * x;
    return x * (135135 + square * (17325 + square * (378 + square))) /
           (135135 + square * (62370 + square * (3150 + square * 28)));
}

// The gates, cell and state of one episode at one step.
typedef struct {
    float *input, *forget, *output, *candidate;
    float *cell, *state;
} LstmRow;

static LstmRow lstm_row(const Activations *activations, int row, int memory) {
    float *gates = row_of(activations->gates, row, GATE_COUNT * memory);
    return (LstmRow){.input = row_of(gates, GATE_INPUT, memory),
                     .forget = row_of(gates, GATE_FORGET, memory),
                     .output = row_of(gates, GATE_OUTPUT, memory),
                     .candidate = row_of(gates, GATE_CANDIDATE, memory),
                     .cell = row_of(activations->cells, row, memory),
                     .state = row_of(activations->states, row, memory)};
}

// `previous_cell` is NULL if the step starts with an empty memory.
static void cell_forward(LstmRow now, const float *previous_cell, int memory) {
    // The three sigmoid gates lie next to each other, so one loop does them all.
    for (int gate = 0; gate < GATE_CANDIDATE * memory; gate++)
        now.input[gate] = 0.5F + 0.5F * fast_tanh(0.5F * now.input[gate]);
    for (int i = 0; i < memory; i++) {
        now.candidate[i] = fast_tanh(now.candidate[i]);
        now.cell[i] = now.input[i] * now.candidate[i];
    }
    for (int i = 0; previous_cell && i < memory; i++)
        now.cell[i] += now.forget[i] * previous_cell[i];
    for (int i = 0; i < memory; i++)
        now.state[i] = now.output[i] * fast_tanh(now.cell[i]);
}

// On entry, `slope.cell` holds the derivative that comes back from the next step. `previous_slope`
// receives the same for the previous step.
static void cell_backward(LstmRow now, LstmRow slope, const float *previous_cell,
                          float *previous_slope, int memory) {
    for (int i = 0; i < memory; i++) {
        float cell_tanh = fast_tanh(now.cell[i]);
        slope.cell[i] += slope.state[i] * now.output[i] * (1 - cell_tanh * cell_tanh);
        slope.output[i] = slope.state[i] * cell_tanh * now.output[i] * (1 - now.output[i]);
    }
    for (int i = 0; i < memory; i++) {
        slope.input[i] = slope.cell[i] * now.candidate[i] * now.input[i] * (1 - now.input[i]);
        slope.candidate[i] =
            slope.cell[i] * now.input[i] * (1 - now.candidate[i] * now.candidate[i]);
    }
    memset(slope.forget, 0, (size_t)memory * sizeof(float));
    for (int i = 0; previous_cell && i < memory; i++) {
        slope.forget[i] = slope.cell[i] * previous_cell[i] * now.forget[i] * (1 - now.forget[i]);
        previous_slope[i] = slope.cell[i] * now.forget[i];
    }
}

static void lstm_forward(const Network *network, const Activations *activations, int step) {
    int memory = network->shape.memory, episodes = activations->episodes, start = step * episodes;
    bool recalls = step > 0 && !network->shape.forgets;
    if (recalls)
        affine_forward(network, LAYER_RECALL, row_of(activations->states, start - episodes, memory),
                       row_of(activations->gates, start, GATE_COUNT * memory), episodes, true);
    for (int row = start; row < start + episodes; row++)
        cell_forward(lstm_row(activations, row, memory),
                     recalls ? row_of(activations->cells, row - episodes, memory) : NULL, memory);
}

static void lstm_backward(const Network *network, const Activations *activations,
                          const Activations *slopes, int step) {
    int memory = network->shape.memory, episodes = activations->episodes, start = step * episodes;
    bool recalls = step > 0 && !network->shape.forgets;
    for (int row = start; row < start + episodes; row++)
        cell_backward(lstm_row(activations, row, memory), lstm_row(slopes, row, memory),
                      recalls ? row_of(activations->cells, row - episodes, memory) : NULL,
                      recalls ? row_of(slopes->cells, row - episodes, memory) : NULL, memory);
    if (recalls)
        affine_backward_inputs(network, LAYER_RECALL,
                               row_of(slopes->gates, start, GATE_COUNT * memory),
                               row_of(slopes->states, start - episodes, memory), episodes, true);
}

// Applies a layer to some rows, and then a ReLU, except for the gates and the final values.
static void dense_forward(const Network *network, LayerName name, float *in, float *out, int start,
                          int rows) {
    const Layer *layer = &network->layers[name];
    out = row_of(out, start, layer->outputs);
    affine_forward(network, name, row_of(in, start, layer->inputs), out, rows, false);
    if (name != LAYER_GATES && name != LAYER_VALUES)
        relu_forward(out, rows * layer->outputs);
}

// The layer's inputs have come through a ReLU, unless they are the LSTM's states.
static void dense_backward(const Network *network, LayerName name, const float *in,
                           float *out_slopes, float *in_slopes, int rows, float *gradient) {
    affine_backward_parameters(network, name, in, out_slopes, rows, gradient);
    affine_backward_inputs(network, name, out_slopes, in_slopes, rows, false);
    if (name != LAYER_THIRD)
        relu_backward(in, in_slopes, rows * network->layers[name].inputs);
}

void network_forward(const Network *network, Activations *activations, int first, int count) {
    const Activations *all = activations;
    int start = first * all->episodes, rows = count * all->episodes;
    dense_forward(network, LAYER_FIRST, all->inputs, all->first, start, rows);
    dense_forward(network, LAYER_SECOND, all->first, all->second, start, rows);
    dense_forward(network, LAYER_GATES, all->second, all->gates, start, rows);
    for (int step = first; step < first + count; step++)
        lstm_forward(network, all, step);
    dense_forward(network, LAYER_THIRD, all->states, all->third, start, rows);
    dense_forward(network, LAYER_VALUES, all->third, all->values, start, rows);
}

void network_backward(const Network *network, const Activations *activations, Activations *slopes,
                      float *gradient) {
    const Activations *all = activations;
    int memory = network->shape.memory, rows = all->steps * all->episodes;
    memset(gradient, 0, (size_t)network->count * sizeof(float));
    memset(slopes->cells, 0, (size_t)rows * (size_t)memory * sizeof(float));
    dense_backward(network, LAYER_VALUES, all->third, slopes->values, slopes->third, rows,
                   gradient);
    dense_backward(network, LAYER_THIRD, all->states, slopes->third, slopes->states, rows,
                   gradient);
    for (int step = all->steps - 1; step >= 0; step--)
        lstm_backward(network, all, slopes, step);
    if (!network->shape.forgets)
        affine_backward_parameters(network, LAYER_RECALL, all->states,
                                   row_of(slopes->gates, all->episodes, GATE_COUNT * memory),
                                   rows - all->episodes, gradient);
    dense_backward(network, LAYER_GATES, all->second, slopes->gates, slopes->second, rows,
                   gradient);
    dense_backward(network, LAYER_SECOND, all->first, slopes->second, slopes->first, rows,
                   gradient);
    affine_backward_parameters(network, LAYER_FIRST, all->inputs, slopes->first, rows, gradient);
}
