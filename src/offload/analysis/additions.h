// The directives that a change would add, before it is known which of them are right and needed.
#pragma once

#include "offload/source/edit.h"
#include "offload/source/omissions.h"

// Where a directive stands: beside a statement, or at one end of code that the preprocessor omits.
typedef struct {
    const SourceFile *source;
    int statement;
    const Omission *omission;
    bool after;
    MapType direction; // An update has only one, since a runtime may make two in any order.
} Anchor;

typedef struct {
    Anchor anchor;
    int last;            // the last statement of a `target data`
    char *guard;         // its `if` clause, or NULL
    Directive directive; // only its kind and items
    Probe *probes;       // one for each item; `proposal` counts from 1 in each plan
    int probe_count;
} Addition;

// Starts as {0}.
typedef struct {
    Addition *items;
    int count;
    Strings variables; // pointers to declare before the first: names and values by turns
    int proposals;
    bool broken; // it does not compile
} Additions;

// The directive of this kind, place and guard, which is made if it is new.
Addition *additions_at(Additions *additions, Anchor anchor, DirectiveKind kind, const char *guard);
// Does nothing if it has the item. Of the probe, the kind and `added` need not be given.
void addition_add_item(Addition *addition, const char *text, Probe probe);
void additions_release(Additions *additions);

// One of the probes of a proposal, or NULL.
const Probe *additions_answer(const Additions *additions, int proposal);
bool additions_have_updates(const Additions *additions, int proposal);

// Writes the proposals that `chosen` marks, with the copies that they need.
void additions_write(const Additions *additions, const bool *chosen, Change *change);
// Whether a `target data` can be laid around these statements.
bool additions_can_enclose(const SourceFile *source, int first, int last);
