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
        char *other = settings_get(settings, *option)
                          ? path_resolve(here, settings_get(settings, *option))
                          : NULL;
        count += text_equal(other, path);
        free(other);
    }
    free(path);
    free(here);
    return count > 1;
}

static bool refuse(const char *path, const char *obstacle, Error *error) {
    return error_set(error, ERROR_USAGE, "cannot write %s: %s; name another file", path, obstacle);
}

bool output_check_path(const char *path, Error *error) {
    if (file_is_stream(path))
        return true;
    char *folder = path_parent(path);
    const char *obstacle = folder_exists(path) || text_ends(path, "/") ? "it is a folder"
                           : bitcode_language(path)                    ? "it is named like a source"
                           : !folder_exists(folder)                    ? "its folder does not exist"
                           : access(folder, W_OK) != 0                 ? "its folder is read-only"
                                                                       : NULL;
    free(folder);
    return !obstacle || refuse(path, obstacle, error);
}

bool output_check_alone(const Settings *settings, const char *name, Error *error) {
    const char *path = settings_get(settings, name);
    return !output_is_printed(path) || !settings_is_on(settings, "json") ||
           error_set(error, ERROR_USAGE, "--json and --%s %s would both print; give --%s a file",
                     name, path, name);
}

// A table may be printed, and it and a timeline may flow into a pipe. A model is read again.
bool output_check(const Settings *settings, const char *name, Error *error) {
    const char *path = settings_get(settings, name);
    bool is_table = text_equal(name, "csv");
    if (!path)
        return true;
    if (!output_check_alone(settings, name, error))
        return false;
    if (output_is_printed(path) || file_is_stream(path))
        return is_table || (text_equal(name, "timeline") && file_is_stream(path)) ||
               refuse(path, "it is no regular file", error);
    return is_named_twice(settings, name) ? refuse(path, "another option names it too", error)
                                          : output_check_path(path, error);
}

bool output_table(Invocation *invocation, const Buffer *table, Error *error) {
    const char *path = settings_get(&invocation->settings, "csv");
    if (path && !output_is_printed(path))
        return file_replace(path, buffer_text(table), table->size, error);
    if (path) {
        buffer_release(&invocation->output);
        buffer_add(&invocation->output, buffer_text(table));
    }
    return true;
}
