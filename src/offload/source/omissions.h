// Finds the places where a function would differ if other macros were defined. A patch must be
// correct in those configurations too.
#pragma once

#include "offload/source/mentions.h"

typedef enum {
    OMISSION_GROUP,  // whole statements under an #if, with room for lines before and after them
    OMISSION_ASSERT, // under NDEBUG
    OMISSION_OTHER,
} OmissionKind;

// Code that the preprocessor has left out.
typedef struct {
    OmissionKind kind;
    TextRange code;
    int at;        // the offset at which the analysis assumes that the code runs
    int statement; // a statement that starts at `at` and must be braced with the code, or -1
    Mentions mentions;
    bool is_late; // no directive runs later, so the pointers that the code keeps do not matter
} Omission;

// Statements that other macros may leave out, or a constant test that they may invert.
typedef struct {
    TextRange code;
    bool is_test;
} Variation;

// Starts as {0}.
typedef struct {
    Omission *items;
    Variation *variations;
    int count, variation_count;
} Omissions;

// Adds the omissions and variations of each function in the source's tree.
void omissions_add(Omissions *omissions, const SourceDefinitions *definitions,
                   const SourceFile *source);
void omissions_release(Omissions *omissions);
