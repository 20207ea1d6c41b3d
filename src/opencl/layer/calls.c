// Traces the application's builds, copies, kernels and waits, as the events that the OMPT tool
// writes (offload/events.h), so that the same reader finds the wasted copies.
//
// An event is written when its command is enqueued, which gives the order, and gets the device's
// times when that ends. Each buffer has a range of made-up addresses, on the device and on the host
// alike.
#include "offload/events.h"
#include "opencl/layer/layer.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ADDRESS_BITS = 40, NAMED_BUFFERS = 100, MOST_FRAMES = 8 };

// The functions that those of this file wrap.
static cl_icd_dispatch inner;

static struct {
    pthread_mutex_t lock;
    int events, texts; // descriptors
    long count;        // of the events
    Index numbers;     // of the texts
    Index sites; // the number of each return address's text, or 0 if it lies in OpenCL's libraries
    Index buffers; // the number of each buffer
    int buffer_count;
    int open_reads; // those that do not block, and have yet to end
} tracer = {.lock = PTHREAD_MUTEX_INITIALIZER};

// The caller holds the lock.
static uint32_t number_of_text(const char *text) {
    Hash key = hash_text(0, text);
    if (index_get(&tracer.numbers, key) < 0) {
        index_put(&tracer.numbers, key, (int)tracer.numbers.count + 1);
        dprintf(tracer.texts, "%s\n", text);
    }
    return (uint32_t)index_get(&tracer.numbers, key);
}

// The caller holds the lock.
static uint32_t number_of_site(const void *address) {
    Dl_info about;
    struct link_map *module;
    if (!dladdr1(address, &about, (void **)&module, RTLD_DL_LINKMAP) ||
        text_among(path_base(module->l_name), LIST("libOpenCL*", "libhonecc-layer*")))
        return 0;
    char *path = realpath(*module->l_name ? module->l_name : "/proc/self/exe", NULL);
    char *text = text_format("%s\t0x%" PRIxPTR "\t", path ? path : "",
                             (uintptr_t)address - 1 - module->l_addr);
    uint32_t number = number_of_text(text);
    free(text);
    free(path);
    return number;
}

// The caller holds the lock.
static uint32_t calling_site(void) {
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES), site = 0;
    for (int i = 0; !site && i < count; i++) {
        Hash key = hash_number(0, (uintptr_t)frames[i]);
        if (index_get(&tracer.sites, key) < 0)
            index_put(&tracer.sites, key, (int)number_of_site(frames[i]));
        site = index_get(&tracer.sites, key);
    }
    return (uint32_t)site;
}

static void write_at(long slot, size_t offset, const void *bytes, size_t size) {
    if (pwrite(tracer.events, bytes, size, (off_t)((size_t)slot * sizeof(Event) + offset)) < 0)
        perror("honecc: warning: cannot record a call");
}

// Returns the event's slot in the file. An EVENT_ARRIVAL takes two, the first for its EVENT_FROM.
static long add_event(Event event, const char *name) {
    pthread_mutex_lock(&tracer.lock);
    event.site = calling_site();
    event.name = name ? number_of_text(name) : 0;
    long slot = tracer.count;
    if (event.kind == EVENT_ARRIVAL) {
        Event from = event;
        from.kind = EVENT_FROM;
        write_at(tracer.count++, 0, &from, sizeof from);
    }
    write_at(tracer.count++, 0, &event, sizeof event);
    pthread_mutex_unlock(&tracer.lock);
    return slot;
}

static uint64_t nanoseconds(void) {
    return (uint64_t)(1e9 * clock_now());
}

static cl_int add_span(EventKind kind, uint64_t start, cl_int status) {
    add_event((Event){.kind = (uint8_t)kind, .start = start, .end = nanoseconds()}, NULL);
    return status;
}

static uint64_t address_of(cl_mem buffer, size_t offset) {
    BufferRegion region;
    layer_region(&(KernelArgument){.size = sizeof(cl_mem), .value = (void *)&buffer}, &region);
    pthread_mutex_lock(&tracer.lock);
    int number = index_get(&tracer.buffers, hash_number(0, (uintptr_t)region.root));
    pthread_mutex_unlock(&tracer.lock);
    return ((uint64_t)(number < 0 ? 0 : number) << ADDRESS_BITS) + region.offset + offset;
}

static long add_buffer_event(Event event) {
    char name[32] = "";
    uint64_t number = event.address >> ADDRESS_BITS;
    if (number && number <= NAMED_BUFFERS)
        snprintf(name, sizeof name, "buffer#%d", (int)number);
    if (event.kind != EVENT_ACROSS)
        event.host = event.address;
    return add_event(event, *name ? name : NULL);
}

// The slots that get a command's times.
typedef struct {
    long first;
    int count;
    bool is_open_read;
} Slots;

static void write_times(cl_event event, cl_int status, void *data) {
    Slots *slots = data;
    cl_ulong times[2];
    bool has_times = status == CL_COMPLETE && layer_event_times(event, times);
    for (int i = 0; has_times && i < slots->count; i++)
        write_at(slots->first + i, offsetof(Event, start), times, sizeof times);
    __atomic_sub_fetch(&tracer.open_reads, slots->is_open_read, __ATOMIC_SEQ_CST);
    free(slots);
    timing_add_pending(-1);
}

// Hands the command's event to the application, if that has asked for it.
static void time_command(cl_event command, cl_event *wanted, Slots slots) {
    Slots *copy = memory_new(1, sizeof *copy);
    *copy = slots;
    __atomic_add_fetch(&tracer.open_reads, slots.is_open_read, __ATOMIC_SEQ_CST);
    timing_add_pending(1);
    if (below->clSetEventCallback(command, CL_COMPLETE, write_times, copy) != CL_SUCCESS)
        write_times(command, CL_INVALID_EVENT, copy);
    if (wanted)
        *wanted = command;
    else
        below->clReleaseEvent(command);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status) {
    uint64_t start = nanoseconds();
    cl_mem buffer = below->clCreateBuffer(context, flags, size, host, status);
    if (!buffer)
        return NULL;
    Event copy = {.kind = EVENT_TO, .start = start, .end = nanoseconds(), .bytes = size};
    pthread_mutex_lock(&tracer.lock);
    index_put(&tracer.buffers, hash_number(0, (uintptr_t)buffer), ++tracer.buffer_count);
    pthread_mutex_unlock(&tracer.lock);
    copy.address = address_of(buffer, 0);
    add_buffer_event((Event){.kind = EVENT_ALLOCATION, .address = copy.address, .bytes = size});
    if (flags & CL_MEM_COPY_HOST_PTR) {
        copy.content = hash_bytes(0, host, size);
        add_buffer_event(copy);
    }
    return buffer;
}

// The content of a write that does not block may be yet to come. It then counts as new.
static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, const void *host, cl_uint count, const cl_event *waits,
                           cl_event *event) {
    uint64_t start = nanoseconds();
    cl_event command;
    cl_int status = below->clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, host, count,
                                                waits, &command);
    if (status != CL_SUCCESS)
        return status;
    if (blocks)
        add_span(EVENT_WAIT, start, status);
    bool is_known = blocks || (!count && !__atomic_load_n(&tracer.open_reads, __ATOMIC_SEQ_CST));
    long slot = add_buffer_event((Event){.kind = EVENT_TO,
                                         .address = address_of(buffer, offset),
                                         .bytes = size,
                                         .content = is_known ? hash_bytes(0, host, size) : start});
    time_command(command, event, (Slots){.first = slot, .count = 1});
    return status;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *host, cl_uint count, const cl_event *waits,
                          cl_event *event) {
    uint64_t start = nanoseconds();
    cl_event command;
    cl_int status = below->clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, count,
                                               waits, &command);
    if (status != CL_SUCCESS)
        return status;
    if (blocks)
        add_span(EVENT_WAIT, start, status);
    long slot = add_buffer_event((Event){.kind = blocks ? EVENT_ARRIVAL : EVENT_FROM,
                                         .address = address_of(buffer, offset),
                                         .bytes = size,
                                         .content = blocks ? hash_bytes(0, host, size) : 0});
    time_command(command, event,
                 (Slots){.first = slot, .count = blocks ? 2 : 1, .is_open_read = !blocks});
    return status;
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                          cl_event *event) {
    cl_event command;
    cl_int status = below->clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, count,
                                               waits, &command);
    if (status != CL_SUCCESS)
        return status;
    long slot = add_buffer_event((Event){.kind = EVENT_ACROSS,
                                         .host = address_of(from, from_offset),
                                         .address = address_of(to, to_offset),
                                         .bytes = size});
    time_command(command, event, (Slots){.first = slot, .count = 1});
    return status;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, const cl_event *waits,
                        cl_event *event, cl_int *status) {
    uint64_t start = nanoseconds();
    void *mapped = below->clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, count,
                                             waits, event, status);
    if (blocks)
        add_span(EVENT_WAIT, start, CL_SUCCESS);
    return mapped;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *waits, cl_event *event) {
    cl_event command;
    cl_int status = inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 count, waits, &command);
    if (status != CL_SUCCESS)
        return status;
    char name[1024] = "";
    below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    long slot = add_event((Event){.kind = EVENT_KERNEL}, name);
    time_command(command, event, (Slots){.first = slot, .count = 1});
    return status;
}

static cl_int finish(cl_command_queue queue) {
    uint64_t start = nanoseconds();
    return add_span(EVENT_WAIT, start, below->clFinish(queue));
}

static cl_int wait_for(cl_uint count, const cl_event *events) {
    uint64_t start = nanoseconds();
    return add_span(EVENT_WAIT, start, below->clWaitForEvents(count, events));
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data) {
    uint64_t start = nanoseconds();
    return add_span(EVENT_BUILD, start,
                    inner.clBuildProgram(program, count, devices, options, notify, data));
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, cl_uint header_count, const cl_program *headers,
                      const char **names, void (*notify)(cl_program, void *), void *data) {
    uint64_t start = nanoseconds();
    return add_span(EVENT_BUILD, start,
                    inner.clCompileProgram(program, count, devices, options, header_count, headers,
                                           names, notify, data));
}

static cl_program link_parts(cl_context context, cl_uint count, const cl_device_id *devices,
                             const char *options, cl_uint part_count, const cl_program *parts,
                             void (*notify)(cl_program, void *), void *data, cl_int *status) {
    uint64_t start = nanoseconds();
    cl_program program = inner.clLinkProgram(context, count, devices, options, part_count, parts,
                                             notify, data, status);
    add_span(EVENT_BUILD, start, CL_SUCCESS);
    return program;
}

static int create_file(const char *folder, const char *extension) {
    char *path = text_format("%s/%d.%s", folder, getpid(), extension);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    free(path);
    return descriptor;
}

void calls_attach(cl_icd_dispatch *table, const char *folder) {
    tracer.events = create_file(folder, "events");
    tracer.texts = create_file(folder, "texts");
    inner = *table;
    table->clCreateBuffer = create_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueNDRangeKernel = launch;
    table->clFinish = finish;
    table->clWaitForEvents = wait_for;
    table->clBuildProgram = build;
    table->clCompileProgram = compile;
    table->clLinkProgram = link_parts;
}
