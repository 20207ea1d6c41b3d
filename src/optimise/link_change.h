// What an optimisation sees of the user's link, and what it may add to that link.
#pragma once

#include "elf/facts.h"
#include "toolchain/command.h"

// The link as the user wrote it, and its result.
typedef struct {
    const CompilerCommand *call;
    const Image *output;
    const Facts *facts;    // of the output
    const Image **objects; // those that the call names, with the members taken from its archives
    int object_count;
    const Strings *wrapped; // the functions of the user's own --wrap
} OwnLink;

// All optimisations of one link add to the same LinkAddition. It starts as {0}.
typedef struct {
    Strings first, last; // arguments that go before and after the user's
    const char *source;  // the name of a file of src/runtime/ to compile into the program, or NULL
    Strings macros;      // the -D flags for that file
} LinkAddition;

void link_addition_release(LinkAddition *addition);

// Both return the first symbol that matches one of the patterns (see text_among), or NULL: one that
// an object defines for others, and one that an object uses without defining it.
const char *own_link_defines(const OwnLink *link, const char *const *patterns);
const char *own_link_uses(const OwnLink *link, const char *const *patterns);

// Returns why the program's malloc is not the one of glibc, or NULL. The caller frees the text.
char *own_link_other_allocator(const OwnLink *link);
