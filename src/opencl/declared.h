// Tunes a problem in the T1 format, and writes what was tried in the T4 format.
#pragma once

#include "opencl/commission.h"

bool declared_tune(const Commission *commission, const char *path, Harvest *harvest, Error *error);
