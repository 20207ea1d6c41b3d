// What the OMPT tool writes for each process, in the folder that EVENTS_VARIABLE names.
//
//   PID.events   one Event after the other, up to the first of kind EVENT_NONE
//   PID.texts    a line for each text, numbered from 1
//
// A site's text is MODULE, tab, offset, tab, and clang's ";FILE;FUNCTION;LINE;COLUMN;;" if it is a
// directive. A name's is clang's ";NAME;FILE;LINE;COLUMN;;".
#pragma once

#include <stdint.h>

#define EVENTS_VARIABLE "HONECC_OFFLOAD_EVENTS"
// If set, new memory on a device that is the host is filled with nonsense.
#define POISON_VARIABLE "HONECC_OFFLOAD_POISON"
// As the runtime calls such a device.
#define HOST_DEVICE "generic-64bit"

typedef enum {
    EVENT_NONE,
    EVENT_DEVICE, // its type is the name
    EVENT_ALLOCATION,
    EVENT_RELEASE,
    EVENT_TO,
    EVENT_FROM,
    EVENT_ARRIVAL,          // of an earlier EVENT_FROM, now that its content is surely there
    EVENT_ACROSS,           // from `host` on the device `content`
    EVENT_KERNEL,           // `bytes` are the trips of its loop, or 0
    EVENT_UNMAPPED_POINTER, // a kernel is given the pointer `host`, and nothing is mapped there
    EVENT_FALLBACK,         // a kernel has run on the host instead
    EVENT_LOSS,             // no room for more
} EventKind;

typedef struct {
    uint8_t kind;
    int16_t device;
    uint32_t thread, site, name;
    uint64_t start, end; // nanoseconds
    uint64_t host, address, bytes, content;
} Event;
