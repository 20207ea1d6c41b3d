// The list items of a span that may concern the same memory. Mostly they are one item; two pointers
// that are swapped make two.
#pragma once

#include "offload/analysis/hoist.h"
#include "offload/transform/transform.h"

typedef struct {
    IntSet objects;
    AccessSet accesses; // their touches
    double promise;     // the bytes that their directives have moved; 0 if they run only once
    bool is_small;
    // alias_group_phrase fills these in.
    HoistedItem *hoisted_items;
    int count;
    char *guard;  // or NULL
    MapType type; // the copies that a region around the span may need
} AliasGroup;

// The caller releases each, and frees the list.
AliasGroup *alias_groups_find(const Transforms *transforms, const Span *span,
                              const AccessSet *accesses, int *count);
// Puts its items in the span's words; or gives the reason why that cannot be.
char *alias_group_phrase(const Transforms *transforms, const Span *span, const AccessSet *accesses,
                         AliasGroup *group);
void alias_group_release(AliasGroup *group);
