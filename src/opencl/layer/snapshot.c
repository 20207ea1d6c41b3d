// Captures a launch's arguments and memory. Nothing here blocks: the launch may come from a
// callback, or wait for a user event or for another queue that the application has yet to flush.
#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "util/file.h"
#include "util/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

typedef struct {
    Enqueue *enqueue;
    const char *stem;
    const char *kinds;
    BufferRegion saved[MOST_ARGUMENTS]; // for each memory
    json_t *memories;
    size_t bytes;
    const char *unsupported_reason;
} Snapshot;

static size_t image_property(cl_mem image, cl_image_info name) {
    size_t value = 0;
    below->clGetImageInfo(image, name, sizeof value, &value, NULL);
    return value;
}

// A memory on its way to its file.
typedef struct {
    char *path;
    void *content;
    size_t size;
} Download;

static void download_release(Download *download) {
    free(download->path);
    free(download->content);
    free(download);
}

static void write_on_completion(cl_event event, cl_int status, void *data) {
    Download *download = data;
    (void)event;
    timing_add_writing(1);
    if (status == CL_COMPLETE)
        file_write(download->path, download->content, download->size, &(Error){0});
    download_release(download);
    timing_add_writing(-1);
    timing_add_pending(-1);
}

// An image, or a buffer that the host may not read, is copied through a temporary buffer. `sides`
// is NULL unless the memory is an image. Returns the event of the read, or NULL.
static cl_event read_memory(const Enqueue *enqueue, BufferRegion memory, const size_t *sides,
                            void *content) {
    cl_context context = NULL;
    cl_event copied = NULL, read = NULL;
    cl_mem_flags flags = 0;
    below->clGetMemObjectInfo(memory.root, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (!sides && !(flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY))) {
        below->clEnqueueReadBuffer(enqueue->queue, memory.root, CL_FALSE, memory.offset,
                                   memory.size, content, enqueue->wait_count, enqueue->waits,
                                   &read);
        return read;
    }
    below->clGetMemObjectInfo(memory.root, CL_MEM_CONTEXT, sizeof(cl_context), (void *)&context,
                              NULL);
    cl_mem copy = below->clCreateBuffer(context, CL_MEM_READ_WRITE, memory.size, NULL, NULL);
    if (!copy)
        return NULL;
    cl_int status;
    if (sides)
        status = below->clEnqueueCopyImageToBuffer(enqueue->queue, memory.root, copy,
                                                   (const size_t[3]){0}, sides, 0,
                                                   enqueue->wait_count, enqueue->waits, &copied);
    else
        status =
            below->clEnqueueCopyBuffer(enqueue->queue, memory.root, copy, memory.offset, 0,
                                       memory.size, enqueue->wait_count, enqueue->waits, &copied);
    if (status == CL_SUCCESS) {
        status = below->clEnqueueReadBuffer(enqueue->queue, copy, CL_FALSE, 0, memory.size, content,
                                            1, &copied, &read);
        below->clReleaseEvent(copied);
    }
    below->clReleaseMemObject(copy);
    return status == CL_SUCCESS ? read : NULL;
}

static void download_memory(Snapshot *snapshot, int number, const size_t *sides) {
    BufferRegion memory = snapshot->saved[number];
    Download *download = memory_new(1, sizeof *download);
    *download = (Download){.path = text_format("%s.%d", snapshot->stem, number),
                           .content = memory_new(memory.size, 1),
                           .size = memory.size};
    cl_event read = read_memory(snapshot->enqueue, memory, sides, download->content);
    if (!read) {
        snapshot->unsupported_reason = "the driver cannot copy its buffers";
        download_release(download);
        return;
    }
    *APPEND(snapshot->enqueue->reads, snapshot->enqueue->read_count) = read;
    timing_add_pending(1);
    below->clSetEventCallback(read, CL_COMPLETE, write_on_completion, download);
}

// Takes ownership of `description`, and returns the memory's number.
static int save_memory(Snapshot *snapshot, BufferRegion memory, const size_t *sides,
                       json_t *description) {
    int number = 0, count = (int)json_array_size(snapshot->memories);
    while (number < count && !layer_regions_overlap(&snapshot->saved[number], &memory))
        number++;
    if (number < count) {
        json_decref(description);
        return number;
    }
    snapshot->saved[number] = memory;
    json_object_set_new(description, "size", json_integer((json_int_t)memory.size));
    json_array_append_new(snapshot->memories, description);
    snapshot->bytes += memory.size;
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    if (snapshot->bytes > machine / CAPTURE_MEMORY_PARTS)
        snapshot->unsupported_reason = "its buffers take more than an eighth of this machine's "
                                       "memory; tune with a smaller input";
    else
        download_memory(snapshot, number, sides);
    return number;
}

// Arguments that overlap share one memory, which covers them all and no more of their parent.
static BufferRegion cover_overlaps(const Snapshot *snapshot, BufferRegion memory) {
    const Kernel *kernel = snapshot->enqueue->kernel;
    for (size_t before = 0; memory.size > before;) {
        before = memory.size;
        for (int i = 0; i < kernel->argument_count; i++) {
            BufferRegion other;
            if (snapshot->kinds[i] != ARGUMENT_BUFFER ||
                !layer_region(&kernel->arguments[i], &other) ||
                !layer_regions_overlap(&memory, &other))
                continue;
            size_t end = MAX(memory.offset + memory.size, other.offset + other.size);
            memory.offset = MIN(memory.offset, other.offset);
            memory.size = end - memory.offset;
        }
    }
    return memory;
}

static json_t *take_buffer(Snapshot *snapshot, const KernelArgument *argument) {
    BufferRegion region;
    if (!layer_region(argument, &region))
        return json_pack("{s:i}", "memory", -1);
    BufferRegion memory = cover_overlaps(snapshot, region);
    return json_pack("{s:i,s:I,s:I}", "memory", save_memory(snapshot, memory, NULL, json_object()),
                     "offset", (json_int_t)(region.offset - memory.offset), "size",
                     (json_int_t)region.size);
}

static json_t *take_image(Snapshot *snapshot, cl_mem image) {
    cl_mem_object_type type = 0;
    cl_image_format format = {0};
    cl_mem behind = NULL;
    below->clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    below->clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    below->clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof(cl_mem), (void *)&behind, NULL);
    if (behind)
        snapshot->unsupported_reason = "it takes an image that shares a buffer's memory";
    size_t region[3] = {image_property(image, CL_IMAGE_WIDTH),
                        image_property(image, CL_IMAGE_HEIGHT),
                        image_property(image, CL_IMAGE_DEPTH)};
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        region[1] = image_property(image, CL_IMAGE_ARRAY_SIZE);
    else if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        region[2] = image_property(image, CL_IMAGE_ARRAY_SIZE);
    size_t size = image_property(image, CL_IMAGE_ELEMENT_SIZE);
    for (int i = 0; i < 3; i++) {
        if (!region[i])
            region[i] = 1;
        size *= region[i];
    }
    json_t *description = json_pack("{s:[i,i,i,I,I,I]}", "image", type, format.image_channel_order,
                                    format.image_channel_data_type, (json_int_t)region[0],
                                    (json_int_t)region[1], (json_int_t)region[2]);
    return json_pack(
        "{s:i}", "memory",
        save_memory(snapshot, (BufferRegion){.root = image, .size = size}, region, description));
}

static json_t *take_sampler(cl_sampler sampler) {
    static const cl_sampler_info names[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                            CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};
    cl_uint modes[COUNT(names)] = {0};
    for (int i = 0; i < COUNT(names); i++)
        below->clGetSamplerInfo(sampler, names[i], sizeof *modes, &modes[i], NULL);
    return json_pack("{s:[i,i,i]}", "sampler", modes[0], modes[1], modes[2]);
}

json_t *snapshot_value(const void *value, size_t size) {
    char *bytes = precondition_bytes(value, size);
    json_t *object = json_pack("{s:s}", "value", bytes);
    free(bytes);
    return object;
}

static json_t *take_argument(Snapshot *snapshot, const KernelArgument *argument, char kind) {
    if (kind == ARGUMENT_BUFFER)
        return take_buffer(snapshot, argument);
    if (kind == ARGUMENT_LOCAL)
        return json_pack("{s:I}", "size", (json_int_t)argument->size);
    if (!argument->value || (kind != ARGUMENT_VALUE && argument->size != sizeof(cl_mem))) {
        snapshot->unsupported_reason =
            "one of its arguments is not set, or not as its source declares";
        return NULL;
    }
    if (kind == ARGUMENT_IMAGE)
        return take_image(snapshot, *(cl_mem *)argument->value);
    if (kind == ARGUMENT_SAMPLER)
        return take_sampler(*(cl_sampler *)argument->value);
    return snapshot_value(argument->value, argument->size);
}

void snapshot_take(Enqueue *enqueue, const char *stem, const char *kinds) {
    Snapshot snapshot = {
        .enqueue = enqueue, .stem = stem, .kinds = kinds, .memories = json_array()};
    json_t *arguments = json_array();
    for (int i = 0; !snapshot.unsupported_reason && i < enqueue->kernel->argument_count; i++) {
        json_t *argument = take_argument(&snapshot, &enqueue->kernel->arguments[i], kinds[i]);
        json_object_set_new(argument, "kind", json_stringn(&kinds[i], 1));
        json_array_append_new(arguments, argument);
    }
    if (enqueue->read_count) {
        enqueue->waits = enqueue->reads;
        enqueue->wait_count = (cl_uint)enqueue->read_count;
    }
    json_t *root =
        json_pack("{s:o,s:o,s:[I,I,I],s:s*}", "arguments", arguments, "memories", snapshot.memories,
                  "offset", (json_int_t)enqueue->offset[0], (json_int_t)enqueue->offset[1],
                  (json_int_t)enqueue->offset[2], "obstacle", snapshot.unsupported_reason);
    char *path = text_format("%s.capture", stem);
    json_dump_file(root, path, 0);
    free(path);
    json_decref(root);
}
