// Replays one captured launch with variants of its kernel, and checks each against the original's
// result.
#include "opencl/device/contents.h"
#include "opencl/device/driver.h"
#include "process/message.h"
#include "stats/compare.h"
#include "util/file.h"
#include "util/memory.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A short launch is repeated until it has taken this many seconds.
static const double enough_seconds = 0.002;
enum { MOST_REPEATS = 8, CACHED_KERNELS = 4 };

typedef struct {
    cl_mem handle;
    Mapping before;
    char *after;      // NULL if the original kernel does not change this memory
    Mapping expected; // by a T1 problem
    int float_bytes;
} DeviceMemory;

typedef struct {
    Hash hash;
    cl_kernel kernel;
} CachedKernel;

typedef struct {
    Capture capture;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    DeviceMemory *contents;
    void **handles; // of each argument that has one
    char *scratch;  // as large as any memory
    double tolerance;
    bool blind;                         // nothing is compared or timed
    bool has_expectations;              // so only the memories with a Validation are compared
    CachedKernel cache[CACHED_KERNELS]; // the latest first
    Fault fault;
} Replayer;

static bool check(Replayer *replayer, cl_int status, Rejection rejection, const char *what) {
    if (status != CL_SUCCESS) {
        replayer->fault.rejection = rejection;
        snprintf(replayer->fault.detail, sizeof replayer->fault.detail,
                 "%s fails with OpenCL's error %d", what, status);
    }
    return status == CL_SUCCESS;
}

static bool transfer(Replayer *replayer, int index, bool reads) {
    const Memory *memory = &replayer->capture.memories[index];
    const DeviceMemory *content = &replayer->contents[index];
    const size_t origin[3] = {0}, size = content->before.size;
    cl_command_queue queue = replayer->queue;
    cl_int status;
    if (*memory->image && reads)
        status = clEnqueueReadImage(queue, content->handle, CL_TRUE, origin, memory->region, 0, 0,
                                    replayer->scratch, 0, NULL, NULL);
    else if (*memory->image)
        status = clEnqueueWriteImage(queue, content->handle, CL_TRUE, origin, memory->region, 0, 0,
                                     content->before.data, 0, NULL, NULL);
    else if (reads)
        status = clEnqueueReadBuffer(queue, content->handle, CL_TRUE, 0, size, replayer->scratch, 0,
                                     NULL, NULL);
    else
        status = clEnqueueWriteBuffer(queue, content->handle, CL_TRUE, 0, size,
                                      content->before.data, 0, NULL, NULL);
    return check(replayer, status, REJECTED_STATUS, "copying a buffer");
}

static cl_int create_image(Replayer *replayer, const Memory *memory, DeviceMemory *content) {
    cl_mem_object_type type = (cl_mem_object_type)memory->image[0];
    cl_image_format format = {.image_channel_order = (cl_channel_order)memory->image[1],
                              .image_channel_data_type = (cl_channel_type)memory->image[2]};
    cl_image_desc shape = {.image_type = type,
                           .image_width = memory->region[0],
                           .image_height = memory->region[1],
                           .image_depth = memory->region[2],
                           .image_array_size =
                               memory->region[type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2]};
    cl_int status = CL_SUCCESS;
    content->handle =
        clCreateImage(replayer->context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);
    content->float_bytes = memory->image[2] == CL_FLOAT ? sizeof(float) : 0;
    return status;
}

static bool make_memory(Replayer *replayer, int index) {
    const Memory *memory = &replayer->capture.memories[index];
    DeviceMemory *content = &replayer->contents[index];
    char *path = capture_memory_path(&replayer->capture, index);
    bool mapped = file_map(path, &content->before, &(Error){0});
    char *expected = text_format("%s.expected", path);
    if (mapped && memory->validation)
        mapped = file_map(expected, &content->expected, &(Error){0});
    replayer->has_expectations |= memory->validation != VALIDATION_NONE;
    free(expected);
    free(path);
    cl_int status = CL_SUCCESS;
    if (!mapped)
        status = CL_INVALID_VALUE;
    else if (*memory->image)
        status = create_image(replayer, memory, content);
    else
        content->handle = clCreateBuffer(replayer->context, CL_MEM_READ_WRITE, content->before.size,
                                         NULL, &status);
    if (!check(replayer, status, REJECTED_MEMORY, "making a buffer"))
        return false;
    return transfer(replayer, index, false);
}

static bool make_handle(Replayer *replayer, int index, int float_bytes) {
    const CapturedArg *argument = &replayer->capture.arguments[index];
    DeviceMemory *content = argument->memory < 0 ? NULL : &replayer->contents[argument->memory];
    cl_int status = CL_SUCCESS;
    if (argument->kind == ARGUMENT_SAMPLER)
        replayer->handles[index] = clCreateSampler(replayer->context, (cl_bool)argument->sampler[0],
                                                   (cl_addressing_mode)argument->sampler[1],
                                                   (cl_filter_mode)argument->sampler[2], &status);
    else if (content && argument->kind == ARGUMENT_BUFFER && argument->size < content->before.size)
        replayer->handles[index] = clCreateSubBuffer(
            content->handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
            &(cl_buffer_region){.origin = argument->offset, .size = argument->size}, &status);
    else if (content)
        replayer->handles[index] = content->handle;
    if (content && float_bytes)
        content->float_bytes = float_bytes;
    return check(replayer, status, REJECTED_MEMORY, "making an argument");
}

static cl_kernel build(Replayer *replayer, const char *source) {
    Error error;
    cl_program program = driver_build(replayer->context, replayer->device, source,
                                      replayer->capture.options, &error);
    if (!program) {
        replayer->fault.rejection = REJECTED_BUILD;
        snprintf(replayer->fault.detail, sizeof replayer->fault.detail, "%.800s", error.message);
        return NULL;
    }
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, replayer->capture.kernel, &status);
    check(replayer, status, REJECTED_BUILD, "its build");
    clReleaseProgram(program);
    return kernel;
}

static bool set_arguments(Replayer *replayer, cl_kernel kernel, const Variant *variant) {
    cl_int status = CL_SUCCESS;
    for (int i = 0; status == CL_SUCCESS && i < replayer->capture.argument_count; i++) {
        const CapturedArg *argument = &replayer->capture.arguments[i];
        if (argument->kind == ARGUMENT_VALUE)
            status = clSetKernelArg(kernel, (cl_uint)i, argument->value.size, argument->value.data);
        else if (argument->kind == ARGUMENT_LOCAL)
            status = clSetKernelArg(kernel, (cl_uint)i,
                                    variant_argument_size(variant, i, argument->size), NULL);
        else
            status =
                clSetKernelArg(kernel, (cl_uint)i, sizeof(void *), (void *)&replayer->handles[i]);
    }
    for (int i = 0; status == CL_SUCCESS && variant->items[0] && i < 2; i++)
        status =
            clSetKernelArg(kernel, (cl_uint)(replayer->capture.argument_count + i), sizeof(cl_int),
                           &(cl_int){(cl_int)replayer->capture.range.global[i]});
    return check(replayer, status, REJECTED_STATUS, "setting its arguments");
}

// Returns the variant's kernel, or NULL. `known` is set if the kernel was in the cache.
static cl_kernel load(Replayer *replayer, const Variant *variant, bool *known) {
    CachedKernel *cache = replayer->cache;
    Hash hash = variant_hash(variant);
    int place = 0;
    while (place < CACHED_KERNELS - 1 && cache[place].hash != hash)
        place++;
    *known = cache[place].hash == hash;
    cl_kernel kernel = cache[place].kernel;
    if (!*known) {
        kernel = build(replayer, variant->source ? variant->source : replayer->capture.source);
        if (!kernel || !set_arguments(replayer, kernel, variant))
            return NULL;
        if (cache[place].kernel)
            clReleaseKernel(cache[place].kernel);
    }
    memmove(cache + 1, cache, (size_t)place * sizeof *cache);
    cache[0] = (CachedKernel){.hash = hash, .kernel = kernel};
    return kernel;
}

// Restores `all` memories, or else those that the original kernel changes.
static bool restore(Replayer *replayer, bool all) {
    for (int i = 0; i < replayer->capture.memory_count; i++)
        if ((all || replayer->contents[i].after) && !transfer(replayer, i, false))
            return false;
    return true;
}

static bool add_time(Replayer *replayer, cl_kernel kernel, const Range *range, double *seconds) {
    double taken;
    cl_int status = driver_launch(replayer->queue, kernel, range, replayer->capture.offset, &taken);
    if (status == CL_SUCCESS && !replayer->blind && taken <= 0) {
        replayer->fault =
            (Fault){.rejection = REJECTED_TIME, .detail = "the driver reports no time for it"};
        return false;
    }
    *seconds += taken;
    return check(replayer, status, REJECTED_STATUS, "its launch");
}

static bool launch(Replayer *replayer, cl_kernel kernel, const Range *range, bool all,
                   double *seconds) {
    return restore(replayer, all) && add_time(replayer, kernel, range, seconds);
}

// Returns the memory's content as it was last read, beside what the original kernel leaves.
static Contents contents_of(const Replayer *replayer, int index) {
    const DeviceMemory *content = &replayer->contents[index];
    return (Contents){.expected = content->after ? content->after : content->before.data,
                      .found = replayer->scratch,
                      .size = content->before.size,
                      .float_bytes = content->after ? content->float_bytes : 0};
}

// Returns how the memory's content is wrong, or NULL.
static const char *judge(const Replayer *replayer, int index) {
    const Memory *memory = &replayer->capture.memories[index];
    Contents contents = contents_of(replayer, index);
    if (memory->validation) {
        contents.expected = replayer->contents[index].expected.data;
        contents.float_bytes = replayer->contents[index].float_bytes;
        return contents_are_valid(contents, memory->validation, memory->threshold)
                   ? NULL
                   : UNEXPECTED_DETAIL;
    }
    if (replayer->has_expectations || contents_are_close(contents, replayer->tolerance))
        return NULL;
    return contents_are_close(contents, ROUNDING_TOLERANCE) ? ROUNDING_DETAIL
                                                            : "it leaves other values in a buffer";
}

static bool compare(Replayer *replayer, bool all) {
    for (int i = 0; i < replayer->capture.memory_count; i++) {
        if (!all && !replayer->contents[i].after && !replayer->capture.memories[i].validation)
            continue;
        if (!transfer(replayer, i, true))
            return false;
        const char *detail = judge(replayer, i);
        if (detail) {
            replayer->fault.rejection = REJECTED_OUTPUT;
            snprintf(replayer->fault.detail, sizeof replayer->fault.detail, "%s", detail);
            return false;
        }
    }
    return true;
}

// A driver may compile at the first launch, so that one is not timed.
static bool try_variant(Replayer *replayer, const Variant *variant, bool is_timed, Buffer *answer) {
    bool known;
    double seconds = 0;
    int repeats = 0;
    cl_kernel kernel = load(replayer, variant, &known);
    if (!kernel)
        return false;
    if (!known && !launch(replayer, kernel, &variant->range, true, &(double){0}))
        return false;
    if (replayer->blind)
        return true;
    if (!known && !compare(replayer, true))
        return false;
    if (!is_timed)
        return true;
    for (; repeats < MOST_REPEATS && seconds < enough_seconds; repeats++)
        if (!launch(replayer, kernel, &variant->range, false, &seconds))
            return false;
    buffer_format(answer, "%.9g", seconds / repeats);
    return compare(replayer, false);
}

static bool time_on_zeros(Replayer *replayer, const Variant *variant, Buffer *answer) {
    cl_kernel kernel = load(replayer, variant, &(bool){0});
    if (!kernel)
        return false;
    cl_int status = CL_SUCCESS;
    for (int i = 0; status == CL_SUCCESS && i < replayer->capture.memory_count; i++)
        status = driver_fill_with_zeros(replayer->queue, replayer->contents[i].handle,
                                        replayer->contents[i].before.size);
    double seconds = 0;
    if (!check(replayer, status, REJECTED_STATUS, "filling a buffer"))
        return false;
    if (!add_time(replayer, kernel, &variant->range, &seconds))
        return false;
    buffer_format(answer, "%.9g", seconds);
    return restore(replayer, true);
}

// Answers with the largest group that the kernel can have, and the number of memories that it
// changes.
static bool take_reference(Replayer *replayer, Buffer *answer) {
    Variant original = {.range = replayer->capture.range};
    cl_kernel kernel = load(replayer, &original, &(bool){0});
    if (!kernel || !launch(replayer, kernel, &original.range, false, &(double){0}))
        return false;
    int changed = 0;
    for (int i = 0; i < replayer->capture.memory_count; i++) {
        DeviceMemory *content = &replayer->contents[i];
        if (!transfer(replayer, i, true))
            return false;
        if (contents_are_close(contents_of(replayer, i), 0))
            continue;
        content->after = memory_new(content->before.size, 1);
        memcpy(content->after, replayer->scratch, content->before.size);
        changed++;
    }
    size_t largest = 0;
    clGetKernelWorkGroupInfo(kernel, replayer->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                             &largest, NULL);
    buffer_format(answer, "%zu %d", largest, changed);
    return true;
}

static cl_int open_queue(Replayer *replayer, int device) {
    cl_int status = CL_INVALID_VALUE;
    replayer->device = driver_device(device);
    replayer->context = clCreateContext(NULL, 1, &replayer->device, NULL, NULL, &status);
    if (replayer->context)
        replayer->queue = clCreateCommandQueue(replayer->context, replayer->device,
                                               CL_QUEUE_PROFILING_ENABLE, &status);
    return status;
}

// `floats` has the size of each argument's floating-point elements, or 0.
static bool make_arguments(Replayer *replayer, const json_t *floats) {
    const Capture *capture = &replayer->capture;
    replayer->contents = memory_new((size_t)capture->memory_count, sizeof(DeviceMemory));
    replayer->handles = (void **)memory_new((size_t)capture->argument_count, sizeof(void *));
    size_t largest = 0;
    for (int i = 0; i < capture->memory_count; i++) {
        if (!make_memory(replayer, i))
            return false;
        if (replayer->contents[i].before.size > largest)
            largest = replayer->contents[i].before.size;
    }
    replayer->scratch = memory_new(largest, 1);
    for (int i = 0; i < capture->argument_count; i++)
        if (!make_handle(replayer, i, (int)json_integer_value(json_array_get(floats, (size_t)i))))
            return false;
    return true;
}

static bool open_capture(Replayer *replayer, json_t *request, Buffer *answer) {
    const char *stem;
    int device, blind;
    json_t *floats = NULL;
    cl_int status = CL_INVALID_VALUE;
    bool valid =
        json_unpack(request, "{s:s,s:i,s:F,s:b,s:o}", "stem", &stem, "device", &device, "tolerance",
                    &replayer->tolerance, "blind", &blind, "floats", &floats) == 0;
    if (valid && capture_read(stem, &replayer->capture, &(Error){0})) {
        range_read(json_object_get(request, "range"), &replayer->capture.range);
        replayer->blind = blind;
        status = open_queue(replayer, device);
    }
    if (!check(replayer, status, REJECTED_STATUS, "opening the device"))
        return false;
    if (!make_arguments(replayer, floats))
        return false;
    if (replayer->blind)
        return true;
    return take_reference(replayer, answer);
}

static bool step(Replayer *replayer, const Variant *variant, const json_t *request,
                 Buffer *answer) {
    if (json_is_true(json_object_get(request, "zeros")))
        return time_on_zeros(replayer, variant, answer);
    return try_variant(replayer, variant, json_is_true(json_object_get(request, "timed")), answer);
}

// The replayer is never released, since it lasts as long as the process.
void replay_serve(int socket) {
    static Replayer replayer;
    Buffer text = {0};
    MessageType type;
    while (message_receive(socket, INFINITY, &type, &text)) {
        json_t *request = json_loadb(buffer_text(&text), text.size, 0, NULL);
        Buffer answer = {0};
        Variant variant = {0};
        replayer.fault = (Fault){.rejection = REJECTED_BUILD, .detail = "it cannot be read"};
        bool done = false;
        if (type == REQUEST_OPEN)
            done = open_capture(&replayer, request, &answer);
        else
            done = variant_read(request, &variant) && step(&replayer, &variant, request, &answer);
        if (!done) {
            buffer_release(&answer);
            buffer_format(&answer, "%d %s", replayer.fault.rejection, replayer.fault.detail);
        }
        message_send(socket, done ? ANSWER_DONE : ANSWER_FAILED, buffer_text(&answer), answer.size);
        buffer_release(&answer);
        variant_release(&variant);
        json_decref(request);
    }
    buffer_release(&text);
}
