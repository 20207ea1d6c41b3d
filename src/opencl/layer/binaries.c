// Gets the programs of variants from a cache of binaries, which honecc-device fills.
//
// A build takes up to seconds, and a driver may hold one lock for all of its builds. So the
// application's process never compiles a variant: it only loads one. Even that takes a millisecond
// or two, and so waits until the variant is to be launched.
#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// An application that launches at ever new sizes gets no more than MOST_BINARIES for each of its
// own, and each variant is specialised no more than MOST_SPECIALISED times.
enum { MOST_BINARIES = 64, MOST_SPECIALISED = 4, POCL_SMALL_GRID = 65535 };
static const double poll_seconds = 0.05;
// A failure may have been the machine's, so the build is tried again after this time.
static const double retry_seconds = 3600;

#define NOT_BUILT "their variants cannot be built"

struct VariantProgram {
    const Variant *variant;
    cl_device_id device;
    Hash form;
    bool is_specialised;
    char *path;     // in the cache
    Buffer content; // of that file, once it holds a binary and until that is loaded
    cl_program program;
    const char *reason; // why there will be no program, or NULL
    double next_poll;
};

static bool has_small_grid(const Range *range) {
    return range->global[0] < POCL_SMALL_GRID && range->global[1] < POCL_SMALL_GRID &&
           range->global[2] < POCL_SMALL_GRID;
}

Hash binaries_form(const VariantUse *use) {
    Hash hash = 2 * (Hash)use->has_offset + has_small_grid(use->range);
    return hash_bytes(hash_text(hash, use->values), use->range->local, sizeof use->range->local);
}

// PoCL compiles a kernel again at its first launch in each form, unless the binary has that form.
// This is how its POCL_BINARY_SPECIALIZE_WG names one.
static json_t *describe_form(const VariantUse *use) {
    const size_t *sides = use->range->local;
    if (!*sides)
        return json_string("");
    return json_sprintf("%zu-%zu-%zu%s%s", sides[0], sides[1] ? sides[1] : 1,
                        sides[2] ? sides[2] : 1, use->has_offset ? "" : "-goffs0",
                        has_small_grid(use->range) ? "-smallgrid" : "");
}

// A request is a line of JSON, and then the source, which need not be UTF-8.
static void write_request(const Program *program, const VariantUse *use, Buffer *request) {
    json_t *head = json_pack("{s:s,s:s,s:o}", "device", use->entry->device, "options",
                             program->options, "form", describe_form(use));
    char *line = json_dumps(head, JSON_COMPACT | JSON_SORT_KEYS);
    const char *source = use->variant->source ? use->variant->source : program->source;
    buffer_format(request, "%s\n", line ? line : "");
    macros_add_guards(program, use->entry, request);
    buffer_format(request, "%s#line 1\n%s", use->values, source + text_bom_size(source));
    free(line);
    json_decref(head);
}

// Returns NULL if the driver no longer takes it.
static cl_program load_binary(const Program *program, cl_device_id device, const Buffer *content) {
    size_t size;
    const unsigned char *binary = cache_find_binary(content, &size);
    cl_context context = NULL;
    below->clGetProgramInfo(program->handle, CL_PROGRAM_CONTEXT, sizeof(cl_context),
                            (void *)&context, NULL);
    cl_program loaded =
        below->clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    if (!loaded ||
        below->clBuildProgram(loaded, 1, &device, program->options, NULL, NULL) == CL_SUCCESS)
        return loaded;
    below->clReleaseProgram(loaded);
    return NULL;
}

// Returns false if the cache holds nothing of use. Reading a binary marks it as recently used.
static bool read_cache(const char *kernel, struct VariantProgram *built) {
    Buffer content = {0};
    if (!file_exists(built->path))
        return false;
    file_read(built->path, CACHED_BINARY_LIMIT, &content, &(Error){0});
    if (cache_find_binary(&content, &(size_t){0})) {
        SWAP(built->content, content);
        utimensat(AT_FDCWD, built->path, NULL, 0);
    } else if (*buffer_text(&content) == CACHED_FAILURE &&
               (double)time(NULL) - file_changed_at(built->path) < retry_seconds) {
        fprintf(stderr, "honecc: warning: %s runs untuned, since %s; tune again\n", kernel,
                content.data + 1);
        built->reason = NOT_BUILT;
    }
    buffer_release(&content);
    if (built->content.size || built->reason)
        return true;
    unlink(built->path);
    return false;
}

static void start(const Program *program, const VariantUse *use, struct VariantProgram *built) {
    Buffer request = {0};
    write_request(program, use, &request);
    Hash key = macros_hash_driver_options(hash_bytes(0, request.data, request.size));
    char *name = text_format("kernels/" HASH_FORMAT, key);
    built->path = path_of_cache(name);
    bool is_cached = built->path && read_cache(use->entry->kernel, built);
    if (!is_cached && (!built->path || !builder_request(&request, built->path)))
        built->reason =
            "their variants need a cache folder that can be written: set XDG_CACHE_HOME";
    else if (!is_cached && builder_is_awaited() && !read_cache(use->entry->kernel, built))
        built->reason = NOT_BUILT;
    free(name);
    buffer_release(&request);
}

static struct VariantProgram *find(Program *program, const VariantUse *use, Hash form) {
    for (int i = 0; i < program->variant_count; i++) {
        struct VariantProgram *built = &program->variants[i];
        if (built->variant == use->variant && built->device == use->device && built->form == form)
            return built;
    }
    return NULL;
}

static bool has_room(const Program *program, const VariantUse *use) {
    int specialised = 0;
    for (int i = 0; *use->values && i < program->variant_count; i++)
        specialised +=
            program->variants[i].is_specialised && program->variants[i].variant == use->variant;
    return program->variant_count < MOST_BINARIES && specialised < MOST_SPECIALISED;
}

static const char *request_locked(Program *program, const VariantUse *use, Hash form) {
    struct VariantProgram *built = find(program, use, form);
    if (built && (built->program || built->reason))
        return built->reason;
    if (callback_is_running())
        return "they come from an event's callback, where no variant may be loaded";
    if (!built && !has_room(program, use))
        return "they have too many different sizes";
    if (!built) {
        built = APPEND(program->variants, program->variant_count);
        *built = (struct VariantProgram){.variant = use->variant,
                                         .device = use->device,
                                         .form = form,
                                         .is_specialised = *use->values};
        start(program, use, built);
    } else if (!built->content.size && clock_now() >= built->next_poll) {
        built->next_poll = clock_now() + poll_seconds;
        read_cache(use->entry->kernel, built);
    }
    return built->reason || built->content.size ? built->reason : BEING_BUILT;
}

const char *binaries_request(Program *program, const VariantUse *use) {
    pthread_mutex_lock(&program->lock);
    const char *reason = request_locked(program, use, binaries_form(use));
    pthread_mutex_unlock(&program->lock);
    return reason;
}

// A binary that the driver refuses is built again in the next run.
cl_program binaries_load(Program *program, const VariantUse *use) {
    pthread_mutex_lock(&program->lock);
    struct VariantProgram *built = find(program, use, binaries_form(use));
    if (built && built->content.size) {
        built->program = load_binary(program, built->device, &built->content);
        buffer_release(&built->content);
        if (!built->program) {
            built->reason = NOT_BUILT;
            unlink(built->path);
        }
    }
    cl_program loaded = built ? built->program : NULL;
    pthread_mutex_unlock(&program->lock);
    return loaded;
}

char *binaries_path(Program *program, const VariantUse *use) {
    pthread_mutex_lock(&program->lock);
    const struct VariantProgram *built = find(program, use, binaries_form(use));
    char *path = built && !built->reason ? text_copy(built->path) : NULL;
    pthread_mutex_unlock(&program->lock);
    return path;
}

void binaries_forget(Program *program) {
    for (int i = 0; i < program->variant_count; i++) {
        if (program->variants[i].program)
            below->clReleaseProgram(program->variants[i].program);
        buffer_release(&program->variants[i].content);
        free(program->variants[i].path);
    }
    free(program->variants);
}
