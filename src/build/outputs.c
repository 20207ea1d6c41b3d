#include "build/outputs.h"

#include "build/graph.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <ar.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The date of an aged file is one day after 0, since some tools take a time of 0 for a missing
// file.
enum { LONG_AGO = 86400, BYTES_OF_TEXT = 8192 };

static bool is_text(const char *path) {
    Mapping file;
    Error ignored;
    file_map(path, &file, &ignored);
    bool text =
        file.size && !memchr(file.data, 0, file.size < BYTES_OF_TEXT ? file.size : BYTES_OF_TEXT);
    mapping_release(&file);
    return text;
}

static void add(Outputs *outputs, const char *path, bool compiled, Index *seen) {
    if (index_get(seen, hash_text(0, path)) >= 0)
        return;
    index_put(seen, hash_text(0, path), 0);
    *APPEND(outputs->items, outputs->count) = (Output){.path = text_copy(path),
                                                       .compiled = compiled,
                                                       .stamp = hash_stamp(path),
                                                       .content = hash_file(path)};
}

// An archive of compiled objects is already listed as compiled. An empty file may be a source, such
// as __init__.py, so it counts only if it is named like a stamp.
static bool may_be_derived(const char *path) {
    Mapping file;
    file_map(path, &file, &(Error){0});
    const char *name = path_base(path), *extension = path_extension(name + 1);
    bool is_archive = file.size >= SARMAG && memcmp(file.data, ARMAG, SARMAG) == 0;
    bool is_stamp =
        strstr(name, "stamp") || text_among(extension, LIST("", ".done", ".ok", ".built"));
    bool derived = file.size ? !is_archive && !is_text(path) : is_stamp;
    mapping_release(&file);
    return derived;
}

void outputs_take(Outputs *outputs, const Strings *compiled, const Strings *written) {
    Index seen = {0};
    outputs_release(outputs);
    for (int i = 0; i < compiled->count; i++)
        add(outputs, compiled->items[i], true, &seen);
    for (int i = 0; i < written->count; i++)
        if (may_be_derived(written->items[i]))
            add(outputs, written->items[i], false, &seen);
    index_release(&seen);
}

void outputs_release(Outputs *outputs) {
    for (int i = 0; i < outputs->count; i++)
        free(outputs->items[i].path);
    free(outputs->items);
    *outputs = (Outputs){0};
}

void outputs_pack(const Outputs *outputs, Buffer *bytes) {
    for (const Output *output = outputs->items; output < outputs->items + outputs->count; output++)
        buffer_format(bytes, "%d " HASH_FORMAT " " HASH_FORMAT " %s%c", output->compiled,
                      output->stamp, output->content, output->path, '\0');
}

void outputs_unpack(Outputs *outputs, const Buffer *bytes) {
    Strings lines = {0};
    strings_unpack(&lines, buffer_text(bytes), bytes->size);
    for (int i = 0; i < lines.count; i++) {
        Output *output = APPEND(outputs->items, outputs->count);
        char *at = lines.items[i];
        output->compiled = strtol(at, &at, 10);
        output->stamp = strtoull(at, &at, 16);
        output->content = strtoull(at, &at, 16);
        output->path = text_copy(at + (*at == ' '));
    }
    strings_release(&lines);
}

static void set_date(const char *path, struct timespec date) {
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, date},
              AT_SYMLINK_NOFOLLOW);
}

static struct timespec date_of(const char *path) {
    struct stat status = {0};
    lstat(path, &status);
    return status.st_mtim;
}

static bool is_aged(const char *path) {
    return date_of(path).tv_sec == LONG_AGO;
}

void outputs_age(Outputs *outputs) {
    for (Output *output = outputs->items; output < outputs->items + outputs->count; output++) {
        if (!output->compiled)
            continue;
        output->date = date_of(output->path);
        set_date(output->path, (struct timespec){.tv_sec = LONG_AGO});
    }
}

void outputs_restore_dates(const Outputs *outputs) {
    for (const Output *output = outputs->items; output < outputs->items + outputs->count; output++)
        if (output->date.tv_sec && is_aged(output->path))
            set_date(output->path, output->date);
}

// A compiled program that is not aged may come from a build that the user has begun meanwhile.
static void discard(const Output *output) {
    if (hash_stamp(output->path) == output->stamp)
        return;
    bool differs = hash_file(output->path) != output->content;
    bool is_stamp = output->content == hash_bytes(0, "", 0);
    if (differs && recording_is_runnable(output->path) &&
        (!output->compiled || is_aged(output->path)))
        unlink(output->path);
    else if (output->compiled || (differs ? !is_text(output->path) : is_stamp))
        set_date(output->path, (struct timespec){.tv_sec = LONG_AGO});
}

void outputs_discard(const Outputs *outputs) {
    for (int i = 0; i < outputs->count; i++)
        discard(&outputs->items[i]);
}
