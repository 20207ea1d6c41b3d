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
    size_t local_memory, constant_memory, largest_group, largest_sides[3];
} Device;

// It points into `listing`. Starts as {0}.
typedef struct {
    struct json_t *listing;
    Device *items;
    int count;
} Devices;

// Fails, naming a package, if there is none.
bool devices_find(Devices *devices, Error *error);
void devices_release(Devices *devices);
// NULL if there is none of just this name.
const Device *devices_named(const Devices *devices, const char *name);
// For --device: a number, or a part of a name in any letter case. NULL, with an error, unless it is
// one device, or several that are alike.
const Device *devices_pick(const Devices *devices, const char *word, Error *error);

// A part of honecc that is built only with OpenCL and libclang. The caller frees it; NULL if it is
// missing.
char *opencl_part(const char *name, Error *error);
