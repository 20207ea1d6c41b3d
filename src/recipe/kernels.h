// The part of a recipe that is for OpenCL kernels: kernels.json. docs/opencl.md has the format.
#pragma once

#include "recipe/recipe.h"
#include "recipe/variant.h"

#define KERNELS_FILE "kernels.json"
// These tell the layer the folder of the recipe to apply, and that a launch is to wait for its
// variant to be built.
#define KERNELS_VARIABLE "HONECC_KERNELS"
#define WAIT_VARIABLE "HONECC_KERNELS_WAIT"
enum { KERNELS_VERSION = 2 };
enum { WRITTEN_BUFFER = 'w' };

typedef struct {
    char *kernel;
    char *device;    // its name, and its driver's version
    Hash program;    // of the source, its headers and the options of its build
    Range launch;    // as the application asks for it
    Variant variant; // for just that launch
    Variant general; // for other sizes and arguments; it has no dimensions if there is none
    // The kind of each argument, as in opencl/protocol.h or WRITTEN_BUFFER, if the general variant
    // takes as long on buffers of zeros as on the application's. Otherwise NULL.
    char *dry_run;
    char *macros; // directives that fail unless the driver's macros are as in the tuning, or NULL
    // What follows is for people, and for the next tuning.
    char *plain; // the source that the variant's was made from, or NULL
    Strings decisions;
    double gain, low, high;
} TunedKernel;

// Starts as {0}.
typedef struct {
    TunedKernel *items;
    int count;
} Kernels;

// Tells launches apart, whatever the device.
Hash launch_key(Hash program, const char *kernel, const Range *range);
const TunedKernel *kernels_find(const Kernels *kernels, Hash key, const char *device);
// Takes the entry over, in place of any for the same launch and device.
void kernels_put(Kernels *kernels, TunedKernel *entry);

// For every state but the first, `error` says what is wrong and `kernels` is empty.
RecipeState kernels_load(const char *folder, Kernels *kernels, Error *error);
bool kernels_save(const Kernels *kernels, const char *folder, Error *error);
void tuned_kernel_release(TunedKernel *entry);
void kernels_release(Kernels *kernels);
