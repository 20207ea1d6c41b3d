// Writes a variant of a kernel, as edits of its text.
#pragma once

#include "opencl/kernel/analysis.h"

#define UNROLL_ALL "all"
#define UNROLL_WRITTEN "written"

// A tile of one buffer, which each group first copies to local memory. A read outside it goes to
// the buffer, so the tile is only ever a guess at what the kernel reads.
typedef struct {
    int parameter; // -1 for none
    int radius;
    long pitch, count; // in elements: of a row, and of the buffer
    int bytes;         // of an element
} Staging;

typedef struct {
    const KernelAnalysis *kernel_analysis;
    const Capture *capture;
    bool fixed[MOST_ARGUMENTS];       // scalars that become the constants that were captured
    bool defers_values;               // those scalars become constants only if macros say so
    bool in_constant[MOST_ARGUMENTS]; // buffers
    bool apart;                       // all pointers are `restrict`
    int items[2];
    int groups;         // see a Variant
    bool takes_offset;  // only where needed, since on PoCL it can keep the lanes from being
                        // vectorised
    bool takes_size;    // see `items` in a Variant
    const char **marks; // for each node: a loop's unrolling, anything for a select, or NULL
    Staging staging;
    Range range; // of the variant
} Rewrite;

// Returns the tile's width or height, by dimension.
long staging_side(const Rewrite *rewrite, int dimension);
// Returns the variant's source, which the caller frees.
char *rewrite_source(const Rewrite *rewrite);
// Returns a scalar argument as a literal, which the caller frees; or NULL if it cannot be one.
char *rewrite_constant(const Syntax *parameter, const CapturedArg *argument);
