// Sends messages between honecc and `honecc-passes --serve`, over a socket. Each request has one
// answer. `honecc-device --serve` takes only REQUEST_OPEN and REQUEST_STEP, as
// opencl/device_client.c sends them, and so does a daemon (cluster/daemon.c).
#pragma once

#include "util/text.h"

// A comment gives the content of the request, and after an arrow that of its answer.
typedef enum {
    REQUEST_OPEN, // a bitcode file's path; the module lives in a fork of the server until it closes
    REQUEST_CLOSE,
    REQUEST_STEP,        // a pipeline, or an option of LLVM's
    REQUEST_KEEP_BODIES, // see module_keep_bodies
    REQUEST_SAVE,        // a path
    // The name of a granularity → for each unit of it: Features, its function, NUL, its name, NUL
    REQUEST_FEATURES,
    REQUEST_FAST_FEATURES, // → the module's Features, without the slow `flow` features
    REQUEST_RELATIONS,     // → Relations
    REQUEST_HASH,          // → a Hash of the module
    // The level, '3' or 'z', and a pipeline to run on a copy first → the copy's machine code
    REQUEST_ASSEMBLY,
    REQUEST_OBJECT, // as for REQUEST_ASSEMBLY
    ANSWER_DONE,
    ANSWER_FAILED, // an error message
} MessageType;

bool message_send(int socket, MessageType type, const void *bytes, size_t size);

// Replaces what `content` held. Returns false if the other side is gone, sends more than 1 GiB, or
// is not done by `deadline`, a time of clock_now(); and if a signal has asked us to stop.
bool message_receive(int socket, double deadline, MessageType *type, Buffer *content);
