// Finds the functions that run before and after main(), in an object or a linked file.
#pragma once

#include "elf/image.h"

// Whether the section is a non-empty table of such functions, as .init_array is.
bool constructors_are_in(const ElfSection *section);

// Returns the function of each entry of such a section; one without a symbol is called "?". The
// image's symbols must have been read. The caller frees the array.
ImageSymbol *constructors_find(const Image *image, const ElfSection *section, int *count);

// Both add the functions' names, as symbol_stem() gives them: for one section, or for all.
void constructors_list(const Image *image, const ElfSection *section, Strings *names);
void constructors_list_all(const Image *image, Strings *names);

// Whether `name` is that of the function that a compiler generates to initialise a file's
// variables. The prefix is common, but each compiler makes the rest of the name in its own way.
#define GENERATED_CONSTRUCTOR "_GLOBAL__"
bool constructor_is_generated(const char *name);

// Whether two such sections run at the same time, before or after main(), with the same priority.
// GCC pads a priority with zeros, and clang does not.
bool constructors_run_together(const char *section, const char *other);
