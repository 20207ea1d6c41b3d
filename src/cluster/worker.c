#include "cluster/worker.h"

#include "cluster/daemon.h"
#include "cluster/engine.h"
#include "cluster/envelope.h"
#include "cluster/log_tail.h"
#include "process/process.h"
#include "tunnel/tunnel.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"
#include "util/progress.h"

#include <fcntl.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

// One garbled greeting must not end a worker that has the right password.
enum { SURE_DENIALS = 3, LOOK_MICROSECONDS = 100000, REFUSAL_LIMIT = 1 << 16 };
static const double denials_seconds = 15;

// For the refusal to get home.
static const double parting_seconds = 3;

typedef struct {
    const WorkerOptions *loan;
    char *folder, *refusal;
    LogTail news;
    char *last; // the news that was last passed on
    int denials;
    double first_denial, refused;
} Lender;

// Work Queue shares all the free disk out among the cores, and holds a task back once there is less
// than it has shared out. So it is told of half.
static void add_disk(const char *folder, Strings *argv) {
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0)
        strings_adopt(argv, text_format("--disk=%.0f",
                                        (double)disk.f_bavail * (double)disk.f_frsize / (2 << 20)));
}

// Without a project's name it asks no catalogue. After a minute without a task it connects anew,
// which is how it gets over a link that was cut.
static bool start(const Lender *lender, char *program, Process *process, Error *error) {
    const WorkerOptions *loan = lender->loan;
    Strings argv = {0}, environment = {0};
    strings_adopt(&argv, path_of_part(TUNNEL_PROGRAM));
    strings_add_each(&argv, "connect", PASSWORD_FILE, NULL);
    strings_adopt(&argv, text_format("%d", loan->port));
    strings_add_each(&argv, loan->host, program, "--workdir=.", "--gpus=0", "--idle-timeout=60",
                     "--connect-timeout=86400", "--max-backoff=2", NULL);
    strings_adopt(&argv, text_format("--cores=%d", loan->cores));
    add_disk(lender->folder, &argv);
    char *launcher = path_of_launcher();
    strings_adopt(&environment, text_format(DAEMONS_VARIABLE "=%s", lender->folder));
    strings_adopt(&environment, text_format(LAUNCHER_VARIABLE "=%s", launcher));
    int news = open(lender->news.path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    bool started = process_start(
        &(Job){argv.items, lender->folder, &environment, .errors = news, .unpinned = true}, process,
        error);
    close(news);
    free(launcher);
    strings_release(&environment);
    strings_release(&argv);
    return started;
}

static bool note_denial(Lender *lender, Error *error) {
    if (clock_now() - lender->first_denial > denials_seconds) {
        lender->first_denial = clock_now();
        lender->denials = 0;
    }
    if (++lender->denials < SURE_DENIALS)
        return true;
    error_set(error, ERROR_PROJECT, "%s:%d does not take this machine's password",
              lender->loan->host, lender->loan->port);
    return error_note(error, "Copy the file that the tuning there has named, with `scp -p`, and "
                             "see that both have the same release of honecc.");
}

static bool hear(Lender *lender, char *line, Error *error) {
    static const char own[] = "honecc: ";
    if (strstr(line, TUNNEL_DENIED))
        return note_denial(lender, error);
    bool unreached = text_starts(line, TUNNEL_UNREACHED);
    envelope_sanitise(line);
    if (text_equal(line, lender->last) || !(unreached || text_starts(line, own)))
        return true;
    if (unreached)
        progress_note("waiting for work from %s:%d (%s)", lender->loan->host, lender->loan->port,
                      line + strlen(TUNNEL_UNREACHED));
    else
        progress_note("%s", line + strlen(own));
    free(lender->last);
    lender->last = text_copy(line);
    return true;
}

static bool check_fitness(Lender *lender, Error *error) {
    if (lender->refused == 0 && file_exists(lender->refusal))
        lender->refused = clock_now();
    if (lender->refused == 0 || clock_now() - lender->refused < parting_seconds)
        return true;
    Buffer why = {0};
    file_read(lender->refusal, REFUSAL_LIMIT, &why, error);
    error_set(error, ERROR_PROJECT, "this machine is left out: %.*s", (int)why.size - 1,
              buffer_text(&why));
    buffer_release(&why);
    return false;
}

// Gives true when Work Queue's worker has ended by itself.
static bool watch(Lender *lender, Process *process, Error *error) {
    double started = clock_now();
    bool going = true, ended = false;
    while (going && !ended) {
        usleep(LOOK_MICROSECONDS);
        ended = process_has_ended(process);
        for (char *line; going && (line = log_tail_line(&lender->news));)
            going = hear(lender, line, error);
        going = going && cancel_check(error) && check_fitness(lender, error);
    }
    process_abandon(process);
    if (going && clock_now() - started < 1) {
        Buffer news = {0};
        file_read(lender->news.path, REFUSAL_LIMIT, &news, error);
        going = error_set(error, ERROR_MACHINE, "work_queue_worker ends at once");
        process_quote(&news, error);
        buffer_release(&news);
    }
    return going;
}

static bool find_home(const char *host, Error *error) {
    struct addrinfo wanted = {.ai_family = AF_INET}, *found;
    int status = getaddrinfo(host, NULL, &wanted, &found);
    if (status == 0) {
        freeaddrinfo(found);
        return true;
    }
    error_set(error, ERROR_USAGE, "there is no machine named %s: %s", host, gai_strerror(status));
    return error_note(error, "Give its full name, or its address.");
}

bool worker_run(const WorkerOptions *loan, Error *error) {
    char *program = engine_program("work_queue_worker", error);
    Lender lender = {loan, program ? folder_make_temporary(error) : NULL};
    if (lender.folder) {
        char *password = path_join(lender.folder, PASSWORD_FILE);
        lender.refusal = path_join(lender.folder, REFUSAL_FILE);
        lender.news.path = path_join(lender.folder, NEWS_FILE);
        bool going = password_copy(loan->password, password, error) && find_home(loan->host, error);
        if (going)
            progress_note("lending %d core%s to %s:%d, until Ctrl-C", loan->cores,
                          loan->cores == 1 ? "" : "s", loan->host, loan->port);
        for (Process process; going;)
            going = start(&lender, program, &process, error) && watch(&lender, &process, error);
        file_remove(lender.folder);
        free(password);
    }
    log_tail_release(&lender.news);
    free(lender.last);
    free(lender.refusal);
    free(lender.folder);
    free(program);
    return false;
}
