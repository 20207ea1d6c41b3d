// Runs one of Work Queue's programs so that it talks only to peers that have the password.
//
// Work Queue's own handshake proves nothing, and its link is not encrypted. So each end connects to
// a port of its own machine, and a channel (channel.h) joins the two. tunnel_serve and
// tunnel_connect set `status` to the command's exit status, and leave threads running until the
// process ends.
#pragma once

#include "util/error.h"

#define TUNNEL_PROGRAM "honecc-tunnel"

// These start the lines that tell why a worker has not been joined to its manager.
#define TUNNEL_DENIED "tunnel denied: "
#define TUNNEL_UNREACHED "tunnel unreached: "

// Moves the process into a network of its own, which has only the loopback interface.
bool tunnel_isolate(Error *error);

// Runs a manager that listens on `port`, in such a network. A worker that connects to that port of
// this machine with the password is joined to the manager.
bool tunnel_serve(int port, char *const *command, int *status, Error *error);

// Runs a worker, with a local address and port after its arguments. What this user sends there goes
// to the manager at `host`. Each failure to reach the manager is a line on standard error.
bool tunnel_connect(const char *host, int port, char *const *command, int *status, Error *error);
