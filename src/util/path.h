// Builds and takes apart paths, and finds honecc's own files. The caller frees every `char *`.
#pragma once

#include <stdbool.h>

// Returns `name` if it is absolute, and otherwise `folder/name`.
char *path_join(const char *folder, const char *name);

// Returns the last component, as a pointer into `path`.
const char *path_base(const char *path);

// Returns the last component's extension with its dot, or the empty end of `path`.
const char *path_extension(const char *path);
char *path_parent(const char *path);

// Returns the absolute path of `name` as seen from `folder`. Links among the folders are followed
// as far as they exist; the last component is kept as it is.
char *path_resolve(const char *folder, const char *name);

// Returns `path` relative to `folder`; both must be resolved. The result starts with ../ if `path`
// lies outside.
char *path_relative(const char *folder, const char *path);

// Whether `path` is `folder` or lies below it. Both must be resolved.
bool path_within(const char *folder, const char *path);

// Returns the file that a shell would run for `command`, or NULL.
char *path_find_program(const char *command);

// Returns the resolved working folder, or "." if that has been removed.
char *path_current(void);

// Returns the path of a helper program or library under libexec/, found from the running
// executable.
char *path_of_helper(const char *name);

// Returns the path of a file that comes with honecc, under share/.
char *path_of_shared(const char *name);

// Returns the path of a model that comes with honecc, under share/.
char *path_of_model(const char *name);

// Returns the path of a file under $XDG_DATA_HOME/honecc, or NULL if the user has no home.
char *path_of_data(const char *name);

// Returns the path of a file under $XDG_CACHE_HOME/honecc, or NULL if the user has no home.
char *path_of_cache(const char *name);

// Returns the path of the `honecc` command that belongs to the running executable.
char *path_of_launcher(void);
