// Maps that are wider than their kernels need.
#include <stdio.h>

enum { N = 1 << 16 };

static struct {
    double weights[64], history[N];
} model;
static double table[N], result[1024];

int main(void) {
    double gain = 3, bias = 1;
    for (int i = 0; i < N; i++)
        table[i] = model.history[i] = model.weights[i % 64] = i % 13;
#pragma omp target teams distribute parallel for map(model, table, result)                         \
    defaultmap(tofrom : scalar)
    for (int i = 0; i < 1024; i++)
        result[i] = gain * table[i] * model.weights[i % 64] + bias;
    printf("%.1f %.1f\n", result[1000], model.history[5]);
    return 0;
}
