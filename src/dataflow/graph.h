// A whole program's flow of control, with each call inlined. It has a point for each thing that
// bears on memory or on the device. A point is its index, and 0 is none.
//
// `main` is one root. A function that is recursive, or that code outside may call, is another, and
// a call of it is a single point.
#pragma once

#include "dataflow/terms.h"
#include "ir/effects.h"
#include "ir/probes.h"

typedef enum {
    POINT_LABEL,  // only these have several predecessors
    POINT_BRANCH, // to the first successor if `value` is not 0, else to the second
    POINT_READ,
    POINT_WRITE,
    POINT_FREE,
    POINT_ALLOCATE,
    POINT_CALL, // of code that is not inlined
    POINT_ITEM,
    POINT_BEGIN, // of a directive, after its items
    POINT_END,
    POINT_NONLOCAL, // the default device may change, or omitted code may jump
    POINT_HAZARD,
    POINT_RETURN, // from a root
    POINT_EXIT,   // from the program
} PointKind;

// The objects of all that a root does.
typedef struct {
    IntSet touched, written, mapped;
} Summary;

typedef struct {
    PointKind kind;
    int *successors, *predecessors;
    int successor_count, predecessor_count;
    const IntSet *objects; // never NULL
    FieldId tag;
    int address, size, value; // terms
    int source;               // of a write that copies: the point that reads
    const Summary *summary;   // of a call
    int probe;
    int *items, item_count; // of a directive's beginning
    int partner;            // its end; an end's or an item's beginning
    bool omitted;           // it is not in the code that the user has compiled
    bool certain;           // an allocation cannot fail; a free is of every instance of its objects
    int root;
    int file, line;
    const char *name; // of what it calls

    // graph_finish fills these in.
    int order;  // in reverse postorder, from 1; 0 if it is never reached
    int kernel; // the beginning of the one that it is in
    int fence;  // the end of the outermost kernel or host construct that it is in
    bool threaded, deferred;
    bool maps_later, goes_on; // a directive may follow it; that, or the root's return
} ProgramPoint;

typedef struct {
    int entry;
    bool is_main;
} Root;

typedef struct {
    Storage storage;
    bool escaped, is_mapped;
    IntSet points; // that name it
} GraphObject;

typedef struct {
    ProgramPoint *points;
    Root *roots;
    GraphObject *objects;
    Summary *summaries;
    int count, root_count, object_count, summary_count;
    Terms terms;
    Index incoming; // by a phi and a predecessor: the term that comes from there
    Strings files;
    Probe *probes;
    int probe_count;
    IntSet nonlocals, ends; // all such points; `ends` are the returns
    // Scratch for searches: a point is visited if it has the latest stamp.
    int *stamps, stamp;
} Graph;

void graph_init(Graph *graph, Probe *probes, int probe_count);
int graph_add(Graph *graph, ProgramPoint point);
// Does nothing if either is none.
void graph_link(Graph *graph, int from, int to);
// For when all points and objects are there.
void graph_finish(Graph *graph);
void graph_release(Graph *graph);

Hash graph_pair(int a, int b);
// The probe of an item, or of a directive's beginning or end.
Probe *graph_probe(const Graph *graph, int point);
// Whether the set may hold the object. The outside stands for each that has escaped.
bool graph_includes(const Graph *graph, const IntSet *objects, int object);
bool graph_meet(const Graph *graph, const IntSet *a, const IntSet *b);
// Adds each point whose objects may include this one.
void graph_points_on(const Graph *graph, int object, IntSet *points);
