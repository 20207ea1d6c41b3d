#include "tunnel/channel.h"

#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDENTITY "honecc cluster"

// The many rounds slow down guessing at a password that a person has chosen.
enum { KEY_BYTES = 32, KEY_ROUNDS = 200000, PASSWORD_LIMIT = 4096, BLOCK_BYTES = 16384 };
enum { HANDSHAKE_SECONDS = 10, SILENT_MILLISECONDS = 120000 };

static unsigned char key[KEY_BYTES];
static SSL_CTX *context;

// Bytes that have been read from one side, and not yet written to the other.
typedef struct {
    char bytes[BLOCK_BYTES];
    size_t start, end;
    bool ended;
} PendingBytes;

struct Channel {
    SSL *tls;
    short wanted; // what TLS waits for on its socket
    PendingBytes inward, outward;
};

static unsigned give_server_key(SSL *tls, const char *identity, unsigned char *to,
                                unsigned capacity) {
    (void)tls;
    if (!text_equal(identity, IDENTITY) || capacity < KEY_BYTES)
        return 0;
    memcpy(to, key, KEY_BYTES);
    return KEY_BYTES;
}

static unsigned give_client_key(SSL *tls, const char *hint, char *identity,
                                unsigned identity_capacity, unsigned char *to, unsigned capacity) {
    (void)hint;
    snprintf(identity, identity_capacity, IDENTITY);
    return give_server_key(tls, identity, to, capacity);
}

static bool make_context(void) {
    context = SSL_CTX_new(TLS_method());
    if (!context)
        return false;
    SSL_CTX_set_psk_server_callback(context, give_server_key);
    SSL_CTX_set_psk_client_callback(context, give_client_key);

    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    if (!SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION))
        return false;
    if (!SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"))
        return false;
    return SSL_CTX_set_num_tickets(context, 0);
}

static bool derive_key(const Buffer *password) {
    return PKCS5_PBKDF2_HMAC(buffer_text(password), (int)password->size,
                             (const unsigned char *)IDENTITY, (int)strlen(IDENTITY), KEY_ROUNDS,
                             EVP_sha256(), KEY_BYTES, key);
}

bool channel_set_password(const char *path, Error *error) {
    Buffer password = {0};
    bool set = file_read(path, PASSWORD_LIMIT, &password, error);
    if (set && (!derive_key(&password) || !make_context()))
        set = error_set(error, ERROR_MACHINE, "OpenSSL offers no TLS 1.3");
    buffer_release(&password);
    return set;
}

// Returns whether a call to OpenSSL that has returned `result` may be made again later.
static bool must_wait(Channel *channel, int result) {
    int cause = SSL_get_error(channel->tls, result);
    if (cause == SSL_ERROR_WANT_READ)
        channel->wanted |= POLLIN;
    if (cause == SSL_ERROR_WANT_WRITE)
        channel->wanted |= POLLOUT;
    return cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE;
}

static bool handshake(Channel *channel, Error *error) {
    double deadline = clock_now() + (double)HANDSHAKE_SECONDS;
    for (;;) {
        int result = SSL_do_handshake(channel->tls);
        if (result == 1)
            break;
        channel->wanted = 0;
        if (SSL_get_error(channel->tls, result) == SSL_ERROR_SSL)
            return error_set(error, ERROR_PROJECT, "wrong password");
        if (!must_wait(channel, result) || clock_now() > deadline)
            return error_set(error, ERROR_MACHINE, "it does not answer");
        poll(&(struct pollfd){.fd = SSL_get_fd(channel->tls), .events = channel->wanted}, 1, 1000);
    }
    // OpenSSL reports a handshake with the shared key as a reused session.
    if (!SSL_session_reused(channel->tls))
        return error_set(error, ERROR_PROJECT, "wrong password");
    return true;
}

// Work Queue's messages are short, and each is waited for.
static void prepare_socket(int socket) {
    fcntl(socket, F_SETFL, O_NONBLOCK);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENT_MILLISECONDS}, sizeof(int));
}

static bool start_tls(Channel *channel, int socket, bool as_server, Error *error) {
    channel->tls = SSL_new(context);
    if (!channel->tls || !SSL_set_fd(channel->tls, socket))
        return error_set(error, ERROR_MACHINE, "OpenSSL has no memory");
    if (as_server) {
        SSL_set_accept_state(channel->tls);
    } else {
        // No certificate is trusted, so a server that offers one in place of the key is refused.
        SSL_set_verify(channel->tls, SSL_VERIFY_PEER, NULL);
        SSL_set_connect_state(channel->tls);
    }
    return handshake(channel, error);
}

Channel *channel_open(int socket, bool as_server, Error *error) {
    Channel *channel = memory_new(1, sizeof *channel);
    prepare_socket(socket);
    if (start_tls(channel, socket, as_server, error))
        return channel;
    channel_close(channel);
    return NULL;
}

// Each of the next two functions returns true if it has moved any bytes.
static bool move_inward(Channel *channel, struct pollfd *plain) {
    PendingBytes *pending = &channel->inward;
    if (pending->start == pending->end) {
        int size = SSL_read(channel->tls, pending->bytes, BLOCK_BYTES);
        if (size <= 0) {
            pending->ended = !must_wait(channel, size);
            return false;
        }
        pending->start = 0;
        pending->end = (size_t)size;
    }
    ssize_t written =
        write(plain->fd, pending->bytes + pending->start, pending->end - pending->start);
    if (written < 0) {
        pending->ended = errno != EAGAIN;
        plain->events |= POLLOUT;
        return false;
    }
    pending->start += (size_t)written;
    return true;
}

static bool move_outward(Channel *channel, struct pollfd *plain) {
    PendingBytes *pending = &channel->outward;
    if (!pending->end) {
        ssize_t size = read(plain->fd, pending->bytes, BLOCK_BYTES);
        if (size <= 0) {
            pending->ended = size == 0 || errno != EAGAIN;
            plain->events |= POLLIN;
            return false;
        }
        pending->end = (size_t)size;
    }
    int written = SSL_write(channel->tls, pending->bytes, (int)pending->end);
    if (written <= 0) {
        pending->ended = !must_wait(channel, written);
        return false;
    }
    pending->end = 0;
    return true;
}

void channel_relay(Channel *channel, int plain) {
    prepare_socket(plain);
    for (;;) {
        struct pollfd sockets[2] = {{.fd = plain}, {.fd = SSL_get_fd(channel->tls)}};
        channel->wanted = 0;
        bool moved = move_inward(channel, sockets);
        moved |= move_outward(channel, sockets);
        if (channel->inward.ended || channel->outward.ended)
            return;
        sockets[1].events = channel->wanted;
        if (!moved && poll(sockets, 2, -1) > 0 &&
            (sockets[0].revents | sockets[1].revents) & POLLERR)
            return;
    }
}

void channel_close(Channel *channel) {
    if (channel)
        SSL_free(channel->tls);
    free(channel);
    ERR_clear_error();
}
