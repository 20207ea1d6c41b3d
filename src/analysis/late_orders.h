// Chooses for each function the order of passes that leaves it smallest, among the values of the
// knob `late-order`. Each order takes one build, in which every function runs it.
#pragma once

#include "analysis/size_marks.h"

bool late_orders_run(const MarkSearch *search, Error *error);
