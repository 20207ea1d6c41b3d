#include "project/scratch.h"

#include "process/process.h"
#include "project/backup.h"
#include "util/file.h"
#include "util/lock.h"
#include "util/memory.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_FILE "trial-outputs"

enum { TRIAL_LIMIT = 1 << 30, LOCK = 3, ALIVE = 4, BUSY = 5 };

// A new tuning waits this long for the cleaner of one that was killed.
static const double cleaning_seconds = 120;

static bool is_fit(const char *base, const char *root) {
    char *real = base && folder_suits_scratch(base) ? realpath(base, NULL) : NULL;
    struct statvfs disk;
    bool fit =
        real && !path_within(root, real) && statvfs(real, &disk) == 0 && !(disk.f_flag & ST_NOEXEC);
    free(real);
    return fit;
}

// /tmp is often in memory, and too small for the objects of all candidates. The name is the
// project's, so that the next run finds what a crash of the machine has left.
static char *choose_folder(const char *root) {
    char *cache = text_format("%s/.cache", getenv("HOME") ? getenv("HOME") : "");
    const char *const bases[] = {getenv("TMPDIR"), "/var/tmp", getenv("XDG_CACHE_HOME"), cache,
                                 "/tmp"};
    int chosen = 0;
    while (chosen + 1 < COUNT(bases) && !is_fit(bases[chosen], root))
        chosen++;
    char *name = text_format("%s/honecc-scratch-%u-" HASH_FORMAT, bases[chosen], geteuid(),
                             hash_inode(root));
    char *folder = path_resolve(root, name);
    free(name);
    free(cache);
    return folder;
}

static bool make_empty(const Scratch *scratch, Error *error) {
    struct stat status;
    bool exists = lstat(scratch->folder, &status) == 0;
    if (exists &&
        (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 077)) {
        error_set(error, ERROR_MACHINE, "%s is not a private folder of yours", scratch->folder);
        return error_note(error, "Remove it, or set TMPDIR to another folder.");
    }
    if (exists && !backup_restore(scratch->backup, error))
        return false;
    file_remove(scratch->folder);
    if (mkdir(scratch->folder, 0700) == 0)
        return true;
    error_system(error, "cannot make the folder %s", scratch->folder);
    return error_note(error, "Set TMPDIR to a folder outside the project that has room.");
}

static void await_end(int pipe) {
    char nothing;
    while (read(pipe, &nothing, 1) < 0 && errno == EINTR) {
    }
}

static void detach(const Scratch *scratch, int alive, int busy) {
    setsid();
    prctl(PR_SET_NAME, "cleaner");
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    int nothing = open("/dev/null", O_RDWR);
    int wanted[] = {nothing,         nothing,      nothing, [LOCK] = scratch->lock,
                    [ALIVE] = alive, [BUSY] = busy};
    for (int i = 0; i <= BUSY; i++)
        wanted[i] = fcntl(wanted[i], F_DUPFD, BUSY + 1);
    for (int i = 0; i <= BUSY; i++)
        dup2(wanted[i], i);
    closefrom(BUSY + 1);
}

// The user may start a build at once, so the outputs are aged before anything is waited for.
static _Noreturn void clean_after_kill(const Scratch *scratch) {
    char *path = path_join(scratch->folder, TRIAL_FILE);
    Buffer packed = {0};
    Outputs trial = {0};
    Error ignored;
    await_end(ALIVE);
    file_read(path, TRIAL_LIMIT, &packed, &ignored);
    outputs_unpack(&trial, &packed);
    outputs_age(&trial);
    await_end(BUSY);
    outputs_discard(&trial);
    backup_restore(scratch->backup, &ignored);
    file_remove(scratch->folder);
    _exit(0);
}

static bool start_cleaner(Scratch *scratch, Error *error) {
    int alive[2] = {-1, -1}, busy[2] = {-1, -1};
    scratch->cleaner = -1;
    if (pipe2(alive, O_CLOEXEC) == 0 && pipe2(busy, O_CLOEXEC) == 0)
        scratch->cleaner = fork();
    if (scratch->cleaner == 0) {
        detach(scratch, alive[0], busy[0]);
        clean_after_kill(scratch);
    }
    bool started = scratch->cleaner > 0;
    if (!started)
        error_system(error, "cannot start a process");
    close(alive[0]);
    close(busy[0]);
    scratch->alive = alive[1];
    scratch->busy = busy[1];
    process_hold_descriptor(scratch->busy);
    return started;
}

bool scratch_open(Scratch *scratch, const char *root, Error *error) {
    *scratch =
        (Scratch){.lock = lock_take(root, "scratch", cleaning_seconds), .alive = -1, .busy = -1};
    if (scratch->lock < 0)
        return error_system(error, "a killed honecc has not finished tidying up in %s", root);
    scratch->folder = choose_folder(root);
    scratch->backup = path_join(scratch->folder, "backup");
    if (!make_empty(scratch, error) || !start_cleaner(scratch, error))
        return false;
    folder_keep_temporaries_in(scratch->folder);
    return true;
}

void scratch_close(Scratch *scratch) {
    if (!scratch->folder)
        return;
    folder_keep_temporaries_in(NULL);
    process_hold_descriptor(-1);
    if (scratch->cleaner > 0) {
        file_remove(scratch->folder);
        kill(scratch->cleaner, SIGKILL);
        waitpid(scratch->cleaner, NULL, 0);
    }
    close(scratch->alive);
    close(scratch->busy);
    close(scratch->lock);
    free(scratch->backup);
    free(scratch->folder);
    *scratch = (Scratch){0};
}

bool scratch_note_trial(const Scratch *scratch, const Outputs *outputs, Error *error) {
    char *path = path_join(scratch->folder, TRIAL_FILE);
    Buffer packed = {0};
    if (outputs)
        outputs_pack(outputs, &packed);
    bool noted = file_write(path, buffer_text(&packed), packed.size, error);
    buffer_release(&packed);
    free(path);
    return noted;
}
