#include "util/path.h"

#include "util/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name) {
    if (name[0] == '/')
        return text_copy(name);
    return text_format("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot : path + strlen(path);
}

char *path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return text_copy(".");
    return text_slice(path, slash == path ? 1 : (size_t)(slash - path));
}

static char *descend(const char *folder, const char *component, bool follow) {
    if (text_equal(component, "."))
        return text_copy(folder);
    if (text_equal(component, ".."))
        return path_parent(folder);
    char *joined = path_join(folder, component);
    char *real = follow ? realpath(joined, NULL) : NULL;
    if (!real)
        return joined;
    free(joined);
    return real;
}

char *path_resolve(const char *folder, const char *name) {
    char *whole = path_join(folder, name);
    Strings components = {0};
    strings_split(&components, whole, "/");
    char *resolved = text_copy("/");
    for (int i = 0; i < components.count; i++) {
        char *deeper = descend(resolved, components.items[i], i + 1 < components.count);
        free(resolved);
        resolved = deeper;
    }
    strings_release(&components);
    free(whole);
    return resolved;
}

char *path_relative(const char *folder, const char *path) {
    Strings from = {0}, to = {0};
    strings_split(&from, folder, "/");
    strings_split(&to, path, "/");
    int shared = 0;
    while (shared < from.count && shared < to.count &&
           text_equal(from.items[shared], to.items[shared]))
        shared++;
    Buffer relative = {0};
    for (int i = shared; i < from.count; i++)
        buffer_add(&relative, relative.size ? "/.." : "..");
    for (int i = shared; i < to.count; i++)
        buffer_format(&relative, "%s%s", relative.size ? "/" : "", to.items[i]);
    if (!relative.size)
        buffer_add(&relative, ".");
    strings_release(&from);
    strings_release(&to);
    return buffer_take(&relative);
}

bool path_within(const char *folder, const char *path) {
    size_t length = text_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *path_find_program(const char *command) {
    if (strchr(command, '/'))
        return is_program(command) ? text_copy(command) : NULL;
    const char *search = getenv("PATH");
    char *folders = text_copy(search ? search : "/usr/bin:/bin");
    char *found = NULL;
    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        char *path = path_join(*folder ? folder : ".", command);
        if (is_program(path))
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}

char *path_current(void) {
    char *folder = getcwd(NULL, 0);
    return folder ? folder : text_copy(".");
}

// Executables lie in PREFIX/bin or in PREFIX/libexec/honecc, in a build tree as when installed.
static char *under_prefix(const char *folder, const char *name) {
    char *self = realpath("/proc/self/exe", NULL);
    char *home = path_parent(self ? self : ".");
    char *relative =
        text_format("%s/%s/%s", text_ends(home, "/libexec/honecc") ? "../.." : "..", folder, name);
    char *path = path_resolve(home, relative);
    free(relative);
    free(home);
    free(self);
    return path;
}

char *path_of_helper(const char *name) {
    return under_prefix("libexec/honecc", name);
}

char *path_of_shared(const char *name) {
    return under_prefix("share/honecc", name);
}

char *path_of_model(const char *name) {
    return under_prefix("share/honecc/models", name);
}

char *path_of_cache(const char *name) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return text_format("%s/honecc/%s", cache, name);
    if (home && access(home, X_OK) == 0)
        return text_format("%s/.cache/honecc/%s", home, name);
    return NULL;
}

char *path_of_launcher(void) {
    return under_prefix("bin", "honecc");
}

char *path_of_data(const char *name) {
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && *data == '/')
        return text_format("%s/honecc/%s", data, name);
    if (home && *home == '/')
        return text_format("%s/.local/share/honecc/%s", home, name);
    return NULL;
}
