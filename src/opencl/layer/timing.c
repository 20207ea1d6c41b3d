#include "opencl/layer/layer.h"
#include "opencl/layer/macros.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Further kinds of launch are timed, and not described.
enum { MOST_KINDS = 4096, PATIENCE_MILLISECONDS = 1000 };

static struct {
    pthread_mutex_t lock;
    char *folder;
    int times;   // a descriptor
    int pending; // launches whose time is yet to be written
    Index seen;  // 0 for a kind that is described, and 1 once it needs no capture
    bool waits_at_exit;
} notes = {PTHREAD_MUTEX_INITIALIZER};

struct Timed {
    Hash key;
    Buffer digests;
    bool swapped;
};

// A driver may call back only after the application has seen the launch end.
void timing_wait(void) {
    for (int i = 0; i < PATIENCE_MILLISECONDS && __atomic_load_n(&notes.pending, __ATOMIC_SEQ_CST);
         i++)
        usleep(1000);
}

// The handler is set at the first launch, so that it runs before those of the driver.
void timing_wait_at_exit(void) {
    notes.waits_at_exit = true;
}

void timing_start(const char *folder) {
    char *loaded = path_join(folder, "loaded"), *times = path_join(folder, "times");
    notes.folder = text_copy(folder);
    notes.times = open(times, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    file_write(loaded, "", 0, &(Error){0});
    free(loaded);
    free(times);
}

static const char *obstacle_to(const Enqueue *enqueue) {
    if (!enqueue->kernel->program)
        return "its program is a binary, is linked from parts, or is built with several sets of "
               "options";
    if (enqueue->kernel->shares_memory)
        return "it uses shared virtual memory";
    return enqueue->shifted ? "it is launched with a global offset" : NULL;
}

static void describe(const Enqueue *enqueue, const char *stem, const char *device) {
    const Program *program = enqueue->kernel->program;
    Buffer options = {0};
    buffer_add(&options, program ? program->options : "");
    macros_add_driver_options(&options);
    json_t *object = json_pack("{s:s,s:o,s:s,s:o,s:s,s:s*}", "kernel", enqueue->kernel->name,
                               "program", json_sprintf(HASH_FORMAT, program ? program->hash : 0),
                               "device", device, "range", range_json(&enqueue->range), "options",
                               buffer_text(&options), "obstacle", obstacle_to(enqueue));
    buffer_release(&options);
    char *path = text_format("%s.json", stem), *source = text_format("%s.cl", stem);
    const char *content = program ? program->source : "";
    if (object && !file_exists(path) && file_write(source, content, strlen(content), &(Error){0}))
        json_dump_file(object, path, 0);
    free(source);
    free(path);
    json_decref(object);
}

// Waiting for the launches before it would never end if one waits for the application.
static bool capture_if_wanted(const Enqueue *enqueue, const char *stem) {
    char *wanted = text_format("%s.wanted", stem);
    Buffer kinds = {0};
    bool later = file_read(wanted, MOST_ARGUMENTS, &kinds, &(Error){0}) && layer_has_open_events();
    if (!later && unlink(wanted) == 0 && kinds.size == (size_t)enqueue->kernel->argument_count)
        snapshot_take(enqueue, stem, buffer_text(&kinds));
    buffer_release(&kinds);
    free(wanted);
    return !later;
}

struct Timed *timing_begin(const Enqueue *enqueue) {
    const Kernel *kernel = enqueue->kernel;
    char *device = layer_device_name(enqueue->device);
    struct Timed *timed = memory_new(1, sizeof *timed);
    timed->key =
        launch_key(kernel->program ? kernel->program->hash : 0, kernel->name, &enqueue->range);
    timed->key = hash_text(hash_text(timed->key, device), obstacle_to(enqueue));
    for (const Argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++)
        buffer_format(&timed->digests, " %x",
                      argument->value ? (unsigned)hash_bytes(0, argument->value, argument->size)
                                      : 0);

    pthread_mutex_lock(&notes.lock);
    int state = index_get(&notes.seen, timed->key);
    if (notes.waits_at_exit && !notes.seen.count)
        atexit(timing_wait);
    char *stem = state < 1 && notes.seen.count < MOST_KINDS
                     ? text_format("%s/" HASH_FORMAT, notes.folder, timed->key)
                     : NULL;
    if (stem && state < 0) {
        describe(enqueue, stem, device);
        index_put(&notes.seen, timed->key, 0);
    }
    pthread_mutex_unlock(&notes.lock);
    // A capture waits for the queue, whose callbacks may launch kernels; so it holds no lock of the
    // notes.
    if (stem && capture_if_wanted(enqueue, stem)) {
        pthread_mutex_lock(&notes.lock);
        index_put(&notes.seen, timed->key, 1);
        pthread_mutex_unlock(&notes.lock);
    }
    free(stem);
    free(device);
    return timed;
}

static void on_completion(cl_event event, cl_int status, void *data) {
    struct Timed *timed = data;
    cl_ulong start = 0, end = 0;
    if (status == CL_COMPLETE) {
        below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start,
                                       NULL);
        below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        Buffer line = {0};
        buffer_format(&line, HASH_FORMAT " %llu %d%s\n", timed->key,
                      (unsigned long long)(end > start ? end - start : 0), timed->swapped,
                      buffer_text(&timed->digests));
        if (write(notes.times, line.data, line.size) < 0)
            perror("honecc: warning: cannot note a kernel's time");
        buffer_release(&line);
    }
    buffer_release(&timed->digests);
    free(timed);
    __atomic_sub_fetch(&notes.pending, 1, __ATOMIC_SEQ_CST);
}

void timing_end(struct Timed *timed, cl_event event, bool swapped) {
    timed->swapped = swapped;
    __atomic_add_fetch(&notes.pending, 1, __ATOMIC_SEQ_CST);
    if (!event || below->clSetEventCallback(event, CL_COMPLETE, on_completion, timed) != CL_SUCCESS)
        on_completion(event, CL_INVALID_EVENT, timed);
    if (event)
        below->clReleaseEvent(event);
}
