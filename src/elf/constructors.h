// The functions that run before and after main(), in an object or a linked file.
#pragma once

#include "elf/image.h"

bool constructors_are_in(const Section *section);

// The function of each entry of such a section; one that has no symbol is called "?". The image's
// symbols must have been read. The caller frees them.
ImageSymbol *constructors_find(const Image *image, const Section *section, int *count);

// Adds their names, by symbol_stem: those of one section, and those of all.
void constructors_list(const Image *image, const Section *section, Strings *names);
void constructors_list_all(const Image *image, Strings *names);

// Whether it is the name that a compiler gives to the function that initialises a file's variables.
// Each compiler has its own way to make the rest of that name.
#define GENERATED_CONSTRUCTOR "_GLOBAL__"
bool constructor_is_generated(const char *name);

// Whether two such sections are for the same end of the run and the same priority, which GCC pads
// with zeros and clang does not.
bool constructors_run_together(const char *section, const char *other);
