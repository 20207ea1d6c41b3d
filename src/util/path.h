// Names of files. Every `char *` result is the caller's to free.
#pragma once

#include <stdbool.h>

// `name` itself if it is absolute, else `folder/name`.
char *path_join(const char *folder, const char *name);

// The last part of `path`, pointing into it.
const char *path_base(const char *path);

// The last part's extension with its dot, or the empty end of `path`.
const char *path_extension(const char *path);
char *path_parent(const char *path);

// The absolute path of `name` as seen from `folder`. Links among its folders are followed as far
// as they exist; the last part is kept as it is.
char *path_resolve(const char *folder, const char *name);

// The way from `folder` to `path`, both resolved; it starts with ../ if `path` lies outside.
char *path_relative(const char *folder, const char *path);

// Whether `path` is `folder` or lies below it, both resolved.
bool path_within(const char *folder, const char *path);

// The file that a shell would run for `command`, or NULL.
char *path_find_program(const char *command);

// The working folder, resolved; "." if it has been removed.
char *path_current(void);

// A part of honecc under libexec/, found from the running executable.
char *path_of_part(const char *name);

// A model that comes with honecc, under share/.
char *path_of_model(const char *name);

// A file of the user's under $XDG_DATA_HOME/honecc; NULL if they have no home.
char *path_of_data(const char *name);

// The `honecc` command that belongs to the running executable.
char *path_of_launcher(void);
