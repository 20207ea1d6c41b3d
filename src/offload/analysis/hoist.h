// A list item or a test, put in the words that hold at another place.
//
// A callee's parameters become the caller's arguments, and variables that are declared on the way
// become their initial values. The words only have no effects. Whether they mean the same is for
// the proof to show.
#pragma once

#include "offload/analysis/accesses.h"

// Starts as {0}.
typedef struct {
    char *path, *lower, *length; // as in an Item
    bool needs_variable;         // its path is no lvalue, as a list item must be
} HoistedItem;

// Puts what a use maps in the words that hold where a span starts. False if there are none.
bool hoist_make(const ProgramEffects *program, const Span *span, const Access *use,
                HoistedItem *hoisted);
void hoist_release(HoistedItem *hoisted);
// `path` may replace its own.
char *hoist_text(const HoistedItem *hoisted, const char *path);

// The same for the text at a place of a frame, which is the root or is called from it. NULL for
// none.
char *hoist_reword(const ProgramEffects *program, const Span *span, int root, int frame, int at,
                   const char *text);
// Whether the code between two offsets only reads.
bool hoist_is_pure(const ProgramEffects *program, int frame, int from, int to);
// Lists the reads that a probe's own words make; false if they have effects. The caller frees it.
bool hoist_list_reads(const ProgramEffects *program, const Effect *probe, AccessSet *reads);

// Adds a caller's items in the words of a callee, if it is given all that they name.
void hoist_pass_in(const ProgramEffects *program, const CallContext *callee, const Strings *items,
                   Strings *passed);
