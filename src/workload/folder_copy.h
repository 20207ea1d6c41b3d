// Keeps a copy of the project's folder up to date, for machines that forbid mounts.
#pragma once

#include "util/error.h"

// Makes `to` like `from`, copying only what differs in size or time. Scripts and links that name
// `from`, as libtool's wrappers do, are made to name `to`. It leaves out .git and our own files,
// and refuses a folder of more than 4 GiB or 200,000 files.
bool folder_copy_update(const char *from, const char *to, Error *error);

// Makes the folders above the copy of `from` under `top`, with a link to each of the original's
// neighbours, so that a path such as ../data leads where it did.
bool folder_copy_surround(const char *from, const char *top, Error *error);

// Returns `text` with every path into `from` leading into `to` instead. The caller frees the
// result.
char *folder_copy_redirect(const char *text, const char *from, const char *to);
