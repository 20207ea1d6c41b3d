// Switches profiling on in the application's queues, and hides that from their properties.
#include "opencl/layer/layer.h"
#include "util/memory.h"

static struct {
    pthread_mutex_t lock;
    Index is_asked; // for each queue: whether the application has asked for profiling
    bool always;
} queues = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool needs_times(void) {
    return queues.always || substitute_has_general_variants();
}

static cl_command_queue note_queue(cl_command_queue queue, cl_command_queue_properties asked) {
    pthread_mutex_lock(&queues.lock);
    index_put(&queues.is_asked, hash_number(0, (uintptr_t)queue),
              (asked & CL_QUEUE_PROFILING_ENABLE) != 0);
    pthread_mutex_unlock(&queues.lock);
    return queue;
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties bits, cl_int *status) {
    if (!needs_times())
        return below->clCreateCommandQueue(context, device, bits, status);
    return note_queue(
        below->clCreateCommandQueue(context, device, bits | CL_QUEUE_PROFILING_ENABLE, status),
        bits);
}

static cl_command_queue create_with(cl_context context, cl_device_id device,
                                    const cl_queue_properties *wanted, cl_int *status) {
    if (!needs_times())
        return below->clCreateCommandQueueWithProperties(context, device, wanted, status);
    cl_queue_properties all[64] = {CL_QUEUE_PROPERTIES}, bits = 0;
    for (int count = 2; wanted && *wanted && count < COUNT(all) - 2; wanted += 2) {
        if (*wanted == CL_QUEUE_PROPERTIES) {
            bits = wanted[1];
        } else {
            all[count++] = wanted[0];
            all[count++] = wanted[1];
        }
    }
    all[1] = bits | CL_QUEUE_PROFILING_ENABLE;
    return note_queue(below->clCreateCommandQueueWithProperties(context, device, all, status),
                      bits);
}

static cl_int describe(cl_command_queue queue, cl_command_queue_info name, size_t room, void *value,
                       size_t *size) {
    cl_int status = below->clGetCommandQueueInfo(queue, name, room, value, size);
    if (status != CL_SUCCESS || name != CL_QUEUE_PROPERTIES || !value)
        return status;
    pthread_mutex_lock(&queues.lock);
    if (index_get(&queues.is_asked, hash_number(0, (uintptr_t)queue)) == 0)
        *(cl_command_queue_properties *)value &=
            ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    pthread_mutex_unlock(&queues.lock);
    return status;
}

void queues_attach(cl_icd_dispatch *table, bool always) {
    queues.always = always;
    table->clCreateCommandQueue = create;
    table->clCreateCommandQueueWithProperties = create_with;
    table->clGetCommandQueueInfo = describe;
}

bool layer_event_times(cl_event event, cl_ulong times[2]) {
    times[0] = times[1] = 0;
    below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof *times, times, NULL);
    below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *times, times + 1, NULL);
    return times[0] && times[0] < times[1];
}
