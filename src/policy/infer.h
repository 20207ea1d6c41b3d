// Infers a policy's best few pass orders for one program.
//
// The first order is greedy, and the next are those of the policy's portfolio. Each further one
// branches off an earlier one where that costs least by the policy's own values, and is greedy from
// there.
#pragma once

#include "policy/policy.h"

enum { INFERRED_ORDERS = 5 };

// This is called at the end of each order whose result is new and differs from clang's own. If a
// pass has crashed, `environment` is NULL and `error` says why. Attempt 0 is the greedy one.
typedef bool TakeOrder(void *context, int attempt, Environment *environment, Error *error);

// There may be fewer orders than `wanted`.
bool infer_orders(const Policy *policy, Environment *environment, int wanted, TakeOrder *take,
                  void *context, Error *error);

// Adds the orders for a file of bitcode (see corpus_program_open), with nothing measured. A file
// that LLVM cannot work on gets none.
bool infer_orders_for_bitcode(const Policy *policy, PoolWorker *worker, const char *bitcode,
                              bool preprocessed, int wanted, Strings *orders, Error *error);
