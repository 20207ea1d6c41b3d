// A small set of integers, kept as a sorted array.
#pragma once

#include <stdbool.h>

// A set starts as {0}, and its owner frees `items`.
typedef struct {
    int *items;
    int count;
} IntSet;

// Both functions return whether the set has grown.
bool int_set_add(IntSet *set, const IntSet *more);
bool int_set_put(IntSet *set, int item);
bool int_set_has(const IntSet *set, int item);
