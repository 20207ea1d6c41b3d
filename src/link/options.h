// What a link's options and scripts say of symbols and of files.
#pragma once

#include "elf/image.h"
#include "toolchain/command.h"

// Starts as {0}.
typedef struct {
    Strings wrapped;  // by --wrap
    Strings assigned; // symbols that --defsym or a script gives a value
    Strings words;    // all that may be a symbol's name, sorted
    Strings patterns; // the scripts' words, any of which may select files or sections
} LinkerOptions;

// `scripts` are the call's inputs that are neither objects nor libraries.
void options_read(const CompilerCommand *call, const char *folder, const Strings *scripts,
                  LinkerOptions *options);
void options_release(LinkerOptions *options);

// The pattern by which a script tells this input from others, or NULL. `member` may be NULL.
const char *options_pattern_for(const LinkerOptions *options, const char *path, const char *member,
                                const Image *image);

// The same link with each input and each option of the linker's as an argument of its own.
void options_spell_out(const CompilerCommand *call, const char *folder, CompilerCommand *spelt);
