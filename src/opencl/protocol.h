// What honecc and its OpenCL layer tell each other: two variables, and the files of one folder.
//
//   loaded        made by the layer, since the loader says nothing if it cannot load one
//   times         a line for each launch: KEY NANOSECONDS SWAPPED, and a digest of each argument
//   KEY.json      for each kind of launch: kernel, program, device, range, options, any obstacle
//   KEY.cl        its source
//   KEY.wanted    from honecc: a letter for each argument. The next such launch is then captured
//   KEY.capture   {"arguments": […], "memories": […]}, or an obstacle; opencl/capture.h reads it
//   KEY.N         the content of memory N before that launch
#pragma once

// The folder of a recipe to apply.
#define KERNELS_VARIABLE "HONECC_KERNELS"
// The folder of the files above.
#define NOTES_VARIABLE "HONECC_KERNEL_NOTES"

// A device as the notes and a recipe name it, from CL_DEVICE_NAME and CL_DRIVER_VERSION.
#define DEVICE_FORMAT "%s, driver %s"

enum {
    ARGUMENT_VALUE = 'v',
    ARGUMENT_BUFFER = 'b',
    ARGUMENT_LOCAL = 'l',
    ARGUMENT_IMAGE = 'i',
    ARGUMENT_SAMPLER = 's'
};
// The most that one launch's buffers and images may hold.
enum { CAPTURE_MEBIBYTES = 512 };

// The detail of a fault in which a buffer's numbers differ by no more than this fraction.
#define ROUNDING_DETAIL "it rounds differently"
#define ROUNDING_TOLERANCE 1e-4
