// Reads what a link's options and linker scripts say about symbols and files.
#pragma once

#include "elf/image.h"
#include "toolchain/command.h"

// Starts as {0}.
typedef struct {
    Strings wrapped;  // by --wrap
    Strings assigned; // symbols that --defsym or a script gives a value
    Strings words;    // every word that may be a symbol's name, sorted
    Strings patterns; // the scripts' words, any of which may select files or sections
} LinkerOptions;

// `scripts` are the call's inputs that are neither objects nor libraries.
void options_read(const CompilerCommand *call, const char *folder, const Strings *scripts,
                  LinkerOptions *options);
void options_release(LinkerOptions *options);

// Returns the pattern by which a script singles out this input or one of its sections, or NULL.
// `member` may be NULL.
const char *options_pattern_for(const LinkerOptions *options, const char *path, const char *member,
                                const Image *image);

// Makes `spelt` the same link, with each input and each linker option as a separate argument.
void options_spell_out(const CompilerCommand *call, const char *folder, CompilerCommand *spelt);
