// The points-to graph: where the pointers that are stored in memory may lead. The graph only grows.
//
// A pointer leads to a location: an object, and the offset in it if that is known. Two members of
// the same type, such as two vectors, are therefore told apart.
#pragma once

#include "ir/effects.h"
#include "util/hash.h"
#include "util/int_set.h"

enum { ANY_OFFSET = -1 };

typedef struct {
    int object, offset;
} PointsToLocation;

// The pointers that have been stored at one offset of an object, through one member.
typedef struct {
    int offset;
    FieldId member;
    IntSet targets;
} PointsToCell;

typedef struct {
    int number;
    Storage storage;
    int frame;
    const char *name;
    bool escaped;    // code outside the program can reach the object
    bool is_pointer; // the object is a variable that holds one pointer
    PointsToCell *cells;
    int cell_count, location_count;
    IntSet start; // the location of its first byte
} PointsToObject;

// The outside and the null pointer have one location each, numbered as their objects.
typedef struct {
    PointsToObject **objects;
    PointsToLocation *locations;
    int count, location_count;
    Index by_key, locations_by_key;
    bool grown; // some set has grown since the solver last cleared this
} PointsToGraph;

void points_to_init(PointsToGraph *graph);
void points_to_release(PointsToGraph *graph);
// Returns the object with this key, and makes it if the key is new.
PointsToObject *points_to_object(PointsToGraph *graph, Hash key, Storage storage, int frame,
                                 const char *name);
// Adds the object of each location.
void points_to_objects_of(const PointsToGraph *graph, const IntSet *locations, IntSet *objects);

// All sets here hold locations.
void points_to_join(PointsToGraph *graph, IntSet *set, const IntSet *more);
// Adds each location, moved by `bytes`, which may be ANY_OFFSET. Does not set `grown`.
void points_to_shift(PointsToGraph *graph, const IntSet *locations, long long bytes,
                     IntSet *result);
void points_to_escape(PointsToGraph *graph, const IntSet *locations);
// Adds what a load from the addresses may return. Does not set `grown`.
void points_to_load(const PointsToGraph *graph, const IntSet *addresses, FieldId member,
                    IntSet *result);
void points_to_store(PointsToGraph *graph, const IntSet *addresses, FieldId member,
                     const IntSet *value);
// `size` may be ANY_OFFSET.
void points_to_copy(PointsToGraph *graph, const IntSet *to, const IntSet *from, long long size);
