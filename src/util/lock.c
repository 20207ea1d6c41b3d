#include "util/lock.h"

#include "util/cancel.h"
#include "util/hash.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int lock_take(const char *folder, const char *purpose, double seconds) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "honecc " HASH_FORMAT " %.40s",
             hash_inode(folder), purpose);
    int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    double deadline = clock_now() + seconds;
    while (lock >= 0 && bind(lock, (struct sockaddr *)&address, sizeof address) != 0) {
        int cause = errno;
        if (cause == EADDRINUSE && clock_now() < deadline && !cancel_signal()) {
            usleep(10000);
            continue;
        }
        close(lock);
        errno = cause;
        return -1;
    }
    return lock;
}
