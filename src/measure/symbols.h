// Lists the functions that an ELF file defines, from its symbol table.
#pragma once

#include "util/file.h"

#include <stdint.h>

typedef struct {
    char *name;
    uint64_t offset, size; // in the file
} Symbol;

typedef struct {
    Symbol *items; // by offset
    int count;
} Symbols;

// A file that is stripped, unreadable or not ELF has no symbols.
void symbols_read(const char *path, Symbols *symbols);
// Lists only the global functions. A stripped file still has those that it exports.
void symbols_read_global(const char *path, Symbols *symbols);
void symbols_release(Symbols *symbols);

// Adds the names that an object leaves for the link to find.
void symbols_add_needed(const char *path, Strings *names);

// Returns the index of the function at this offset in the file, or -1.
int symbols_at(const Symbols *symbols, uint64_t offset);
