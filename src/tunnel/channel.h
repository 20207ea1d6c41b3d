// A connection under TLS 1.3, whose key is made from the cluster's password.
//
// There are no certificates: the handshake succeeds only if both ends have the key. It also agrees
// on a key of the connection's own, so a password that leaks later opens no recorded traffic.
#pragma once

#include "util/error.h"

typedef struct Channel Channel;

// Once for the process, before any channel.
bool channel_set_password(const char *path, Error *error);

// Shakes hands on a connected socket, within ten seconds. NULL if that fails, with ERROR_PROJECT if
// the other end has answered without the key. The socket stays the caller's.
Channel *channel_open(int socket, bool as_server, Error *error);

// Passes bytes both ways between the channel and a plain socket, until either ends.
void channel_relay(Channel *channel, int plain);

void channel_close(Channel *channel);
