// What a trace must also see: several threads and devices, deferred regions, and explicit copies.
#include <omp.h>
#include <stdio.h>

enum { N = 1000, THREADS = 2 };
static int parts[THREADS][N], total[N];

int main(void) {
    int host = omp_get_initial_device();
#pragma omp parallel for num_threads(THREADS)
    for (int t = 0; t < THREADS; t++) {
        int *part = parts[t];
#pragma omp target map(from : part[0 : N]) device(t % omp_get_num_devices()) nowait
        for (int i = 0; i < N; i++)
            part[i] = t + i;
#pragma omp taskwait
    }
    int *copy = omp_target_alloc(sizeof total, 0);
    omp_target_memcpy(copy, parts[1], sizeof total, 0, 0, 0, host);
#pragma omp target is_device_ptr(copy) device(0)
    for (int i = 0; i < N; i++)
        copy[i] *= 2;
    omp_target_memcpy(total, copy, sizeof total, 0, 0, host, 0);
    omp_target_free(copy, 0);
    printf("%d %d\n", parts[0][N - 1], total[N - 1]);
    return 0;
}
