// Reads one kind of launch from the notes that the layer has written (opencl/protocol.h), or that
// were made from a T1 problem.
#pragma once

#include "opencl/protocol.h"
#include "recipe/variant.h"
#include "util/error.h"

typedef struct {
    char kind;  // see protocol.h
    int memory; // the index of a buffer's or an image's memory; -1 for none
    size_t offset, size;
    Buffer value;
    int sampler[3]; // normalised, addressing, filter
} CapturedArg;

// How a T1 problem compares a buffer with the content that it expects: by the sum of the
// differences, by each difference, or by each as a fraction of the expected number.
typedef enum { VALIDATION_NONE, VALIDATION_SUM, VALIDATION_EACH, VALIDATION_RELATIVE } Validation;

typedef struct {
    int image[3]; // the image's type, channel order and channel type; all 0 for a buffer
    size_t region[3];
    Validation validation; // unless it is NONE, the expected content is in STEM.N.expected
    double threshold;
} Memory;

// Starts as {0}.
typedef struct {
    char *stem; // the path of its files, without an extension
    char *kernel, *device, *options, *source;
    char *obstacle; // why it cannot be replayed, or NULL
    Hash program;
    Range range;
    // The rest is empty until the launch has been captured.
    size_t offset[3];
    CapturedArg *arguments;
    Memory *memories;
    int argument_count, memory_count;
} Capture;

// Reads as much as the layer has written so far. `capture` must be released, whatever happens.
bool capture_read(const char *stem, Capture *capture, Error *error);
void capture_release(Capture *capture);

// Returns the file with a memory's content. The caller frees the path.
char *capture_memory_path(const Capture *capture, int memory);

// Hashes the launch, its arguments and all their content.
Hash capture_hash(const Capture *capture);
// Adds the options and the text of each part of a linked program's source, in turn. Any other
// source is one part without options.
void capture_split_parts(const char *source, Strings *parts);

// Returns the size of all its memories.
size_t capture_bytes(const Capture *capture);
bool captured_args_overlap(const CapturedArg *a, const CapturedArg *b);
