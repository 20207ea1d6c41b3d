// What the guards have kept from a file, and why.
#pragma once

#include "recipe/knobs.h"
#include "util/text.h"

#define FROM_ALL "all"
#define FROM_LTO KNOB_LTO

// Ends the reason of each exclusion that --allow rounding would lift.
#define ROUNDING_WORDS "so tuning could change its rounding"

#define SLOWDOWN_WORDS "it could slow code that the workload never ran"

typedef struct {
    char *file; // a source or a linked file, by its name in the recipe
    char *from; // FROM_ALL, or a knob
    char *reason;
} Exclusion;

// Sorted, with one for each file and knob. Starts as {0}.
typedef struct {
    Exclusion *items;
    int count;
} Exclusions;

void exclusions_add(Exclusions *list, const char *file, const char *from, const char *reason);
void exclusions_add_all(Exclusions *list, const Exclusions *more);
bool exclusions_have(const Exclusions *list, const char *file, const char *from);
void exclusions_release(Exclusions *list);

// As bytes, and the way back.
void exclusions_pack(const Exclusions *list, Buffer *bytes);
void exclusions_unpack(Exclusions *list, const Buffer *bytes);

// "is left alone", "is kept out of LTO" or "goes without KNOB". The caller frees it.
char *exclusion_verb(const char *from);
