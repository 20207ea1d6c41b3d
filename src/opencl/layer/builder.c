// Starts honecc-device unseen by the application, to build a variant or for a dry run.
#include "opencl/layer/layer.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 10 };

typedef struct {
    Strings command;
    int lock, input; // descriptors; without an input, the process reads /dev/null
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
} Builder;

bool builder_is_awaited(void) {
    return getenv(WAIT_VARIABLE) != NULL;
}

static int spawn(void *argument) {
    const Builder *builder = argument;
    char *const *argv = builder->command.items;
    pid_t process;
    int failure =
        posix_spawn(&process, *argv, &builder->actions, &builder->attributes, argv, environ);
    if (!failure && builder_is_awaited())
        waitpid(process, NULL, 0);
    return 0;
}

// Whoever reads the application's output must not wait for this process.
static int spawn_behind(void *argument) {
    const Builder *builder = argument;
    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
        if (i != builder->input && i != builder->lock)
            close(i);
    return spawn(argument);
}

// The builder's parent is a process that sends no SIGCHLD, and that wait() does not see. It shares
// our memory, so no handler of the application's may run in it.
static pid_t clone_unseen(int (*work)(void *), char *stack, int flags, Builder *builder) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t parent = clone(work, stack + STACK_BYTES, CLONE_VM | flags, builder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return parent;
}

// Of our descriptors, the process gets only the input and the lock.
static void prepare_spawn(Builder *builder) {
    posix_spawn_file_actions_init(&builder->actions);
    if (builder->input >= 0)
        posix_spawn_file_actions_adddup2(&builder->actions, builder->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&builder->actions, builder->lock, STDERR_FILENO + 1);
    for (int i = builder->input >= 0; i <= STDERR_FILENO; i++)
        posix_spawn_file_actions_addopen(&builder->actions, i, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&builder->actions, STDERR_FILENO + 2);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&builder->attributes);
    posix_spawnattr_setsigmask(&builder->attributes, &none);
    posix_spawnattr_setflags(&builder->attributes, POSIX_SPAWN_SETSIGMASK);
}

static Strings device_command(const char *action) {
    Dl_info own = {0};
    dladdr((const void *)&below, &own);
    char *folder = path_parent(own.dli_fname);
    Strings command = {0};
    strings_adopt(&command, path_join(folder, "honecc-device"));
    strings_add(&command, action);
    free(folder);
    return command;
}

// A spawn takes a millisecond, for which the application's exit does not wait. So nothing is
// released.
void builder_start_dry_run(int input, int lock) {
    static Builder builder;
    static _Alignas(max_align_t) char stack[STACK_BYTES];
    builder = (Builder){.command = device_command("--dry-run"), .lock = lock, .input = input};
    prepare_spawn(&builder);
    clone_unseen(spawn_behind, stack, 0, &builder);
}

// Takes the builder over.
static void *run(void *argument) {
    Builder *builder = argument;
    char *stack = memory_new(STACK_BYTES, 1);
    prepare_spawn(builder);
    pid_t parent = clone_unseen(spawn, stack, CLONE_VFORK, builder);
    if (parent > 0)
        waitpid(parent, NULL, (int)__WCLONE);
    free(stack);
    posix_spawnattr_destroy(&builder->attributes);
    posix_spawn_file_actions_destroy(&builder->actions);
    strings_release(&builder->command);
    close(builder->lock);
    free(builder);
    timing_add_pending(-1);
    return NULL;
}

static void start(const char *request, const char *result, int lock) {
    Builder *builder = memory_new(1, sizeof *builder);
    *builder = (Builder){.command = device_command("--build"), .lock = lock, .input = -1};
    strings_add_each(&builder->command, request, result, NULL);
    timing_add_pending(1);
    if (builder_is_awaited()) {
        run(builder);
        return;
    }
    strings_adopt(&builder->command, text_format("%d", getpid()));
    layer_run_aside(run, builder);
}

// A builder holds a lock on its request, so that each variant has just one. Whoever waits must not
// depend on one of the lowest priority, and so has a request of its own.
bool builder_request(const Buffer *request, const char *result) {
    char *path = cache_request_path(result, builder_is_awaited() ? gettid() : 0);
    folder_make_above(path, &(Error){0});
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool has_builder = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    bool written = lock >= 0 && !has_builder &&
                   write(lock, request->data, request->size) == (ssize_t)request->size;
    if (written)
        start(path, result, lock);
    else if (lock >= 0)
        close(lock);
    free(path);
    return has_builder || written;
}
