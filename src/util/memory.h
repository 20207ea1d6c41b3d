// Allocation that does not fail: running out of memory ends the process, with a message.
#pragma once

#include <stddef.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) swapped = (a);                                                               \
        (a) = (b);                                                                                 \
        (b) = swapped;                                                                             \
    } while (0)

// Adds one zeroed element to a heap array and returns its address. The capacity follows from the
// count, so an array is just a pointer and an int, both starting at zero.
#define APPEND(items, count)                                                                       \
    ((items) =                                                                                     \
         (__typeof__(items))memory_grow((void *)(items), (count), sizeof(__typeof__(*(items)))),   \
     &(items)[(count)++])

// Allocates `count` zeroed elements. The result is not NULL even if `count` is 0.
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t size);

// Makes room for a zeroed element at index `count`, as APPEND needs.
__attribute__((returns_nonnull)) void *memory_grow(void *items, int count, size_t size);
