// The code of honecc-device, which lists OpenCL devices and replays launches on them. No other
// process of honecc's loads a driver: a driver may bring its own LLVM, and a candidate may crash
// it.
#pragma once

#include "util/error.h"
#include "util/text.h"

#include <CL/cl.h>

// Returns a device by its index among those of all platforms, or NULL if there is none.
cl_device_id driver_device(int index);
// Appends all devices as a JSON array, which opencl/devices.h reads.
void driver_list(Buffer *text);

// Answers the requests of opencl/device_client.h until the socket is closed.
void replay_serve(int socket);
