// Starts honecc-device unseen by the application, to build a variant or for a dry run.
//
// Starting a process takes two milliseconds, which a short application would feel. So that is put
// off for a second, or until the application exits, and the exit does not wait for it.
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
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 10, DELAY_SECONDS = 1 };

typedef struct {
    Strings command;
    int lock, input; // descriptors; without an input, the process reads /dev/null
    posix_spawn_file_actions_t actions;
} Builder;

// Starts as {0}.
typedef struct {
    Builder *items;
    int count;
    posix_spawnattr_t attributes;
    char *stack; // of the process that starts them
} Builders;

static pthread_mutex_t deferred_lock = PTHREAD_MUTEX_INITIALIZER;
static Builders deferred;
static Builders last; // for the exit

bool builder_is_awaited(void) {
    return getenv(WAIT_VARIABLE) != NULL;
}

// Takes the descriptors over, which are the only ones of ours that the process gets.
static Builder make_builder(const char *action, int input, int lock) {
    Builder builder = {.lock = lock, .input = input};
    Dl_info own = {0};
    dladdr((const void *)&below, &own);
    char *folder = path_parent(own.dli_fname);
    strings_adopt(&builder.command, path_join(folder, "honecc-device"));
    strings_add(&builder.command, action);
    free(folder);
    posix_spawn_file_actions_init(&builder.actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&builder.actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&builder.actions, lock, STDERR_FILENO + 1);
    for (int i = input >= 0; i <= STDERR_FILENO; i++)
        posix_spawn_file_actions_addopen(&builder.actions, i, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&builder.actions, STDERR_FILENO + 2);
    return builder;
}

static bool needs_descriptor(const Builders *builders, int descriptor) {
    for (int i = 0; i < builders->count; i++)
        if (builders->items[i].input == descriptor || builders->items[i].lock == descriptor)
            return true;
    return false;
}

// This process may outlast the application, whose pipes, sockets and locks must not.
static int spawn_all(void *argument) {
    const Builders *builders = argument;
    int highest = 0;
    for (int i = 0; i < builders->count; i++)
        highest = MAX(highest, MAX(builders->items[i].input, builders->items[i].lock));
    closefrom(highest + 1);
    for (int i = 0; i < highest; i++)
        if (!needs_descriptor(builders, i))
            close(i);
    for (int i = 0; i < builders->count; i++) {
        char *const *argv = builders->items[i].command.items;
        pid_t process;
        int failure = posix_spawn(&process, *argv, &builders->items[i].actions,
                                  &builders->attributes, argv, environ);
        if (!failure && builder_is_awaited())
            waitpid(process, NULL, 0);
    }
    return 0;
}

// Their parent is a process that sends no SIGCHLD, and that wait() does not see. It shares our
// memory, so no handler of the application's may run in it.
static pid_t start_parent(Builders *builders, int flags) {
    sigset_t none, all, before;
    sigemptyset(&none);
    posix_spawnattr_init(&builders->attributes);
    posix_spawnattr_setsigmask(&builders->attributes, &none);
    posix_spawnattr_setflags(&builders->attributes, POSIX_SPAWN_SETSIGMASK);
    builders->stack = memory_new(STACK_BYTES, 1);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t parent = clone(spawn_all, builders->stack + STACK_BYTES, CLONE_VM | flags, builders);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return parent;
}

static void start_and_release(Builders *builders) {
    pid_t parent = start_parent(builders, CLONE_VFORK);
    if (parent > 0)
        waitpid(parent, NULL, (int)__WCLONE);
    for (Builder *builder = builders->items; builder < builders->items + builders->count;
         builder++) {
        posix_spawn_file_actions_destroy(&builder->actions);
        strings_release(&builder->command);
        close(builder->lock);
    }
    posix_spawnattr_destroy(&builders->attributes);
    free(builders->stack);
    free(builders->items);
    *builders = (Builders){0};
}

static void *start_deferred(void *unused) {
    sleep(DELAY_SECONDS);
    pthread_mutex_lock(&deferred_lock);
    if (deferred.count)
        start_and_release(&deferred);
    pthread_mutex_unlock(&deferred_lock);
    return unused;
}

void builder_add_dry_run(int input, int lock) {
    *APPEND(last.items, last.count) = make_builder("--dry-run", input, lock);
}

// The memory outlasts this process, and so nothing is released. The lock may have been taken before
// a fork.
void builder_finish(void) {
    if (pthread_mutex_trylock(&deferred_lock) == 0) {
        while (deferred.count)
            *APPEND(last.items, last.count) = deferred.items[--deferred.count];
        pthread_mutex_unlock(&deferred_lock);
    }
    if (last.count)
        start_parent(&last, 0);
}

static void start(const char *request, const char *result, int lock, bool is_urgent) {
    Builder builder = make_builder("--build", -1, lock);
    strings_add_each(&builder.command, request, result, NULL);
    if (!builder_is_awaited())
        strings_adopt(&builder.command, text_format("%d", getpid()));
    if (is_urgent) {
        Builders urgent = {0};
        *APPEND(urgent.items, urgent.count) = builder;
        start_and_release(&urgent);
        return;
    }
    pthread_mutex_lock(&deferred_lock);
    *APPEND(deferred.items, deferred.count) = builder;
    pthread_mutex_unlock(&deferred_lock);
    layer_run_aside(start_deferred, NULL);
}

// A builder holds a lock on its request, so that each variant has just one. Whoever waits must not
// depend on one of the lowest priority, and so has a request of its own. A request that is left
// over tells of an application that ends without its exit handlers.
bool builder_request(const Buffer *request, const char *result) {
    char *path = cache_request_path(result, builder_is_awaited() ? gettid() : 0);
    folder_make_above(path, &(Error){0});
    bool is_left_over = file_exists(path);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool has_builder = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    bool written = lock >= 0 && !has_builder &&
                   write(lock, request->data, request->size) == (ssize_t)request->size;
    if (written)
        start(path, result, lock, is_left_over || builder_is_awaited());
    else if (lock >= 0)
        close(lock);
    free(path);
    return has_builder || written;
}
