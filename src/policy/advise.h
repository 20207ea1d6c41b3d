// A policy's best few orders for one program.
//
// The first is greedy. Each later one leaves an earlier one where that costs least by the policy's
// own values, and is greedy from there.
#pragma once

#include "policy/policy.h"

enum { ADVISED_ORDERS = 5 };

// Is called with the environment at the end of each order that gives a new result.
typedef bool TakeOrder(void *context, Environment *environment, Error *error);

// There may be fewer than `wanted`. An order in which a pass crashes is passed over.
bool advise(const Policy *policy, Environment *environment, int wanted, TakeOrder *take,
            void *context, Error *error);

// Adds the orders for a file of bitcode (see specimen_start), with nothing measured. One that LLVM
// cannot work on gets none.
bool advise_bitcode(const Policy *policy, Bench *bench, const char *bitcode, bool ripe, int wanted,
                    Strings *orders, Error *error);
