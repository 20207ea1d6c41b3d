// A child that answers asks (message.h) on the socket that is its standard output.
//
// It holds what may crash or never end, such as LLVM or an OpenCL driver.
#pragma once

#include "process/message.h"
#include "process/process.h"

// Starts as {0}.
typedef struct {
    Process process;
    int socket;
    bool running;
} RpcPeer;

bool rpc_start(RpcPeer *peer, Job job, Error *error);
void rpc_stop(RpcPeer *peer);

// After the last two the peer has been stopped, and the caller should see whether cancel_check has
// another reason for that.
typedef enum { REPLY_DONE, REPLY_FAILED, REPLY_CRASH, REPLY_LATE } RpcReply;

// Waits for so many seconds, which may be INFINITY, and replaces what `answer` held.
RpcReply rpc_request(RpcPeer *peer, MessageType word, const char *text, double patience,
                     Buffer *answer);
