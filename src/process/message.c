#include "process/message.h"

#include "util/cancel.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdint.h>
#include <sys/socket.h>

enum { SIZE_LIMIT = 1 << 30, CHUNK = 64 << 10 };

typedef struct {
    uint64_t word, size;
} Header;

static bool send_all(int socket, const char *bytes, size_t size) {
    while (size) {
        ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        bytes += sent > 0 ? sent : 0;
        size -= sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool message_send(int socket, MessageType word, const void *bytes, size_t size) {
    Header header = {word, size};
    return send_all(socket, (const char *)&header, sizeof header) && send_all(socket, bytes, size);
}

static bool receive_all(int socket, double deadline, char *bytes, size_t size) {
    struct pollfd sources[] = {{socket, POLLIN, 0}, {cancel_descriptor(), POLLIN, 0}};
    while (size && !cancel_signal() && clock_now() < deadline) {
        if (poll(sources, 2, (int)(1000 * fmin(1, fmax(0, deadline - clock_now()))) + 1) <= 0 ||
            !sources[0].revents)
            continue;
        ssize_t got = recv(socket, bytes, size, 0);
        if (got <= 0)
            return false;
        bytes += got;
        size -= (size_t)got;
    }
    return !size;
}

bool message_receive(int socket, double deadline, MessageType *word, Buffer *content) {
    Header header;
    buffer_release(content);
    if (!receive_all(socket, deadline, (char *)&header, sizeof header) || header.size > SIZE_LIMIT)
        return false;
    *word = (MessageType)header.word;
    while (content->size < header.size) {
        char chunk[CHUNK];
        size_t size = header.size - content->size < CHUNK ? header.size - content->size : CHUNK;
        if (!receive_all(socket, deadline, chunk, size))
            return false;
        buffer_append(content, chunk, size);
    }
    return true;
}
