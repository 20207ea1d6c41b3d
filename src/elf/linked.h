// Reads how a program or shared library looks to the loader and to other programs.
#pragma once

#include "elf/facts.h"

// Some topics of a linked file's facts. The value of an import is its version.
#define FACT_IMPORT "the import"
#define FACT_EXPORT "the export"
#define FACT_NEEDED "the list of needed libraries"
#define FACT_STACK "the protection of the stack"

bool linked_is_library(const Image *image);

// Adds the symbols that the file defines for the dynamic linker. Their names point into the image.
void linked_list_exports(const Image *image, ImageSymbol **exports, int *count);

// Adds the file's exports and imports, the calls that can be interposed, the libraries that it
// needs, its constructors, its custom sections with their symbols, and its hardening. The image's
// symbols must have been read.
void linked_add_facts(const Image *image, Facts *facts);

// Compares the facts of two linked files, and returns what facts_compare() does. The waivers
// hold only for a program, not for a library.
char *linked_compare(const char *before, const char *after, bool of_two_compilers,
                     FactWaiver *const *waivers);
