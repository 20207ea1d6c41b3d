#include "launcher/warn_once.h"

#include "process/procfs.h"
#include "util/hash.h"
#include "util/progress.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const build_tools[] = {"make", "gmake", "ninja", "samu", "cmake", NULL};
static const char *const intermediaries[] = {"sh", "dash", "bash", "libtool", "env", NULL};

// Identifies the outermost build tool above this process, or else this process.
static Hash this_build(void) {
    Hash build = 0;
    ProcessFacts facts;
    for (pid_t pid = getpid(); procfs_facts(pid, &facts); pid = facts.parent) {
        if (!build || text_among(facts.name, build_tools))
            build = hash_number((Hash)pid, facts.started);
        else if (!text_among(facts.name, intermediaries))
            break;
    }
    return build;
}

// Writes `build` to the file, and returns whether the file already held it.
static bool exchange_last_build(int file, Hash build) {
    struct stat status;
    bool ours = fstat(file, &status) == 0 && status.st_uid == geteuid();
    // Where there are no locks, two launchers may now and then both warn.
    flock(file, LOCK_EX);
    if (!ours)
        return false;
    Hash last = 0;
    bool has_last = pread(file, &last, sizeof last, 0) == sizeof last;
    if (pwrite(file, &build, sizeof build, 0) < 0)
        return false;
    return has_last && last == build;
}

// One small file for each user remembers the last build that was warned.
static bool first_in_build(void) {
    const char *base = getenv("TMPDIR");
    char *path = text_format("%s/honecc-warned-%u", base && *base ? base : "/tmp", geteuid());
    int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK, 0600);
    free(path);
    if (file < 0)
        return true;
    bool warned = exchange_last_build(file, this_build());
    close(file);
    return !warned;
}

void warn_once(const char *format, ...) {
    if (!first_in_build())
        return;
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    progress_warn("%s", message);
}
