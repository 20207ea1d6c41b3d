// Writes the flags of an export for make, CMake and Meson, from the templates in packaging/.
#pragma once

#include "launcher/plain_flags.h"
#include "project/builder.h"

#define MAKE_FILE "honecc.mk"
#define CMAKE_FILE "honecc.cmake"
#define MESON_FILE "honecc-meson.ini"

// Writes into `folder` the files that will be used in `destination`.
bool export_write_files(const Builder *builder, const PlainFlags *flags, const char *folder,
                        const char *destination, Error *error);
