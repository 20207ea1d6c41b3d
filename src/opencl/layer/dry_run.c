// Asks honecc-device to time variants at the application's sizes, on buffers of zeros
// (opencl/device/dry_run.c).
#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "util/file.h"
#include "util/path.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// Returns -1 on failure.
static int open_lock(const char *name) {
    char *path = path_of_cache(name);
    bool has_folder = path && folder_make_above(path, &(Error){0});
    int lock = has_folder ? open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    free(path);
    return lock;
}

void dry_run_hold_off(void) {
    int lock = open_lock(APPLICATIONS_LOCK);
    if (lock >= 0)
        fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

const char *dry_run_kinds(const Kernel *kernel, const TunedKernel *entry) {
    bool fits = entry->dry_run && strlen(entry->dry_run) == (size_t)kernel->argument_count;
    return fits ? entry->dry_run : NULL;
}

bool dry_run_is_buffer(char kind) {
    return kind == ARGUMENT_BUFFER || kind == WRITTEN_BUFFER;
}

static json_t *describe_argument(const Kernel *kernel, const Variant *variant, int index,
                                 char kind) {
    const KernelArgument *argument = &kernel->arguments[index];
    if (dry_run_is_buffer(kind)) {
        BufferRegion region;
        layer_region(argument, &region);
        return json_pack("{s:I,s:b}", "buffer", (json_int_t)region.size, "written",
                         kind == WRITTEN_BUFFER);
    }
    if (!argument->value)
        return json_pack("{s:I}", "local",
                         (json_int_t)variant_argument_size(variant, index, argument->size));
    return snapshot_value(argument->value, argument->size);
}

static json_t *describe_arguments(const Enqueue *enqueue, const Variant *variant,
                                  const char *kinds) {
    json_t *arguments = json_array();
    for (int i = 0; kinds[i]; i++)
        json_array_append_new(arguments, describe_argument(enqueue->kernel, variant, i, kinds[i]));
    for (int i = 0; variant->items[0] && i < 2; i++)
        json_array_append_new(
            arguments, snapshot_value(&(cl_int){(cl_int)enqueue->range.global[i]}, sizeof(cl_int)));
    return arguments;
}

json_t *dry_run_describe(const Enqueue *enqueue, VariantUse use, const char *costs,
                         KernelForm *form) {
    Program *program = enqueue->kernel->program;
    const char *kinds = dry_run_kinds(enqueue->kernel, use.entry);
    if (!kinds || builder_is_awaited())
        return NULL;
    char *binary = binaries_path(program, &use);
    if (!binary) {
        use.values = "";
        binary = binaries_path(program, &use);
    }
    *form = *use.values ? FORM_SPECIALISED : FORM_GENERAL;
    json_t *launch =
        json_pack("{s:s,s:s,s:s,s:s,s:s,s:i,s:f,s:o,s:[I,I,I],s:o}", "device", use.entry->device,
                  "binary", binary, "options", program->options, "kernel", use.entry->kernel,
                  "costs", costs, "form", *form, "items", range_items(&enqueue->range), "range",
                  range_json(use.range), "offset", (json_int_t)enqueue->offset[0],
                  (json_int_t)enqueue->offset[1], (json_int_t)enqueue->offset[2], "arguments",
                  describe_arguments(enqueue, use.variant, kinds));
    free(binary);
    return launch;
}

// An argument may be a secret, so the request is in no file. If a process is at work already, a
// later run asks again.
void dry_run_request(const json_t *launches) {
    if (getenv(NOTES_VARIABLE))
        return;
    int input = capture_open();
    int lock = open_lock(DRY_RUN_LOCK);
    char *text = json_dumps(launches, JSON_COMPACT);
    if (text && flock(lock, LOCK_EX | LOCK_NB) == 0 && pwrite(input, text, strlen(text), 0) > 0) {
        builder_add_dry_run(input, lock);
    } else {
        close(input);
        close(lock);
    }
    free(text);
}
