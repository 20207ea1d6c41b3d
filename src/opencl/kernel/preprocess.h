// Expands a program's macros as a device's compiler would, so that all of its code has a text of
// its own to edit. OpenCL's own macros are left for that compiler.
#pragma once

#include "ast/node.h"
#include "opencl/capture.h"
#include "opencl/devices.h"

// Appends the kernel with all that it needs to `text`, and the directives that guard what was taken
// from the driver to `guards`. Fails with ERROR_PROJECT if clang cannot expand the source.
bool preprocess_source(const Capture *capture, const Device *device, Buffer *text, Buffer *guards,
                       Error *error);

// Parses such a text.
bool preprocess_parse(const Capture *capture, const Buffer *text, Tree *tree, Error *error);
