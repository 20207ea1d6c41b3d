// Launches variants of one captured kernel on one device, through honecc-device.
//
// A variant that misbehaves gives a Fault, and is not an error. The device process is then
// restarted, since the variant may have written anywhere.
#pragma once

#include "opencl/capture.h"
#include "opencl/devices.h"
#include "process/rpc.h"
#include "stats/compare.h"

#include <pthread.h>

// Each process holds its own copy of the buffers, and a further one only speeds up the builds.
enum { MOST_PROCESSES = 8 };

typedef struct {
    RpcPeer peer;
    pthread_mutex_t lock;
} DeviceProcess;

typedef struct {
    // The caller sets these.
    const Capture *capture;
    const Device *device;
    double tolerance;
    const int *float_bytes; // for each argument; see ast/node.h

    size_t largest_group; // the most items that a group of this kernel can have on the device
    double timeout;       // the seconds that one variant may take
    double seconds;       // of one launch of the original
    int process_count;    // as many as the memory allows
    DeviceProcess processes[MOST_PROCESSES];
} DeviceClient;

// Sets the fault if the original cannot serve as the reference. The client must be closed in any
// case.
bool device_client_open(DeviceClient *client, Fault *fault, Error *error);
void device_client_close(DeviceClient *client);

// Checks that a variant computes what the original does, and times it on the device. Any thread may
// call this. `process` is the index of the process to use, or -1 for any, and is set to the one
// used. If `seconds` is NULL, the variant is only built and checked.
bool device_client_launch(DeviceClient *client, int *process, const Variant *variant,
                          double *seconds, Fault *fault, Error *error);

// Times a variant that process 0 has just launched, with zeros in all buffers. `seconds` is 0 if it
// fails there, or is not done within `timeout` seconds. No other thread may use the client.
bool device_client_time_on_zeros(DeviceClient *client, const Variant *variant, double timeout,
                                 double *seconds, Error *error);

// Sets the fault if Oclgrind finds one in the first and last groups of the variant, and none in the
// original's. Does nothing if Oclgrind is not installed.
bool device_client_inspect(const DeviceClient *client, const Variant *variant, bool any_group,
                           Fault *fault, Error *error);
