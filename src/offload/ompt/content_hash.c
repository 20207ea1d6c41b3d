// On x86-64 this file is compiled for AVX2, which hashes twice as fast as the library does.
#include "offload/ompt/content_hash.h"

#include "util/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

__attribute__((noinline)) static uint64_t hash_widely(const void *start, size_t bytes) {
    return XXH3_64bits(start, bytes);
}

uint64_t content_hash(uint64_t address, uint64_t bytes) {
    const void *start = (const void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
#ifdef __AVX2__
    if (!__builtin_cpu_supports("avx2"))
        return hash_bytes(0, start, bytes);
#endif
    return hash_widely(start, bytes);
}
