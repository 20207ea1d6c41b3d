#include "base/set.h"

#include "base/memory.h"

bool set_add(Set *set, const Set *more) {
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

bool set_put(Set *set, int item) {
    return set_add(set, &(Set){&item, 1});
}

bool set_has(const Set *set, int item) {
    for (int i = 0; i < set->count; i++)
        if (set->items[i] == item)
            return true;
    return false;
}
