// Rewrites a list item or a test so that it is valid at another place in the program.
//
// A callee's parameters become the caller's arguments, and variables that are declared on the way
// become their initial values. The result is only known to have no side effects. The proof has to
// show that it means the same.
#pragma once

#include "offload/analysis/accesses.h"

// Starts as {0}.
typedef struct {
    char *path, *lower, *length; // as in an Item
    bool needs_variable;         // the path is not an lvalue, which a list item must be
} HoistedItem;

// Rewrites the item that a use maps to be valid where the span starts. Returns false if that is
// impossible.
bool hoist_make(const ProgramEffects *program, const Span *span, const Access *use,
                HoistedItem *hoisted);
void hoist_release(HoistedItem *hoisted);
// Formats the item, with `path` in place of its path.
char *hoist_text(const HoistedItem *hoisted, const char *path);

// Rewrites an expression at offset `at` of a frame to be valid where the span starts, or returns
// NULL. The frame is `root`, or is called from it.
char *hoist_expression(const ProgramEffects *program, const Span *span, int root, int frame, int at,
                       const char *text);
// Whether the code between two offsets only reads.
bool hoist_is_pure(const ProgramEffects *program, int frame, int from, int to);
// Lists the reads that evaluating a probe's item makes. Returns false if the item has side effects.
// The caller frees `reads`, which may be NULL.
bool hoist_list_reads(const ProgramEffects *program, const Effect *probe, AccessSet *reads);

// Rewrites a caller's items in terms of a callee's parameters. Leaves `passed` empty unless the
// callee is given all that the items name.
void hoist_pass_in(const ProgramEffects *program, const CallContext *callee, const Strings *items,
                   Strings *passed);
