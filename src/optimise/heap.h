// Puts runtime/heap.c into a program, for the optimisations that change how glibc's heap behaves.
#pragma once

#include "optimise/optimisation.h"

bool heap_is_available(const ProjectFacts *facts);

// Adds the file with this -D flag. Returns why the link must go without it, or NULL. The caller
// frees the text.
char *heap_add(const OwnLink *link, const char *macro, LinkAddition *addition);
