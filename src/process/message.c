#include "process/message.h"

#include "util/cancel.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdint.h>
#include <sys/socket.h>

enum { SIZE_LIMIT = 1 << 30, CHUNK = 64 << 10 };

typedef struct {
    uint64_t type, size;
} MessageHeader;

static bool send_all(int socket, const char *bytes, size_t size) {
    while (size) {
        ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return false;
        bytes += sent;
        size -= (size_t)sent;
    }
    return true;
}

bool message_send(int socket, MessageType type, const void *bytes, size_t size) {
    MessageHeader header = {.type = type, .size = size};
    if (!send_all(socket, (const char *)&header, sizeof header))
        return false;
    return send_all(socket, bytes, size);
}

static bool receive_all(int socket, double deadline, char *bytes, size_t size) {
    struct pollfd sources[] = {{.fd = socket, .events = POLLIN},
                               {.fd = cancel_descriptor(), .events = POLLIN}};
    while (size && !cancel_signal() && clock_now() < deadline) {
        double seconds = fmin(1, fmax(0, deadline - clock_now()));
        if (poll(sources, 2, (int)(1000 * seconds) + 1) <= 0 || !sources[0].revents)
            continue;
        ssize_t got = recv(socket, bytes, size, 0);
        if (got <= 0)
            return false;
        bytes += got;
        size -= (size_t)got;
    }
    return !size;
}

bool message_receive(int socket, double deadline, MessageType *type, Buffer *content) {
    MessageHeader header;
    buffer_release(content);
    if (!receive_all(socket, deadline, (char *)&header, sizeof header) || header.size > SIZE_LIMIT)
        return false;
    *type = (MessageType)header.type;
    while (content->size < header.size) {
        char chunk[CHUNK];
        size_t missing = header.size - content->size;
        size_t size = missing < CHUNK ? missing : CHUNK;
        if (!receive_all(socket, deadline, chunk, size))
            return false;
        buffer_append(content, chunk, size);
    }
    return true;
}
