#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "util/file.h"
#include "util/memory.h"

#include <jansson.h>
#include <stdlib.h>

typedef struct {
    const Enqueue *enqueue;
    const char *stem;
    cl_mem roots[MOST_ARGUMENTS];
    json_t *memories;
    size_t bytes;
    const char *unsupported_reason;
} Snapshot;

static size_t image_property(cl_mem image, cl_image_info name) {
    size_t value = 0;
    below->clGetImageInfo(image, name, sizeof value, &value, NULL);
    return value;
}

// Copies through a temporary buffer, since the host may have no access to the application's memory.
// `region` is NULL unless `memory` is an image.
static bool read_memory(const Enqueue *enqueue, cl_mem memory, const size_t *region, size_t size,
                        void *content) {
    cl_context context = NULL;
    cl_event copied = NULL;
    below->clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof(cl_context), (void *)&context, NULL);
    cl_mem copy = below->clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    if (!copy)
        return false;
    cl_int status;
    if (region)
        status = below->clEnqueueCopyImageToBuffer(enqueue->queue, memory, copy,
                                                   (const size_t[3]){0}, region, 0,
                                                   enqueue->wait_count, enqueue->waits, &copied);
    else
        status = below->clEnqueueCopyBuffer(enqueue->queue, memory, copy, 0, 0, size,
                                            enqueue->wait_count, enqueue->waits, &copied);
    if (status == CL_SUCCESS) {
        status = below->clEnqueueReadBuffer(enqueue->queue, copy, CL_TRUE, 0, size, content, 1,
                                            &copied, NULL);
        below->clReleaseEvent(copied);
    }
    below->clReleaseMemObject(copy);
    return status == CL_SUCCESS;
}

// Takes ownership of `description`, and returns the memory's number.
static int save_memory(Snapshot *snapshot, cl_mem memory, const size_t *region, size_t size,
                       json_t *description) {
    int number = 0, count = (int)json_array_size(snapshot->memories);
    while (number < count && snapshot->roots[number] != memory)
        number++;
    if (number < count) {
        json_decref(description);
        return number;
    }
    snapshot->roots[number] = memory;
    json_array_append_new(snapshot->memories, description);
    snapshot->bytes += size;
    if (snapshot->bytes > (size_t)CAPTURE_MEBIBYTES << 20) {
        snapshot->unsupported_reason =
            "its buffers hold more than 512 MiB; tune with a smaller input";
        return number;
    }
    void *content = memory_new(size, 1);
    char *path = text_format("%s.%d", snapshot->stem, number);
    if (!read_memory(snapshot->enqueue, memory, region, size, content))
        snapshot->unsupported_reason = "the driver cannot copy its buffers";
    else if (!file_write(path, content, size, &(Error){0}))
        snapshot->unsupported_reason =
            "its buffers cannot be written to the disk; see that $TMPDIR has room";
    free(path);
    free(content);
    return number;
}

static json_t *take_buffer(Snapshot *snapshot, const KernelArgument *argument) {
    BufferRegion region;
    size_t size = 0;
    if (!layer_region(argument, &region))
        return json_pack("{s:i}", "memory", -1);
    below->clGetMemObjectInfo(region.root, CL_MEM_SIZE, sizeof size, &size, NULL);
    return json_pack("{s:i,s:I,s:I}", "memory",
                     save_memory(snapshot, region.root, NULL, size, json_object()), "offset",
                     (json_int_t)region.offset, "size", (json_int_t)region.size);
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
    return json_pack("{s:i}", "memory", save_memory(snapshot, image, region, size, description));
}

static json_t *take_sampler(cl_sampler sampler) {
    static const cl_sampler_info names[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                            CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};
    cl_uint modes[COUNT(names)] = {0};
    for (int i = 0; i < COUNT(names); i++)
        below->clGetSamplerInfo(sampler, names[i], sizeof *modes, &modes[i], NULL);
    return json_pack("{s:[i,i,i]}", "sampler", modes[0], modes[1], modes[2]);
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
    char *bytes = precondition_bytes(argument->value, argument->size);
    json_t *object = json_pack("{s:s}", "value", bytes);
    free(bytes);
    return object;
}

void snapshot_take(const Enqueue *enqueue, const char *stem, const char *kinds) {
    Snapshot snapshot = {.enqueue = enqueue, .stem = stem, .memories = json_array()};
    json_t *arguments = json_array();
    for (int i = 0; !snapshot.unsupported_reason && i < enqueue->kernel->argument_count; i++) {
        json_t *argument = take_argument(&snapshot, &enqueue->kernel->arguments[i], kinds[i]);
        json_object_set_new(argument, "kind", json_stringn(&kinds[i], 1));
        json_array_append_new(arguments, argument);
    }
    json_t *root = json_pack("{s:o,s:o,s:s*}", "arguments", arguments, "memories",
                             snapshot.memories, "obstacle", snapshot.unsupported_reason);
    char *path = text_format("%s.capture", stem);
    json_dump_file(root, path, 0);
    free(path);
    json_decref(root);
}
