// Response files: an argument `@FILE` stands for the arguments written in FILE.
#pragma once

#include "util/text.h"

// Adds `argv` to `expanded`, with its response files read as clang reads them. Returns false if a
// file cannot be read just as the compiler would: it is a pipe, is not UTF-8, or has an empty word,
// which compilers treat differently. Also returns false beyond 4,096 files, a depth of 32, 64 MiB
// or a million words.
bool response_expand(char *const *argv, Strings *expanded);

// Adds the words of a text that is written as a response file is.
void response_split(const char *text, Strings *words);

// If `arguments` are too long for a command line, moves all but the first to the file at `path`.
bool response_shorten(Strings *arguments, const char *path, Error *error);
