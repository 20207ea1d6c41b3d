// Writes the part of a recipe that plain flags can say, so that a build needs no honecc. The flags
// are built, checked and measured before they are written.
#pragma once

#include "launcher/plain_flags.h"
#include "project/project.h"

// Starts as {0}.
typedef struct {
    Result recipe; // under the launcher
    Result plain;  // with the flags; the folder is written only if its verdict is good
    PlainFlags flags;
    bool ignores_makefile; // the build runs make, whose rules do not take the exported variables
} Export;

// Fails unless the folder is absent, empty or an earlier export.
bool export_check_folder(const char *folder, Error *error);

// `folder` is an absolute path.
bool export_build(Project *project, Request *request, const char *folder, Export *export,
                  Error *error);
void export_release(Export *export);

// Returns the share of the recipe's gain that the flags keep, or 0 if the recipe has none.
double export_share_kept(const Export *export);
