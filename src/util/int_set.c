#include "util/int_set.h"

#include "util/memory.h"

bool int_set_add(IntSet *set, const IntSet *more) {
    int missing = 0;
    for (int i = 0, k = 0; k < more->count; k++) {
        while (i < set->count && set->items[i] < more->items[k])
            i++;
        missing += i == set->count || set->items[i] != more->items[k];
    }
    if (!missing)
        return false;
    set->items = memory_resize(set->items, (size_t)(set->count + missing) * sizeof(int));
    for (int i = set->count - 1, k = more->count - 1, at = i + missing; k >= 0; at--) {
        bool own = i >= 0 && set->items[i] >= more->items[k];
        k -= !own || set->items[i] == more->items[k];
        set->items[at] = own ? set->items[i--] : more->items[k + 1];
    }
    set->count += missing;
    return true;
}

bool int_set_put(IntSet *set, int item) {
    return int_set_add(set, &(IntSet){&item, 1});
}

bool int_set_has(const IntSet *set, int item) {
    for (int i = 0; i < set->count; i++)
        if (set->items[i] == item)
            return true;
    return false;
}
