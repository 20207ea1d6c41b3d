#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Kernels recipe;

// The launches of kernels that the recipe names.
static struct {
    long all, tuned;
    const char *reason; // why the latest of the others was not tuned
} launches;

struct VariantProgram {
    const Variant *variant;
    cl_device_id device;
    cl_program program; // NULL if it does not build
    bool same_macros;
};

// One variant of the recipe, for one kernel of the application's on one device.
struct Substitution {
    const TunedKernel *entry;
    const Variant *variant;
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

bool layer_regions_overlap(const BufferRegion *a, const BufferRegion *b) {
    return a->root == b->root && a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool meets_preconditions(const struct Substitution *substitution, const Kernel *kernel) {
    char *const *needs = substitution->variant->needs.items;
    BufferRegion regions[MOST_ARGUMENTS];
    for (int i = 0; i < substitution->variant->needs.count; i++) {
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
            if ((*needs[i] == 'w' || *needs[k] == 'w') &&
                layer_regions_overlap(&regions[i], &regions[k]))
                return false;
    }
    return true;
}

static cl_program build_variant(const Program *program, const struct Substitution *substitution) {
    cl_context context = NULL;
    const char *source = substitution->variant->source;
    below->clGetProgramInfo(program->handle, CL_PROGRAM_CONTEXT, sizeof(cl_context),
                            (void *)&context, NULL);
    cl_program variant = below->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (variant && below->clBuildProgram(variant, 1, &substitution->device, program->options, NULL,
                                         NULL) == CL_SUCCESS)
        return variant;
    if (variant)
        below->clReleaseProgram(variant);
    fprintf(
        stderr,
        "honecc: warning: the tuned %s does not build, so the application's own runs; tune again\n",
        substitution->entry->kernel);
    return NULL;
}

// The caller holds the program's lock. Returns false if the variant is yet to be built, and cannot
// be now.
static bool find_or_build(Program *program, const struct Substitution *substitution,
                          struct VariantProgram *found) {
    const struct VariantProgram *on_same_device = NULL;
    for (int i = 0; i < program->variant_count; i++) {
        const struct VariantProgram *known = &program->variants[i];
        if (known->device != substitution->device)
            continue;
        *found = *known;
        if (known->variant == substitution->variant)
            return true;
        on_same_device = known;
    }
    if (callback_is_running())
        return false;
    *found =
        (struct VariantProgram){.variant = substitution->variant, .device = substitution->device};
    found->same_macros = on_same_device ? on_same_device->same_macros
                                        : macros_are_as_tuned(program, substitution->device);
    if (!found->same_macros && !on_same_device)
        fprintf(stderr,
                "honecc: warning: the driver defines a macro that the program of %s tests, so "
                "it runs untuned\n",
                substitution->entry->kernel);
    if (found->same_macros && substitution->variant->source)
        found->program = build_variant(program, substitution);
    *APPEND(program->variants, program->variant_count) = *found;
    return true;
}

static bool copy_arguments(const struct Substitution *substitution, const Kernel *kernel) {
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

static struct Substitution *substitution_for(const Enqueue *enqueue, const TunedKernel *entry,
                                             const Variant *variant) {
    Kernel *kernel = enqueue->kernel;
    for (int i = 0; i < kernel->substitution_count; i++)
        if (kernel->substitutions[i].variant == variant &&
            kernel->substitutions[i].device == enqueue->device)
            return &kernel->substitutions[i];
    const Strings *needs = &variant->needs;
    char *name = layer_device_name(enqueue->device);
    struct Substitution *substitution = APPEND(kernel->substitutions, kernel->substitution_count);
    *substitution = (struct Substitution){
        .entry = entry,
        .variant = variant,
        .device = enqueue->device,
        .unusable = !text_equal(name, entry->device) || needs->count > kernel->argument_count,
        .values = memory_new((size_t)needs->count, sizeof(Buffer))};
    for (int i = 0; i < needs->count; i++)
        precondition_read_bytes(needs->items[i], &substitution->values[i]);
    free(name);
    return substitution;
}

#define OTHER_DEVICE "they were tuned for another device or driver"
#define OTHER_ARGUMENTS "their arguments are not like those of the tuning"

// Checks the kernel's current arguments, and passes them on to the variant's kernel. Returns why
// the variant cannot run, or NULL. An application may make a new kernel for every launch, so a
// build stays with its program.
static const char *prepare(struct Substitution *substitution, Kernel *kernel) {
    if (substitution->generation == kernel->generation)
        return substitution->fits ? NULL : OTHER_ARGUMENTS;
    substitution->fits = false;
    if (!meets_preconditions(substitution, kernel)) {
        substitution->generation = kernel->generation;
        return OTHER_ARGUMENTS;
    }
    struct VariantProgram built;
    pthread_mutex_lock(&kernel->program->lock);
    bool is_built = find_or_build(kernel->program, substitution, &built);
    pthread_mutex_unlock(&kernel->program->lock);
    if (!is_built)
        return "they come from an event's callback, where no variant may be built";
    if (built.program && !substitution->kernel)
        substitution->kernel = below->clCreateKernel(built.program, kernel->name, NULL);
    substitution->unusable =
        !built.same_macros || (substitution->variant->source && !substitution->kernel);
    if (substitution->unusable)
        return OTHER_DEVICE;
    substitution->generation = kernel->generation;
    substitution->fits = !substitution->kernel || copy_arguments(substitution, kernel);
    return substitution->fits ? NULL : OTHER_ARGUMENTS;
}

// Returns why the variant was not launched, or NULL.
static const char *launch_variant(struct Substitution *substitution, const Enqueue *enqueue,
                                  const Range *range) {
    Kernel *kernel = enqueue->kernel;
    const char *reason = prepare(substitution, kernel);
    if (reason)
        return reason;
    cl_kernel handle = substitution->kernel ? substitution->kernel : kernel->handle;
    cl_int status = CL_SUCCESS;
    for (int i = 0; status == CL_SUCCESS && substitution->variant->items[0] && i < 2; i++)
        status = below->clSetKernelArg(handle, (cl_uint)(kernel->argument_count + i),
                                       sizeof(cl_int), &(cl_int){(cl_int)enqueue->range.global[i]});
    const size_t *local = *range->local ? range->local : NULL;
    if (status == CL_SUCCESS)
        status = below->clEnqueueNDRangeKernel(enqueue->queue, handle, (cl_uint)range->dimensions,
                                               NULL, range->global, local, enqueue->wait_count,
                                               enqueue->waits, enqueue->event);
    return status == CL_SUCCESS ? NULL : "the driver refuses their variant";
}

static bool has_same_groups(const Range *a, const Range *b) {
    return a->dimensions == b->dimensions && memcmp(a->local, b->local, sizeof a->local) == 0;
}

// The entries that may serve a launch, or why there are none.
typedef struct {
    const TunedKernel *exact, *nearest;
    double distance; // of the nearest, as the larger size over the smaller
    Range range;     // for the nearest's general variant
    const char *reason;
} Selection;

// A much smaller launch would hardly pay for the variant's build.
static void consider(const TunedKernel *entry, const Enqueue *enqueue, Selection *selection) {
    const Range *tuned = &entry->launch, *launch = &enqueue->range;
    if (substitution_for(enqueue, entry, &entry->variant)->unusable) {
        selection->reason = selection->reason ? selection->reason : OTHER_DEVICE;
        return;
    }
    selection->reason = "their size or groups are too unlike those of the tuning";
    if (!has_same_groups(tuned, launch))
        return;
    if (memcmp(tuned->global, launch->global, sizeof tuned->global) == 0)
        selection->exact = entry;
    double ratio = range_items(launch) / range_items(tuned),
           distance = ratio < 1 ? 1 / ratio : ratio;
    Range range;
    if (!entry->general.range.dimensions || ratio < 0.5 ||
        (selection->nearest && distance >= selection->distance) ||
        !variant_fit_range(&entry->general, tuned, launch, &range))
        return;
    selection->nearest = entry;
    selection->distance = distance;
    selection->range = range;
}

// Returns why no variant was launched, or NULL.
static const char *select_and_launch(const Enqueue *enqueue) {
    const Kernel *kernel = enqueue->kernel;
    if (!kernel->program)
        return "their program is not built from source";
    if (kernel->shares_memory || enqueue->has_offset)
        return "they have a global offset, or shared virtual memory";
    Selection selection = {0};
    for (int i = 0; i < recipe.count; i++)
        if (recipe.items[i].program == kernel->program->hash &&
            text_equal(recipe.items[i].kernel, kernel->name))
            consider(&recipe.items[i], enqueue, &selection);
    const char *reason =
        selection.reason ? selection.reason : "their source or its options have changed";
    const TunedKernel *entry = selection.exact;
    if (entry)
        reason = launch_variant(substitution_for(enqueue, entry, &entry->variant), enqueue,
                                &entry->variant.range);
    entry = selection.nearest;
    if (!reason || !entry)
        return reason;
    struct Substitution *general = substitution_for(enqueue, entry, &entry->general);
    return general->unusable ? OTHER_DEVICE : launch_variant(general, enqueue, &selection.range);
}

bool substitute_launch(const Enqueue *enqueue) {
    if (!substitute_knows(enqueue->kernel->name))
        return false;
    const char *reason = select_and_launch(enqueue);
    __atomic_add_fetch(&launches.all, 1, __ATOMIC_RELAXED);
    if (reason)
        __atomic_store_n(&launches.reason, reason, __ATOMIC_RELAXED);
    else
        __atomic_add_fetch(&launches.tuned, 1, __ATOMIC_RELAXED);
    return !reason;
}

__attribute__((destructor)) static void report_untuned(void) {
    if (2 * launches.tuned < launches.all)
        fprintf(stderr,
                "honecc: only %ld of %ld launches of the recipe's kernels were tuned, since %s\n"
                "  To tune them too: honecc cl tune -- APP ARGS\n",
                launches.tuned, launches.all, launches.reason);
}

void substitute_forget_kernel(Kernel *kernel) {
    for (int k = 0; k < kernel->substitution_count; k++) {
        struct Substitution *substitution = &kernel->substitutions[k];
        if (substitution->kernel)
            below->clReleaseKernel(substitution->kernel);
        for (int i = 0; i < substitution->variant->needs.count; i++)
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
