// Reads how an object looks to the linker. Each image's symbols must have been read.
#pragma once

#include "elf/image.h"

typedef struct {
    bool pic;     // another definition may take the place of its exported functions
    bool library; // it goes into a shared library, which exports even its inline functions
    bool of_two_compilers;
} Exposure;

// Compares the symbols, interposable calls, constructors, custom sections and hardening marks of
// two objects of one source. See facts_compare.
char *object_compare(const Image *before, const Image *after, Exposure exposure);

// Whether both load the same code and data.
bool object_has_same_code(const Image *a, const Image *b);

// Returns the first custom section (see section_is_custom) that has all these flags, or NULL.
const ElfSection *object_custom_section(const Image *image, uint64_t flags);

// Whether the file is not an ELF object, or holds a compiler's intermediate code.
bool object_is_intermediate(const Image *image);

uint64_t object_code_size(const Image *image);
