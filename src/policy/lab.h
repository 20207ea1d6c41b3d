// What all work on a corpus shares: the cost, clang's pipeline, and a bench for each worker.
#pragma once

#include "policy/server.h"
#include "policy/stock.h"

typedef enum { COST_INSTRUCTIONS, COST_TIME, COST_MCA, COST_SIZE, COST_COUNT } Cost;

extern const char *const cost_names[COST_COUNT + 1];

// Size is lowered from -Oz, and the others from -O3.
char cost_level(Cost cost);

typedef struct {
    Cost cost;
    const char *flags, *args; // for every program; may be NULL
    int workers;
} Setup;

typedef struct {
    const struct Lab *lab;
    Server server;
    char *folder;
} Bench;

// It is never copied. Starts as {0}.
typedef struct Lab {
    Setup setup;
    Stock stock;
    bool with_flow; // states need IR2Vec's flow-aware weights
    bool counters;  // the CPU counts instructions
    char *folder;
    Bench *benches;
} Lab;

bool lab_open(Lab *lab, Setup setup, Error *error);
void lab_close(Lab *lab);

// Does jobs 0 to `count` - 1, each on whichever bench is free.
typedef bool LabJob(void *context, int job, Bench *bench, Error *error);
bool lab_run(Lab *lab, int count, LabJob *job, void *context, Error *error);
