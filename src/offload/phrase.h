// A list item, put in the words that hold where a span starts.
//
// A callee's parameters become the caller's arguments, and variables that are declared on the way
// become their initial values.
#pragma once

#include "offload/lens.h"

// Starts as {0}.
typedef struct {
    char *path, *lower, *length; // as in an Item
    const Deed **reads;          // all that its value depends on
    int read_count;
    Strings replaced; // the names that are gone from it
} Phrase;

// False if there are no such words.
bool phrase_make(const Insight *insight, const Span *span, const Touch *use, Phrase *phrase);
// Only notes what the probe's own words depend on; false if they have effects.
bool phrase_read(const Insight *insight, const Deed *probe, Phrase *phrase);
void phrase_release(Phrase *phrase);
// If `guarded`, its length is 0 where the pointer is null.
char *phrase_text(const Phrase *phrase, bool guarded);
// Whether a write, other than the first to a variable that has been replaced, may change its value.
bool phrase_is_changed_by(const Insight *insight, const Phrase *phrase, const Deed *write);
