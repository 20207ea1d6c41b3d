// 64-bit content hashes (xxHash), and a table keyed by them. They tell files and commands apart;
// they are no defence against an adversary.
#pragma once

#include "util/error.h"
#include "util/text.h"

#include <inttypes.h>

typedef uint64_t Hash;

#define HASH_FORMAT "%016" PRIx64

// These functions extend `hash` with more data. Start with a hash of 0.
Hash hash_bytes(Hash hash, const void *bytes, size_t size);
Hash hash_number(Hash hash, uint64_t number);
Hash hash_text(Hash hash, const char *text); // NULL counts as ""
Hash hash_strings(Hash hash, const Strings *list);

// Hashes a regular file's content. Returns 0 for anything else, or if the file cannot be read.
Hash hash_file(const char *path);

// Hashes a file's inode, size and times, which change with every write. Returns 0 if it is missing.
Hash hash_stamp(const char *path);

// Hashes a file's or folder's device and inode, which are the same by every path to it. Returns 0
// if it is missing.
Hash hash_inode(const char *path);

// Reads exactly what HASH_FORMAT writes.
bool hash_parse(const char *text, Hash *hash);

// A hash table that maps a hash to an index into the caller's own array. It starts as {0}.
typedef struct {
    struct IndexSlot *slots;
    size_t capacity, count;
} Index;

void index_put(Index *index, Hash key, int value);
int index_get(const Index *index, Hash key); // -1 if absent
void index_release(Index *index);
