#include "opencl/layer/layer.h"

#include "opencl/protocol.h"
#include "util/export.h"
#include "util/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

const cl_icd_dispatch *below;

static bool attached, recording, bypassed;

// Finds our record of a program or kernel by its handle. The lock also guards all references.
static struct {
    pthread_mutex_t lock;
    Index by_handle;
    void **records;
    int count;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

void layer_run_aside(void *(*work)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, argument) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static Hash key_of(const void *handle) {
    return hash_number(0, (uintptr_t)handle);
}

// The caller holds the lock. A NULL `record` forgets the handle.
static void set_record(const void *handle, void *record) {
    if (index_get(&known.by_handle, key_of(handle)) < 0) {
        index_put(&known.by_handle, key_of(handle), known.count);
        (void)APPEND(known.records, known.count);
    }
    known.records[index_get(&known.by_handle, key_of(handle))] = record;
}

void *layer_find(const void *handle) {
    pthread_mutex_lock(&known.lock);
    int index = index_get(&known.by_handle, key_of(handle));
    void *record = index < 0 ? NULL : known.records[index];
    pthread_mutex_unlock(&known.lock);
    return record;
}

bool layer_add_references(const void *handle, void *record, int *references, int change) {
    pthread_mutex_lock(&known.lock);
    *references += change;
    bool gone = !*references;
    set_record(handle, gone ? NULL : record);
    pthread_mutex_unlock(&known.lock);
    return gone;
}

static void refer_to_kernel(Kernel *kernel, int change) {
    if (!kernel || !layer_add_references(kernel->handle, kernel, &kernel->references, change))
        return;
    substitute_forget_kernel(kernel);
    program_refer(kernel->program, -1);
    for (int i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].value);
    free(kernel->arguments);
    free(kernel->name);
    free(kernel);
}

static Kernel *follow_kernel(cl_kernel handle, cl_program program) {
    char name[1024] = "";
    cl_uint count = 0;
    if (!handle)
        return NULL;
    cl_int status =
        below->clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    if (status == CL_SUCCESS)
        status = below->clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (status != CL_SUCCESS || (!recording && !substitute_knows(name)))
        return NULL;
    Kernel *kernel = memory_new(1, sizeof *kernel);
    *kernel = (Kernel){.handle = handle,
                       .program = program_with_source(program),
                       .name = text_copy(name),
                       .arguments = memory_new(count, sizeof(KernelArgument)),
                       .argument_count = (int)count,
                       .generation = 1,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    program_refer(kernel->program, 1);
    refer_to_kernel(kernel, 1);
    return kernel;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
    cl_kernel handle = below->clCreateKernel(program, name, status);
    follow_kernel(handle, program);
    return handle;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *handles, cl_uint *count) {
    cl_uint made = 0;
    cl_int status = below->clCreateKernelsInProgram(program, room, handles, &made);
    for (cl_uint i = 0; status == CL_SUCCESS && handles && i < made; i++)
        follow_kernel(handles[i], program);
    if (count && status == CL_SUCCESS)
        *count = made;
    return status;
}

static void keep_argument(Kernel *kernel, cl_uint index, size_t size, const void *value) {
    KernelArgument *argument = &kernel->arguments[index];
    if (argument->is_set && argument->size == size && value && argument->value &&
        size != sizeof(cl_mem) && memcmp(argument->value, value, size) == 0)
        return;
    if (!value || argument->size != size || !argument->value) {
        free(argument->value);
        argument->value = value ? memory_new(size, 1) : NULL;
    }
    if (value)
        memcpy(argument->value, value, size);
    argument->size = size;
    argument->is_set = true;
    kernel->generation++;
}

static cl_kernel clone_kernel(cl_kernel original, cl_int *status) {
    cl_kernel handle = below->clCloneKernel(original, status);
    const Kernel *from = layer_find(original);
    Kernel *kernel =
        from ? follow_kernel(handle, from->program ? from->program->handle : NULL) : NULL;
    for (int i = 0; kernel && i < kernel->argument_count; i++) {
        kernel->shares_memory = from->shares_memory;
        if (from->arguments[i].is_set)
            keep_argument(kernel, (cl_uint)i, from->arguments[i].size, from->arguments[i].value);
    }
    return handle;
}

static cl_int retain_kernel(cl_kernel handle) {
    refer_to_kernel(layer_find(handle), 1);
    return below->clRetainKernel(handle);
}

static cl_int release_kernel(cl_kernel handle) {
    refer_to_kernel(layer_find(handle), -1);
    return below->clReleaseKernel(handle);
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
    cl_int status = below->clSetKernelArg(handle, index, size, value);
    Kernel *kernel = status == CL_SUCCESS ? layer_find(handle) : NULL;
    if (kernel && index < (cl_uint)kernel->argument_count) {
        pthread_mutex_lock(&kernel->lock);
        keep_argument(kernel, index, size, value);
        pthread_mutex_unlock(&kernel->lock);
    }
    return status;
}

static void note_sharing(cl_kernel handle) {
    Kernel *kernel = layer_find(handle);
    if (kernel)
        kernel->shares_memory = true;
}

static cl_int set_shared_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
    note_sharing(handle);
    return below->clSetKernelArgSVMPointer(handle, index, pointer);
}

static cl_int set_execution_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                 const void *value) {
    note_sharing(handle);
    return below->clSetKernelExecInfo(handle, name, size, value);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint wait_count, const cl_event *waits, cl_event *event) {
    Kernel *kernel = global && dimensions >= 1 && dimensions <= 3 ? layer_find(handle) : NULL;
    Enqueue enqueue = {.queue = queue,
                       .kernel = kernel,
                       .range = {.dimensions = (int)dimensions, .global = {1, 1, 1}},
                       .wait_count = wait_count,
                       .waits = waits,
                       .event = event};
    if (recording && !event)
        enqueue.event = &enqueue.own_event;
    if (!kernel || below->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id),
                                                (void *)&enqueue.device, NULL) != CL_SUCCESS)
        return below->clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local,
                                             wait_count, waits, event);
    for (cl_uint i = 0; i < dimensions; i++) {
        enqueue.range.global[i] = global[i];
        enqueue.range.local[i] = local ? local[i] : 0;
        enqueue.offset[i] = offset ? offset[i] : 0;
        enqueue.has_offset |= enqueue.offset[i] != 0;
    }

    pthread_mutex_lock(&kernel->lock);
    struct TimedLaunch *timed = recording ? timing_begin(&enqueue) : NULL;
    bool substituted = substitute_launch(&enqueue);
    pthread_mutex_unlock(&kernel->lock);
    cl_int status = CL_SUCCESS;
    if (!substituted)
        status = below->clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local,
                                               enqueue.wait_count, enqueue.waits, enqueue.event);
    for (int i = 0; i < enqueue.read_count; i++)
        below->clReleaseEvent(enqueue.reads[i]);
    free((void *)enqueue.reads);
    cl_event launched = status == CL_SUCCESS && enqueue.event ? *enqueue.event : NULL;
    if (timed)
        timing_end(timed, launched, substituted);
    if (enqueue.observation)
        online_observe(enqueue.observation, launched, substituted);
    if (launched && !event)
        below->clReleaseEvent(launched);
    return status;
}

// A call through an extension's pointer passes no layer. It could replace an argument that the
// layer has seen, so that a variant would get the old one.
static void *note_extension(const char *name, void *function) {
    if (function && text_among(name, LIST("clSetKernelArg*", "clSetKernelExecInfo*")))
        __atomic_store_n(&bypassed, true, __ATOMIC_RELAXED);
    return function;
}

static void *find_extension(const char *name) {
    return note_extension(name, below->clGetExtensionFunctionAddress(name));
}

static void *find_extension_of(cl_platform_id platform, const char *name) {
    return note_extension(name, below->clGetExtensionFunctionAddressForPlatform(platform, name));
}

bool layer_is_bypassed(void) {
    return __atomic_load_n(&bypassed, __ATOMIC_RELAXED);
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && room < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size)
        *size = sizeof version;
    return CL_SUCCESS;
}

// The loader fills the entries that are left empty from the layer below. An application may hold
// two loaders, of which the first is served; or unload one and load it again.
static cl_int attach(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                     const cl_icd_dispatch **own) {
    static cl_icd_dispatch table = {.clCreateKernel = create_kernel,
                                    .clCreateKernelsInProgram = create_kernels,
                                    .clCloneKernel = clone_kernel,
                                    .clRetainKernel = retain_kernel,
                                    .clReleaseKernel = release_kernel,
                                    .clSetKernelArg = set_argument,
                                    .clSetKernelArgSVMPointer = set_shared_pointer,
                                    .clSetKernelExecInfo = set_execution_info,
                                    .clSetEventCallback = callback_set,
                                    .clGetExtensionFunctionAddress = find_extension,
                                    .clGetExtensionFunctionAddressForPlatform = find_extension_of,
                                    .clEnqueueNDRangeKernel = enqueue_kernel};
    const char *notes = getenv(NOTES_VARIABLE), *recipe = getenv(KERNELS_VARIABLE),
               *calls = getenv(CALLS_VARIABLE);
    const cl_uint needed = offsetof(cl_icd_dispatch, clCloneKernel) / sizeof(void *) + 1;
    if (attached || count < needed || !target || !own_count || !own)
        return CL_INVALID_VALUE;
    bool again = below != NULL;
    attached = true;
    below = target;
    *own_count = needed;
    *own = &table;
    if (again)
        return CL_SUCCESS;
    programs_attach(&table);
    recording = notes && *notes;
    if (recipe && *recipe)
        substitute_load(recipe);
    queues_attach(&table, recording || calls);
    if (recording)
        timing_start(notes);
    if (calls)
        calls_attach(&table, calls);
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                            const cl_icd_dispatch **own) {
    cl_int status = attach(count, target, own_count, own);
    if (status == CL_SUCCESS)
        timing_wait_at_exit();
    return status;
}

// Version 1.0.1 of cl_loader_layers, which Debian 12's headers lack. Khronos's loader passes over a
// layer without the first, and a layer started by it may not use atexit.
// NOLINTBEGIN(readability-redundant-declaration)
EXPORTED cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                          cl_uint *own_count, const cl_icd_dispatch **own,
                                          const cl_properties *properties);
EXPORTED cl_int clDeinitLayer(void);
// NOLINTEND(readability-redundant-declaration)

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_properties *properties) {
    if (properties && *properties)
        return CL_INVALID_PROPERTY;
    return attach(count, target, own_count, own);
}

cl_int clDeinitLayer(void) {
    timing_wait();
    attached = false;
    return CL_SUCCESS;
}
