// The quick form, `honecc tune a.c b.c`: makes a build command and a workload from a list of files.
#pragma once

#include "project/request.h"

// Makes the build, and unless there is one the workload, for a few source files.
// `flags` and `arguments` are shell text. They and `program` may be NULL.
bool request_from_files(Request *request, const Strings *files, const char *flags,
                        const char *program, const char *arguments, Error *error);
