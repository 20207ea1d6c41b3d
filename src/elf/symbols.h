// Classifies the symbols and sections of an ELF file by what they mean for a link.
#pragma once

#include "elf/image.h"

// Returns the name without the suffix that LTO adds to make it unique. The caller frees the result.
char *symbol_stem(const char *name);

bool symbol_is_global_definition(const ImageSymbol *symbol);

// Whether a symbol has vague linkage: it is an inline function or a template, or belongs to one.
// Every object that uses such a symbol has a copy of it.
bool symbol_is_vague(const ImageSymbol *symbol);

// Guesses the same for a symbol whose section group is gone, as after a link or a split.
bool symbol_seems_vague(const ImageSymbol *symbol);

// Whether a compiler may call a function of this name where the source does not, or takes it for
// the C library's.
bool symbol_is_builtin(const char *name);

// Whether a compiler may turn a call of this function into a call of another, once an argument is
// constant.
bool symbol_is_rewritten(const char *name);

// Whether a loaded section of an object has a name that the source has chosen.
bool section_is_custom(const ElfSection *section);

// Adds, sorted, the strong symbols that a file defines and yet refers to by name, so that another
// definition can take their place (in a library, through the dynamic linker). Variables count only
// with `variables`.
void symbols_list_interposable(const Image *image, bool variables, Strings *names);
