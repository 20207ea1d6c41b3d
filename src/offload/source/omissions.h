// Where a function would be another under other macros. A patch must be right there too.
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
    int at;        // where it is taken to run
    int statement; // that starts there and must stay one with it, or -1
    Mentions mentions;
    bool is_late; // no directive runs after it, so it does not matter what pointers it keeps
} Omission;

// Statements that other macros may leave out, or a constant test that they may turn round.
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

// Adds those of each function in the page's tree.
void omissions_add(Omissions *omissions, const Definitions *definitions, const SourceFile *source);
void omissions_release(Omissions *omissions);
