// Reads a linker's trace, to learn which objects the user's own link took and in which order.
#pragma once

#include "elf/archive.h"
#include "elf/image.h"
#include "elf/trailer.h"
#include "toolchain/command.h"

// This option makes GNU ld, gold, lld and mold print each object and archive member that they take.
#define TRACE_OPTION "-Wl,-t,-t"

typedef struct {
    char *path;                  // of the object, or of its archive
    const ArchiveMember *member; // NULL for an object
    int argument;                // the one that names it; 0 if the compiler or a script added it
    Image image;                 // with its symbols read
    Trailer trailer;             // empty if it has none
    bool in_lto;
} LinkInput;

typedef struct {
    char *path; // as the trace spells it
    char *real; // with all links followed
    Archive archive;
    bool *taken; // for each member
} OpenArchive;

// Starts as {0}.
typedef struct {
    LinkInput *items;
    int count;
    OpenArchive *archives;
    int archive_count;
    Strings files;   // for each argument, the real path of the file that it names, or ""
    Strings scripts; // inputs that are neither objects nor libraries
    char *unread;    // an input whose symbols honecc cannot read, or NULL
} LinkInputs;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_INPUT(name, inputs)                                                                   \
    for (LinkInput *name = (inputs)->items; name && name < (inputs)->items + (inputs)->count;      \
         name++)
// NOLINTEND(bugprone-macro-parentheses)

// `call` must come from options_spell_out(), and runs in `folder`.
void inputs_read(const char *trace, const CompilerCommand *call, const char *folder,
                 LinkInputs *inputs);
void inputs_release(LinkInputs *inputs);

// Whether the argument at `index` names an archive.
bool inputs_is_archive(const LinkInputs *inputs, int index);

// Returns the input's name for a message.
const char *input_name(const LinkInput *input);
