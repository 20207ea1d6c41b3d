// Heat spreads along a rod. Each step copies both arrays, although the host looks only now and
// then.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = 1 << 16, steps = 100, every = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 25;
    double *now = calloc((size_t)n, sizeof *now), *next = calloc((size_t)n, sizeof *next);
    now[n / 2] = 1000;
    for (int step = 1; step <= steps; step++) {
#pragma omp target teams distribute parallel for map(now[0 : n], next[0 : n])
        for (int i = 1; i < n - 1; i++)
            next[i] = (now[i - 1] + 2 * now[i] + now[i + 1]) / 4;
        double *old = now;
        now = next;
        next = old;
        if (every > 0 && step % every == 0) {
            printf("step %d: %.4f\n", step, now[n / 2]);
        }
    }
    printf("beside the middle: %.4f\n", now[n / 2 + 3]);
    free(now);
    free(next);
    return 0;
}
