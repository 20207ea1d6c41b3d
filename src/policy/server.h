// Works on modules through `honecc-passes --serve`, which keeps LLVM loaded and forks for each.
//
// A fault of the module is ERROR_PROJECT: a pipeline that LLVM refuses, or a pass that crashes or
// does not end. The server is then started again for the next module.
#pragma once

#include "process/rpc.h"

// Starts as {0}.
typedef struct {
    double timeout; // seconds for one answer; 0 for no limit
    double passing; // the seconds that steps have taken so far
    RpcPeer peer;
    bool module_open;
} Server;

// Closes any module that is open, and opens this one.
bool server_open(Server *server, const char *bitcode, Error *error);
void server_stop(Server *server);

// `answer` may be NULL.
bool server_ask(Server *server, MessageType type, const char *text, Buffer *answer, Error *error);
bool server_step(Server *server, const char *step, Error *error);

// Requests an answer of a known size.
bool server_fetch(Server *server, MessageType type, const char *text, void *answer, size_t size,
                  Error *error);
