// The user's own link, run and read: what it took, and what it made. The rest of this folder
// repeats it with some objects replaced.
#pragma once

#include "compile/invoke.h"
#include "link/inputs.h"
#include "link/options.h"

typedef struct {
    const ToolInvocation *task;
    const char *folder;
    CompilerCommand call; // spelt out
    LinkInputs inputs;
    LinkerOptions options;
    Image output; // with its symbols read
    bool library;
    ImageSymbol *exports;
    int export_count;
    Index export_by_name;
    Strings interposable; // of a library; see symbols_list_interposable
} Resolution;

// Links to the call's own output. `resolution` must be released whatever happens.
bool resolution_take(const ToolInvocation *task, Resolution *resolution, Error *error);
void resolution_release(Resolution *resolution);

const ImageSymbol *resolution_export(const Resolution *resolution, const char *name); // or NULL

// Keeps an input out of LTO, and says why.
PRINTF_LIKE(3)
void resolution_exclude(const Resolution *resolution, LinkInput *input, const char *format, ...);

// Keeps out the inputs that define a symbol, by its stem. Gives whether there were any.
bool resolution_exclude_definers(const Resolution *resolution, const char *stem,
                                 const char *reason);

bool resolution_has_lto(const Resolution *resolution);
