#include "util/memory.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *require(void *block) {
    if (block)
        return block;
    fputs("honecc: out of memory\n", stderr);
    _Exit(3);
}

void *memory_new(size_t count, size_t size) {
    return require(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t size) {
    return require(realloc(block, size));
}

void *memory_grow(void *items, int count, size_t size) {
    // The capacity is the next power of two.
    bool full = (count & (count - 1)) == 0;
    if (full || !items)
        items = memory_resize(items, (count ? 2 * (size_t)count : 1) * size);
    memset((char *)items + (size_t)count * size, 0, size);
    return items;
}
