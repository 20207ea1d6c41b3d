#include "opencl/layer/layer.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Kinds of launch beyond MOST_KINDS are timed, but not described.
enum { MOST_KINDS = 4096, TIMEOUT_MILLISECONDS = 1000 };

static struct {
    pthread_mutex_t lock;
    char *folder;
    int times;   // a descriptor
    int pending; // launches whose time is yet to be written
    int writing;
    Index seen; // the kinds of launch
    bool waits_at_exit;
} recorder = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct TimedLaunch {
    Hash key;
    Buffer digests;
    bool substituted;
};

// A driver may call back only after the application has seen the launch end.
void timing_wait(void) {
    for (int i = 0;
         i < TIMEOUT_MILLISECONDS && __atomic_load_n(&recorder.pending, __ATOMIC_SEQ_CST);
         i = __atomic_load_n(&recorder.writing, __ATOMIC_SEQ_CST) ? 0 : i + 1)
        usleep(1000);
}

void timing_add_writing(int change) {
    __atomic_add_fetch(&recorder.writing, change, __ATOMIC_SEQ_CST);
}

void timing_add_pending(int change) {
    if (__atomic_exchange_n(&recorder.waits_at_exit, false, __ATOMIC_SEQ_CST))
        atexit(timing_wait);
    __atomic_add_fetch(&recorder.pending, change, __ATOMIC_SEQ_CST);
}

// The handler is set with the first pending work, so that it runs before those of the driver.
void timing_wait_at_exit(void) {
    recorder.waits_at_exit = true;
}

void timing_start(const char *folder) {
    char *loaded = path_join(folder, "loaded"), *times = path_join(folder, "times");
    recorder.folder = text_copy(folder);
    recorder.times = open(times, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    file_write(loaded, "", 0, &(Error){0});
    free(loaded);
    free(times);
}

static const char *unsupported_reason(const Enqueue *enqueue) {
    if (!enqueue->kernel->program)
        return "its program is a binary, or it or its parts are built with several sets of options";
    if (enqueue->kernel->shares_memory)
        return "it uses shared virtual memory";
    return layer_is_bypassed() ? "an extension may set its arguments, unseen by honecc" : NULL;
}

// Launches of one kernel whose sizes lie within a factor of two can share a variant.
static Hash class_of(const Enqueue *enqueue, const char *device) {
    const Kernel *kernel = enqueue->kernel;
    Range range = enqueue->range;
    range.global[0] = (size_t)range_class(&enqueue->range);
    range.global[1] = range.global[2] = 0;
    Hash key = launch_key(kernel->program ? kernel->program->hash : 0, kernel->name, &range);
    return hash_text(hash_text(key, device), unsupported_reason(enqueue));
}

static void describe(const Enqueue *enqueue, const char *stem, const char *device) {
    const Program *program = enqueue->kernel->program;
    Buffer options = {0};
    buffer_add(&options, program ? program->options : "");
    macros_add_driver_options(&options);
    json_t *object = json_pack("{s:s,s:o,s:s,s:o,s:s,s:s*}", "kernel", enqueue->kernel->name,
                               "program", json_sprintf(HASH_FORMAT, program ? program->hash : 0),
                               "device", device, "range", range_json(&enqueue->range), "options",
                               buffer_text(&options), "obstacle", unsupported_reason(enqueue));
    json_object_set_new(object, "class", json_sprintf(HASH_FORMAT, class_of(enqueue, device)));
    buffer_release(&options);
    char *path = text_format("%s.json", stem), *source = text_format("%s.cl", stem);
    const char *content = program ? program->source : "";
    if (object && !file_exists(path) && file_write(source, content, strlen(content), &(Error){0}))
        json_dump_file(object, path, 0);
    free(source);
    free(path);
    json_decref(object);
}

static void capture_if_wanted(Enqueue *enqueue, const char *stem) {
    char *wanted = text_format("%s.wanted", stem);
    Buffer kinds = {0};
    if (file_read(wanted, MOST_ARGUMENTS, &kinds, &(Error){0}) && unlink(wanted) == 0 &&
        kinds.size == (size_t)enqueue->kernel->argument_count)
        snapshot_take(enqueue, stem, buffer_text(&kinds));
    buffer_release(&kinds);
    free(wanted);
}

struct TimedLaunch *timing_begin(Enqueue *enqueue) {
    const Kernel *kernel = enqueue->kernel;
    char *device = layer_device_name(enqueue->device);
    struct TimedLaunch *timed = memory_new(1, sizeof *timed);
    timed->key =
        launch_key(kernel->program ? kernel->program->hash : 0, kernel->name, &enqueue->range);
    timed->key = hash_text(hash_text(timed->key, device), unsupported_reason(enqueue));
    for (const KernelArgument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++)
        buffer_format(&timed->digests, " %x",
                      argument->value ? (unsigned)hash_bytes(0, argument->value, argument->size)
                                      : 0);
    buffer_add(&timed->digests, enqueue->has_offset ? "+" : "");

    pthread_mutex_lock(&recorder.lock);
    char *stem = NULL;
    if (index_get(&recorder.seen, timed->key) < 0 && recorder.seen.count < MOST_KINDS) {
        stem = text_format("%s/" HASH_FORMAT, recorder.folder, timed->key);
        describe(enqueue, stem, device);
        index_put(&recorder.seen, timed->key, 0);
    }
    pthread_mutex_unlock(&recorder.lock);
    // A driver may run callbacks within a capture's calls, and those may launch kernels.
    if (stem)
        capture_if_wanted(enqueue, stem);
    free(stem);
    free(device);
    return timed;
}

static void on_completion(cl_event event, cl_int status, void *data) {
    struct TimedLaunch *timed = data;
    cl_ulong times[2];
    if (status == CL_COMPLETE) {
        bool has_times = layer_event_times(event, times);
        Buffer line = {0};
        buffer_format(&line, HASH_FORMAT " %llu %d%s\n", timed->key,
                      (unsigned long long)(has_times ? times[1] - times[0] : 0), timed->substituted,
                      buffer_text(&timed->digests));
        if (write(recorder.times, line.data, line.size) < 0)
            perror("honecc: warning: cannot record a kernel's time");
        buffer_release(&line);
    }
    buffer_release(&timed->digests);
    free(timed);
    timing_add_pending(-1);
}

void timing_end(struct TimedLaunch *timed, cl_event event, bool substituted) {
    timed->substituted = substituted;
    timing_add_pending(1);
    if (!event || below->clSetEventCallback(event, CL_COMPLETE, on_completion, timed) != CL_SUCCESS)
        on_completion(event, CL_INVALID_EVENT, timed);
}
