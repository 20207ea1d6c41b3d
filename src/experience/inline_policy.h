// Predicts the bytes that a change to LLVM's inlining saves at -Oz.
//
// A change is to one call, or to all calls of one function. It inlines what LLVM has left as a
// call, or keeps as a call what LLVM has inlined everywhere. The policy ships as the measured
// changes, models/inlining.json, from which boosted trees are trained at each use.
#pragma once

#include "ml/boosted_trees.h"

typedef enum {
    INLINE_ALL_CALLS,    // 1 if the change is to all calls of the callee, else 0
    INLINE_CALLEE_BYTES, // 0 if it is inlined everywhere
    INLINE_CALLEE_SIZE,  // in instructions, before it is optimised
    INLINE_CALLEE_LOOPS,
    INLINE_CALLEE_CALLS, // that it makes
    INLINE_CALLEE_KEPT,  // 1 if it stays even when no call is left
    INLINE_CALLS,        // of the callee
    INLINE_COPIED,       // the instructions that inlining all of them adds
    INLINE_ARGUMENTS,
    INLINE_CONSTANTS,    // among them, as a mean over the changed calls
    INLINE_CALLER_BYTES, // the same mean
    INLINE_FEATURE_COUNT,
} InlineFeature;

typedef struct {
    float features[INLINE_FEATURE_COUNT];
    float saved; // bytes, as measured or as predicted
    int family;  // in a file, the number of the family of programs that it is from
} InlineChange;

// Starts as {0}. The caller frees `items`.
typedef struct {
    InlineChange *items;
    int count;
} InlineChanges;

// The file is an object with a list for each family. A change is its features, then `saved`.
bool inline_changes_load(const char *path, InlineChanges *changes, Error *error);

// Sets each change's `saved` to what it is expected to save, with a loss counted as nothing.
bool inline_policy_predict(const InlineChanges *measured, InlineChanges *changes, Error *error);
