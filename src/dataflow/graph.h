// The control-flow graph of a whole program, with each call inlined. The graph has a point for each
// operation on memory or on the device. A point is known by its index, and 0 means none.
//
// `main` is one root. A function that is recursive, or that outside code may call, is another root,
// and a call of such a function is a single point with a summary.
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
    POINT_CALL,  // of code that is not inlined
    POINT_ITEM,  // a list item of a directive
    POINT_BEGIN, // of a directive, after its items
    POINT_END,
    POINT_NONLOCAL, // the default device may change, or omitted code may jump
    POINT_HAZARD,   // omitted code may use the objects at any time
    POINT_RETURN,   // from a root
    POINT_EXIT,     // from the program
} PointKind;

// The objects that a root and its callees may use, write and map.
typedef struct {
    IntSet touched, written, mapped;
} CallSummary;

typedef struct {
    PointKind kind;
    int *successors, *predecessors;
    int successor_count, predecessor_count;
    const IntSet *objects; // never NULL
    FieldId member;
    int address, size, value;   // terms
    int source;                 // for the write of a memcpy, the point that reads
    const CallSummary *summary; // for a call
    int probe;
    int *items, item_count; // for a POINT_BEGIN
    int partner;  // for a POINT_BEGIN, its POINT_END; for an end or an item, its POINT_BEGIN
    bool omitted; // the point is not in the code that the user has compiled
    bool certain; // an allocation cannot fail; a free frees every instance of its objects
    int root;
    int file, line;
    const char *name; // of the callee

    // graph_finish fills these in.
    int order;         // in reverse postorder, from 1; 0 if the point is unreachable
    int kernel;        // the POINT_BEGIN of the enclosing kernel
    int construct_end; // the POINT_END of the outermost enclosing kernel or host construct
    bool threaded;     // the point is in such a construct, so several threads may run it
    bool deferred;     // that construct may still run when the code after it does
    bool maps_later;   // a directive that maps may follow
    bool goes_on;      // such a directive or the root's return may follow, not just an exit
} ProgramPoint;

typedef struct {
    int entry;
    bool is_main;
} GraphRoot;

typedef struct {
    Storage storage;
    bool escaped, is_mapped;
    IntSet points; // whose `objects` list this one
} GraphObject;

typedef struct {
    ProgramPoint *points;
    GraphRoot *roots;
    GraphObject *objects;
    CallSummary *summaries;
    int count, root_count, object_count, summary_count;
    Terms terms;
    Index incoming; // maps a phi and a predecessor to the term that comes from there
    Strings files;
    Probe *probes;
    int probe_count;
    IntSet nonlocals, returns; // every POINT_NONLOCAL and POINT_RETURN that is reachable
    // Scratch for searches: a point is visited if it has the latest stamp.
    int *stamps, stamp;
} Graph;

void graph_init(Graph *graph, Probe *probes, int probe_count);
int graph_add(Graph *graph, ProgramPoint point);
// Adds an edge, unless either point is 0.
void graph_link(Graph *graph, int from, int to);
// Works out the predecessors and the derived fields, once all points and objects have been added.
void graph_finish(Graph *graph);
void graph_release(Graph *graph);

// Returns the key of two numbers in an Index.
Hash graph_pair(int a, int b);
// Returns the probe of an item, or of a directive's beginning or end.
Probe *graph_probe(const Graph *graph, int point);
// Whether the set may hold the object. OBJECT_OUTSIDE stands for every escaped object.
bool graph_includes(const Graph *graph, const IntSet *objects, int object);
// Whether the sets may have an object in common.
bool graph_meet(const Graph *graph, const IntSet *a, const IntSet *b);
// Adds each point whose objects may include this one.
void graph_points_on(const Graph *graph, int object, IntSet *points);
