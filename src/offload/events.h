// The format of the files that the OMPT tool writes for each process, in the folder that
// EVENTS_VARIABLE names. OpenCL's layer writes them too.
//
//   PID.events   one Event after the other, up to the first of kind EVENT_NONE
//   PID.texts    a line for each text, numbered from 1
//
// A site's text is MODULE, tab, offset, tab, and clang's ";FILE;FUNCTION;LINE;COLUMN;;" if it is a
// directive. A variable's text is clang's ";NAME;FILE;LINE;COLUMN;;".
#pragma once

#include <stdint.h>

#define EVENTS_VARIABLE "HONECC_OFFLOAD_EVENTS"
// If this is set, new memory on a device that is the host is filled with a poison pattern.
#define POISON_VARIABLE "HONECC_OFFLOAD_POISON"
// The type that the runtime reports for a device that is the host.
#define HOST_DEVICE "generic-64bit"

typedef enum {
    EVENT_NONE,
    EVENT_DEVICE, // `name` is the device's type
    EVENT_ALLOCATION,
    EVENT_RELEASE,
    EVENT_TO,
    EVENT_FROM,
    EVENT_ARRIVAL,          // the content of an earlier EVENT_FROM has now arrived
    EVENT_ACROSS,           // a copy from the address `host` on the device `content`
    EVENT_KERNEL,           // `bytes` is the trip count of its loop, or 0
    EVENT_UNMAPPED_POINTER, // a kernel is given the pointer `host`, and nothing is mapped there
    EVENT_FALLBACK,         // a kernel has run on the host instead
    EVENT_LOSS,             // there was no room for more events
    // Only OpenCL's layer writes these two, for the time that the host spends on them.
    EVENT_BUILD,
    EVENT_WAIT,
} EventKind;

typedef struct {
    uint8_t kind;
    int16_t device;
    uint32_t thread, site, name;
    uint64_t start, end; // nanoseconds
    uint64_t host, address, bytes, content;
} Event;
