// Splits a call into its parts, and gives each its recipe and its plan.
#pragma once

#include "launcher/lookup.h"
#include "launcher/part.h"

// Starts as {0}.
typedef struct {
    Part *items;
    int count;
} Parts;

// Intermediate objects go to `scratch`. A part whose recipe does not fit gets a miss, and no plan.
void assign_parts(const Lookup *lookup, const CompilerCommand *call, const char *scratch,
                  Parts *parts);
void parts_release(Parts *parts);

// Whether a recipe lists the source of this compile, whichever compiler it runs.
bool assign_has_source(const Lookup *lookup, const CompilerCommand *call);
