#include "compile/cache.h"

#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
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

// What a step's folder tells of it.
typedef struct {
    Hash content; // of its output
    double seconds;
} Receipt;

// A receipt is written last, and so shows that the step is whole. It holds the seconds that the
// step took, the hash of its output, its standard error, a NUL, and its standard output.
static bool read_receipt(const ToolInvocation *task, CachedStep *step, Receipt *receipt) {
    char *path = path_join(step->folder, "receipt");
    Buffer text = {0};
    Error absent;
    bool read = file_read(path, RECEIPT_LIMIT, &text, &absent) && text.size &&
                strlen(text.data) < text.size;
    if (read) {
        char *at;
        receipt->seconds = strtod(text.data, &at);
        receipt->content = strtoull(at, &at, 16);
        task->result->spared += receipt->seconds;
        buffer_add(&task->result->printed, at + 1);
        buffer_add(&step->printed, at + strlen(at) + 1);
    }
    buffer_release(&text);
    free(path);
    return read;
}

static bool write_receipt(const CachedStep *step, Receipt receipt, const char *diagnostics,
                          Error *error) {
    char *path = path_join(step->folder, "receipt");
    Buffer text = {0};
    buffer_format(&text, "%.3f " HASH_FORMAT "\n%s%c%s", receipt.seconds, receipt.content,
                  diagnostics, '\0', buffer_text(&step->printed));
    bool written = file_write(path, text.data, text.size, error);
    buffer_release(&text);
    free(path);
    return written;
}

static void name_output(const char *cache, Receipt receipt, CachedStep *step) {
    if (!receipt.content)
        return;
    free(step->output);
    step->output = text_format("%s/" HASH_FORMAT ".out", cache, receipt.content);
}

static bool add_output(const char *from, const char *to, Error *error) {
    if (link(from, to) == 0 || errno == EEXIST)
        return true;
    return file_copy(from, to, error);
}

static bool run_step(const ToolInvocation *task, Strings *arguments, CachedStep *step,
                     Receipt *receipt, Error *error) {
    char *output = path_join(step->folder, "output");
    invoke_substitute(arguments, STEP_OUTPUT, output);
    size_t printed_before = task->result->printed.size;
    double started = clock_now();
    bool ran = invoke_run(task, arguments, &step->printed, error);
    if (task->result->succeeded) {
        *receipt = (Receipt){.content = hash_file(output), .seconds = clock_now() - started};
        name_output(cache_folder(task), *receipt, step);
        if (receipt->content)
            ran = add_output(output, step->output, error);
        if (ran)
            ran = write_receipt(step, *receipt,
                                buffer_text(&task->result->printed) + printed_before, error);
    }
    free(output);
    return ran;
}

// Sets the step's folder, and returns whether that holds its result.
static bool look_up(const ToolInvocation *task, const char *cache, Hash key, CachedStep *step,
                    Receipt *receipt) {
    free(step->folder);
    step->folder = text_format("%s/" HASH_FORMAT, cache, key);
    if (!read_receipt(task, step, receipt))
        return false;
    name_output(cache, *receipt, step);
    return true;
}

// A build must not come to name the tuning's files, as it would in a linker's map.
static bool adopt_output(const ToolInvocation *task, Receipt receipt, CachedStep *step,
                         Error *error) {
    char *earlier = text_copy(step->output);
    name_output(cache_folder(task), receipt, step);
    bool adopted = !receipt.content || add_output(earlier, step->output, error);
    free(earlier);
    return adopted;
}

static bool reads_source(const ToolInvocation *task, const Strings *arguments) {
    return task->call->source && strings_find(arguments, task->call->source) >= 0;
}

static bool obtain(const ToolInvocation *task, Strings *arguments, Hash key, CachedStep *step,
                   Error *error) {
    const char *earlier = task->context->earlier_cache;
    bool is_reusable = !reads_source(task, arguments);
    Receipt receipt = {0};
    bool ran = true;
    if (is_reusable && earlier && look_up(task, earlier, key, step, &receipt)) {
        ran = adopt_output(task, receipt, step, error);
    } else if (!look_up(task, cache_folder(task), key, step, &receipt)) {
        ran = folder_make(step->folder, error);
        if (ran)
            ran = run_step(task, arguments, step, &receipt, error);
    }
    if (is_reusable)
        task->result->reusable += receipt.seconds;
    return ran;
}

// If the argument has the path, which may be NULL, hashes it with `stand_in` in that place.
static bool hash_replacing(const char *argument, const char *path, Hash stand_in, Hash *key) {
    const char *found = path ? strstr(argument, path) : NULL;
    if (!found)
        return false;
    *key = hash_bytes(hash_number(*key, stand_in), argument, (size_t)(found - argument));
    *key = hash_text(*key, found + strlen(path));
    return true;
}

// The key must not depend on where a cache or a profile lies.
static Hash hash_argument(const ToolInvocation *task, Hash key, const char *argument) {
    const Recipe *recipe = task->plan->recipe;
    for (int kind = 0; recipe && kind < COUNT(recipe->profiles); kind++)
        if (hash_replacing(argument, recipe->profiles[kind].path, recipe->profiles[kind].hash,
                           &key))
            return key;
    if (hash_replacing(argument, cache_folder(task), 0, &key) ||
        hash_replacing(argument, task->context->earlier_cache, 0, &key))
        return key;
    return hash_text(key, argument);
}

static Hash hash_step(const ToolInvocation *task, const Strings *arguments) {
    const char *folder = task->context->how.folder;
    char *current = folder ? NULL : getcwd(NULL, 0);
    Hash key = hash_text(0, folder ? folder : current);
    free(current);
    for (int i = 0; i < arguments->count; i++)
        key = hash_argument(task, key, arguments->items[i]);
    return key;
}

const char *cache_folder(const ToolInvocation *task) {
    return task->context->cache ? task->context->cache : task->context->scratch;
}

bool cached_run(const ToolInvocation *task, Strings *arguments, CachedStep *step, Error *error) {
    *step = (CachedStep){.folder = text_copy(""), .output = text_copy("")};
    bool ran = true;
    if (task->result->succeeded) {
        Hash key = hash_step(task, arguments);
        pthread_mutex_lock(&locks[key % LOCK_COUNT]);
        ran = obtain(task, arguments, key, step, error);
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
