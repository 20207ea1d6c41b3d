// Runs the user's own link, and reads what it took and what it made. The rest of this folder
// repeats that link with some objects replaced.
#pragma once

#include "compile/invoke.h"
#include "link/inputs.h"
#include "link/options.h"

typedef struct {
    const ToolInvocation *task;
    const char *folder;
    CompilerCommand call; // as options_spell_out() gives it
    LinkInputs inputs;
    LinkerOptions options;
    Image output; // with its symbols read
    bool library;
    ImageSymbol *exports;
    int export_count;
    Index export_by_name;
    Strings interposable; // of a library; see symbols_list_interposable
} Resolution;

// Runs the link, which writes the call's own output. `resolution` must be released whatever
// happens.
bool resolution_take(const ToolInvocation *task, Resolution *resolution, Error *error);
void resolution_release(Resolution *resolution);

// Returns the symbol that the user's link exports under this name, or NULL.
const ImageSymbol *resolution_export(const Resolution *resolution, const char *name);

// Excludes an input from LTO and records the reason, unless the input is already outside LTO.
PRINTF_LIKE(3)
void resolution_exclude(const Resolution *resolution, LinkInput *input, const char *format, ...);

// Excludes the inputs that define a symbol with this stem (see symbol_stem). Returns whether there
// were any.
bool resolution_exclude_definers(const Resolution *resolution, const char *stem,
                                 const char *reason);

bool resolution_has_lto(const Resolution *resolution);
