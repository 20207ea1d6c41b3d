// Where the pointers in memory may lead, for deeds.c. What it knows only ever grows.
#pragma once

#include "base/deeds.h"
#include "base/hash.h"
#include "base/set.h"

typedef struct {
    Tag tag;
    Set targets;
} Cell;

typedef struct {
    Storage storage;
    int frame;
    const char *name;
    bool escaped; // code outside can reach it
    Cell *cells;
    int cell_count;
    Set itself;
} Object;

typedef struct {
    Object **objects;
    int count;
    Index by_key;
    bool grown; // since it was last cleared
} Heap;

void heap_init(Heap *heap);
void heap_release(Heap *heap);
// The object of this key, which is made if it is new.
Object *heap_object(Heap *heap, Hash key, Storage storage, int frame, const char *name);

void heap_join(Heap *heap, Set *set, const Set *more);
void heap_escape(Heap *heap, const Set *objects);
void heap_load(Heap *heap, const Set *addresses, Tag tag, Set *result);
void heap_store(Heap *heap, const Set *addresses, Tag tag, const Set *value);
void heap_copy(Heap *heap, const Set *to, const Set *from);
