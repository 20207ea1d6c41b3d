// Asks a device's compiler about the macros that a source tests.
#pragma once

#include "opencl/capture.h"
#include "opencl/devices.h"

// Starts as {0}.
typedef struct {
    Strings flags; // -D for each that the compiler defines
    Buffer guards; // directives that fail in a build with other answers
} DriverMacros;

// The caller releases `macros` even after a failure.
bool driver_macros_read(const Capture *capture, const Device *device, DriverMacros *macros,
                        Error *error);
void driver_macros_release(DriverMacros *macros);
