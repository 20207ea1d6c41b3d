// A small set of numbers, in order.
#pragma once

#include <stdbool.h>

// Starts as {0}; its owner frees `items`.
typedef struct {
    int *items;
    int count;
} Set;

// Each gives whether it has grown.
bool set_add(Set *set, const Set *more);
bool set_put(Set *set, int item);
bool set_has(const Set *set, int item);
