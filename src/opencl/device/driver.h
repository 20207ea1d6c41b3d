// The code of honecc-device, which lists OpenCL devices, builds variants and replays launches. No
// other process of honecc's loads a driver: a driver may bring its own LLVM, and a candidate may
// crash it.
#pragma once

#include "recipe/variant.h"
#include "util/error.h"
#include "util/text.h"

#include <CL/cl.h>

// Returns a device by its index among those of all platforms, or NULL if there is none.
cl_device_id driver_device(int index);
// Appends all devices as a JSON array, which opencl/devices.h reads.
void driver_list(Buffer *text);

// Returns a device by its name in a recipe, or NULL.
cl_device_id driver_device_named(const char *name);
// Returns the built program, or NULL with a clause in `error` that says why there is none.
cl_program driver_build(cl_context context, cl_device_id device, const char *source,
                        const char *options, Error *error);

// Launches a kernel and waits for it. `seconds` is 0 if the driver reports no time.
cl_int driver_launch(cl_command_queue queue, cl_kernel kernel, const Range *range,
                     const size_t *offset, double *seconds);
cl_int driver_fill_with_zeros(cl_command_queue queue, cl_mem buffer, size_t size);

// Builds the variant that a request of the layer describes, and puts it in the cache as `result`.
// The request is removed. `application` is the process that must not be slowed, or 0 if that waits.
bool builder_run(const char *request, const char *result, int application, Error *error);

// Times the launches that the layer describes on standard input, and adds to their costs in the
// cache.
bool dry_run_launches(Error *error);

// Builds a source that defines the string `honecc_text`, and appends that string.
bool probe_text(int device, const char *path, const char *options, Buffer *text, Error *error);

// Answers the requests of opencl/device_client.h until the socket is closed.
void replay_serve(int socket);
