// Fills the cache from which the layer loads variants (opencl/layer/binaries.c).
#include "opencl/cache.h"
#include "opencl/device/driver.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// A build in the background has little of a busy machine, and so needs a generous time.
enum { REQUEST_LIMIT = 64 << 20, LIMIT_SECONDS = 3600, KEPT_DAYS = 60, DELAY_MILLISECONDS = 4000 };

static void remove_unused(const char *folder) {
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        if (!text_ends(path, ".lock") &&
            (double)time(NULL) - file_changed_at(path) > (double)(KEPT_DAYS * 24 * 3600))
            unlink(path);
        free(path);
    }
    strings_release(&names);
}

static bool add_binary(cl_program program, Buffer *entry, Error *error) {
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    char *binary = memory_new(size, 1);
    bool has_binary = size && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary,
                                               (void *)&binary, NULL) == CL_SUCCESS;
    if (has_binary)
        cache_add_binary(entry, binary, size);
    free(binary);
    return has_binary || error_set(error, ERROR_MACHINE, "the driver gives no binary of it");
}

static bool build(json_t *head, const char *source, Buffer *entry, Error *error) {
    const char *name, *options, *form;
    if (json_unpack(head, "{s:s,s:s,s:s}", "device", &name, "options", &options, "form", &form) !=
        0)
        return error_set(error, ERROR_PROJECT, "its build options are not UTF-8");
    setenv("POCL_BINARY_SPECIALIZE_WG", form, true);
    cl_device_id device = driver_device_named(name);
    cl_context context = device ? clCreateContext(NULL, 1, &device, NULL, NULL, NULL) : NULL;
    if (!context)
        return error_set(error, ERROR_MACHINE, "a second process cannot open its device");
    cl_program program = driver_build(context, device, source, options, error);
    return program && add_binary(program, entry, error);
}

static bool build_into(const Buffer *request, const char *result, Error *error) {
    const char *text = buffer_text(request);
    size_t length = strcspn(text, "\n");
    json_t *head = json_loadb(text, length, 0, NULL);
    Buffer entry = {0};
    alarm(LIMIT_SECONDS);
    if (!build(head, text + length, &entry, error))
        buffer_format(&entry, "%c%s", CACHED_FAILURE, error->message);
    bool saved = file_replace(result, entry.data, entry.size, error);
    buffer_release(&entry);
    json_decref(head);
    return saved;
}

// Even a process of the lowest priority slows one on the same physical core. So builds take turns,
// and each starts only when the application has ended, or has run long enough to hardly feel it.
// The lock lasts as long as this process.
static void wait_for_turn(const char *folder, int application) {
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    struct pollfd ended = {.fd = (int)syscall(SYS_pidfd_open, application, 0), .events = POLLIN};
    bool is_gone = ended.fd < 0 && errno == ESRCH;
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    if (!is_gone)
        poll(&ended, 1, DELAY_MILLISECONDS);
}

bool builder_run(const char *request, const char *result, int application, Error *error) {
    char *folder = path_parent(result);
    if (application)
        wait_for_turn(folder, application);
    Buffer text = {0};
    bool done = file_read(request, REQUEST_LIMIT, &text, error);
    if (done && !file_exists(result))
        done = build_into(&text, result, error);
    unlink(request);
    remove_unused(folder);
    free(folder);
    buffer_release(&text);
    return done;
}
