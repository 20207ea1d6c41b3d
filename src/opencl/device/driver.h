// What runs in honecc-device, the only process of honecc's that loads an OpenCL driver. A driver
// may bring an LLVM of its own, and a candidate may crash it.
#pragma once

#include "util/error.h"
#include "util/text.h"

#include <CL/cl.h>

// The devices of all platforms, in order. NULL if there is no such.
cl_device_id driver_device(int index);
// Adds them as a JSON array, which opencl/devices.h reads.
void driver_list(Buffer *text);

// Answers the asks of opencl/device_client.h until the other side is gone.
void replay_serve(int socket);
