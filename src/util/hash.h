// 64-bit content hashes (xxHash), and a table keyed by them. They tell files and commands apart;
// they are no defence against an adversary.
#pragma once

#include "util/error.h"
#include "util/text.h"

#include <inttypes.h>

typedef uint64_t Hash;

#define HASH_FORMAT "%016" PRIx64

// Each takes the hash so far, 0 to begin with.
Hash hash_bytes(Hash hash, const void *bytes, size_t size);
Hash hash_number(Hash hash, uint64_t number);
Hash hash_text(Hash hash, const char *text); // NULL counts as ""
Hash hash_strings(Hash hash, const Strings *list);

// The hash of a regular file's content; 0 if it is none or cannot be read.
Hash hash_file(const char *path);

// The hash of a file's identity, size and times, which changes whenever it is written; 0 if it
// does not exist.
Hash hash_stamp(const char *path);

// The same for every path to one file or folder, whatever it holds; 0 if it does not exist.
Hash hash_inode(const char *path);

// Reads exactly what HASH_FORMAT writes.
bool hash_parse(const char *text, Hash *hash);

// Finds an index into the caller's own array by a hash. Starts as {0}.
typedef struct {
    struct IndexSlot *slots;
    size_t capacity, count;
} Index;

void index_put(Index *index, Hash key, int value);
int index_get(const Index *index, Hash key); // -1 if absent
void index_release(Index *index);
