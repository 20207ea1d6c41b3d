// Holds the directives that a change would add, before the proof has shown which are correct and
// needed, and writes the chosen ones as edits.
#pragma once

#include "offload/source/edit.h"
#include "offload/source/omissions.h"

// Where a directive stands: beside a statement, or at one end of code that the preprocessor omits.
typedef struct {
    const SourceFile *source;
    int statement;
    const Omission *omission;
    bool after;
    MapType direction; // An update has one direction, since a runtime may do two in any order.
} Anchor;

typedef struct {
    Anchor anchor;
    int last;            // the last statement of a `target data`
    char *guard;         // its `if` clause, or NULL
    Directive directive; // only its kind and items
    Probe *probes;       // one for each item; `proposal` counts from 1 in each plan
    int probe_count;
} Addition;

// A plan: additions that are proved and used together. Starts as {0}.
typedef struct {
    Addition *items;
    int count;
    Strings variables; // pointers to declare before the first item, as name-value pairs
    int proposals;
    bool broken; // the added code does not compile
} Additions;

// Returns the directive with this kind, anchor and guard, and creates it if there is none.
Addition *additions_at(Additions *additions, Anchor anchor, DirectiveKind kind, const char *guard);
// Does nothing if the proposal already has the item here. Sets the probe's `kind` and `added`.
void addition_add_item(Addition *addition, const char *text, Probe probe);
void additions_release(Additions *additions);

// Returns one of a proposal's probes, or NULL.
const Probe *additions_answer(const Additions *additions, int proposal);
bool additions_have_updates(const Additions *additions, int proposal);

// Writes the proposals that `chosen` marks, with the copies that they need.
void additions_write(const Additions *additions, const bool *chosen, Change *change);
// Whether a `target data` can be laid around these statements.
bool additions_can_enclose(const SourceFile *source, int first, int last);
