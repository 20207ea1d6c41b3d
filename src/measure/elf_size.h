// Measures the memory that an ELF file takes, by its sections, as binutils' `size` counts it.
#pragma once

#include "util/file.h"

// The sizes are in bytes. They are 0 for a file that is not ELF.
typedef struct {
    double code, data; // without an object's unwind tables
    double flash;      // all that is loaded from the file
    double ram;        // all that can be written, including what starts as zeros
} ElfSize;

ElfSize elf_size_of(const Mapping *file);
// Adds the file's sizes to `elf_size`.
void elf_size_add(const char *path, ElfSize *elf_size);

// Returns roughly how many bytes of unwind tables one function takes in this program.
double elf_size_unwinding(const char *path);
