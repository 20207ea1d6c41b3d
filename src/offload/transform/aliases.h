// Groups the list items of a span that may refer to the same memory. Most groups have one item; two
// pointers that are swapped make a group of two.
#pragma once

#include "offload/analysis/hoist.h"
#include "offload/transform/transform.h"

typedef struct {
    IntSet objects;
    AccessSet accesses; // the span's accesses to the objects
    double benefit;     // the bytes that the directives have moved; 0 if they run only once
    bool is_small;
    // alias_group_hoist fills these in.
    HoistedItem *hoisted_items;
    int count;
    char *guard;  // or NULL
    MapType type; // the copies that a region around the span may need
} AliasGroup;

// The caller releases each group, and frees the array.
AliasGroup *alias_groups_find(const Transforms *transforms, const Span *span,
                              const AccessSet *accesses, int *count);
// Hoists the group's items to the start of the span. Returns the reason why that is impossible, or
// NULL.
char *alias_group_hoist(const Transforms *transforms, const Span *span, const AccessSet *accesses,
                        AliasGroup *group);
void alias_group_release(AliasGroup *group);
