// A variant is made from a source whose macros were expanded at the tuning. A driver may add macros
// of its own, and the variant is then another program than the application's.
#pragma once

#include "opencl/layer/layer.h"

// Adds the options that drivers take from the environment, each after a space.
void macros_add_driver_options(Buffer *options);

// Whether the driver defines none of the names that the source tests, but for those that a tuning
// knows: the ones in the options, and OpenCL's own.
bool macros_are_as_tuned(const Program *program, cl_device_id device);
