// Where the pointers in memory may lead, for pointers.c. What it knows only ever grows.
//
// A pointer leads to a location: an object, and the offset in it if that is known. So two members
// of one type, such as two vectors, are told apart.
#pragma once

#include "base/deeds.h"
#include "base/hash.h"
#include "base/set.h"

enum { ANY_OFFSET = -1 };

typedef struct {
    int object, offset;
} Location;

typedef struct {
    int offset;
    Tag tag;
    Set targets;
} Cell;

typedef struct {
    int number;
    Storage storage;
    int frame;
    const char *name;
    bool escaped;    // code outside can reach it
    bool is_pointer; // it is a variable that holds one pointer
    Cell *cells;
    int cell_count, location_count;
    Set start; // the location of its first byte
} Object;

// The outside and the null pointer have one location each, numbered as their objects.
typedef struct {
    Object **objects;
    Location *locations;
    int count, location_count;
    Index by_key, locations_by_key;
    bool grown; // since it was last cleared
} Heap;

void heap_init(Heap *heap);
void heap_release(Heap *heap);
// The object of this key, which is made if it is new.
Object *heap_object(Heap *heap, Hash key, Storage storage, int frame, const char *name);
// Adds the object of each location.
void heap_objects_of(const Heap *heap, const Set *locations, Set *objects);

// All sets here hold locations.
void heap_join(Heap *heap, Set *set, const Set *more);
// Adds each location, moved by so many bytes or by ANY_OFFSET. That is no growth of the heap.
void heap_shift(Heap *heap, const Set *locations, long long bytes, Set *result);
void heap_escape(Heap *heap, const Set *locations);
// That is no growth of the heap either.
void heap_load(const Heap *heap, const Set *addresses, Tag tag, Set *result);
void heap_store(Heap *heap, const Set *addresses, Tag tag, const Set *value);
// `size` may be ANY_OFFSET.
void heap_copy(Heap *heap, const Set *to, const Set *from, long long size);
