// Kernels that wait for each other without need. None fills the device by itself.
#include <stdio.h>

enum { N = 256, ROUNDS = 500000 };
static unsigned left[N], right[N], both[N];

int main(void) {
#pragma omp target map(from : left)
    for (unsigned i = 0, x = 1; i < N * ROUNDS; i++)
        left[i % N] = x = x * x + 12345;
#pragma omp target map(from : right)
    for (unsigned i = 0, x = 2; i < N * ROUNDS; i++)
        right[i % N] = x = x * x + 54321;
    for (int i = 0; i < N; i++)
        both[i] = left[i] ^ right[i];
    printf("%u\n", both[N - 1]);
    return 0;
}
