// A policy's best few orders for one program.
//
// The first is greedy, and the next are those of its repertoire. Any further one leaves an earlier
// one where that costs least by the policy's own values, and is greedy from there.
#pragma once

#include "policy/policy.h"

enum { ADVISED_ORDERS = 5 };

// Is called with the environment at the end of each order whose result is new, and not clang's own;
// or with NULL and the error, if a pass has crashed. Attempt 0 is the greedy one.
typedef bool TakeOrder(void *context, int attempt, Environment *environment, Error *error);

// There may be fewer than `wanted`.
bool infer_orders(const Policy *policy, Environment *environment, int wanted, TakeOrder *take,
                  void *context, Error *error);

// Adds the orders for a file of bitcode (see corpus_program_open), with nothing measured. One that
// LLVM cannot work on gets none.
bool infer_orders_for_bitcode(const Policy *policy, PoolWorker *pool_worker, const char *bitcode,
                              bool preprocessed, int wanted, Strings *orders, Error *error);
