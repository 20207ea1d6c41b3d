// What the loop kernels share: sizes from the arguments, made-up data, and a checksum that changes
// with any bit of the result.
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// Exits with `usage` unless the arguments are `count` positive numbers.
static inline void read_sizes(int argc, char **argv, long *sizes, int count, const char *usage) {
    for (int i = 0; i < count; i++) {
        sizes[i] = argc == count + 1 ? strtol(argv[i + 1], NULL, 10) : 0;
        if (sizes[i] < 1) {
            fprintf(stderr, "usage: %s\n", usage);
            exit(2);
        }
    }
}

static inline void *zeroed(long count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

// Returns a number from 0 up to 1. The sequence is the same in every run.
static inline double random_fraction(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

// The checksum is FNV-1a.
static inline void print_checksum(const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t hash = 14695981039346656037U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 1099511628211U;
    printf("%016" PRIx64 "\n", hash);
}
