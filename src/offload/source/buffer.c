#include "offload/source/buffer.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void add_lines(SourceBuffer *draft, const char *text, size_t length, int origin,
                      bool counting) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\n')
            *APPEND(draft->origins, draft->line_count) = counting ? origin++ : origin;
}

void source_buffers_add(SourceBuffers *buffers, const char *path, const char *text) {
    SourceBuffer *draft = APPEND(buffers->items, buffers->count);
    *draft = (SourceBuffer){text_copy(path), text_copy(text)};
    add_lines(draft, text, strlen(text), 1, true);
}

int source_buffer_origin(const SourceBuffer *draft, int line) {
    return line >= 1 && line <= draft->line_count ? draft->origins[line - 1] : line;
}

int source_buffer_origin_at(const SourceBuffer *draft, int offset) {
    int line = 1;
    for (int i = 0; i < offset; i++)
        line += draft->text[i] == '\n';
    return source_buffer_origin(draft, line);
}

// The edit that follows `last`, or NULL.
static const SourceEdit *next_edit(const Change *change, int source, const SourceEdit *last) {
    const SourceEdit *next = NULL;
    for (const SourceEdit *edit = change->edits; edit < change->edits + change->count; edit++)
        if (edit->source == source &&
            (!last || edit->start > last->start || (edit->start == last->start && edit > last)) &&
            (!next || edit->start < next->start))
            next = edit;
    return next;
}

static SourceBuffer edited(const SourceBuffer *old, const Change *change, int source) {
    SourceBuffer draft = {text_copy(old->path)};
    Buffer text = {0};
    int at = 0, line = 1;
    for (const SourceEdit *edit = next_edit(change, source, NULL);;
         edit = next_edit(change, source, edit)) {
        int start = edit ? edit->start : (int)strlen(old->text), end = edit ? edit->end : start;
        buffer_append(&text, old->text + at, (size_t)(start > at ? start - at : 0));
        for (; at < end; at++) {
            if (old->text[at] == '\n' && at < start)
                *APPEND(draft.origins, draft.line_count) = source_buffer_origin(old, line);
            line += old->text[at] == '\n';
        }
        if (!edit)
            break;
        buffer_add(&text, edit->text);
        add_lines(&draft, edit->text, strlen(edit->text), source_buffer_origin(old, line), false);
    }
    draft.text = buffer_take(&text);
    return draft;
}

SourceBuffers source_buffers_change(const SourceBuffers *buffers, const Change *change) {
    SourceBuffers changed = {0};
    for (int i = 0; i < buffers->count; i++)
        *APPEND(changed.items, changed.count) = edited(&buffers->items[i], change, i);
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

static bool diff_one(const SourceBuffer *before, const SourceBuffer *after, const char *root,
                     const char *scratch, Buffer *diff, Error *error) {
    char *name = path_relative(root, before->path),
         *files[] = {path_join(scratch, "before"), path_join(scratch, "after")};
    // A tab ends a name that has spaces.
    const char *end = strchr(name, ' ') ? "\t" : "";
    char *labels[] = {text_format("--label=a/%s%s", name, end),
                      text_format("--label=b/%s%s", name, end)};
    Outcome outcome;
    bool done = file_write(files[0], before->text, strlen(before->text), error) &&
                file_write(files[1], after->text, strlen(after->text), error) &&
                process_capture(&(Job){(char *const[]){"diff", "-u", "--text", labels[0], labels[1],
                                                       files[0], files[1], NULL}},
                                &outcome, diff, error) &&
                (outcome.status == 1 ||
                 error_set(error, ERROR_MACHINE, "diff fails; see that diffutils is installed"));
    for (int i = 0; i < 2; i++) {
        free(files[i]);
        free(labels[i]);
    }
    free(name);
    return done;
}

bool source_buffers_diff(const SourceBuffers *before, const SourceBuffers *after, const char *root,
                         const char *scratch, Buffer *diff, Error *error) {
    for (int i = 0; i < before->count; i++)
        if (!text_equal(before->items[i].text, after->items[i].text) &&
            !diff_one(&before->items[i], &after->items[i], root, scratch, diff, error))
            return false;
    return true;
}

bool source_buffers_apply(const SourceBuffers *before, const SourceBuffers *after, Error *error) {
    for (const SourceBuffer *draft = before->items; draft < before->items + before->count;
         draft++) {
        Buffer now = {0};
        bool same =
            file_read(draft->path, SOURCE_LIMIT, &now, error) &&
            (text_equal(buffer_text(&now), draft->text) ||
             error_set(error, ERROR_PROJECT,
                       "%s has changed meanwhile, so nothing is applied; run the command again",
                       draft->path));
        buffer_release(&now);
        if (!same)
            return false;
    }
    for (int i = 0; i < before->count; i++) {
        const SourceBuffer *draft = &after->items[i];
        struct stat status;
        if (text_equal(before->items[i].text, draft->text))
            continue;
        if (stat(draft->path, &status) != 0)
            return error_system(error, "cannot write %s", draft->path);
        if (!file_replace(draft->path, draft->text, strlen(draft->text), error))
            return false;
        if (chmod(draft->path, status.st_mode & 0777) != 0)
            return error_system(error, "cannot keep the permissions of %s", draft->path);
    }
    return true;
}
