// Turns the mangled names of C++ into those of the source, for people to read.
#pragma once

// Returns the text with each mangled name in it replaced. The caller frees it.
char *demangle_text(const char *text);
