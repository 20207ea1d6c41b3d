// A child that answers asks (wire.h) on the socket that is its standard output.
//
// It holds what may crash or never end, such as LLVM or an OpenCL driver.
#pragma once

#include "base/process.h"
#include "base/wire.h"

// Starts as {0}.
typedef struct {
    Process process;
    int socket;
    bool running;
} Peer;

bool peer_start(Peer *peer, Job job, Error *error);
void peer_stop(Peer *peer);

// After the last two the peer has been stopped, and the caller should see whether stop_check has
// another reason for that.
typedef enum { REPLY_DONE, REPLY_FAILED, REPLY_CRASH, REPLY_LATE } Reply;

// Waits for so many seconds, which may be INFINITY, and replaces what `answer` held.
Reply peer_ask(Peer *peer, Word word, const char *text, double patience, Buffer *answer);
