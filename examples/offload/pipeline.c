// Three kernels in a row, whose intermediate results go by way of the host.
#include <stdio.h>

enum { N = 1 << 18 };
static float samples[N], scaled[N], smooth[N], peaks[N];

int main(void) {
    for (int i = 0; i < N; i++)
        samples[i] = (float)(i % 101);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        scaled[i] = samples[i] / 4;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        smooth[i] = scaled[i] + scaled[(i + 1) % N];
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        peaks[i] = smooth[i] > samples[i] ? smooth[i] : samples[i];
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += peaks[i];
    printf("%.2f\n", sum);
    return 0;
}
