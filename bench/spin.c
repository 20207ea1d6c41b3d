// Does an amount of work in proportion to its argument, and prints nothing: sorting and hashing
// in a buffer the size of a second-level cache. With a second argument, two threads each do that
// much.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { LENGTH = 4096, TABLE = 1 << 16 };

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void *spin(void *rounds) {
    uint32_t values[LENGTH] = {0}, table[TABLE] = {0};
    uint32_t state = 1;
    for (long round = *(const long *)rounds; round > 0; round--) {
        for (int i = 0; i < LENGTH; i++) {
            state = state * 1664525 + 1013904223;
            table[state >> 16] += state;
            values[i] = table[state >> 16];
        }
        qsort(values, LENGTH, sizeof *values, ascending);
    }
    if (values[0] > values[LENGTH - 1])
        abort();
    return NULL;
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t second = 0;
    if (argc > 2 && pthread_create(&second, NULL, spin, &rounds) != 0)
        return 1;
    spin(&rounds);
    return argc > 2 && pthread_join(second, NULL) != 0;
}
