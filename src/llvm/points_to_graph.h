// Where the pointers in memory may lead, for points_to.c. What it knows only ever grows.
//
// A pointer leads to a location: an object, and the offset in it if that is known. So two members
// of one type, such as two vectors, are told apart.
#pragma once

#include "ir/effects.h"
#include "util/hash.h"
#include "util/int_set.h"

enum { ANY_OFFSET = -1 };

typedef struct {
    int object, offset;
} Location;

typedef struct {
    int offset;
    FieldId tag;
    IntSet targets;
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
    IntSet start; // the location of its first byte
} Object;

// The outside and the null pointer have one location each, numbered as their objects.
typedef struct {
    Object **objects;
    Location *locations;
    int count, location_count;
    Index by_key, locations_by_key;
    bool grown; // since it was last cleared
} PointsToGraph;

void points_to_init(PointsToGraph *heap);
void points_to_release(PointsToGraph *heap);
// The object of this key, which is made if it is new.
Object *points_to_object(PointsToGraph *heap, Hash key, Storage storage, int frame,
                         const char *name);
// Adds the object of each location.
void points_to_objects_of(const PointsToGraph *heap, const IntSet *locations, IntSet *objects);

// All sets here hold locations.
void points_to_join(PointsToGraph *heap, IntSet *set, const IntSet *more);
// Adds each location, moved by so many bytes or by ANY_OFFSET. That is no growth of the heap.
void points_to_shift(PointsToGraph *heap, const IntSet *locations, long long bytes, IntSet *result);
void points_to_escape(PointsToGraph *heap, const IntSet *locations);
// That is no growth of the heap either.
void points_to_load(const PointsToGraph *heap, const IntSet *addresses, FieldId tag,
                    IntSet *result);
void points_to_store(PointsToGraph *heap, const IntSet *addresses, FieldId tag,
                     const IntSet *value);
// `size` may be ANY_OFFSET.
void points_to_copy(PointsToGraph *heap, const IntSet *to, const IntSet *from, long long size);
