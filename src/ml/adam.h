// The Adam optimiser (Kingma and Ba), over a flat array of parameters.
#pragma once

typedef struct {
    float *means, *squares; // of each parameter's recent gradients
    int count;
    int steps;
} Adam;

void adam_init(Adam *adam, int count);
void adam_release(Adam *adam);
void adam_step(Adam *adam, float rate, const float *gradient, float *parameters);
