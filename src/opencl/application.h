// Tunes the kernels of an unchanged application.
#pragma once

#include "opencl/commission.h"

// On a gain the recipe's kernels.json is written; otherwise it is as it was.
bool application_tune(const Commission *commission, Harvest *harvest, Error *error);
