#include "base/peer.h"

#include "base/stop.h"

#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool peer_start(Peer *peer, Job job, Error *error) {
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

void peer_stop(Peer *peer) {
    if (peer->running) {
        process_abandon(&peer->process);
        close(peer->socket);
    }
    peer->running = false;
}

Reply peer_ask(Peer *peer, Word word, const char *text, double patience, Buffer *answer) {
    double limit = clock_now() + patience;
    Word reply;
    if (peer->running && wire_send(peer->socket, word, text, strlen(text)) &&
        wire_receive(peer->socket, fmin(limit, stop_deadline()), &reply, answer))
        return reply == ANSWER_DONE ? REPLY_DONE : REPLY_FAILED;
    peer_stop(peer);
    return clock_now() < limit ? REPLY_CRASH : REPLY_LATE;
}
