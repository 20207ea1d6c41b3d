#include "launcher/depfile.h"

#include "util/file.h"

#include <stdlib.h>
#include <string.h>

enum { DEPFILE_LIMIT = 256 << 20 };

// Make and Ninja agree on no way to spell these.
static const char *const unspeakable = ":;|%=*?[\\\n\t";

static void add_escaped(const char *path, Buffer *text) {
    for (; *path; path++) {
        if (strchr(" #$", *path))
            buffer_add(text, *path == '$' ? "$" : "\\");
        buffer_append(text, path, 1);
    }
}

static size_t first_rule_length(const char *text) {
    size_t length = strcspn(text, "\n");
    while (text[length] && length && text[length - 1] == '\\')
        length += 1 + strcspn(text + length + 1, "\n");
    return length;
}

// The path also becomes a target of its own, as under -MP, so that removing it breaks no build.
static bool rewrite(const char *depfile, const char *path, Error *error) {
    Buffer old = {0}, new = {0};
    bool done = file_read(depfile, DEPFILE_LIMIT, &old, error);
    const char *text = buffer_text(&old);
    size_t length = first_rule_length(text);
    buffer_append(&new, text, length);
    buffer_add(&new, " \\\n ");
    add_escaped(path, &new);
    buffer_format(&new, "%s\n", text + length);
    add_escaped(path, &new);
    buffer_add(&new, ":\n");
    if (done)
        done = file_write(depfile, new.data, new.size, error);
    buffer_release(&new);
    buffer_release(&old);
    return done;
}

bool depfile_add(const CompilerCommand *call, const char *path, Error *error) {
    char *depfile = call_dependency_file(call);
    bool done = true;
    if (depfile && file_exists(depfile) && !file_is_stream(depfile) && !strpbrk(path, unspeakable))
        done = rewrite(depfile, path, error);
    free(depfile);
    return done;
}
