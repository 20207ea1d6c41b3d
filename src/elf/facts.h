// Lists the facts about an ELF file that no optimisation may change, and compares two such lists.
#pragma once

#include "elf/image.h"
#include "util/hash.h"

// Each bit is a way in which a fact may differ between two builds of the same program.
typedef enum {
    FACT_FIXED = 0,
    FACT_MAY_VANISH = 1 << 0,
    FACT_MAY_APPEAR = 1 << 1,
    FACT_OPTIONAL = FACT_MAY_VANISH | FACT_MAY_APPEAR
} FactTolerance;

typedef struct {
    const char *topic; // such as "the export"
    char *subject;     // a symbol or a section; may be ""
    char *value;       // NULL if several things of this name disagree
    FactTolerance tolerance;
} Fact;

// Whether a difference in this fact is intended.
typedef bool FactWaiver(const Fact *fact);

// Starts as {0}.
typedef struct {
    Fact *items;
    int count;
    Index by_key;
    bool of_two_compilers; // the facts will be compared with those of the other compiler's code
    FactWaiver *const *waivers; // for a comparison with later facts; ends in NULL, or is NULL
} Facts;

// Takes ownership of `value`.
void facts_add(Facts *facts, const char *topic, const char *subject, char *value,
               FactTolerance tolerance);
void facts_release(Facts *facts);

// Returns NULL if there is no such fact.
const char *facts_value(const Facts *facts, const char *topic, const char *subject);

#define FACT_CONTROL_FLOW "the marks of control-flow protection"

// These three serve both objects and linked files.
char *facts_describe_symbol(const ImageSymbol *symbol);
void facts_add_constructors(Facts *facts, const Image *image);
void facts_add_properties(Facts *facts, const Image *image);

// Describes the first difference, such as "the export f@V1 would be lost", or returns NULL if there
// is none. The caller frees the text. `subjects`, which may be NULL, receives the subject of every
// difference.
char *facts_compare(const Facts *before, const Facts *after, Strings *subjects);
