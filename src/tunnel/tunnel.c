#include "tunnel/tunnel.h"

#include "process/mounts.h"
#include "process/process.h"
#include "tunnel/channel.h"
#include "util/file.h"
#include "util/memory.h"

#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

// Peers that never finish a handshake can hold at most MOST_HANDSHAKES threads.
enum { MOST_HANDSHAKES = 512, STACK_BYTES = 512 << 10, CONNECT_SECONDS = 10, UID_FIELD = 6 };

static struct {
    int listener;
    const char *host;
    int port;
    void (*handle)(int socket);
    atomic_int handshakes;
} tunnel;

static struct sockaddr_in address_of(in_addr_t host, int port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(host)}};
}

// Sets errno.
static bool open_listener(struct sockaddr_in address) {
    tunnel.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (tunnel.listener < 0)
        return false;
    if (setsockopt(tunnel.listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0)
        return false;
    if (bind(tunnel.listener, (struct sockaddr *)&address, sizeof address) != 0)
        return false;
    return listen(tunnel.listener, SOMAXCONN) == 0;
}

static bool listen_at(struct sockaddr_in address, Error *error) {
    if (!open_listener(address))
        return error_system(error, "cannot listen on port %d", ntohs(address.sin_port));
    return true;
}

// Returns a socket, or -1 with errno set.
static int connect_to(const struct sockaddr *address) {
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -1;
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS},
               sizeof(struct timeval));
    if (connect(connection, address, sizeof(struct sockaddr_in)) == 0)
        return connection;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(connection);
    errno = cause;
    return -1;
}

static void *handle_and_close(void *argument) {
    int socket = *(int *)argument;
    free(argument);
    tunnel.handle(socket);
    close(socket);
    return NULL;
}

// Accepts a connection, and starts a thread for it.
static bool accept_one(const pthread_attr_t *attributes) {
    if (tunnel.handshakes >= MOST_HANDSHAKES)
        return false;
    int socket = accept4(tunnel.listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return false;
    int *argument = memory_new(1, sizeof *argument);
    *argument = socket;
    pthread_t thread;
    if (pthread_create(&thread, attributes, handle_and_close, argument) == 0)
        return true;
    close(socket);
    free(argument);
    return false;
}

static void *accept_all(void *unused) {
    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached, STACK_BYTES);
    for (;;)
        if (!accept_one(&detached))
            usleep(10000);
    return unused;
}

static bool run_with(void (*handle)(int socket), char *const *command, int *status, Error *error) {
    pthread_t acceptor;
    Outcome outcome = {0};
    tunnel.handle = handle;
    if (pthread_create(&acceptor, NULL, accept_all, NULL) != 0)
        return error_set(error, ERROR_MACHINE, "cannot start a thread");
    bool ran = process_run(&(Job){.argv = command, .attached = true}, &outcome, error);
    *status = outcome.status;
    return ran;
}

bool tunnel_isolate(Error *error) {
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int control = -1;
    if (namespace_enter(CLONE_NEWNET, &(bool){0}))
        control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool isolated = control >= 0 && ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
    if (!isolated) {
        error_system(error, "cannot keep Work Queue in a network of its own");
        error_note(error, "--cluster wq needs user namespaces, or to be run as root.");
    }
    if (control >= 0)
        close(control);
    return isolated;
}

// The manager hears of a worker only after its handshake.
static void handle_remote_worker(int socket) {
    Error ignored;
    tunnel.handshakes++;
    Channel *channel = channel_open(socket, true, &ignored);
    tunnel.handshakes--;
    if (!channel)
        return;
    struct sockaddr_in address = address_of(INADDR_LOOPBACK, tunnel.port);
    int manager = connect_to((struct sockaddr *)&address);
    if (manager >= 0) {
        channel_relay(channel, manager);
        close(manager);
    }
    channel_close(channel);
}

// The listener stays in the network in which it was made. Each worker takes two descriptors.
bool tunnel_serve(int port, char *const *command, int *status, Error *error) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){.rlim_cur = files.rlim_max, .rlim_max = files.rlim_max});
    tunnel.port = port;
    if (!listen_at(address_of(INADDR_ANY, port), error))
        return false;
    if (!tunnel_isolate(error))
        return false;
    return run_with(handle_remote_worker, command, status, error);
}

// Any user of this machine can reach a local port. The kernel's table has a line for the caller's
// socket: "NUMBER: OWN_ADDRESS OTHER_ADDRESS STATE QUEUES TIMER RETRIES UID …", where state 01 is
// that of a connection.
static bool is_from_this_user(int socket) {
    struct sockaddr_in caller = {0}, ours = {0};
    socklen_t size = sizeof caller;
    if (getpeername(socket, (struct sockaddr *)&caller, &size) != 0 ||
        getsockname(socket, (struct sockaddr *)&ours, &size) != 0)
        return false;
    char *ends = text_format(" %08X:%04X %08X:%04X 01 ", caller.sin_addr.s_addr,
                             ntohs(caller.sin_port), ours.sin_addr.s_addr, ntohs(ours.sin_port));
    Buffer table = {0};
    Strings fields = {0};
    Error ignored;
    file_read("/proc/net/tcp", SIZE_MAX / 2, &table, &ignored);
    char *line = table.data ? strstr(table.data, ends) : NULL;
    if (line)
        strings_split(&fields, strsep(&line, "\n"), " ");
    bool is_ours =
        fields.count > UID_FIELD && strtoul(fields.items[UID_FIELD], NULL, 10) == geteuid();
    strings_release(&fields);
    buffer_release(&table);
    free(ends);
    return is_ours;
}

static int reach_manager(Error *error) {
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, *found;
    char port[16];
    snprintf(port, sizeof port, "%d", tunnel.port);
    int problem = getaddrinfo(tunnel.host, port, &wanted, &found);
    if (problem) {
        error_set(error, ERROR_MACHINE, "%s", gai_strerror(problem));
        return -1;
    }
    int connection = connect_to(found->ai_addr);
    if (connection < 0)
        error_set(error, ERROR_MACHINE, "%s", strerrordesc_np(errno));
    freeaddrinfo(found);
    return connection;
}

static void handle_local_worker(int socket) {
    if (!is_from_this_user(socket))
        return;
    Error error;
    int manager = reach_manager(&error);
    Channel *channel = NULL;
    if (manager >= 0)
        channel = channel_open(manager, false, &error);
    if (channel)
        channel_relay(channel, socket);
    else
        fprintf(stderr, "%s%s\n", error.kind == ERROR_PROJECT ? TUNNEL_DENIED : TUNNEL_UNREACHED,
                error.message);
    channel_close(channel);
    if (manager >= 0)
        close(manager);
}

bool tunnel_connect(const char *host, int port, char *const *command, int *status, Error *error) {
    struct sockaddr_in local = address_of(INADDR_LOOPBACK, 0);
    tunnel.host = host;
    tunnel.port = port;
    if (!listen_at(local, error))
        return false;
    getsockname(tunnel.listener, (struct sockaddr *)&local, &(socklen_t){sizeof local});
    Strings arguments = {0};
    for (; *command; command++)
        strings_add(&arguments, *command);
    strings_add(&arguments, "127.0.0.1");
    strings_adopt(&arguments, text_format("%d", ntohs(local.sin_port)));
    bool ran = run_with(handle_local_worker, arguments.items, status, error);
    strings_release(&arguments);
    return ran;
}
