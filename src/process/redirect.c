#include "process/redirect.h"

#include "util/path.h"
#include "util/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ARGUMENTS = 6 };

static bool is_original(Redirection redirection, const char *place) {
    return path_within(redirection.original, place) && !path_within(redirection.copy, place);
}

// These paths would lead to the supervisor's own files if the supervisor opened them.
static bool is_per_process(const char *name) {
    return text_among(name, LIST("/proc/self/*", "/proc/thread-self/*", "/dev/fd/*", "/dev/std*"));
}

// Sets `place` to where the path leads in the copy. If the path does not lead into the original,
// returns false with the path's own place.
static bool redirect_path(StoppedCall stopped, Redirection redirection, PathArgument path,
                          char *place) {
    char name[PATH_MAX], real[LONGEST_PATH];
    *place = '\0';
    if (!stopped_text(stopped, path.path, name) || !*name || is_per_process(name))
        return false;
    if (!stopped_resolve(stopped, path, name, false, place))
        return false;
    SyscallKind kind = stopped.call->kind;
    bool follows =
        (kind != SYSCALL_WRITE && kind != SYSCALL_RENAME) || stopped.call->number == SYS_truncate;
    if (!stopped_resolve(stopped, path, name, follows && !is_original(redirection, place), real))
        return false;
    if (!is_original(redirection, real))
        return false;
    // A copy has no .git folder, so the original's may still be read.
    if (!stopped_writes(stopped) && strstr(real, "/.git/"))
        return false;
    snprintf(place, LONGEST_PATH, "%.*s%.*s", PATH_MAX, redirection.copy, PATH_MAX,
             real + strlen(redirection.original));
    return true;
}

// The supervisor must not wait for the other end of a pipe.
static long open_for_caller(int listener, StoppedCall stopped, const char *place) {
    const SystemCall *call = stopped.call;
    int flags =
        call->flags ? (int)stopped_argument(stopped, call->flags) : O_WRONLY | O_CREAT | O_TRUNC;
    // The mode follows the flags, or the path in creat().
    int mode_argument = (call->flags ? call->flags : call->paths[0].path) + 1;
    mode_t mode = (mode_t)stopped_argument(stopped, mode_argument);
    int file = open(place, flags | O_NONBLOCK | O_CLOEXEC, mode);
    if (file < 0)
        return -1;
    fcntl(file, F_SETFL, flags);
    struct seccomp_notif_addfd handover = {.id = stopped.request->id,
                                           .srcfd = (unsigned)file,
                                           .newfd_flags = (unsigned)flags & O_CLOEXEC};
    int number = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &handover);
    close(file);
    return number;
}

static long call_for_caller(StoppedCall stopped, char places[2][LONGEST_PATH]) {
    const SystemCall *call = stopped.call;
    char text[PATH_MAX];
    struct statx buffer;
    _Static_assert(sizeof buffer >= sizeof(struct stat), "it is the largest buffer of any call");
    // Element 0 takes the assignments to arguments that this call does not have.
    long arguments[1 + ARGUMENTS];
    for (int i = 0; i <= ARGUMENTS; i++)
        arguments[i] = (long)stopped_argument(stopped, i);
    for (int i = 0; i < 2; i++) {
        arguments[call->paths[i].folder] = AT_FDCWD;
        arguments[call->paths[i].path] = (long)places[i];
    }
    stopped_text(stopped, call->text, text);
    arguments[call->text] = (long)text;
    bool has_buffer = stopped_argument(stopped, call->buffer) != 0;
    if (has_buffer) {
        stopped_copy(stopped, call->buffer, &buffer, call->size, false);
        arguments[call->buffer] = (long)&buffer;
    }
    long result = syscall(call->number, arguments[1], arguments[2], arguments[3], arguments[4],
                          arguments[5], arguments[6]);
    if (result == 0 && has_buffer && call->kind == SYSCALL_READ)
        stopped_copy(stopped, call->buffer, &buffer, call->size, true);
    return result;
}

// A descriptor of O_PATH cannot be handed over. It changes nothing, and calls through it come here.
bool redirect_call(int listener, StoppedCall stopped, Redirection redirection,
                   struct seccomp_notif_resp *response) {
    const SystemCall *call = stopped.call;
    char places[2][LONGEST_PATH];
    bool redirected = false;
    for (int i = 0; i < 2; i++)
        redirected |= redirect_path(stopped, redirection, call->paths[i], places[i]);
    if (!redirected || stopped_argument(stopped, call->flags) & O_PATH)
        return false;
    long result = call->kind == SYSCALL_OPEN ? open_for_caller(listener, stopped, places[0])
                                             : call_for_caller(stopped, places);
    *response = (struct seccomp_notif_resp){
        .id = stopped.request->id, .val = result, .error = result < 0 ? -errno : 0};
    return true;
}
