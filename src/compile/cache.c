#include "compile/cache.h"

#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECEIPT_LIMIT = 1 << 30, LOCK_COUNT = 1024 };

// Only threads of one process share a cache.
static pthread_mutex_t locks[LOCK_COUNT] = {[0 ... LOCK_COUNT - 1] = PTHREAD_MUTEX_INITIALIZER};

// A receipt is written last, and so shows that the step is whole. It holds the seconds that the
// step took, the hash of its output, its standard error, a NUL, and its standard output.
static bool read_receipt(const ToolInvocation *task, const char *path, CachedStep *step,
                         Hash *content) {
    Buffer receipt = {0};
    Error absent;
    bool read = file_read(path, RECEIPT_LIMIT, &receipt, &absent) && receipt.size &&
                strlen(receipt.data) < receipt.size;
    if (read) {
        char *at;
        task->result->spared += strtod(receipt.data, &at);
        *content = strtoull(at, &at, 16);
        buffer_add(&task->result->printed, at + 1);
        buffer_add(&step->printed, at + strlen(at) + 1);
    }
    buffer_release(&receipt);
    return read;
}

static bool run_step(const ToolInvocation *task, Strings *arguments, const char *output,
                     const char *path, CachedStep *step, Hash *content, Error *error) {
    invoke_substitute(arguments, STEP_OUTPUT, output);
    size_t printed_before = task->result->printed.size;
    double started = clock_now();
    bool ran = invoke_run(task, arguments, &step->printed, error);
    if (!task->result->succeeded)
        return ran;
    *content = hash_file(output);
    Buffer receipt = {0};
    buffer_format(&receipt, "%.3f " HASH_FORMAT "\n%s%c%s", clock_now() - started, *content,
                  buffer_text(&task->result->printed) + printed_before, '\0',
                  buffer_text(&step->printed));
    ran = file_write(path, receipt.data, receipt.size, error);
    buffer_release(&receipt);
    return ran;
}

static bool obtain(const ToolInvocation *task, Strings *arguments, const char *cache,
                   CachedStep *step, Error *error) {
    char *output = path_join(step->folder, "output"), *receipt = path_join(step->folder, "receipt");
    Hash content = 0;
    bool ran = true;
    if (!read_receipt(task, receipt, step, &content))
        ran = run_step(task, arguments, output, receipt, step, &content, error);
    if (ran && content) {
        free(step->output);
        step->output = text_format("%s/" HASH_FORMAT ".out", cache, content);
        if (link(output, step->output) != 0 && errno != EEXIST)
            ran = file_copy(output, step->output, error);
    }
    free(output);
    free(receipt);
    return ran;
}

const char *cache_folder(const ToolInvocation *task) {
    return task->context->cache ? task->context->cache : task->context->scratch;
}

bool cached_run(const ToolInvocation *task, Strings *arguments, CachedStep *step, Error *error) {
    const CompileContext *context = task->context;
    const char *cache = cache_folder(task);
    Hash key = hash_strings(hash_text(0, context->how.folder), arguments);
    *step =
        (CachedStep){.folder = text_format("%s/" HASH_FORMAT, cache, key), .output = text_copy("")};
    bool ran = true;
    if (task->result->succeeded)
        ran = folder_make(step->folder, error);
    if (ran && task->result->succeeded) {
        pthread_mutex_lock(&locks[key % LOCK_COUNT]);
        ran = obtain(task, arguments, cache, step, error);
        pthread_mutex_unlock(&locks[key % LOCK_COUNT]);
    }
    task->result->succeeded &= ran;
    strings_release(arguments);
    return ran;
}

void cached_step_release(CachedStep *step) {
    free(step->folder);
    free(step->output);
    buffer_release(&step->printed);
    *step = (CachedStep){0};
}

// Another worker may be storing the same content, so the file gets its name only once it is whole.
static bool write_whole(const ToolInvocation *task, Mapping content, const char *path,
                        Error *error) {
    char *draft = path_join(task->context->scratch, "stored");
    bool written = file_write(draft, content.data, content.size, error);
    if (written && rename(draft, path) != 0)
        written = error_system(error, "cannot write %s", path);
    free(draft);
    return written;
}

char *cache_store(const ToolInvocation *task, Mapping content, const char *extension,
                  Error *error) {
    char *path = text_format("%s/" HASH_FORMAT "%s", cache_folder(task),
                             hash_bytes(0, content.data, content.size), extension);
    if (file_exists(path) || write_whole(task, content, path, error))
        return path;
    free(path);
    return NULL;
}

char *cache_store_names(const ToolInvocation *task, const Strings *names, Error *error) {
    Buffer packed = {0};
    strings_pack(names, &packed);
    char *path = cache_store(task, (Mapping){buffer_text(&packed), packed.size}, ".names", error);
    buffer_release(&packed);
    return path;
}
