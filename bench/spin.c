// Does an amount of work in proportion to its argument, and prints nothing: sorting and hashing
// in a buffer the size of a second-level cache.
#include <stdint.h>
#include <stdlib.h>

enum { LENGTH = 4096, TABLE = 1 << 16 };

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

int main(int argc, char **argv) {
    static uint32_t values[LENGTH], table[TABLE];
    uint32_t state = 1;
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long round = rounds; round > 0; round--) {
        for (int i = 0; i < LENGTH; i++) {
            state = state * 1664525 + 1013904223;
            table[state >> 16] += state;
            values[i] = table[state >> 16];
        }
        qsort(values, LENGTH, sizeof *values, ascending);
    }
    return values[0] > values[LENGTH - 1];
}
