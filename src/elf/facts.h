// What must stay true of a file under any decision, as a list that can be compared with another.
#pragma once

#include "elf/image.h"
#include "util/hash.h"

// Bits: how a fact may differ without making another program.
typedef enum {
    FACT_FIXED = 0,
    FACT_MAY_GO = 1 << 0,
    FACT_MAY_COME = 1 << 1,
    FACT_OPTIONAL = 3
} Latitude;

typedef struct {
    const char *topic; // such as "the export"
    char *subject;     // a symbol or a section; may be ""
    char *value;       // NULL if several things of this name disagree
    Latitude latitude;
} Fact;

// Starts as {0}.
typedef struct {
    Fact *items;
    int count;
    Index by_key;
    bool of_two_compilers; // they are to be compared with those of the other compiler's code
} Facts;

// Takes `value` over.
void facts_add(Facts *facts, const char *topic, const char *subject, char *value,
               Latitude latitude);
void facts_release(Facts *facts);

// What objects and linked files have in common.
char *facts_describe_symbol(const ImageSymbol *symbol);
void facts_add_constructors(Facts *facts, const Image *image);
void facts_add_properties(Facts *facts, const Image *image);

// Gives words for the first difference, such as "the export f@V1 would be lost", which the caller
// frees; or NULL if there is none. `subjects`, which may be NULL, gets the subject of each.
char *facts_compare(const Facts *before, const Facts *after, Strings *subjects);
