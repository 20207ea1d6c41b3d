// Messages between honecc and `honecc-passes --serve`, over a socket. Each ask has one answer.
// `honecc-device --serve` takes only REQUEST_OPEN and REQUEST_STEP, as opencl/device_client.c sends
// them, and so does a daemon (cluster/daemon.c).
#pragma once

#include "util/text.h"

typedef enum {
    REQUEST_OPEN, // a bitcode file's path; the module lives in a fork of the server until it closes
    REQUEST_CLOSE,
    REQUEST_STEP,     // a pipeline, or an option of LLVM's
    REQUEST_BODIES,   // see module_keep_bodies
    REQUEST_SAVE,     // a path
    REQUEST_FEATURES, // a grain's name → for each such part, Features, its function, NUL, its name,
                      // NUL
    REQUEST_FAST_FEATURES, // → the module's Features, without the time that `flow` takes
    REQUEST_RELATIONS,     // → Relations
    REQUEST_HASH,          // → a Hash of the module
    REQUEST_ASSEMBLY, // the level, '3' or 'z', and a pipeline to run on a copy first → its machine
                      // code
    REQUEST_OBJECT, // the same
    ANSWER_DONE,
    ANSWER_FAILED, // a message
} MessageType;

bool message_send(int socket, MessageType word, const void *bytes, size_t size);

// Replaces what `content` held. False if the other side is gone, sends more than 1 GiB, or is not
// done by `deadline`, a time of clock_now(); and if a signal has asked us to stop.
bool message_receive(int socket, double deadline, MessageType *word, Buffer *content);
