// Tells which code of an executable or a library is a memory allocator's.
//
// Distributions strip libc, so the functions that do malloc's work have no symbols. But a linker
// keeps the code of one source together. So they lie between the allocator's public functions and
// the nearest other ones, and all code in those gaps counts as the allocator's.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end; // offsets in the file
} CodeRange;

typedef struct {
    CodeRange *ranges;
    int count;
} AllocatorCode;

// A file that is unreadable or not ELF has no such code.
void allocator_code_read(const char *path, AllocatorCode *code);
void allocator_code_release(AllocatorCode *code);

bool allocator_code_has(const AllocatorCode *code, uint64_t offset);
