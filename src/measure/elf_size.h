// The memory that an ELF file takes, by its sections, as binutils' `size` counts it.
#pragma once

#include "util/file.h"

// In bytes. A file of another kind has none.
typedef struct {
    double code, data; // without an object's unwind tables
    double flash;      // all that is loaded from the file
    double ram;        // all that can be written, also what starts as zeros
} ElfSize;

ElfSize elf_size_of(const Mapping *file);
// Adds the file's to `elf_size`.
void elf_size_add(const char *path, ElfSize *elf_size);

// The bytes of unwind tables that a function takes in this program, about.
double elf_size_unwinding(const char *path);
