// Launches variants of one captured kernel on one device, through honecc-device.
//
// Whatever a variant does is a Fault and no error. The process is then started anew, since it may
// have written anywhere.
#pragma once

#include "opencl/capture.h"
#include "opencl/devices.h"
#include "process/rpc.h"
#include "stats/compare.h"

#include <pthread.h>

// Each holds its own copy of the buffers, and all but one only ever help with builds.
enum { MOST_REMOTES = 2 };

typedef struct {
    RpcPeer peer;
    pthread_mutex_t lock;
} DeviceProcess;

// Starts with the first four.
typedef struct {
    const Capture *capture;
    const Device *device;
    double tolerance;
    const int *float_bytes; // for each argument; see ast/node.h
    size_t largest_group;   // that the kernel can have there
    double patience;        // the seconds for one variant
    double seconds;         // of the original
    DeviceProcess remotes[MOST_REMOTES];
} DeviceClient;

// Sets the fault if the original cannot serve as the reference. The rig must be closed in any case.
bool device_client_open(DeviceClient *device_client, Fault *fault, Error *error);
void device_client_close(DeviceClient *device_client);
// The variant's time on the device, once it has been shown to do what the original does. Any thread
// may call it. `remote` is the one to use, or -1 for any; it is set to the one that was.
bool device_client_launch(DeviceClient *device_client, int *remote, const Variant *variant,
                          double *seconds, Fault *fault, Error *error);

// Sets the fault if Oclgrind finds one in the first and last groups of the variant, and none in the
// original's. Does nothing where it is not installed.
bool device_client_inspect(const DeviceClient *device_client, const Variant *variant,
                           bool any_group, Fault *fault, Error *error);
