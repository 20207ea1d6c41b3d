// What honecc and its OpenCL layer tell each other: some variables, and the files of one folder.
//
//   loaded        made by the layer, since the loader says nothing if it cannot load one
//   times         a line for each launch: KEY NANOSECONDS SWAPPED, a digest of each argument, and
//                 a + if it has a global offset
//   KEY.json      for each kind of launch: kernel, program, device, range, options, class, and
//                 any obstacle
//   KEY.cl        its source, with the headers written in
//   KEY.wanted    from honecc: a letter for each argument. The next such launch is then captured
//   KEY.capture   {"arguments": […], "memories": […], "offset": […]}, or an obstacle
//   KEY.N         the content of memory N before that launch
//
// opencl/capture.h reads them.
#pragma once

#include "recipe/kernels.h"

// The folder of the files above.
#define NOTES_VARIABLE "HONECC_KERNEL_NOTES"
// The folder for a trace of the application's calls, in the format of offload/events.h.
#define CALLS_VARIABLE "HONECC_KERNEL_CALLS"

// In the source of a program that is linked from parts, each part starts with a line of these words
// and the part's own macros, as options.
#define PART_LINE "#pragma honecc part"

// The directives of a tuned kernel's `macros` fail with these words.
#define OTHER_MACROS "the driver defines a macro in another way than in the tuning"

// A device as the notes and a recipe name it, from CL_DEVICE_NAME and CL_DRIVER_VERSION.
#define DEVICE_FORMAT "%s, driver %s"

enum {
    ARGUMENT_VALUE = 'v',
    ARGUMENT_BUFFER = 'b',
    ARGUMENT_LOCAL = 'l',
    ARGUMENT_IMAGE = 'i',
    ARGUMENT_SAMPLER = 's'
};
// One launch's buffers and images may take up one part in this many of the machine's memory, since
// a replay holds them several times.
enum { CAPTURE_MEMORY_PARTS = 8 };

// The detail of a fault in which a buffer's numbers differ by no more than this fraction.
#define ROUNDING_DETAIL "it rounds differently"
#define ROUNDING_TOLERANCE 1e-4
#define UNEXPECTED_DETAIL "its results are not those of the ReferenceArguments"
