// The decision `order`: which of the compiler's own passes run, and in which order.
//
//   sroa.1..early-cse.1 all gvn.1,licm.3..instcombine.4
//
// Steps are parted by spaces. A step is `all`, the pipeline as the compiler would run it, or runs
// parted by commas. A run is one place, such as the third `licm`, or all from one to another.
// So an order can name nothing that the compiler would not have run by itself.
#pragma once

#include <stdbool.h>

#define ORDER_KNOB "order"
#define ORDER_ALL "all"
#define ORDER_THROUGH ".."

// An order has up to 16 steps of up to 64 runs.
bool order_is_valid(const char *order);
