#include "offload/source/buffer.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void add_lines(SourceBuffer *buffer, const char *text, size_t length, int origin,
                      bool counting) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\n')
            *APPEND(buffer->origins, buffer->line_count) = counting ? origin++ : origin;
}

void source_buffers_add(SourceBuffers *buffers, const char *path, const char *text) {
    SourceBuffer *buffer = APPEND(buffers->items, buffers->count);
    *buffer = (SourceBuffer){.path = text_copy(path), .text = text_copy(text)};
    add_lines(buffer, text, strlen(text), 1, true);
}

int source_buffer_origin(const SourceBuffer *buffer, int line) {
    return line >= 1 && line <= buffer->line_count ? buffer->origins[line - 1] : line;
}

int source_buffer_origin_at(const SourceBuffer *buffer, int offset) {
    int line = 1;
    for (int i = 0; i < offset; i++)
        line += buffer->text[i] == '\n';
    return source_buffer_origin(buffer, line);
}

// Returns the edit that takes effect after `last`, or NULL.
static const SourceEdit *next_edit(const Change *change, int source, const SourceEdit *last) {
    const SourceEdit *next = NULL;
    for (const SourceEdit *edit = change->edits; edit < change->edits + change->count; edit++)
        if (edit->source == source &&
            (!last || edit->start > last->start || (edit->start == last->start && edit > last)) &&
            (!next || edit->start < next->start))
            next = edit;
    return next;
}

static SourceBuffer apply_edits(const SourceBuffer *old, const Change *change, int source) {
    SourceBuffer buffer = {.path = text_copy(old->path)};
    Buffer text = {0};
    int at = 0, line = 1;
    for (const SourceEdit *edit = next_edit(change, source, NULL);;
         edit = next_edit(change, source, edit)) {
        int start = edit ? edit->start : (int)strlen(old->text), end = edit ? edit->end : start;
        buffer_append(&text, old->text + at, (size_t)(start > at ? start - at : 0));
        for (; at < end; at++) {
            if (old->text[at] == '\n' && at < start)
                *APPEND(buffer.origins, buffer.line_count) = source_buffer_origin(old, line);
            line += old->text[at] == '\n';
        }
        if (!edit)
            break;
        buffer_add(&text, edit->text);
        add_lines(&buffer, edit->text, strlen(edit->text), source_buffer_origin(old, line), false);
    }
    buffer.text = buffer_take(&text);
    return buffer;
}

SourceBuffers source_buffers_edit(const SourceBuffers *buffers, const Change *change) {
    SourceBuffers changed = {0};
    for (int i = 0; i < buffers->count; i++)
        *APPEND(changed.items, changed.count) = apply_edits(&buffers->items[i], change, i);
    return changed;
}

void source_buffers_release(SourceBuffers *buffers) {
    for (int i = 0; i < buffers->count; i++) {
        free(buffers->items[i].path);
        free(buffers->items[i].text);
        free(buffers->items[i].origins);
    }
    free(buffers->items);
    *buffers = (SourceBuffers){0};
}

static bool run_diff(const char *name, char *old_path, char *new_path, Buffer *diff, Error *error) {
    // A tab ends a name that has spaces.
    const char *end = strchr(name, ' ') ? "\t" : "";
    char *old_label = text_format("--label=a/%s%s", name, end);
    char *new_label = text_format("--label=b/%s%s", name, end);
    char *const argv[] = {"diff", "-u", "--text", old_label, new_label, old_path, new_path, NULL};
    Outcome outcome;
    bool ran = process_capture(&(Job){.argv = argv}, &outcome, diff, error);
    free(new_label);
    free(old_label);
    if (!ran)
        return false;
    if (outcome.status != 1)
        return error_set(error, ERROR_MACHINE, "diff fails; see that diffutils is installed");
    return true;
}

static bool diff_one(const SourceBuffer *before, const SourceBuffer *after, const char *root,
                     const char *scratch, Buffer *diff, Error *error) {
    char *name = path_relative(root, before->path);
    char *old_path = path_join(scratch, "before");
    char *new_path = path_join(scratch, "after");
    bool ok = file_write(old_path, before->text, strlen(before->text), error);
    if (ok)
        ok = file_write(new_path, after->text, strlen(after->text), error);
    if (ok)
        ok = run_diff(name, old_path, new_path, diff, error);
    free(new_path);
    free(old_path);
    free(name);
    return ok;
}

bool source_buffers_diff(const SourceBuffers *before, const SourceBuffers *after, const char *root,
                         const char *scratch, Buffer *diff, Error *error) {
    for (int i = 0; i < before->count; i++)
        if (!text_equal(before->items[i].text, after->items[i].text) &&
            !diff_one(&before->items[i], &after->items[i], root, scratch, diff, error))
            return false;
    return true;
}

static bool check_unchanged(const SourceBuffer *buffer, Error *error) {
    Buffer current = {0};
    bool ok = file_read(buffer->path, SOURCE_LIMIT, &current, error);
    if (ok && !text_equal(buffer_text(&current), buffer->text))
        ok = error_set(error, ERROR_PROJECT,
                       "%s has changed meanwhile, so nothing is applied; run the command again",
                       buffer->path);
    buffer_release(&current);
    return ok;
}

static bool save(const SourceBuffer *buffer, Error *error) {
    struct stat status;
    if (stat(buffer->path, &status) != 0)
        return error_system(error, "cannot write %s", buffer->path);
    if (!file_replace(buffer->path, buffer->text, strlen(buffer->text), error))
        return false;
    if (chmod(buffer->path, status.st_mode & 0777) != 0)
        return error_system(error, "cannot keep the permissions of %s", buffer->path);
    return true;
}

bool source_buffers_apply(const SourceBuffers *before, const SourceBuffers *after, Error *error) {
    for (int i = 0; i < before->count; i++)
        if (!check_unchanged(&before->items[i], error))
            return false;
    for (int i = 0; i < before->count; i++) {
        if (text_equal(before->items[i].text, after->items[i].text))
            continue;
        if (!save(&after->items[i], error))
            return false;
    }
    return true;
}
