// Expands a program's macros as a device's compiler would, so that all of its code has a text of
// its own to edit. OpenCL's own macros are left for that compiler.
#pragma once

#include "ast/node.h"
#include "opencl/capture.h"
#include "opencl/devices.h"

// Fails with ERROR_PROJECT if the source depends on more than its text and its options.
bool preprocess_source(const Capture *capture, const Device *device, Buffer *text, Tree *tree,
                       Error *error);
