// Messages between honecc and `honecc-passes --serve`, over a socket. Each ask has one answer.
// `honecc-device --serve` takes only ASK_OPEN and ASK_STEP, as opencl/rig.c sends them, and so does
// a station (cluster/station.c).
#pragma once

#include "base/text.h"

typedef enum {
    ASK_OPEN, // a bitcode file's path; the module lives in a fork of the server until it closes
    ASK_CLOSE,
    ASK_STEP,     // a pipeline, or an option of LLVM's
    ASK_BODIES,   // see module_keep_bodies
    ASK_SAVE,     // a path
    ASK_FEATURES, // a grain's name → for each such part, Features, its function, NUL, its name, NUL
    ASK_GLANCE,   // → the module's Features, without the time that `flow` takes
    ASK_RELATIONS, // → Relations
    ASK_HASH,      // → a Hash of the module
    ASK_ASSEMBLY, // the level, '3' or 'z', and a pipeline to run on a copy first → its machine code
    ASK_OBJECT,   // the same
    ANSWER_DONE,
    ANSWER_FAILED, // a message
} Word;

bool wire_send(int socket, Word word, const void *bytes, size_t size);

// Replaces what `content` held. False if the other side is gone, sends more than 1 GiB, or is not
// done by `deadline`, a time of clock_now(); and if a signal has asked us to stop.
bool wire_receive(int socket, double deadline, Word *word, Buffer *content);
