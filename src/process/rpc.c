#include "process/rpc.h"

#include "util/cancel.h"

#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool rpc_start(RpcPeer *peer, Job job, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot start %s", job.argv[0]);
    job.output = ends[1];
    peer->running = process_start(&job, &peer->process, error);
    peer->socket = ends[0];
    close(ends[1]);
    if (!peer->running)
        close(ends[0]);
    return peer->running;
}

void rpc_stop(RpcPeer *peer) {
    if (peer->running) {
        process_abandon(&peer->process);
        close(peer->socket);
    }
    peer->running = false;
}

static bool exchange(const RpcPeer *peer, MessageType type, const char *text, double deadline,
                     MessageType *reply, Buffer *answer) {
    if (!peer->running)
        return false;
    if (!message_send(peer->socket, type, text, strlen(text)))
        return false;
    return message_receive(peer->socket, fmin(deadline, cancel_deadline()), reply, answer);
}

RpcReply rpc_request(RpcPeer *peer, MessageType type, const char *text, double timeout,
                     Buffer *answer) {
    double deadline = clock_now() + timeout;
    MessageType reply;
    if (exchange(peer, type, text, deadline, &reply, answer))
        return reply == ANSWER_DONE ? REPLY_DONE : REPLY_FAILED;
    rpc_stop(peer);
    return clock_now() < deadline ? REPLY_CRASH : REPLY_LATE;
}
