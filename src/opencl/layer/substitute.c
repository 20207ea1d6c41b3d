#include "opencl/layer/layer.h"
#include "opencl/layer/macros.h"
#include "opencl/protocol.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Kernels recipe;

struct VariantProgram {
    const TunedKernel *entry;
    cl_device_id device;
    cl_program program; // NULL if it does not build
    bool same_macros;
};

// One entry of the recipe, for one kernel of the application's on one device.
struct Overlay {
    const TunedKernel *entry;
    cl_device_id device;
    bool foreign;     // the entry is for another device, or has failed
    cl_kernel kernel; // of the variant's source, once it has been needed
    Buffer *values;   // that each argument must have, if any
    unsigned edition; // of the arguments that were last looked at
    bool fits;        // and whether they met the needs
};

void substitute_load(const char *folder) {
    Error error;
    if (kernels_load(folder, &recipe, &error) != RECIPE_LOADED)
        fprintf(stderr, "honecc: warning: running without the recipe: %s\n", error.message);
}

bool substitute_knows(const char *kernel) {
    for (int i = 0; i < recipe.count; i++)
        if (text_equal(recipe.items[i].kernel, kernel))
            return true;
    return false;
}

char *layer_device_name(cl_device_id device) {
    char name[512] = "", driver[512] = "";
    below->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    below->clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver - 1, driver, NULL);
    return text_format(DEVICE_FORMAT, name, driver);
}

bool layer_region(const Argument *argument, Region *region) {
    cl_mem buffer =
        argument->value && argument->size == sizeof(cl_mem) ? *(cl_mem *)argument->value : NULL;
    *region = (Region){0};
    if (!buffer || below->clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size_t), &region->size,
                                             NULL) != CL_SUCCESS)
        return false;
    below->clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem),
                              (void *)&region->root, NULL);
    if (region->root)
        below->clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof(size_t), &region->offset, NULL);
    region->root = region->root ? region->root : buffer;
    return true;
}

static bool overlap(const Region *a, const Region *b) {
    return a->root == b->root && a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool meets_needs(const struct Overlay *swap, const Kernel *kernel) {
    char *const *needs = swap->entry->variant.needs.items;
    Region regions[MOST_ARGUMENTS];
    for (int i = 0; i < swap->entry->variant.needs.count; i++) {
        const Argument *argument = &kernel->arguments[i];
        const Buffer *value = &swap->values[i];
        if (value->size && (!argument->value || argument->size != value->size ||
                            memcmp(argument->value, value->data, value->size) != 0))
            return false;
        regions[i] = (Region){0};
        if (*needs[i] != 'r' && *needs[i] != 'w')
            continue;
        layer_region(argument, &regions[i]);
        if (needs[i][1] && regions[i].size != strtoull(needs[i] + 1, NULL, 10))
            return false;
        for (int k = 0; k < i; k++)
            if ((*needs[i] == 'w' || *needs[k] == 'w') && overlap(&regions[i], &regions[k]))
                return false;
    }
    return true;
}

static cl_program build_twin(const Program *program, const TunedKernel *entry,
                             cl_device_id device) {
    cl_context context = NULL;
    const char *source = entry->variant.source;
    below->clGetProgramInfo(program->handle, CL_PROGRAM_CONTEXT, sizeof(cl_context),
                            (void *)&context, NULL);
    cl_program twin = below->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (twin && below->clBuildProgram(twin, 1, &device, program->options, NULL, NULL) == CL_SUCCESS)
        return twin;
    if (twin)
        below->clReleaseProgram(twin);
    fprintf(
        stderr,
        "honecc: warning: the tuned %s does not build, so the application's own runs; tune again\n",
        entry->kernel);
    return NULL;
}

// An application may make a new kernel for every launch, so a build stays with its program.
static struct VariantProgram twin_for(Program *program, const TunedKernel *entry,
                                      cl_device_id device) {
    pthread_mutex_lock(&program->lock);
    const struct VariantProgram *twin = program->twins, *end = twin + program->twin_count,
                                *other = NULL;
    for (; twin < end && (twin->entry != entry || twin->device != device); twin++)
        other = twin->device == device ? twin : other;
    struct VariantProgram own = twin < end ? *twin : (struct VariantProgram){entry, device};
    if (twin == end) {
        own.same_macros = other ? other->same_macros : macros_are_as_tuned(program, device);
        if (!own.same_macros && !other)
            fprintf(stderr,
                    "honecc: warning: the driver defines a macro that the program of %s tests, so "
                    "it runs untuned\n",
                    entry->kernel);
        if (own.same_macros && entry->variant.source)
            own.program = build_twin(program, entry, device);
        *APPEND(program->twins, program->twin_count) = own;
    }
    pthread_mutex_unlock(&program->lock);
    return own;
}

static cl_kernel make_kernel(Program *program, const TunedKernel *entry, cl_device_id device) {
    cl_program twin = twin_for(program, entry, device).program;
    return twin ? below->clCreateKernel(twin, entry->kernel, NULL) : NULL;
}

static bool hand_over_arguments(struct Overlay *swap, const Kernel *kernel) {
    if (!swap->kernel)
        swap->kernel = make_kernel(kernel->program, swap->entry, swap->device);
    swap->foreign = !swap->kernel;
    bool handed = swap->kernel != NULL;
    for (int i = 0; handed && i < kernel->argument_count; i++) {
        const Argument *argument = &kernel->arguments[i];
        handed = argument->is_set && below->clSetKernelArg(swap->kernel, (cl_uint)i, argument->size,
                                                           argument->value) == CL_SUCCESS;
    }
    return handed;
}

static struct Overlay *swap_for(Kernel *kernel, const TunedKernel *entry, cl_device_id device) {
    for (struct Overlay *swap = kernel->swaps; swap < kernel->swaps + kernel->swap_count; swap++)
        if (swap->entry == entry && swap->device == device)
            return swap;
    const Strings *needs = &entry->variant.needs;
    char *name = layer_device_name(device);
    struct Overlay *swap = APPEND(kernel->swaps, kernel->swap_count);
    *swap = (struct Overlay){
        entry, device, !text_equal(name, entry->device) || needs->count > kernel->argument_count,
        .values = memory_new((size_t)needs->count, sizeof(Buffer))};
    for (int i = 0; i < needs->count; i++)
        precondition_read_bytes(needs->items[i], &swap->values[i]);
    free(name);
    return swap;
}

static bool is_for(const TunedKernel *entry, const Enqueue *enqueue) {
    const Range *a = &entry->launch, *b = &enqueue->range;
    return entry->program == enqueue->kernel->program->hash && a->dimensions == b->dimensions &&
           memcmp(a->global, b->global, sizeof a->global) == 0 &&
           memcmp(a->local, b->local, sizeof a->local) == 0 &&
           text_equal(entry->kernel, enqueue->kernel->name);
}

bool substitute_launch(const Enqueue *enqueue) {
    Kernel *kernel = enqueue->kernel;
    if (!kernel->program || kernel->shares_memory || enqueue->shifted)
        return false;
    for (const TunedKernel *entry = recipe.items; entry < recipe.items + recipe.count; entry++) {
        struct Overlay *swap =
            is_for(entry, enqueue) ? swap_for(kernel, entry, enqueue->device) : NULL;
        if (!swap || swap->foreign)
            continue;
        if (swap->edition != kernel->edition)
            swap->fits = meets_needs(swap, kernel) &&
                         twin_for(kernel->program, entry, swap->device).same_macros &&
                         (!entry->variant.source || hand_over_arguments(swap, kernel));
        swap->edition = kernel->edition;
        const Range *range = &entry->variant.range;
        return swap->fits && below->clEnqueueNDRangeKernel(
                                 enqueue->queue, swap->kernel ? swap->kernel : kernel->handle,
                                 (cl_uint)range->dimensions, NULL, range->global,
                                 *range->local ? range->local : NULL, enqueue->wait_count,
                                 enqueue->waits, enqueue->event) == CL_SUCCESS;
    }
    return false;
}

void substitute_forget_kernel(Kernel *kernel) {
    for (struct Overlay *swap = kernel->swaps; swap < kernel->swaps + kernel->swap_count; swap++) {
        if (swap->kernel)
            below->clReleaseKernel(swap->kernel);
        for (int i = 0; i < swap->entry->variant.needs.count; i++)
            buffer_release(&swap->values[i]);
        free(swap->values);
    }
    free(kernel->swaps);
}

void substitute_forget_program(Program *program) {
    for (int i = 0; i < program->twin_count; i++)
        if (program->twins[i].program)
            below->clReleaseProgram(program->twins[i].program);
    free(program->twins);
}
