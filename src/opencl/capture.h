// One kind of launch, as the layer has noted it (opencl/protocol.h) or a declared problem gives it.
#pragma once

#include "opencl/protocol.h"
#include "recipe/variant.h"
#include "util/error.h"

typedef struct {
    char kind;  // see protocol.h
    int memory; // of a buffer or image; -1 for none
    size_t offset, size;
    Buffer value;
    int sampler[3]; // normalised, addressing, filter
} CapturedArg;

typedef struct {
    int image[3]; // its type, order of channels and their type; all 0 for a buffer
    size_t region[3];
} Memory;

// Starts as {0}.
typedef struct {
    char *stem; // of its files
    char *kernel, *device, *options, *source;
    char *obstacle; // why it cannot be replayed, or NULL
    Hash program;
    Range range;
    // Only once it has been captured.
    CapturedArg *arguments;
    Memory *memories;
    int argument_count, memory_count;
} Capture;

// Reads what there is. `capture` must be released, whatever happens.
bool capture_read(const char *stem, Capture *capture, Error *error);
void capture_release(Capture *capture);
// The caller frees it.
char *capture_memory_path(const Capture *capture, int memory);
// Of its arguments and all their content.
Hash capture_hash(const Capture *capture);
bool captured_args_overlap(const CapturedArg *a, const CapturedArg *b);
