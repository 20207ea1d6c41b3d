// A recurrent network that gives a value for each action at each step of an episode:
//
//   input → dense → dense → LSTM → dense → values
//
// All parameters are one flat array. A batch holds whole episodes, step by step, so that all but
// the LSTM's own loop is a few large matrix products.
#pragma once

#include "util/random.h"

#include <stdbool.h>

typedef struct {
    int inputs, hidden, memory, outputs;
    bool forgets; // the LSTM starts each step empty, to measure what memory is worth
} Shape;

// Each layer has a matrix of weights with a row for each output, followed by its biases.
typedef enum {
    LAYER_FIRST,
    LAYER_SECOND,
    LAYER_GATES,
    LAYER_RECALL,
    LAYER_THIRD,
    LAYER_VALUES,
    LAYER_COUNT
} LayerName;

typedef struct {
    const char *name;
    int inputs, outputs;
    int weights, biases; // where they start among the parameters
} Layer;

typedef struct {
    Shape shape;
    Layer layers[LAYER_COUNT];
    float *parameters;
    int count;
} Network;

// Draws the initial parameters. If `random` is NULL, they are all 0.
void network_init(Network *network, Shape shape, Random *random);
void network_copy(Network *to, const Network *from); // of the same shape
void network_release(Network *network);

// The outputs of every layer for a batch. Each array has a row for each episode at the first step,
// then for each at the second, and so on.
typedef struct {
    int steps, episodes;
    float *inputs; // for the caller to fill
    float *first, *second, *gates, *cells, *states, *third;
    float *values;
} Activations;

void activations_init(Activations *activations, Shape shape, int steps, int episodes);
void activations_release(Activations *activations);

// Computes `count` steps from `first` on. The earlier steps must have been computed.
void network_forward(const Network *network, Activations *activations, int first, int count);

// Takes the loss's derivative by the values in `slopes->values`, and uses the rest of `slopes` for
// its work. Writes the derivative by each parameter to `gradient`.
void network_backward(const Network *network, const Activations *activations, Activations *slopes,
                      float *gradient);
