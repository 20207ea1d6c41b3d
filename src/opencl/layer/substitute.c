#include "opencl/layer/layer.h"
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
struct Substitution {
    const TunedKernel *entry;
    cl_device_id device;
    bool unusable;       // the entry is for another device, or has failed
    cl_kernel kernel;    // of the variant's source, once it has been needed
    Buffer *values;      // the value that each argument must have, if any
    unsigned generation; // of the arguments that were last checked
    bool fits;           // those arguments met the preconditions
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

bool layer_region(const KernelArgument *argument, BufferRegion *region) {
    cl_mem buffer =
        argument->value && argument->size == sizeof(cl_mem) ? *(cl_mem *)argument->value : NULL;
    *region = (BufferRegion){0};
    if (!buffer || below->clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size_t), &region->size,
                                             NULL) != CL_SUCCESS)
        return false;
    below->clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem),
                              (void *)&region->root, NULL);
    if (region->root)
        below->clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof(size_t), &region->offset, NULL);
    else
        region->root = buffer;
    return true;
}

static bool overlap(const BufferRegion *a, const BufferRegion *b) {
    return a->root == b->root && a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool meets_preconditions(const struct Substitution *substitution, const Kernel *kernel) {
    char *const *needs = substitution->entry->variant.needs.items;
    BufferRegion regions[MOST_ARGUMENTS];
    for (int i = 0; i < substitution->entry->variant.needs.count; i++) {
        const KernelArgument *argument = &kernel->arguments[i];
        const Buffer *value = &substitution->values[i];
        if (value->size && (!argument->value || argument->size != value->size ||
                            memcmp(argument->value, value->data, value->size) != 0))
            return false;
        regions[i] = (BufferRegion){0};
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

static cl_program build_variant(const Program *program, const TunedKernel *entry,
                                cl_device_id device) {
    cl_context context = NULL;
    const char *source = entry->variant.source;
    below->clGetProgramInfo(program->handle, CL_PROGRAM_CONTEXT, sizeof(cl_context),
                            (void *)&context, NULL);
    cl_program variant = below->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (variant &&
        below->clBuildProgram(variant, 1, &device, program->options, NULL, NULL) == CL_SUCCESS)
        return variant;
    if (variant)
        below->clReleaseProgram(variant);
    fprintf(
        stderr,
        "honecc: warning: the tuned %s does not build, so the application's own runs; tune again\n",
        entry->kernel);
    return NULL;
}

// The caller holds the program's lock.
static struct VariantProgram find_or_build(Program *program, const TunedKernel *entry,
                                           cl_device_id device) {
    const struct VariantProgram *on_same_device = NULL;
    for (int i = 0; i < program->variant_count; i++) {
        const struct VariantProgram *known = &program->variants[i];
        if (known->device != device)
            continue;
        if (known->entry == entry)
            return *known;
        on_same_device = known;
    }
    struct VariantProgram variant = {.entry = entry, .device = device};
    variant.same_macros =
        on_same_device ? on_same_device->same_macros : macros_are_as_tuned(program, device);
    if (!variant.same_macros && !on_same_device)
        fprintf(stderr,
                "honecc: warning: the driver defines a macro that the program of %s tests, so "
                "it runs untuned\n",
                entry->kernel);
    if (variant.same_macros && entry->variant.source)
        variant.program = build_variant(program, entry, device);
    *APPEND(program->variants, program->variant_count) = variant;
    return variant;
}

// An application may make a new kernel for every launch, so a build stays with its program.
static struct VariantProgram variant_program_for(Program *program, const TunedKernel *entry,
                                                 cl_device_id device) {
    pthread_mutex_lock(&program->lock);
    struct VariantProgram variant = find_or_build(program, entry, device);
    pthread_mutex_unlock(&program->lock);
    return variant;
}

static cl_kernel make_kernel(Program *program, const TunedKernel *entry, cl_device_id device) {
    cl_program variant = variant_program_for(program, entry, device).program;
    return variant ? below->clCreateKernel(variant, entry->kernel, NULL) : NULL;
}

static bool copy_arguments(struct Substitution *substitution, const Kernel *kernel) {
    if (!substitution->kernel)
        substitution->kernel =
            make_kernel(kernel->program, substitution->entry, substitution->device);
    substitution->unusable = !substitution->kernel;
    if (substitution->unusable)
        return false;
    for (int i = 0; i < kernel->argument_count; i++) {
        const KernelArgument *argument = &kernel->arguments[i];
        if (!argument->is_set)
            return false;
        if (below->clSetKernelArg(substitution->kernel, (cl_uint)i, argument->size,
                                  argument->value) != CL_SUCCESS)
            return false;
    }
    return true;
}
static struct Substitution *substitution_for(Kernel *kernel, const TunedKernel *entry,
                                             cl_device_id device) {
    for (int i = 0; i < kernel->substitution_count; i++)
        if (kernel->substitutions[i].entry == entry && kernel->substitutions[i].device == device)
            return &kernel->substitutions[i];
    const Strings *needs = &entry->variant.needs;
    char *name = layer_device_name(device);
    struct Substitution *substitution = APPEND(kernel->substitutions, kernel->substitution_count);
    *substitution = (struct Substitution){
        .entry = entry,
        .device = device,
        .unusable = !text_equal(name, entry->device) || needs->count > kernel->argument_count,
        .values = memory_new((size_t)needs->count, sizeof(Buffer))};
    for (int i = 0; i < needs->count; i++)
        precondition_read_bytes(needs->items[i], &substitution->values[i]);
    free(name);
    return substitution;
}

static bool is_for(const TunedKernel *entry, const Enqueue *enqueue) {
    const Range *a = &entry->launch, *b = &enqueue->range;
    return entry->program == enqueue->kernel->program->hash && a->dimensions == b->dimensions &&
           memcmp(a->global, b->global, sizeof a->global) == 0 &&
           memcmp(a->local, b->local, sizeof a->local) == 0 &&
           text_equal(entry->kernel, enqueue->kernel->name);
}

// Checks the kernel's current arguments, and passes them on to the variant's kernel.
static bool prepare(struct Substitution *substitution, Kernel *kernel) {
    const TunedKernel *entry = substitution->entry;
    if (!meets_preconditions(substitution, kernel))
        return false;
    if (!variant_program_for(kernel->program, entry, substitution->device).same_macros)
        return false;
    if (!entry->variant.source)
        return true;
    return copy_arguments(substitution, kernel);
}

static bool launch_variant(struct Substitution *substitution, const Enqueue *enqueue) {
    Kernel *kernel = enqueue->kernel;
    if (substitution->generation != kernel->generation)
        substitution->fits = prepare(substitution, kernel);
    substitution->generation = kernel->generation;
    if (!substitution->fits)
        return false;
    const Range *range = &substitution->entry->variant.range;
    cl_kernel handle = substitution->kernel ? substitution->kernel : kernel->handle;
    const size_t *local = *range->local ? range->local : NULL;
    return below->clEnqueueNDRangeKernel(enqueue->queue, handle, (cl_uint)range->dimensions, NULL,
                                         range->global, local, enqueue->wait_count, enqueue->waits,
                                         enqueue->event) == CL_SUCCESS;
}

bool substitute_launch(const Enqueue *enqueue) {
    Kernel *kernel = enqueue->kernel;
    if (!kernel->program || kernel->shares_memory || enqueue->has_offset)
        return false;
    for (const TunedKernel *entry = recipe.items; entry < recipe.items + recipe.count; entry++) {
        if (!is_for(entry, enqueue))
            continue;
        struct Substitution *substitution = substitution_for(kernel, entry, enqueue->device);
        if (!substitution->unusable)
            return launch_variant(substitution, enqueue);
    }
    return false;
}

void substitute_forget_kernel(Kernel *kernel) {
    for (int k = 0; k < kernel->substitution_count; k++) {
        struct Substitution *substitution = &kernel->substitutions[k];
        if (substitution->kernel)
            below->clReleaseKernel(substitution->kernel);
        for (int i = 0; i < substitution->entry->variant.needs.count; i++)
            buffer_release(&substitution->values[i]);
        free(substitution->values);
    }
    free(kernel->substitutions);
}

void substitute_forget_program(Program *program) {
    for (int i = 0; i < program->variant_count; i++)
        if (program->variants[i].program)
            below->clReleaseProgram(program->variants[i].program);
    free(program->variants);
}
