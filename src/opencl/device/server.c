// Replays one captured launch with variants of its kernel, and holds each to the original's result.
#include "opencl/capture.h"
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
static const double ample_seconds = 0.002;
enum { MOST_REPEATS = 8, SAVED_KERNELS = 4, LOG_LIMIT = 600 };

typedef struct {
    cl_mem handle;
    Mapping before;
    char *after; // NULL if the original leaves it as it is
    int float_bytes;
} Content;

typedef struct {
    Hash hash;
    cl_kernel kernel;
} Loaded;

typedef struct {
    Capture capture;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    Content *contents;
    void **handles; // of each argument that has one
    char *scratch;  // as large as any memory
    double tolerance;
    bool blind;                   // nothing is compared or timed
    Loaded loaded[SAVED_KERNELS]; // the latest first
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
    const Content *content = &replayer->contents[index];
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

static bool make_memory(Replayer *replayer, int index) {
    const Memory *memory = &replayer->capture.memories[index];
    Content *content = &replayer->contents[index];
    char *path = capture_memory_path(&replayer->capture, index);
    cl_int status = file_map(path, &content->before, &(Error){0}) ? CL_SUCCESS : CL_INVALID_VALUE;
    free(path);
    if (status == CL_SUCCESS && *memory->image) {
        cl_image_format format = {(cl_channel_order)memory->image[1],
                                  (cl_channel_type)memory->image[2]};
        cl_image_desc shape = {
            (cl_mem_object_type)*memory->image, memory->region[0], memory->region[1],
            memory->region[2],
            memory->region[*memory->image == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2]};
        content->handle =
            clCreateImage(replayer->context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);
        content->float_bytes = memory->image[2] == CL_FLOAT ? sizeof(float) : 0;
    } else if (status == CL_SUCCESS) {
        content->handle = clCreateBuffer(replayer->context, CL_MEM_READ_WRITE, content->before.size,
                                         NULL, &status);
    }
    return check(replayer, status, REJECTED_MEMORY, "making a buffer") &&
           transfer(replayer, index, false);
}

static bool make_handle(Replayer *replayer, int index, int float_bytes) {
    const CapturedArg *held = &replayer->capture.arguments[index];
    Content *content = held->memory < 0 ? NULL : &replayer->contents[held->memory];
    cl_int status = CL_SUCCESS;
    if (held->kind == ARGUMENT_SAMPLER)
        replayer->handles[index] = clCreateSampler(replayer->context, (cl_bool)held->sampler[0],
                                                   (cl_addressing_mode)held->sampler[1],
                                                   (cl_filter_mode)held->sampler[2], &status);
    else if (content && held->kind == ARGUMENT_BUFFER && held->size < content->before.size)
        replayer->handles[index] =
            clCreateSubBuffer(content->handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
                              &(cl_buffer_region){held->offset, held->size}, &status);
    else if (content)
        replayer->handles[index] = content->handle;
    if (content && float_bytes)
        content->float_bytes = float_bytes;
    return check(replayer, status, REJECTED_MEMORY, "making an argument");
}

static cl_kernel build(Replayer *replayer, const char *source) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(replayer->context, 1, &source, NULL, &status);
    status = program ? clBuildProgram(program, 1, &replayer->device, replayer->capture.options,
                                      NULL, NULL)
                     : status;
    cl_kernel kernel =
        status == CL_SUCCESS ? clCreateKernel(program, replayer->capture.kernel, &status) : NULL;
    size_t size = 0, length;
    if (!check(replayer, status, REJECTED_BUILD, "its build"))
        clGetProgramBuildInfo(program, replayer->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = memory_new(size + 1, 1), *detail = replayer->fault.detail;
    if (size > 1 && clGetProgramBuildInfo(program, replayer->device, CL_PROGRAM_BUILD_LOG, size,
                                          log, NULL) == CL_SUCCESS) {
        const char *first = strstr(log, "error") ? strstr(log, "error") : log;
        length = strcspn(first, "\n");
        snprintf(detail, sizeof replayer->fault.detail, "its build fails: %.*s",
                 (int)(length < LOG_LIMIT ? length : LOG_LIMIT), first);
    }
    free(log);
    if (program)
        clReleaseProgram(program);
    return kernel;
}

static bool set_arguments(Replayer *replayer, cl_kernel kernel) {
    cl_int status = CL_SUCCESS;
    for (int i = 0; status == CL_SUCCESS && i < replayer->capture.argument_count; i++) {
        const CapturedArg *held = &replayer->capture.arguments[i];
        status =
            held->kind == ARGUMENT_VALUE
                ? clSetKernelArg(kernel, (cl_uint)i, held->value.size, held->value.data)
            : held->kind == ARGUMENT_LOCAL
                ? clSetKernelArg(kernel, (cl_uint)i, held->size, NULL)
                : clSetKernelArg(kernel, (cl_uint)i, sizeof(void *), (void *)&replayer->handles[i]);
    }
    return check(replayer, status, REJECTED_STATUS, "setting its arguments");
}

// Gives the variant's kernel, or NULL, and says whether it has been launched before.
static cl_kernel load(Replayer *replayer, const Variant *variant, bool *known) {
    Loaded *loaded = replayer->loaded, wanted = {variant_hash(variant)};
    int place = 0;
    while (place < SAVED_KERNELS - 1 && loaded[place].hash != wanted.hash)
        place++;
    *known = loaded[place].hash == wanted.hash;
    wanted.kernel =
        *known ? loaded[place].kernel
               : build(replayer, variant->source ? variant->source : replayer->capture.source);
    if (!wanted.kernel || (!*known && !set_arguments(replayer, wanted.kernel)))
        return NULL;
    if (!*known && loaded[place].kernel)
        clReleaseKernel(loaded[place].kernel);
    memmove(loaded + 1, loaded, (size_t)place * sizeof *loaded);
    *loaded = wanted;
    return wanted.kernel;
}

// With `all` false, only what the original changes is put back first.
static bool launch(Replayer *replayer, cl_kernel kernel, const Range *range, bool all,
                   double *seconds) {
    for (int i = 0; i < replayer->capture.memory_count; i++)
        if ((all || replayer->contents[i].after) && !transfer(replayer, i, false))
            return false;
    cl_event event = NULL;
    cl_ulong start = 0, end = 0;
    cl_int status =
        clEnqueueNDRangeKernel(replayer->queue, kernel, (cl_uint)range->dimensions, NULL,
                               range->global, *range->local ? range->local : NULL, 0, NULL, &event);
    if (status == CL_SUCCESS) {
        status = clWaitForEvents(1, &event);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        clReleaseEvent(event);
    }
    if (status == CL_SUCCESS && !replayer->blind && (!start || end <= start)) {
        replayer->fault = (Fault){REJECTED_TIME, "the driver reports no time for it"};
        return false;
    }
    *seconds += 1e-9 * (double)(end - start);
    return check(replayer, status, REJECTED_STATUS, "its launch");
}

static double number_at(const char *bytes, size_t width) {
    float narrow;
    double wide;
    memcpy(width == sizeof narrow ? (void *)&narrow : (void *)&wide, bytes, width);
    return width == sizeof narrow ? narrow : wide;
}

static bool is_alike(const Replayer *replayer, const Content *content) {
    const char *expected = content->after ? content->after : content->before.data,
               *found = replayer->scratch;
    size_t size = content->before.size, width = (size_t)content->float_bytes, at = 0;
    for (; content->after && width && replayer->tolerance > 0 && at + width <= size; at += width) {
        double a = number_at(expected + at, width), b = number_at(found + at, width);
        bool close = isfinite(a - b) && fabs(a - b) <= replayer->tolerance * fmax(fabs(a), fabs(b));
        if (!close && !(isnan(a) && isnan(b)) && memcmp(expected + at, found + at, width) != 0)
            return false;
    }
    return memcmp(expected + at, found + at, size - at) == 0;
}

static bool compare(Replayer *replayer, bool all) {
    for (int i = 0; i < replayer->capture.memory_count; i++) {
        if (!all && !replayer->contents[i].after)
            continue;
        if (!transfer(replayer, i, true))
            return false;
        if (!is_alike(replayer, &replayer->contents[i])) {
            replayer->fault = (Fault){REJECTED_OUTPUT, "it leaves other values in a buffer"};
            return false;
        }
    }
    return true;
}

// A driver may compile at the first launch, so that one is not timed.
static bool try_variant(Replayer *replayer, const Variant *variant, Buffer *answer) {
    bool known;
    double seconds = 0;
    int repeats = 0;
    cl_kernel kernel = load(replayer, variant, &known);
    if (!kernel || (!known && !launch(replayer, kernel, &variant->range, true, &(double){0})))
        return false;
    if (replayer->blind)
        return true;
    if (!known && !compare(replayer, true))
        return false;
    for (; repeats < MOST_REPEATS && seconds < ample_seconds; repeats++)
        if (!launch(replayer, kernel, &variant->range, false, &seconds))
            return false;
    buffer_format(answer, "%.9g", seconds / repeats);
    return compare(replayer, false);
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
        Content *content = &replayer->contents[i];
        if (!transfer(replayer, i, true))
            return false;
        if (is_alike(replayer, content))
            continue;
        content->after =
            memcpy(memory_new(content->before.size, 1), replayer->scratch, content->before.size);
        changed++;
    }
    size_t largest = 0;
    clGetKernelWorkGroupInfo(kernel, replayer->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                             &largest, NULL);
    buffer_format(answer, "%zu %d", largest, changed);
    return true;
}

static bool open_capture(Replayer *replayer, json_t *ask, Buffer *answer) {
    const char *stem;
    int device, blind;
    json_t *floats;
    Capture *capture = &replayer->capture;
    cl_int status = CL_INVALID_VALUE;
    if (json_unpack(ask, "{s:s,s:i,s:F,s:b,s:o}", "stem", &stem, "device", &device, "tolerance",
                    &replayer->tolerance, "blind", &blind, "floats", &floats) == 0 &&
        capture_read(stem, capture, &(Error){0})) {
        replayer->blind = blind;
        replayer->device = driver_device(device);
        replayer->context = clCreateContext(NULL, 1, &replayer->device, NULL, NULL, &status);
    }
    if (replayer->context)
        replayer->queue = clCreateCommandQueue(replayer->context, replayer->device,
                                               CL_QUEUE_PROFILING_ENABLE, &status);
    bool opened = check(replayer, status, REJECTED_STATUS, "opening the device");
    size_t largest = 0;
    replayer->contents = memory_new((size_t)capture->memory_count, sizeof(Content));
    replayer->handles = (void **)memory_new((size_t)capture->argument_count, sizeof(void *));
    for (int i = 0; opened && i < capture->memory_count; i++) {
        opened = make_memory(replayer, i);
        largest = replayer->contents[i].before.size > largest ? replayer->contents[i].before.size
                                                              : largest;
    }
    for (int i = 0; opened && i < capture->argument_count; i++)
        opened =
            make_handle(replayer, i, (int)json_integer_value(json_array_get(floats, (size_t)i)));
    replayer->scratch = memory_new(largest, 1);
    return opened && (replayer->blind || take_reference(replayer, answer));
}

// What it holds lasts as long as the process.
void replay_serve(int socket) {
    static Replayer replayer;
    Buffer text = {0};
    for (MessageType word; message_receive(socket, INFINITY, &word, &text);) {
        json_t *ask = json_loadb(buffer_text(&text), text.size, 0, NULL);
        Buffer answer = {0};
        Variant variant = {0};
        replayer.fault = (Fault){REJECTED_BUILD, "it cannot be read"};
        bool done = word == REQUEST_OPEN
                        ? open_capture(&replayer, ask, &answer)
                        : variant_read(ask, &variant) && try_variant(&replayer, &variant, &answer);
        if (!done) {
            buffer_release(&answer);
            buffer_format(&answer, "%d %s", replayer.fault.rejection, replayer.fault.detail);
        }
        message_send(socket, done ? ANSWER_DONE : ANSWER_FAILED, buffer_text(&answer), answer.size);
        buffer_release(&answer);
        variant_release(&variant);
        json_decref(ask);
    }
    buffer_release(&text);
}
