#include "util/int_set.h"

#include "util/memory.h"

static int count_missing(const IntSet *set, const IntSet *more) {
    int missing = 0;
    for (int i = 0, k = 0; k < more->count; k++) {
        while (i < set->count && set->items[i] < more->items[k])
            i++;
        if (i == set->count || set->items[i] != more->items[k])
            missing++;
    }
    return missing;
}

bool int_set_add(IntSet *set, const IntSet *more) {
    int missing = count_missing(set, more);
    if (!missing)
        return false;
    set->items = memory_resize(set->items, (size_t)(set->count + missing) * sizeof(int));
    // Merging from the end overwrites no item before it has moved.
    int own = set->count - 1, other = more->count - 1;
    for (int at = own + missing; other >= 0; at--) {
        if (own < 0 || set->items[own] < more->items[other]) {
            set->items[at] = more->items[other--];
            continue;
        }
        if (set->items[own] == more->items[other])
            other--;
        set->items[at] = set->items[own--];
    }
    set->count += missing;
    return true;
}

bool int_set_put(IntSet *set, int item) {
    return int_set_add(set, &(IntSet){.items = &item, .count = 1});
}

bool int_set_has(const IntSet *set, int item) {
    for (int i = 0; i < set->count; i++)
        if (set->items[i] == item)
            return true;
    return false;
}
