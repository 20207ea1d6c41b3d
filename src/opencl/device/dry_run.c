// Times variants at an application's sizes, on buffers of zeros, so that the application need not
// risk a launch on them (opencl/layer/online.c).
//
// A device knows no priorities. So a dry run starts only when no application runs under `cl run`,
// and has a process of its own, which is killed as soon as one does.
#include "opencl/cache.h"
#include "opencl/device/driver.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"

#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LIMIT_SECONDS = 3600,
    IDLE_POLLS = 4,
    IDLE_POLL_MILLISECONDS = 50,
    BUSY_POLL_MILLISECONDS = 1
};
// A launch may take this much longer than the original, since a driver may compile it first.
enum { SPARE_SECONDS = 10 };
// The buffers may take up one part in this many of the device's memory.
enum { MEMORY_PARTS = 4 };

typedef struct {
    const char *device, *binary, *options, *kernel, *costs;
    int form;
    double items;  // of the application's launch
    int is_single; // that launch, so it may have been the first to touch the buffers that it writes
    Range range;
    size_t offset[3];
    json_t *arguments;
} DryRun;

static bool read_dry_run(json_t *object, DryRun *run) {
    json_t *range;
    json_int_t offset[3];
    if (json_unpack(object, "{s:s,s:s,s:s,s:s,s:s,s:i,s:F,s:o,s:[III],s:o,s:b}", "device",
                    &run->device, "binary", &run->binary, "options", &run->options, "kernel",
                    &run->kernel, "costs", &run->costs, "form", &run->form, "items", &run->items,
                    "range", &range, "offset", &offset[0], &offset[1], &offset[2], "arguments",
                    &run->arguments, "single", &run->is_single) != 0)
        return false;
    for (int i = 0; i < 3; i++)
        run->offset[i] = (size_t)offset[i];
    return run->form > FORM_ORIGINAL && run->form < FORM_COUNT && range_read(range, &run->range);
}

static cl_kernel load_kernel(const DryRun *run, cl_context context, cl_device_id device) {
    Buffer content = {0};
    size_t size;
    file_read(run->binary, CACHED_BINARY_LIMIT, &content, &(Error){0});
    const unsigned char *binary = cache_find_binary(&content, &size);
    cl_program program =
        binary ? clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL) : NULL;
    buffer_release(&content);
    if (!program || clBuildProgram(program, 1, &device, run->options, NULL, NULL) != CL_SUCCESS)
        return NULL;
    return clCreateKernel(program, run->kernel, NULL);
}

static size_t size_of(const json_t *argument, const char *key) {
    return (size_t)json_integer_value(json_object_get(argument, key));
}

static bool fits_memory(const DryRun *run, cl_device_id device) {
    cl_ulong memory = 0, bytes = 0;
    clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    for (size_t i = 0; i < json_array_size(run->arguments); i++)
        bytes += size_of(json_array_get(run->arguments, i), "buffer");
    return bytes <= memory / MEMORY_PARTS;
}

static cl_int set_argument(cl_context context, cl_command_queue queue, cl_kernel kernel,
                           cl_uint index, const json_t *argument) {
    if (size_of(argument, "local"))
        return clSetKernelArg(kernel, index, size_of(argument, "local"), NULL);
    const char *value = json_string_value(json_object_get(argument, "value"));
    cl_int status = CL_SUCCESS;
    if (value) {
        Buffer bytes = {0};
        precondition_read_bytes(value, &bytes);
        status = clSetKernelArg(kernel, index, bytes.size, bytes.data);
        buffer_release(&bytes);
        return status;
    }
    size_t size = size_of(argument, "buffer");
    cl_mem buffer = size ? clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status) : NULL;
    if (buffer)
        status = driver_fill_with_zeros(queue, buffer, size);
    if (status != CL_SUCCESS)
        return status;
    return clSetKernelArg(kernel, index, sizeof(cl_mem), (void *)&buffer);
}

// Returns the seconds of the launch, or 0. The process ends after this, so nothing is released.
static double time_launch(const DryRun *run, unsigned most_seconds) {
    cl_device_id device = driver_device_named(run->device);
    if (!device || !fits_memory(run, device))
        return 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_kernel kernel = queue ? load_kernel(run, context, device) : NULL;
    if (!kernel)
        return 0;
    double touching = 0, seconds;
    for (size_t i = 0; i < json_array_size(run->arguments); i++) {
        const json_t *argument = json_array_get(run->arguments, i);
        double started = clock_now();
        if (set_argument(context, queue, kernel, (cl_uint)i, argument) != CL_SUCCESS)
            return 0;
        clFinish(queue);
        if (run->is_single && json_is_true(json_object_get(argument, "written")))
            touching += clock_now() - started;
    }
    alarm(most_seconds);
    cl_int status = driver_launch(queue, kernel, &run->range, run->offset, &seconds);
    return status == CL_SUCCESS && seconds > 0 ? touching + seconds : 0;
}

// Takes ownership of the path. The lock lasts until the descriptor is closed.
static int lock_file(char *path) {
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    free(path);
    return lock;
}

// The builders take turns by a lock on the folder, and would disturb the time. A core dump would
// hold the arguments.
static _Noreturn void run_child(const DryRun *run, unsigned most_seconds, int answer) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    close(lock_file(cache_request_path(run->binary, 0)));
    lock_file(path_parent(run->binary));
    double seconds = time_launch(run, most_seconds);
    _exit(write(answer, &seconds, sizeof seconds) < 0);
}

static bool has_application(int applications) {
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(applications, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

// In a series of runs, the next follows within milliseconds.
static void wait_until_idle(int applications) {
    for (int idle = 0; idle < IDLE_POLLS; idle = has_application(applications) ? 0 : idle + 1)
        poll(NULL, 0, IDLE_POLL_MILLISECONDS);
}

// Returns false if an application has interrupted it. `seconds` is 0 after a failure.
static bool attempt(const DryRun *run, unsigned most_seconds, int applications, double *seconds) {
    int ends[2], status = 0;
    *seconds = 0;
    if (pipe(ends) != 0)
        return true;
    pid_t child = fork();
    if (!child)
        run_child(run, most_seconds, ends[1]);
    close(ends[1]);
    struct pollfd answered = {.fd = ends[0], .events = POLLIN};
    bool is_interrupted = false;
    while (!is_interrupted && poll(&answered, 1, BUSY_POLL_MILLISECONDS) == 0)
        is_interrupted = has_application(applications);
    if (is_interrupted)
        kill(child, SIGKILL);
    else if (read(ends[0], seconds, sizeof *seconds) != sizeof *seconds)
        *seconds = 0;
    close(ends[0]);
    if (child > 0 && waitpid(child, &status, 0) > 0 && WIFSIGNALED(status) &&
        WTERMSIG(status) == SIGALRM)
        *seconds = most_seconds;
    return !is_interrupted;
}

// An application that has run in the meantime may have timed the variant itself.
static void add_cost(const DryRun *run, int applications) {
    KernelForm form = (KernelForm)run->form;
    LaunchCosts costs;
    double seconds, original;
    do {
        wait_until_idle(applications);
        costs = costs_read(run->costs);
        if (!costs_need_dry_run(&costs, form))
            return;
        original = fmin(1e-9 * costs.nanoseconds[FORM_ORIGINAL] * run->items, LIMIT_SECONDS);
    } while (!attempt(run, (unsigned)original + SPARE_SECONDS, applications, &seconds));
    costs_add_dry_run(&costs, form, 1e9 * seconds / run->items);
    costs_write(&costs, run->costs);
}

bool dry_run_launches(Error *error) {
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    signal(SIGCHLD, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    alarm(LIMIT_SECONDS);
    char *path = path_of_cache(APPLICATIONS_LOCK);
    int applications = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (applications < 0)
        return error_system(error, "cannot open the cache");
    json_t *launches = json_loadf(stdin, 0, NULL);
    for (size_t i = 0; i < json_array_size(launches); i++) {
        DryRun run;
        if (read_dry_run(json_array_get(launches, i), &run))
            add_cost(&run, applications);
    }
    json_decref(launches);
    close(applications);
    return true;
}
