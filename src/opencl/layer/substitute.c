#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *recipe_folder;
static pthread_once_t recipe_once = PTHREAD_ONCE_INIT;
static Kernels recipe;

// The launches of kernels that the recipe names.
static struct {
    long all, tuned;
    const char *reason; // why the latest of the others was not tuned
} launches;

// One variant of the recipe, for one kernel of the application's on one device.
struct Substitution {
    const TunedKernel *entry;
    const Variant *variant;
    cl_device_id device;
    bool unusable;       // the entry is for another device
    cl_kernel kernel;    // of the variant's program, once that is built
    Hash form;           // that of the kernel's program; see binaries_form
    Buffer directives;   // that specialise the variant for the arguments that were last checked
    bool has_arguments;  // the kernel has those that were last checked
    Buffer *values;      // the value that each argument must have, if any
    unsigned generation; // of the arguments that were last checked
    bool fits;           // those arguments met the preconditions
};

static void load_recipe(void) {
    Error error;
    if (!recipe_folder)
        return;
    dry_run_hold_off();
    if (kernels_load(recipe_folder, &recipe, &error) != RECIPE_LOADED)
        fprintf(stderr, "honecc: warning: running without the recipe: %s\n", error.message);
}

static void *await_recipe(void *unused) {
    pthread_once(&recipe_once, load_recipe);
    return unused;
}

void substitute_load(const char *folder) {
    recipe_folder = text_copy(folder);
    layer_run_aside(await_recipe, NULL);
}

bool substitute_knows(const char *kernel) {
    await_recipe(NULL);
    for (int i = 0; i < recipe.count; i++)
        if (text_equal(recipe.items[i].kernel, kernel))
            return true;
    return false;
}

bool substitute_has_general_variants(void) {
    await_recipe(NULL);
    for (int i = 0; i < recipe.count; i++)
        if (recipe.items[i].general.range.dimensions)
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
        if (*needs[i] == 'l' &&
            (argument->value || argument->size != strtoull(needs[i] + 1, NULL, 10)))
            return false;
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

static bool copy_arguments(const struct Substitution *substitution, const Kernel *kernel) {
    for (int i = 0; i < kernel->argument_count; i++) {
        const KernelArgument *argument = &kernel->arguments[i];
        if (!argument->is_set)
            return false;
        size_t size = variant_argument_size(substitution->variant, i, argument->size);
        if (below->clSetKernelArg(substitution->kernel, (cl_uint)i, size, argument->value) !=
            CL_SUCCESS)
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
#define REFUSED "the driver refuses their variant"
#define OTHER_ARGUMENTS "their arguments are not like those of the tuning"

static VariantUse use_of(const struct Substitution *substitution, const Enqueue *enqueue,
                         const Range *range, const char *values) {
    return (VariantUse){.entry = substitution->entry,
                        .variant = substitution->variant,
                        .device = enqueue->device,
                        .range = range,
                        .has_offset = enqueue->has_offset,
                        .values = values};
}

// Returns why the variant cannot take the launch's offset or arguments, or NULL.
static const char *check_arguments(struct Substitution *substitution, const Enqueue *enqueue) {
    const Kernel *kernel = enqueue->kernel;
    bool takes_offset = substitution->variant->any_offset && enqueue->offset[0] < LONGEST_SIDE &&
                        enqueue->offset[1] < LONGEST_SIDE;
    if (enqueue->has_offset && substitution->variant->source && !takes_offset)
        return "they have a global offset";
    if (substitution->generation != kernel->generation) {
        substitution->generation = kernel->generation;
        substitution->fits = meets_preconditions(substitution, kernel);
        substitution->has_arguments = false;
        buffer_release(&substitution->directives);
        for (int i = 0; i < kernel->argument_count; i++)
            variant_define_value(substitution->variant, i, kernel->arguments[i].value,
                                 kernel->arguments[i].size, &substitution->directives);
    }
    return substitution->fits ? NULL : OTHER_ARGUMENTS;
}

// Takes the values out of `use` if only the program without them is built. Returns why neither is,
// or NULL.
static const char *request_program(Program *program, VariantUse *use) {
    const char *reason = binaries_request(program, use);
    if (!reason || !*use->values)
        return reason;
    use->values = "";
    return binaries_request(program, use);
}

// A general variant must also be known to gain. The original is timed even while the variant is
// being built.
static const char *request_general(Enqueue *enqueue, VariantUse *use) {
    const VariantUse wanted = *use;
    const char *reason = request_program(enqueue->kernel->program, use);
    if (!reason)
        return online_choose(enqueue, &wanted, *use->values ? FORM_SPECIALISED : FORM_GENERAL);
    if (text_equal(reason, BEING_BUILT))
        online_choose(enqueue, &wanted, FORM_ORIGINAL);
    return reason;
}

// An application may make a new kernel for every launch, so a variant's program stays with the
// application's program. Returns why there is no kernel with the application's arguments, or NULL.
static const char *make_kernel(struct Substitution *substitution, const Kernel *kernel,
                               const VariantUse *use) {
    Hash form = binaries_form(use);
    if (!substitution->kernel || substitution->form != form) {
        if (substitution->kernel)
            below->clReleaseKernel(substitution->kernel);
        cl_program built = binaries_load(kernel->program, use);
        substitution->kernel = built ? below->clCreateKernel(built, kernel->name, NULL) : NULL;
        substitution->form = form;
        substitution->has_arguments = false;
    }
    if (!substitution->kernel)
        return REFUSED;
    if (!substitution->has_arguments)
        substitution->has_arguments = copy_arguments(substitution, kernel);
    return substitution->has_arguments ? NULL : OTHER_ARGUMENTS;
}

// Returns why the variant was not launched, or NULL.
static const char *launch_variant(struct Substitution *substitution, Enqueue *enqueue,
                                  const Range *range) {
    const Kernel *kernel = enqueue->kernel;
    const char *reason = check_arguments(substitution, enqueue);
    if (reason)
        return reason;
    VariantUse use = use_of(substitution, enqueue, range, buffer_text(&substitution->directives));
    reason = use.variant == &use.entry->general ? request_general(enqueue, &use)
                                                : request_program(kernel->program, &use);
    if (!reason)
        reason = make_kernel(substitution, kernel, &use);
    if (reason)
        return reason;
    cl_kernel handle = substitution->kernel;
    cl_int status = CL_SUCCESS;
    for (int i = 0; status == CL_SUCCESS && substitution->variant->items[0] && i < 2; i++)
        status = below->clSetKernelArg(handle, (cl_uint)(kernel->argument_count + i),
                                       sizeof(cl_int), &(cl_int){(cl_int)enqueue->range.global[i]});
    const size_t *local = *range->local ? range->local : NULL;
    if (status == CL_SUCCESS)
        status = below->clEnqueueNDRangeKernel(enqueue->queue, handle, (cl_uint)range->dimensions,
                                               enqueue->offset, range->global, local,
                                               enqueue->wait_count, enqueue->waits, enqueue->event);
    return status == CL_SUCCESS ? NULL : REFUSED;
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

// A variant does more in each work-item or group, so a much smaller launch may leave the device
// idle.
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
static const char *select_and_launch(Enqueue *enqueue) {
    const Kernel *kernel = enqueue->kernel;
    if (!kernel->program)
        return "the source of their program is unknown";
    if (kernel->shares_memory || layer_is_bypassed())
        return "they use shared virtual memory, or an extension may set their arguments";
    Selection selection = {0};
    for (int i = 0; i < recipe.count; i++)
        if (recipe.items[i].program == kernel->program->hash &&
            text_equal(recipe.items[i].kernel, kernel->name))
            consider(&recipe.items[i], enqueue, &selection);
    const char *reason =
        selection.reason ? selection.reason : "their source or its options have changed";
    const TunedKernel *entry = selection.exact;
    // Whoever waits for builds also prepares the machine for other sizes.
    if (entry && entry == selection.nearest && builder_is_awaited()) {
        VariantUse use = use_of(substitution_for(enqueue, entry, &entry->general), enqueue,
                                &selection.range, "");
        request_program(kernel->program, &use);
    }
    if (entry)
        reason = launch_variant(substitution_for(enqueue, entry, &entry->variant), enqueue,
                                &entry->variant.range);
    entry = selection.nearest;
    if (!reason || !entry || text_equal(reason, BEING_BUILT))
        return reason;
    return launch_variant(substitution_for(enqueue, entry, &entry->general), enqueue,
                          &selection.range);
}

bool substitute_launch(Enqueue *enqueue) {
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

static const char *remedy_for(const char *reason) {
    if (text_among(reason, LIST(BEING_BUILT, BEING_TIMED)))
        return "Later runs can have them. To have them at once: honecc cl run --wait -- APP ARGS";
    if (text_equal(reason, NEVER_TIMED))
        return "To time them for later runs, once: honecc cl run --wait -- APP ARGS";
    return "To tune them too: honecc cl tune -- APP ARGS";
}

static void report_untuned(bool are_long) {
    if (2 * launches.tuned >= launches.all)
        return;
    const char *reason = launches.reason;
    if (text_among(reason, LIST(BEING_TIMED, NEVER_TIMED)) && !are_long)
        reason = "they take too little time to be compared with their variants";
    fprintf(stderr,
            "honecc: %ld of %ld launches of the recipe's kernels were tuned, since %s\n  %s\n",
            launches.tuned, launches.all, reason, remedy_for(reason));
}

__attribute__((destructor)) static void finish(void) {
    report_untuned(online_finish());
    builder_finish();
}

void substitute_forget_kernel(Kernel *kernel) {
    for (int k = 0; k < kernel->substitution_count; k++) {
        struct Substitution *substitution = &kernel->substitutions[k];
        if (substitution->kernel)
            below->clReleaseKernel(substitution->kernel);
        for (int i = 0; i < substitution->variant->needs.count; i++)
            buffer_release(&substitution->values[i]);
        free(substitution->values);
        buffer_release(&substitution->directives);
    }
    free(kernel->substitutions);
}
