// Runs a child that answers requests (message.h) on the socket that is its standard output.
//
// Such a child holds what may crash or never end, such as LLVM or an OpenCL driver.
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

// After REPLY_CRASH and REPLY_LATE the peer has been stopped. The caller should then call
// cancel_check, since a signal or the deadline may be the real cause.
typedef enum { REPLY_DONE, REPLY_FAILED, REPLY_CRASH, REPLY_LATE } RpcReply;

// Waits for up to `timeout` seconds, which may be INFINITY, and replaces what `answer` held.
RpcReply rpc_request(RpcPeer *peer, MessageType type, const char *text, double timeout,
                     Buffer *answer);
