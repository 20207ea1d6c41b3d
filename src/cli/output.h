// Checks and writes the files that options such as -o and --csv name.
#pragma once

#include "cli/commands.h"

// Whether the path stands for the standard output.
bool output_is_printed(const char *path);

// Fails if both the option's file and --json would be printed.
bool output_check_alone(const Settings *settings, const char *name, Error *error);

// Finds out before the work whether a file can be written after it.
bool output_check_path(const char *path, Error *error);

// Checks the file that option `name` gives, if the option is present.
bool output_check(const Settings *settings, const char *name, Error *error);

// Writes --csv's file. For `-`, the table takes the place of the invocation's output.
bool output_table(Invocation *invocation, const Buffer *table, Error *error);
