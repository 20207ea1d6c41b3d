#include "base/watch.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NONE = -1, WRITING = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC };

// Which argument holds the folder's descriptor, the path, and the flags of an open.
typedef struct {
    unsigned number;
    int folder, path, flags;
} SystemCall;

static const SystemCall calls[] = {
    {SYS_openat, 0, 1, 2},        {SYS_mkdirat, 0, 1, NONE},      {SYS_unlinkat, 0, 1, NONE},
    {SYS_renameat2, 2, 3, NONE},  {SYS_linkat, 2, 3, NONE},       {SYS_symlinkat, 1, 2, NONE},
    {SYS_mknodat, 0, 1, NONE},    {SYS_truncate, NONE, 0, NONE},  {SYS_socket, NONE, NONE, NONE},
    {SYS_bind, NONE, NONE, NONE}, {SYS_shmget, NONE, NONE, NONE},
#ifdef SYS_renameat
    {SYS_renameat, 2, 3, NONE},
#endif
#ifdef SYS_open
    {SYS_open, NONE, 0, 1},       {SYS_creat, NONE, 0, NONE},     {SYS_mkdir, NONE, 0, NONE},
    {SYS_unlink, NONE, 0, NONE},  {SYS_rmdir, NONE, 0, NONE},     {SYS_rename, NONE, 1, NONE},
    {SYS_link, NONE, 1, NONE},    {SYS_symlink, NONE, 1, NONE},
#endif
};

static const char *const harmless[] = {
    "/dev/null", "/dev/zero", "/dev/tty", "/dev/std*", "/dev/fd/*", "/proc/self/*", NULL,
};

int watch_begin(Contact *contact) {
    struct sock_filter code[2 + 5 * COUNT(calls)];
    struct sock_filter *at = code;
    const struct sock_filter notify = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    *at++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (const SystemCall *call = calls; call < calls + COUNT(calls); call++) {
        bool opens = call->flags != NONE;
        *at++ =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, opens ? 4 : 1);
        if (opens) {
            unsigned flags = offsetof(struct seccomp_data, args) + 8 * (unsigned)call->flags;
            *at++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, flags);
            *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, WRITING, 1, 0);
            *at++ = allow;
        }
        *at++ = notify;
    }
    *at++ = allow;
    struct sock_fprog program = {(unsigned short)(at - code), code};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int watch = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                             &program);
    contact->known = watch >= 0;
    return watch;
}

static bool read_text(pid_t pid, unsigned long long address, char *text) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", (int)pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    ssize_t size = pread(memory, text, PATH_MAX - 1, (off_t)address);
    close(memory);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

// Where `path` really is, whichever links lead there.
static bool locate(const char *path, char *real) {
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return false;
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t size = readlink(link, real, PATH_MAX - 1);
    close(file);
    real[size > 0 ? size : 0] = '\0';
    return size > 0;
}

static void note_outside(Contact *contact, const char *thing) {
    if (!*contact->outside)
        snprintf(contact->outside, sizeof contact->outside, "%.199s", thing);
}

static void log_path(int log, const char *existing, const char *rest, Contact *contact) {
    char path[2 * PATH_MAX + 64];
    snprintf(path, sizeof path, "%s%s", existing, rest);
    if (write(log, path, strlen(path) + 1) < 0)
        contact->known = false;
}

static void note_path(const struct seccomp_notif *request, const SystemCall *call,
                      const char *folder, int log, Contact *contact) {
    char name[PATH_MAX], whole[PATH_MAX + 64], real[PATH_MAX];
    if (!read_text((pid_t)request->pid, request->data.args[call->path], name)) {
        contact->known = false;
        return;
    }
    if (text_among(name, harmless))
        return;
    int base = call->folder == NONE ? AT_FDCWD : (int)request->data.args[call->folder];
    if (name[0] == '/')
        snprintf(whole, sizeof whole, "/.%s", name);
    else if (base == AT_FDCWD)
        snprintf(whole, sizeof whole, "/proc/%u/cwd/%s", request->pid, name);
    else
        snprintf(whole, sizeof whole, "/proc/%u/fd/%d/%s", request->pid, base, name);
    // What does not exist yet is judged by the nearest folder that does.
    char existing[sizeof whole];
    memcpy(existing, whole, strlen(whole) + 1);
    for (char *slash; !locate(existing, real); *slash = '\0')
        if (!(slash = strrchr(existing, '/')))
            return;
    if (log >= 0)
        log_path(log, real, whole + strlen(existing), contact);
    if (path_within(folder, real))
        contact->inside = true;
    else
        note_outside(contact, name);
}

static void note(const struct seccomp_notif *request, const char *folder, int log,
                 Contact *contact) {
    for (const SystemCall *call = calls; call < calls + COUNT(calls); call++) {
        if (call->number != (unsigned)request->data.nr)
            continue;
        if (call->path != NONE)
            note_path(request, call, folder, log, contact);
        else if (call->number == SYS_shmget)
            note_outside(contact, "shared memory");
        // The C library opens local sockets by itself, to look up users.
        else if (call->number == SYS_bind || request->data.args[0] != AF_UNIX)
            note_outside(contact, "a socket");
    }
}

void watch_answer(int watch, const char *folder, int log, Contact *contact) {
    struct seccomp_notif request = {0};
    if (ioctl(watch, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    note(&request, folder, log, contact);
    struct seccomp_notif_resp response = {.id = request.id,
                                          .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(watch, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
