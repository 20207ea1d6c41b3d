#include "cli/output.h"

#include "policy/bitcode.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <unistd.h>

bool output_is_printed(const char *path) {
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

static bool is_named_twice(const Settings *settings, const char *name) {
    static const char *const options[] = {"out", "csv", "model", "vocabulary", NULL};
    char *here = path_current(), *path = path_resolve(here, settings_get(settings, name));
    int count = 0;
    for (const char *const *option = options; *option; option++) {
        const char *text = settings_get(settings, *option);
        if (!text)
            continue;
        char *other = path_resolve(here, text);
        if (text_equal(other, path))
            count++;
        free(other);
    }
    free(path);
    free(here);
    return count > 1;
}

static bool refuse(const char *path, const char *reason, Error *error) {
    return error_set(error, ERROR_USAGE, "cannot write %s: %s; name another file", path, reason);
}

bool output_check_path(const char *path, Error *error) {
    if (file_is_stream(path))
        return true;
    if (folder_exists(path) || text_ends(path, "/"))
        return refuse(path, "it is a folder", error);
    if (bitcode_language(path))
        return refuse(path, "it is named like a source", error);
    char *folder = path_parent(path);
    bool exists = folder_exists(folder);
    bool writable = access(folder, W_OK) == 0;
    free(folder);
    if (!exists)
        return refuse(path, "its folder does not exist", error);
    if (!writable)
        return refuse(path, "its folder is read-only", error);
    return true;
}

bool output_check_alone(const Settings *settings, const char *name, Error *error) {
    const char *path = settings_get(settings, name);
    if (output_is_printed(path) && settings_is_on(settings, "json"))
        return error_set(error, ERROR_USAGE,
                         "--json and --%s %s would both print; give --%s a file", name, path, name);
    return true;
}

// A table may be printed, and a table or a timeline may go into a stream. A model must be a regular
// file, since it is read again.
bool output_check(const Settings *settings, const char *name, Error *error) {
    const char *path = settings_get(settings, name);
    if (!path)
        return true;
    if (!output_check_alone(settings, name, error))
        return false;
    if (output_is_printed(path) || file_is_stream(path)) {
        if (text_equal(name, "csv") || (text_equal(name, "timeline") && file_is_stream(path)))
            return true;
        return refuse(path, "it is not a regular file", error);
    }
    if (is_named_twice(settings, name))
        return refuse(path, "another option names it too", error);
    return output_check_path(path, error);
}

bool output_table(Invocation *invocation, const Buffer *table, Error *error) {
    const char *path = settings_get(&invocation->settings, "csv");
    if (!path)
        return true;
    if (!output_is_printed(path))
        return file_replace(path, buffer_text(table), table->size, error);
    buffer_release(&invocation->output);
    buffer_add(&invocation->output, buffer_text(table));
    return true;
}
