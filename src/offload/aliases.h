// The list items of a span that may concern the same memory, and whether they can stay on the
// device throughout it. Mostly they are one item; two pointers that are swapped make two.
#pragma once

#include "offload/mending.h"
#include "offload/phrase.h"
#include "offload/updates.h"

typedef struct {
    Set objects;
    Lens lens;      // their touches
    Strings items;  // in the span's words
    double promise; // the bytes that their directives have moved; 0 if they run only once
    MapType type;
    Updates updates;
    char *list, *whole;
} AliasGroup;

// The caller releases each, and frees the list.
AliasGroup *alias_groups_find(const Mending *mending, const Span *span, const Lens *lens,
                              int *count);
// Works out its items, type and updates; or gives the reason why it cannot stay.
char *alias_group_settle(const Mending *mending, const Span *span, const Lens *lens,
                         AliasGroup *group);
void alias_group_release(AliasGroup *group);
