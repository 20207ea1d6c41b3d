// A small set of numbers, in order.
#pragma once

#include <stdbool.h>

// Starts as {0}; its owner frees `items`.
typedef struct {
    int *items;
    int count;
} IntSet;

// Each gives whether it has grown.
bool int_set_add(IntSet *set, const IntSet *more);
bool int_set_put(IntSet *set, int item);
bool int_set_has(const IntSet *set, int item);
