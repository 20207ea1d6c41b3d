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

// Strangers who never finish a handshake can hold no more threads than this.
enum { MOST_HANDSHAKES = 512, STACK_BYTES = 512 << 10, CONNECT_SECONDS = 10, UID_FIELD = 6 };

static struct {
    int listener;
    const char *host;
    int port;
    void (*attend)(int socket);
    atomic_int handshakes;
} tunnel;

static struct sockaddr_in address_of(in_addr_t host, int port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(host)}};
}

static bool listen_at(struct sockaddr_in address, Error *error) {
    tunnel.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return (tunnel.listener >= 0 &&
            setsockopt(tunnel.listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
            bind(tunnel.listener, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(tunnel.listener, SOMAXCONN) == 0) ||
           error_system(error, "cannot listen on port %d", ntohs(address.sin_port));
}

// -1 with `errno` set on failure.
static int connect_to(const struct sockaddr *address) {
    int line = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (line < 0)
        return -1;
    setsockopt(line, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS},
               sizeof(struct timeval));
    if (connect(line, address, sizeof(struct sockaddr_in)) == 0)
        return line;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(line);
    errno = cause;
    return -1;
}

static void *attend_and_close(void *argument) {
    int socket = *(int *)argument;
    free(argument);
    tunnel.attend(socket);
    close(socket);
    return NULL;
}

static void *accept_all(void *unused) {
    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached, STACK_BYTES);
    for (pthread_t thread;;) {
        int *socket = memory_new(1, sizeof *socket);
        *socket = tunnel.handshakes < MOST_HANDSHAKES
                      ? accept4(tunnel.listener, NULL, NULL, SOCK_CLOEXEC)
                      : -1;
        if (*socket >= 0 && pthread_create(&thread, &detached, attend_and_close, socket) == 0)
            continue;
        if (*socket >= 0)
            close(*socket);
        free(socket);
        usleep(10000);
    }
    return unused;
}

static bool run_with(void (*attend)(int socket), char *const *command, int *status, Error *error) {
    pthread_t acceptor;
    Outcome outcome = {0};
    tunnel.attend = attend;
    if (pthread_create(&acceptor, NULL, accept_all, NULL) != 0)
        return error_set(error, ERROR_MACHINE, "cannot start a thread");
    bool ran = process_run(&(Job){.argv = command, .attached = true}, &outcome, error);
    *status = outcome.status;
    return ran;
}

bool tunnel_isolate(Error *error) {
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int control = namespace_enter(CLONE_NEWNET, &(bool){0})
                      ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)
                      : -1;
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
static void attend_worker(int socket) {
    Error ignored;
    tunnel.handshakes++;
    Channel *channel = channel_open(socket, true, &ignored);
    tunnel.handshakes--;
    struct sockaddr_in address = address_of(INADDR_LOOPBACK, tunnel.port);
    int manager = channel ? connect_to((struct sockaddr *)&address) : -1;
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
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    tunnel.port = port;
    return listen_at(address_of(INADDR_ANY, port), error) && tunnel_isolate(error) &&
           run_with(attend_worker, command, status, error);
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
    int line = connect_to(found->ai_addr);
    if (line < 0)
        error_set(error, ERROR_MACHINE, "%s", strerrordesc_np(errno));
    freeaddrinfo(found);
    return line;
}

static void attend_own_worker(int socket) {
    if (!is_from_this_user(socket))
        return;
    Error error;
    int manager = reach_manager(&error);
    Channel *channel = manager >= 0 ? channel_open(manager, false, &error) : NULL;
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
    bool ran = run_with(attend_own_worker, arguments.items, status, error);
    strings_release(&arguments);
    return ran;
}
