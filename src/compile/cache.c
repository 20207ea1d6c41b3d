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

enum { RECEIPT_LIMIT = 1 << 30, TURNS = 1024 };

// Only threads of one process share a shelf.
static pthread_mutex_t turns[TURNS] = {[0 ... TURNS - 1] = PTHREAD_MUTEX_INITIALIZER};

// A receipt is written last, and so shows that the stage is whole. It holds the seconds that the
// stage took, the hash of its output, its standard error, a NUL, and its standard output.
static bool read_receipt(const ToolInvocation *task, const char *path, CachedStep *stage,
                         Hash *content) {
    Buffer receipt = {0};
    Error absent;
    bool read = file_read(path, RECEIPT_LIMIT, &receipt, &absent) && receipt.size &&
                strlen(receipt.data) < receipt.size;
    if (read) {
        char *at;
        task->applied->spared += strtod(receipt.data, &at);
        *content = strtoull(at, &at, 16);
        buffer_add(&task->applied->printed, at + 1);
        buffer_add(&stage->printed, at + strlen(at) + 1);
    }
    buffer_release(&receipt);
    return read;
}

static bool make(const ToolInvocation *task, Strings *arguments, const char *output,
                 const char *path, CachedStep *stage, Hash *content, Error *error) {
    int place = strings_find(arguments, STAGE_OUTPUT);
    if (place >= 0) {
        free(arguments->items[place]);
        arguments->items[place] = text_copy(output);
    }
    size_t said = task->applied->printed.size;
    double started = clock_now();
    bool ran = task_run(task, arguments, &stage->printed, error);
    if (!task->applied->succeeded)
        return ran;
    *content = hash_file(output);
    Buffer receipt = {0};
    buffer_format(&receipt, "%.3f " HASH_FORMAT "\n%s%c%s", clock_now() - started, *content,
                  buffer_text(&task->applied->printed) + said, '\0', buffer_text(&stage->printed));
    ran = file_write(path, receipt.data, receipt.size, error);
    buffer_release(&receipt);
    return ran;
}

static bool obtain(const ToolInvocation *task, Strings *arguments, const char *cache,
                   CachedStep *stage, Error *error) {
    char *output = path_join(stage->folder, "output"),
         *receipt = path_join(stage->folder, "receipt");
    Hash content = 0;
    bool ran = read_receipt(task, receipt, stage, &content) ||
               make(task, arguments, output, receipt, stage, &content, error);
    if (ran && content) {
        free(stage->output);
        stage->output = text_format("%s/" HASH_FORMAT ".out", cache, content);
        ran = link(output, stage->output) == 0 || errno == EEXIST ||
              file_copy(output, stage->output, error);
    }
    free(output);
    free(receipt);
    return ran;
}

static const char *cache_of(const CompileContext *place) {
    return place->cache ? place->cache : place->scratch;
}

bool cached_run(const ToolInvocation *task, Strings *arguments, CachedStep *stage, Error *error) {
    const CompileContext *place = task->place;
    const char *cache = cache_of(place);
    Hash key = hash_strings(hash_text(0, place->how.folder), arguments);
    *stage =
        (CachedStep){.folder = text_format("%s/" HASH_FORMAT, cache, key), .output = text_copy("")};
    bool ran = !task->applied->succeeded || folder_make(stage->folder, error);
    if (ran && task->applied->succeeded) {
        pthread_mutex_lock(&turns[key % TURNS]);
        ran = obtain(task, arguments, cache, stage, error);
        pthread_mutex_unlock(&turns[key % TURNS]);
    }
    task->applied->succeeded &= ran;
    strings_release(arguments);
    return ran;
}

void cached_step_release(CachedStep *stage) {
    free(stage->folder);
    free(stage->output);
    buffer_release(&stage->printed);
    *stage = (CachedStep){0};
}

// Another worker may be storing the same, so the file gets its name only once it is whole.
char *cache_store(const ToolInvocation *task, Mapping content, const char *extension,
                  Error *error) {
    char *path = text_format("%s/" HASH_FORMAT "%s", cache_of(task->place),
                             hash_bytes(0, content.data, content.size), extension);
    char *draft = path_join(task->place->scratch, "stored");
    bool stored = file_exists(path) ||
                  (file_write(draft, content.data, content.size, error) &&
                   (rename(draft, path) == 0 || error_system(error, "cannot write %s", path)));
    free(draft);
    if (stored)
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
