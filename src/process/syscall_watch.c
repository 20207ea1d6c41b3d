#include "process/syscall_watch.h"

#include "process/redirect.h"
#include "util/path.h"
#include "util/text.h"

#include <linux/filter.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const harmless[] = {
    "/dev/null", "/dev/zero", "/dev/tty", "/dev/std*", "/dev/fd/*", "/proc/self/*", NULL,
};

static bool stops_reads(const SyscallWatch *watch) {
    return watch->original && (watch->observes || watch->redirects_reads);
}

static bool stops(const SyscallWatch *watch, const SystemCall *call) {
    if (call->kind == SYSCALL_READ)
        return stops_reads(watch);
    if (call->kind == SYSCALL_ATTRIBUTE)
        return watch->original != NULL;
    return watch->observes || call->paths[0].path;
}

static int install_filter(const SyscallWatch *watch) {
    struct sock_filter code[2 + 5 * MOST_SYSTEM_CALLS];
    struct sock_filter *at = code;
    const struct sock_filter notify = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    *at++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (const SystemCall *call = system_calls; call < system_calls + system_call_count; call++) {
        if (!stops(watch, call))
            continue;
        // An open that only reads is let through, unless reads are redirected.
        bool by_flags = call->flags && !stops_reads(watch);
        *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0,
                                             by_flags ? 4 : 1);
        if (by_flags) {
            unsigned flags = offsetof(struct seccomp_data, args) + 8 * (unsigned)(call->flags - 1);
            *at++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, flags);
            *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, WRITING_FLAGS, 1, 0);
            *at++ = allow;
        }
        *at++ = notify;
    }
    *at++ = allow;
    struct sock_fprog program = {.len = (unsigned short)(at - code), .filter = code};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    // Without the second flag, older kernels slow a filtered process to guard against speculation.
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                        &program);
}

typedef struct {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
} DescriptorMessage;

static struct cmsghdr *descriptor_message_init(DescriptorMessage *message) {
    *message = (DescriptorMessage){.data = {.iov_base = &message->byte, .iov_len = 1}};
    message->header = (struct msghdr){.msg_iov = &message->data,
                                      .msg_iovlen = 1,
                                      .msg_control = message->control,
                                      .msg_controllen = sizeof message->control};
    return CMSG_FIRSTHDR(&message->header);
}

void watch_begin(const SyscallWatch *watch, int socket) {
    DescriptorMessage message;
    struct cmsghdr *rights = descriptor_message_init(&message);
    int listener = install_filter(watch);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof listener), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &listener, sizeof listener);
    if (listener >= 0)
        sendmsg(socket, &message.header, 0);
    close(socket);
}

int watch_receive(int socket) {
    DescriptorMessage message;
    const struct cmsghdr *rights = descriptor_message_init(&message);
    int listener = -1;
    if (recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) == 1 && message.header.msg_controllen)
        memcpy(&listener, CMSG_DATA(rights), sizeof listener);
    return listener;
}

static void note_outside(SideEffects *side_effects, const char *thing) {
    if (!*side_effects->outside)
        snprintf(side_effects->outside, sizeof side_effects->outside, "%.199s", thing);
}

static void note_path(StoppedCall stopped, const SyscallWatch *watch, SideEffects *side_effects) {
    char name[PATH_MAX], place[LONGEST_PATH];
    if (!stopped_text(stopped, stopped.call->paths[0].path, name)) {
        side_effects->known = false;
        return;
    }
    if (text_among(name, harmless) ||
        !stopped_resolve(stopped, stopped.call->paths[0], name, true, place))
        return;
    if (watch->log >= 0 && write(watch->log, place, strlen(place) + 1) < 0)
        side_effects->known = false;
    if (path_within(watch->folder, place))
        side_effects->inside = true;
    else if (!temporary_files_note(&side_effects->temporary_files, stopped, place))
        note_outside(side_effects, name);
}

static bool renames_folder(StoppedCall stopped, const SyscallWatch *watch) {
    char name[PATH_MAX], place[LONGEST_PATH];
    struct stat status;
    PathArgument source = stopped.call->paths[1];
    if (stopped.call->kind != SYSCALL_RENAME)
        return false;
    if (!stopped_text(stopped, source.path, name))
        return false;
    if (!stopped_resolve(stopped, source, name, false, place))
        return false;
    return path_within(watch->folder, place) && lstat(place, &status) == 0 &&
           S_ISDIR(status.st_mode);
}

// The C library opens local sockets by itself, to look up users. A local socket's path is shared
// even where the network is not.
static bool shares_socket(StoppedCall stopped, const SyscallWatch *watch) {
    sa_family_t family = AF_UNIX;
    if (stopped.call->kind == SYSCALL_SOCKET)
        return stopped_argument(stopped, 1) != AF_UNIX && !watch->has_own_network;
    if (stopped.call->kind != SYSCALL_BIND)
        return false;
    stopped_copy(stopped, 2, &family, sizeof family, false);
    return family == AF_UNIX || !watch->has_own_network;
}

static void note_side_effects(StoppedCall stopped, const SyscallWatch *watch,
                              SideEffects *side_effects) {
    SyscallKind kind = stopped.call->kind;
    side_effects->syncs |=
        kind == SYSCALL_SYNC || stopped_argument(stopped, stopped.call->flags) & O_DSYNC;
    side_effects->renames_folder |= renames_folder(stopped, watch);
    if (stopped_writes(stopped) && kind != SYSCALL_ATTRIBUTE)
        note_path(stopped, watch, side_effects);
    else if (kind == SYSCALL_SHARED_MEMORY)
        note_outside(side_effects, "shared memory");
    else if (shares_socket(stopped, watch))
        note_outside(side_effects, "a socket");
}

static bool redirect(int listener, StoppedCall stopped, const SyscallWatch *watch,
                     struct seccomp_notif_resp *response, SideEffects *side_effects) {
    bool writes = stopped_writes(stopped);
    bool redirects_reads = watch->redirects_reads || side_effects->redirected;
    if (!watch->original || !(writes || redirects_reads))
        return false;
    Redirection redirection = {.original = watch->original, .copy = watch->folder};
    if (!redirect_call(listener, stopped, redirection, response))
        return false;
    side_effects->redirected |= writes;
    side_effects->inside |= writes;
    return true;
}

void watch_answer(int listener, const SyscallWatch *watch, SideEffects *side_effects) {
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    StoppedCall stopped = {.request = &request, .call = system_calls};
    while (stopped.call->number != (unsigned)request.data.nr)
        stopped.call++;
    struct seccomp_notif_resp response = {.id = request.id,
                                          .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    bool redirected = redirect(listener, stopped, watch, &response, side_effects);
    if (!redirected && watch->observes)
        note_side_effects(stopped, watch, side_effects);
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
