// Protects a connection with TLS 1.3, under a key that is derived from the cluster's password.
//
// There are no certificates: the handshake succeeds only if both ends have the key. The ends also
// agree on a key for this connection alone, so a password that leaks later opens no recorded
// traffic.
#pragma once

#include "util/error.h"

typedef struct Channel Channel;

// Must be called once in the process, before any channel is opened.
bool channel_set_password(const char *path, Error *error);

// Does the handshake on a connected socket, within ten seconds. Returns NULL if that fails, with
// ERROR_PROJECT if the other end has answered without the key. The caller keeps the socket.
Channel *channel_open(int socket, bool as_server, Error *error);

// Passes bytes both ways between the channel and a plain socket, until either ends.
void channel_relay(Channel *channel, int plain);

void channel_close(Channel *channel);
