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
    const JobKind *trades;
    char *daemons; // the folder
    int folder, slot, lock;
    char *place; // of the slot's files
    Strings manifest;
    Hash bundle;

    // In the daemon alone.
    const JobKind *trade;
    void *self;
    bool unfit;
} Daemon;

// A socket's path must be short.
static struct sockaddr_un address_of(const Daemon *daemon) {
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%d.socket",
             daemon->folder, daemon->slot);
    return address;
}

static void leave_word(const Daemon *daemon, const char *name, const char *text) {
    int file = getenv(DAEMONS_VARIABLE)
                   ? openat(daemon->folder, name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
                   : -1;
    if (file >= 0) {
        dprintf(file, "%s\n", text);
        close(file);
    }
}

static void refuse(const Daemon *daemon, Hash id, const Error *error, Buffer *result) {
    envelope_print_error(ENVELOPE_REFUSAL, id, error, result);
    if (faccessat(daemon->folder, REFUSAL_FILE, F_OK, 0) != 0)
        leave_word(daemon, REFUSAL_FILE, error->message);
}

static bool open_trade(Daemon *daemon, Error *error) {
    const Strings *manifest = &daemon->manifest;
    daemon->trade = daemon->trades;
    while (daemon->trade->name &&
           !text_equal(daemon->trade->name, strings_value(manifest, "trade")))
        daemon->trade++;
    if (!daemon->trade->name)
        return error_set(error, ERROR_MACHINE, "its honecc does not know this kind of work");
    if (!strings_value(manifest, "whole"))
        workers_claim_one(daemon->slot);
    if (!bundle_enter(manifest, daemon->place, error))
        return false;
    char *news = text_format("honecc: helping to %s in %s", daemon->trade->name,
                             strings_value(manifest, "folder"));
    leave_word(daemon, NEWS_FILE, news);
    free(news);
    daemon->self = daemon->trade->open(manifest, error);
    return daemon->self != NULL;
}

static void answer(Daemon *daemon, const Envelope *task, Buffer *result) {
    Error error;
    Buffer body = {0};
    bool opened = daemon->self || open_trade(daemon, &error);
    bool served = opened && daemon->trade->serve(daemon->self, &task->body, &body, &error);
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

// False when the daemon is to end: the caller has another bundle, or this machine is unfit.
static bool attend(Daemon *daemon, int caller) {
    Buffer asked = {0}, result = {0};
    Envelope task = {0};
    MessageType word;
    Error ignored;
    bool heard = message_receive(caller, INFINITY, &word, &asked);
    bool same =
        asked.size == sizeof(Hash) && memcmp(asked.data, &daemon->bundle, sizeof(Hash)) == 0;
    if (heard && same && message_send(caller, ANSWER_DONE, NULL, 0) &&
        message_receive(caller, INFINITY, &word, &asked) &&
        envelope_parse(&asked, &task, &ignored)) {
        answer(daemon, &task, &result);
        message_send(caller, ANSWER_DONE, result.data, result.size);
    }
    envelope_release(&task);
    buffer_release(&result);
    buffer_release(&asked);
    return (!heard || same) && !daemon->unfit;
}

// The last caller hears of the end only when the process is gone, and with it its files.
static _Noreturn void reside(Daemon *daemon, int listener) {
    int nothing = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; nothing >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    close(daemon->lock);
    setsid();
    cancel_catch_signals();
    struct pollfd sources[] = {{listener, POLLIN, 0}, {cancel_descriptor(), POLLIN, 0}};
    while (poll(sources, 2, IDLE_MILLISECONDS) > 0 && !cancel_signal()) {
        int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (!attend(daemon, caller))
            break;
        close(caller);
    }
    if (daemon->self)
        daemon->trade->close(daemon->self);
    file_remove(daemon->place);
    _exit(0);
}

static bool found(Daemon *daemon, Error *error) {
    file_remove(daemon->place);
    if (!bundle_unpack(ARCHIVE_FILE, daemon->place, error))
        return false;
    struct sockaddr_un address = address_of(daemon);
    unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listens = listener >= 0 &&
                   bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                   listen(listener, 4) == 0;
    pid_t child = listens ? fork() : -1;
    if (child == 0)
        reside(daemon, listener);
    bool founded = child > 0 || error_system(error, "cannot start a station");
    close(listener);
    return founded;
}

// A line to the slot's daemon, if there is one and it has this bundle; else -1.
static int call(const Daemon *daemon) {
    struct sockaddr_un address = address_of(daemon);
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    Buffer reply = {0};
    MessageType word;
    bool taken = line >= 0 && connect(line, (struct sockaddr *)&address, sizeof address) == 0 &&
                 message_send(line, REQUEST_OPEN, &daemon->bundle, sizeof daemon->bundle) &&
                 message_receive(line, INFINITY, &word, &reply);
    buffer_release(&reply);
    if (!taken)
        close(line);
    return taken ? line : -1;
}

// Under a batch system nobody has made a folder for us.
static bool open_folder(Daemon *daemon, Error *error) {
    const char *named = getenv(DAEMONS_VARIABLE), *base = getenv("TMPDIR");
    daemon->daemons = named ? text_copy(named)
                            : text_format("%s/honecc-stations-%u",
                                          base && *base == '/' ? base : "/tmp", geteuid());
    mkdir(daemon->daemons, 0700);
    daemon->folder = open(daemon->daemons, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (daemon->folder < 0 || fstat(daemon->folder, &status) != 0)
        return error_system(error, "cannot open %s", daemon->daemons);
    return (status.st_uid == geteuid() && !(status.st_mode & 077)) ||
           error_set(error, ERROR_MACHINE, "%s is not private; remove it", daemon->daemons);
}

static bool take_slot(Daemon *daemon, Error *error) {
    for (;; daemon->slot++) {
        char name[32];
        snprintf(name, sizeof name, "slot %d", daemon->slot);
        daemon->lock = lock_take(daemon->daemons, name, 0);
        if (daemon->lock >= 0)
            break;
        if (errno != EADDRINUSE)
            return error_system(error, "cannot lock a place in %s", daemon->daemons);
    }
    daemon->place = text_format("%s/%d", daemon->daemons, daemon->slot);
    return true;
}

// An unfit machine would else refuse one task after another, until whoever lends it has noticed.
// What it holds when they end it goes to another worker.
static void hold_if_unfit(const Daemon *daemon) {
    while (daemon->folder >= 0 && faccessat(daemon->folder, REFUSAL_FILE, F_OK, 0) == 0)
        sleep(1);
}

static void hand_over(Daemon *daemon, const Buffer *task, Hash id, Buffer *result) {
    Error error;
    daemon->bundle = hash_file(MANIFEST_FILE);
    bool fit = manifest_read(MANIFEST_FILE, &daemon->manifest, &error) && take_slot(daemon, &error);
    int line = fit ? call(daemon) : -1;
    if (!fit || (line < 0 && !found(daemon, &error))) {
        refuse(daemon, id, &error, result);
        return;
    }
    line = line < 0 ? call(daemon) : line;
    MessageType word;
    if (!message_send(line, REQUEST_STEP, task->data, task->size) ||
        !message_receive(line, INFINITY, &word, result)) {
        buffer_release(result);
        error_set(&error, ERROR_MACHINE, "its station was killed, or has crashed");
        envelope_print_error(ENVELOPE_FAILURE, id, &error, result);
    }
    close(line);
}

bool daemon_run_job(const JobKind *trades, const char *task, const char *result, Error *error) {
    Daemon daemon = {trades};
    Buffer asked = {0}, answered = {0};
    Envelope envelope = {0};
    bool done =
        file_read(task, ENVELOPE_LIMIT, &asked, error) &&
        (envelope_parse(&asked, &envelope, error) || error_context(error, "%s is no task", task)) &&
        open_folder(&daemon, error);
    if (done) {
        hold_if_unfit(&daemon);
        hand_over(&daemon, &asked, envelope.id, &answered);
    }
    done = done && file_write(result, answered.data, answered.size, error);
    envelope_release(&envelope);
    buffer_release(&answered);
    buffer_release(&asked);
    strings_release(&daemon.manifest);
    free(daemon.place);
    free(daemon.daemons);
    return done;
}
