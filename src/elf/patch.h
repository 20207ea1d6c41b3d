// Edits an object. Each function reads the image, and writes to a copy of its file in `bytes`.
#pragma once

#include "elf/image.h"

void patch_symbol(const Image *image, const ImageSymbol *symbol, unsigned binding,
                  unsigned visibility, Buffer *bytes);

// Removes a section's contents and relocations.
void patch_empty_section(const Image *image, const ElfSection *section, Buffer *bytes);

// Raises a section's alignment to at least `alignment`, which is a power of two.
void patch_align_section(const Image *image, const ElfSection *section, uint64_t alignment,
                         Buffer *bytes);

// Gives each of `symbols` a second name, which other objects of the link can use. It may be called
// only once for each image.
void patch_add_aliases(const Image *image, const ImageSymbol *symbols, const Strings *names,
                       Buffer *bytes);
