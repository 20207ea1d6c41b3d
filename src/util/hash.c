#include "util/hash.h"

#include "util/file.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

Hash hash_bytes(Hash hash, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, hash);
}

Hash hash_number(Hash hash, uint64_t number) {
    const uint64_t both[] = {hash, number};
    return hash_bytes(0, both, sizeof both);
}

Hash hash_text(Hash hash, const char *text) {
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash_bytes(hash, "", 1);
}

Hash hash_strings(Hash hash, const Strings *list) {
    for (int i = 0; i < list->count; i++)
        hash = hash_text(hash, list->items[i]);
    return hash_number(hash, (uint64_t)list->count);
}

Hash hash_file(const char *path) {
    Mapping content;
    Error ignored;
    if (!file_exists(path) || !file_map(path, &content, &ignored))
        return 0;
    Hash hash = hash_bytes(0, content.data, content.size);
    mapping_release(&content);
    return hash;
}

Hash hash_stamp(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    return hash_bytes(0, facts, sizeof facts);
}

Hash hash_inode(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? hash_number(status.st_dev, status.st_ino) : 0;
}

bool hash_parse(const char *text, Hash *hash) {
    if (strlen(text) != 16 || strspn(text, "0123456789abcdef") != 16)
        return false;
    *hash = strtoull(text, NULL, 16);
    return true;
}

struct IndexSlot {
    Hash key;
    int value;
    bool used;
};

static struct IndexSlot *slot_for(const Index *index, Hash key) {
    size_t at = key % index->capacity;
    while (index->slots[at].used && index->slots[at].key != key)
        at = (at + 1) % index->capacity;
    return &index->slots[at];
}

static void enlarge(Index *index) {
    Index larger = {.capacity = index->capacity * 2 + 61, .count = index->count};
    larger.slots = memory_new(larger.capacity, sizeof *larger.slots);
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].used)
            *slot_for(&larger, index->slots[i].key) = index->slots[i];
    free(index->slots);
    *index = larger;
}

void index_put(Index *index, Hash key, int value) {
    if (index->count * 2 >= index->capacity)
        enlarge(index);
    struct IndexSlot *slot = slot_for(index, key);
    if (!slot->used)
        index->count++;
    *slot = (struct IndexSlot){.key = key, .value = value, .used = true};
}

int index_get(const Index *index, Hash key) {
    if (!index->capacity)
        return -1;
    const struct IndexSlot *slot = slot_for(index, key);
    return slot->used ? slot->value : -1;
}

void index_release(Index *index) {
    free(index->slots);
    *index = (Index){0};
}
