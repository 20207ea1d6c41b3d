// The costs of pairs of runs, as a comparison takes them and the store keeps them.
#pragma once

typedef struct {
    int workload;
    double costs[2];
} Timing;

// Starts as {0}; its owner frees `items`.
typedef struct {
    Timing *items;
    int count;
} Timings;
