// The OpenCL devices of this machine, as honecc-device lists them.
#pragma once

#include "util/error.h"
#include "util/text.h"

typedef struct {
    int index;
    char *name; // with its driver's version, as a recipe has it
    const char *extensions;
    int version; // 120 for OpenCL 1.2
    bool images;
    size_t compute_units, local_memory, constant_memory, largest_group, largest_sides[3];
} Device;

// The devices point into `listing`. Starts as {0}.
typedef struct {
    struct json_t *listing;
    Device *items;
    int count;
} Devices;

// Fails if there is no device, and then names a package to install.
bool devices_find(Devices *devices, Error *error);
void devices_release(Devices *devices);

// Returns the first device with exactly this name, or NULL.
const Device *devices_named(const Devices *devices, const char *name);

// Finds the device for --device: a number, or a part of a name in any letter case. Returns NULL and
// sets the error unless that is one device, or several with the same name.
const Device *devices_pick(const Devices *devices, const char *word, Error *error);
