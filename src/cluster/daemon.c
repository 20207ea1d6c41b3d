#include "cluster/daemon.h"

#include "cluster/bundle.h"
#include "cluster/envelope.h"
#include "process/message.h"
#include "process/threads.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/lock.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 300000 };

typedef struct {
    const JobKind *kinds;
    char *folder_path;
    int folder, slot, lock;
    char *place; // of the slot's files
    Strings manifest;
    Hash bundle;

    // Only the daemon's own process uses these.
    const JobKind *kind;
    void *self;
    bool unfit;
} Daemon;

// The path goes through /proc/self/fd, because a socket's path must be short.
static struct sockaddr_un address_of(const Daemon *daemon) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%d.socket",
             daemon->folder, daemon->slot);
    return address;
}

// Only whoever has set DAEMONS_VARIABLE reads these files.
static void append_line(const Daemon *daemon, const char *name, const char *text) {
    if (!getenv(DAEMONS_VARIABLE))
        return;
    int file = openat(daemon->folder, name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    dprintf(file, "%s\n", text);
    close(file);
}

static void refuse(const Daemon *daemon, Hash id, const Error *error, Buffer *result) {
    envelope_print_error(ENVELOPE_REFUSAL, id, error, result);
    if (faccessat(daemon->folder, REFUSAL_FILE, F_OK, 0) != 0)
        append_line(daemon, REFUSAL_FILE, error->message);
}

static bool open_job(Daemon *daemon, Error *error) {
    const Strings *manifest = &daemon->manifest;
    daemon->kind = daemon->kinds;
    while (daemon->kind->name && !text_equal(daemon->kind->name, strings_value(manifest, "trade")))
        daemon->kind++;
    if (!daemon->kind->name)
        return error_set(error, ERROR_MACHINE, "its honecc does not know this kind of work");
    if (!strings_value(manifest, "whole"))
        workers_claim_one(daemon->slot);
    if (!bundle_enter(manifest, daemon->place, error))
        return false;
    char *line = text_format("honecc: helping to %s in %s", daemon->kind->name,
                             strings_value(manifest, "folder"));
    append_line(daemon, DAEMON_LOG_FILE, line);
    free(line);
    daemon->self = daemon->kind->open(manifest, error);
    return daemon->self != NULL;
}

static void answer(Daemon *daemon, const Envelope *task, Buffer *result) {
    Error error;
    Buffer body = {0};
    bool opened = daemon->self != NULL;
    if (!opened)
        opened = open_job(daemon, &error);
    bool served = false;
    if (opened)
        served = daemon->kind->serve(daemon->self, &task->body, &body, &error);
    daemon->unfit =
        !served && error.kind != ERROR_INTERRUPTED && (!opened || error.kind != ERROR_USAGE);
    if (served)
        envelope_print(ENVELOPE_ANSWER, task->id, &body, result);
    else if (daemon->unfit)
        refuse(daemon, task->id, &error, result);
    else
        envelope_print_error(ENVELOPE_FAILURE, task->id, &error, result);
    buffer_release(&body);
}

static void serve_task(Daemon *daemon, int connection) {
    Buffer request = {0}, result = {0};
    Envelope task = {0};
    MessageType type;
    Error ignored;
    if (message_receive(connection, INFINITY, &type, &request) &&
        envelope_parse(&request, &task, &ignored)) {
        answer(daemon, &task, &result);
        message_send(connection, ANSWER_DONE, result.data, result.size);
    }
    envelope_release(&task);
    buffer_release(&result);
    buffer_release(&request);
}

// Returns false when the daemon must end: the client has another bundle, or this machine is unfit.
static bool serve_connection(Daemon *daemon, int connection) {
    Buffer hash = {0};
    MessageType type;
    bool received = message_receive(connection, INFINITY, &type, &hash);
    bool same_bundle =
        hash.size == sizeof(Hash) && memcmp(hash.data, &daemon->bundle, sizeof(Hash)) == 0;
    buffer_release(&hash);
    if (received && !same_bundle)
        return false;
    if (received && message_send(connection, ANSWER_DONE, NULL, 0))
        serve_task(daemon, connection);
    return !daemon->unfit;
}

// The last connection is left open, so that its client sees the end only when the process and its
// files are gone.
static _Noreturn void run_daemon(Daemon *daemon, int listener) {
    int nothing = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; nothing >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    close(daemon->lock);
    setsid();
    cancel_catch_signals();
    struct pollfd sources[] = {{.fd = listener, .events = POLLIN},
                               {.fd = cancel_descriptor(), .events = POLLIN}};
    while (poll(sources, 2, IDLE_MILLISECONDS) > 0 && !cancel_signal()) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (!serve_connection(daemon, connection))
            break;
        close(connection);
    }
    if (daemon->self)
        daemon->kind->close(daemon->self);
    file_remove(daemon->place);
    _exit(0);
}

// Returns a listening socket for the slot, or -1.
static int open_listener(const Daemon *daemon) {
    struct sockaddr_un address = address_of(daemon);
    unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 4) != 0) {
        close(listener);
        return -1;
    }
    return listener;
}

static bool start_daemon(Daemon *daemon, Error *error) {
    file_remove(daemon->place);
    if (!bundle_unpack(ARCHIVE_FILE, daemon->place, error))
        return false;
    int listener = open_listener(daemon);
    if (listener < 0)
        return error_system(error, "cannot start a worker process");
    pid_t child = fork();
    if (child == 0)
        run_daemon(daemon, listener);
    if (child < 0)
        error_system(error, "cannot start a worker process");
    close(listener);
    return child > 0;
}

// Returns a connection to the slot's daemon, or -1 if there is none or it has another bundle.
static int connect_to_daemon(const Daemon *daemon) {
    struct sockaddr_un address = address_of(daemon);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -1;
    Buffer reply = {0};
    MessageType type;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        !message_send(connection, REQUEST_OPEN, &daemon->bundle, sizeof daemon->bundle) ||
        !message_receive(connection, INFINITY, &type, &reply)) {
        close(connection);
        connection = -1;
    }
    buffer_release(&reply);
    return connection;
}

// Under a batch system, nobody has made a folder for the daemons or set the variable.
static char *choose_folder(void) {
    const char *named = getenv(DAEMONS_VARIABLE);
    if (named)
        return text_copy(named);
    const char *base = getenv("TMPDIR");
    return text_format("%s/honecc-stations-%u", base && *base == '/' ? base : "/tmp", geteuid());
}

static bool open_folder(Daemon *daemon, Error *error) {
    daemon->folder_path = choose_folder();
    mkdir(daemon->folder_path, 0700);
    daemon->folder = open(daemon->folder_path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (daemon->folder < 0 || fstat(daemon->folder, &status) != 0)
        return error_system(error, "cannot open %s", daemon->folder_path);
    if (status.st_uid != geteuid() || (status.st_mode & 077))
        return error_set(error, ERROR_MACHINE, "%s is not private; remove it", daemon->folder_path);
    return true;
}

static bool take_slot(Daemon *daemon, Error *error) {
    for (;; daemon->slot++) {
        char name[32];
        snprintf(name, sizeof name, "slot %d", daemon->slot);
        daemon->lock = lock_take(daemon->folder_path, name, 0);
        if (daemon->lock >= 0)
            break;
        if (errno != EADDRINUSE)
            return error_system(error, "cannot lock a worker slot in %s", daemon->folder_path);
    }
    daemon->place = text_format("%s/%d", daemon->folder_path, daemon->slot);
    return true;
}

// Without this, an unfit machine would refuse one task after another until `honecc worker` notices.
// The task that is blocked when the worker ends goes to another worker.
static void block_if_unfit(const Daemon *daemon) {
    while (daemon->folder >= 0 && faccessat(daemon->folder, REFUSAL_FILE, F_OK, 0) == 0)
        sleep(1);
}

// Fails if this machine is unfit. `connection` is -1 if a new daemon does not answer.
static bool reach_daemon(Daemon *daemon, int *connection, Error *error) {
    daemon->bundle = hash_file(MANIFEST_FILE);
    if (!manifest_read(MANIFEST_FILE, &daemon->manifest, error) || !take_slot(daemon, error))
        return false;
    *connection = connect_to_daemon(daemon);
    if (*connection >= 0)
        return true;
    if (!start_daemon(daemon, error))
        return false;
    *connection = connect_to_daemon(daemon);
    return true;
}

static void forward_task(Daemon *daemon, const Buffer *task, Hash id, Buffer *result) {
    Error error;
    int connection;
    if (!reach_daemon(daemon, &connection, &error)) {
        refuse(daemon, id, &error, result);
        return;
    }
    MessageType type;
    if (!message_send(connection, REQUEST_STEP, task->data, task->size) ||
        !message_receive(connection, INFINITY, &type, result)) {
        buffer_release(result);
        error_set(&error, ERROR_MACHINE, "its worker process was killed, or has crashed");
        envelope_print_error(ENVELOPE_FAILURE, id, &error, result);
    }
    close(connection);
}

static bool read_task(const char *path, Buffer *bytes, Hash *id, Error *error) {
    if (!file_read(path, ENVELOPE_LIMIT, bytes, error))
        return false;
    Envelope envelope;
    bool parsed = envelope_parse(bytes, &envelope, error);
    *id = envelope.id;
    envelope_release(&envelope);
    if (!parsed)
        error_context(error, "%s is not a task", path);
    return parsed;
}

bool daemon_run_job(const JobKind *kinds, const char *task, const char *result, Error *error) {
    Daemon daemon = {.kinds = kinds};
    Buffer request = {0}, reply = {0};
    Hash id = 0;
    bool done = false;
    if (read_task(task, &request, &id, error) && open_folder(&daemon, error)) {
        block_if_unfit(&daemon);
        forward_task(&daemon, &request, id, &reply);
        done = file_write(result, reply.data, reply.size, error);
    }
    buffer_release(&reply);
    buffer_release(&request);
    strings_release(&daemon.manifest);
    free(daemon.place);
    free(daemon.folder_path);
    return done;
}
