// A triangular product on a single thread, for `omp tune`; and a sum, which it must leave alone.
#include <stdio.h>

enum { N = 384 };
static double a[N][N], b[N][N], c[N][N];

int main(void) {
    for (int i = 0; i < N * N; i++)
        a[i / N][i % N] = b[i % N][i / N] = 1.0 / (1 + i % 17);
    double sum = 0;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1) map(to : a, b)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k <= i; k++)
                c[i][j] += a[i][k] * b[k][j];
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1) reduction(+ : sum)
    for (int i = 0; i < 32 * N * N; i++)
        sum += c[i % N][i / N % N];
    printf("%.6g\n", sum);
    return 0;
}
