// libhonecc-profile.so: has a process write its profile however it ends.
//
// A compiler's runtime writes only in exit(). This library is preloaded while a profile is taken,
// and also has it write in _exit(), on a fatal signal, and before another process of the workload
// kills it. Writing sets the counters to zero, so nothing is ever counted twice.
#include "runtime/profile_hook.h"
#include "util/export.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_MODULES = 256, WRITING_MICROSECONDS = 200000 };

// This signal asks a process to write. One that has no handler ignores it.
enum { WRITE_SIGNAL = SIGURG };

static const int fatal_signals[] = {SIGTERM, SIGINT,  SIGHUP,  SIGQUIT, SIGABRT,
                                    SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2};

static ProfileFlush *modules[MOST_MODULES];

// The child of vfork() shares the counters, and leaves them to this process.
static pid_t owner;

static void flush_all(bool writes) {
    static bool is_flushing;
    if (getpid() != owner || __atomic_exchange_n(&is_flushing, true, __ATOMIC_ACQUIRE))
        return;
    for (int i = 0; i < MOST_MODULES; i++)
        if (modules[i])
            modules[i](writes);
    __atomic_store_n(&is_flushing, false, __ATOMIC_RELEASE);
}

static void start_child(void) {
    owner = getpid();
    flush_all(false);
}

static void on_signal(int number) {
    flush_all(true);
    if (number == WRITE_SIGNAL)
        return;
    signal(number, SIG_DFL);
    syscall(SYS_kill, getpid(), number);
}

static void catch_if_default(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

EXPORTED ProfileRegister honecc_profile_register;

void honecc_profile_register(ProfileFlush *flush, bool is_loaded) {
    if (!owner) {
        owner = getpid();
        pthread_atfork(NULL, NULL, start_child);
        catch_if_default(WRITE_SIGNAL);
        for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
            catch_if_default(fatal_signals[i]);
    }
    for (int i = 0; i < MOST_MODULES; i++) {
        if (modules[i] == (is_loaded ? NULL : flush)) {
            modules[i] = is_loaded ? flush : NULL;
            return;
        }
    }
}

static _Noreturn void flush_and_exit(int status) {
    flush_all(true);
    for (;;)
        syscall(SYS_exit_group, status);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
EXPORTED void _exit(int status) {
    flush_and_exit(status);
}

EXPORTED void _Exit(int status) {
    flush_and_exit(status);
}

// A program's own handler often ends by sending the signal again, with no handler.
EXPORTED int raise(int number) {
    flush_all(true);
    return (int)syscall(SYS_tgkill, getpid(), gettid(), number);
}

EXPORTED int kill(pid_t process, int number) {
    if (number && (process == getpid() || process == 0))
        flush_all(true);
    if (number == SIGKILL && process != getpid() && syscall(SYS_kill, process, WRITE_SIGNAL) == 0)
        usleep(WRITING_MICROSECONDS);
    return (int)syscall(SYS_kill, process, number);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)

static void flush_at_quick_exit(void) {
    flush_all(true);
}

__attribute__((constructor)) static void on_load(void) {
    at_quick_exit(flush_at_quick_exit);
}
