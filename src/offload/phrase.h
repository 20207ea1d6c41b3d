// A list item or a test, put in the words that hold at another place.
//
// A callee's parameters become the caller's arguments, and variables that are declared on the way
// become their initial values. The words only have no effects. Whether they mean the same is for
// the proof to show.
#pragma once

#include "offload/lens.h"

// Starts as {0}.
typedef struct {
    char *path, *lower, *length; // as in an Item
    bool needs_variable;         // its path is no lvalue, as a list item must be
} Phrase;

// Puts what a use maps in the words that hold where a span starts. False if there are none.
bool phrase_make(const Insight *insight, const Span *span, const Touch *use, Phrase *phrase);
void phrase_release(Phrase *phrase);
// `path` may replace its own.
char *phrase_text(const Phrase *phrase, const char *path);

// The same for the text at a place of a frame, which is the root or is called from it. NULL for
// none.
char *phrase_reword(const Insight *insight, const Span *span, int root, int frame, int at,
                    const char *text);
// Whether the code between two offsets only reads.
bool phrase_is_pure(const Insight *insight, int frame, int from, int to);
// Lists the reads that a probe's own words make; false if they have effects. The caller frees it.
bool phrase_list_reads(const Insight *insight, const Deed *probe, Lens *reads);

// Adds a caller's items in the words of a callee, if it is given all that they name.
void phrase_pass_in(const Insight *insight, const Frame *callee, const Strings *items,
                    Strings *passed);
