#include "cluster/station.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/stop.h"
#include "base/wire.h"
#include "base/workers.h"
#include "cluster/kit.h"
#include "cluster/parcel.h"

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
    const Trade *trades;
    char *stations; // the folder
    int folder, slot, lock;
    char *place; // of the slot's files
    Strings brief;
    Hash kit;

    // In the station alone.
    const Trade *trade;
    void *self;
    bool unfit;
} Station;

// A socket's path must be short.
static struct sockaddr_un address_of(const Station *station) {
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%d.socket",
             station->folder, station->slot);
    return address;
}

static void leave_word(const Station *station, const char *name, const char *text) {
    int file = getenv(STATIONS_VARIABLE)
                   ? openat(station->folder, name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
                   : -1;
    if (file >= 0) {
        dprintf(file, "%s\n", text);
        close(file);
    }
}

static void refuse(const Station *station, Hash id, const Error *error, Buffer *result) {
    parcel_print_error(PARCEL_REFUSAL, id, error, result);
    if (faccessat(station->folder, REFUSAL_FILE, F_OK, 0) != 0)
        leave_word(station, REFUSAL_FILE, error->message);
}

static bool open_trade(Station *station, Error *error) {
    const Strings *brief = &station->brief;
    station->trade = station->trades;
    while (station->trade->name && !text_equal(station->trade->name, strings_value(brief, "trade")))
        station->trade++;
    if (!station->trade->name)
        return error_set(error, ERROR_MACHINE, "its honecc does not know this kind of work");
    if (!strings_value(brief, "whole"))
        workers_claim_one(station->slot);
    if (!kit_enter(brief, station->place, error))
        return false;
    char *news = text_format("honecc: helping to %s in %s", station->trade->name,
                             strings_value(brief, "folder"));
    leave_word(station, NEWS_FILE, news);
    free(news);
    station->self = station->trade->open(brief, error);
    return station->self != NULL;
}

static void answer(Station *station, const Parcel *task, Buffer *result) {
    Error error;
    Buffer body = {0};
    bool opened = station->self || open_trade(station, &error);
    bool served = opened && station->trade->serve(station->self, &task->body, &body, &error);
    station->unfit =
        !served && error.kind != ERROR_INTERRUPTED && (!opened || error.kind != ERROR_USAGE);
    if (served)
        parcel_print(PARCEL_ANSWER, task->id, &body, result);
    else if (station->unfit)
        refuse(station, task->id, &error, result);
    else
        parcel_print_error(PARCEL_FAILURE, task->id, &error, result);
    buffer_release(&body);
}

// False when the station is to end: the caller has another kit, or this machine is unfit.
static bool attend(Station *station, int caller) {
    Buffer asked = {0}, result = {0};
    Parcel task = {0};
    Word word;
    Error ignored;
    bool heard = wire_receive(caller, INFINITY, &word, &asked);
    bool same = asked.size == sizeof(Hash) && memcmp(asked.data, &station->kit, sizeof(Hash)) == 0;
    if (heard && same && wire_send(caller, ANSWER_DONE, NULL, 0) &&
        wire_receive(caller, INFINITY, &word, &asked) && parcel_parse(&asked, &task, &ignored)) {
        answer(station, &task, &result);
        wire_send(caller, ANSWER_DONE, result.data, result.size);
    }
    parcel_release(&task);
    buffer_release(&result);
    buffer_release(&asked);
    return (!heard || same) && !station->unfit;
}

// The last caller hears of the end only when the process is gone, and with it its files.
static _Noreturn void reside(Station *station, int listener) {
    int nothing = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; nothing >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    close(station->lock);
    setsid();
    stop_catch_signals();
    struct pollfd sources[] = {{listener, POLLIN, 0}, {stop_descriptor(), POLLIN, 0}};
    while (poll(sources, 2, IDLE_MILLISECONDS) > 0 && !stop_signal()) {
        int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (!attend(station, caller))
            break;
        close(caller);
    }
    if (station->self)
        station->trade->close(station->self);
    file_remove(station->place);
    _exit(0);
}

static bool found(Station *station, Error *error) {
    file_remove(station->place);
    if (!kit_unpack(ARCHIVE_FILE, station->place, error))
        return false;
    struct sockaddr_un address = address_of(station);
    unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listens = listener >= 0 &&
                   bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                   listen(listener, 4) == 0;
    pid_t child = listens ? fork() : -1;
    if (child == 0)
        reside(station, listener);
    bool founded = child > 0 || error_system(error, "cannot start a station");
    close(listener);
    return founded;
}

// A line to the slot's station, if there is one and it has this kit; else -1.
static int call(const Station *station) {
    struct sockaddr_un address = address_of(station);
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    Buffer reply = {0};
    Word word;
    bool taken = line >= 0 && connect(line, (struct sockaddr *)&address, sizeof address) == 0 &&
                 wire_send(line, ASK_OPEN, &station->kit, sizeof station->kit) &&
                 wire_receive(line, INFINITY, &word, &reply);
    buffer_release(&reply);
    if (!taken)
        close(line);
    return taken ? line : -1;
}

// Under a batch system nobody has made a folder for us.
static bool open_folder(Station *station, Error *error) {
    const char *named = getenv(STATIONS_VARIABLE), *base = getenv("TMPDIR");
    station->stations = named ? text_copy(named)
                              : text_format("%s/honecc-stations-%u",
                                            base && *base == '/' ? base : "/tmp", geteuid());
    mkdir(station->stations, 0700);
    station->folder = open(station->stations, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (station->folder < 0 || fstat(station->folder, &status) != 0)
        return error_system(error, "cannot open %s", station->stations);
    return (status.st_uid == geteuid() && !(status.st_mode & 077)) ||
           error_set(error, ERROR_MACHINE, "%s is not private; remove it", station->stations);
}

static bool take_slot(Station *station, Error *error) {
    for (;; station->slot++) {
        char name[32];
        snprintf(name, sizeof name, "slot %d", station->slot);
        station->lock = lock_take(station->stations, name, 0);
        if (station->lock >= 0)
            break;
        if (errno != EADDRINUSE)
            return error_system(error, "cannot lock a place in %s", station->stations);
    }
    station->place = text_format("%s/%d", station->stations, station->slot);
    return true;
}

// An unfit machine would else refuse one task after another, until whoever lends it has noticed.
// What it holds when they end it goes to another worker.
static void hold_if_unfit(const Station *station) {
    while (station->folder >= 0 && faccessat(station->folder, REFUSAL_FILE, F_OK, 0) == 0)
        sleep(1);
}

static void hand_over(Station *station, const Buffer *task, Hash id, Buffer *result) {
    Error error;
    station->kit = hash_file(BRIEF_FILE);
    bool fit = brief_read(BRIEF_FILE, &station->brief, &error) && take_slot(station, &error);
    int line = fit ? call(station) : -1;
    if (!fit || (line < 0 && !found(station, &error))) {
        refuse(station, id, &error, result);
        return;
    }
    line = line < 0 ? call(station) : line;
    Word word;
    if (!wire_send(line, ASK_STEP, task->data, task->size) ||
        !wire_receive(line, INFINITY, &word, result)) {
        buffer_release(result);
        error_set(&error, ERROR_MACHINE, "its station was killed, or has crashed");
        parcel_print_error(PARCEL_FAILURE, id, &error, result);
    }
    close(line);
}

bool station_do(const Trade *trades, const char *task, const char *result, Error *error) {
    Station station = {trades};
    Buffer asked = {0}, answered = {0};
    Parcel parcel = {0};
    bool done =
        file_read(task, PARCEL_LIMIT, &asked, error) &&
        (parcel_parse(&asked, &parcel, error) || error_context(error, "%s is no task", task)) &&
        open_folder(&station, error);
    if (done) {
        hold_if_unfit(&station);
        hand_over(&station, &asked, parcel.id, &answered);
    }
    done = done && file_write(result, answered.data, answered.size, error);
    parcel_release(&parcel);
    buffer_release(&answered);
    buffer_release(&asked);
    strings_release(&station.brief);
    free(station.place);
    free(station.stations);
    return done;
}
