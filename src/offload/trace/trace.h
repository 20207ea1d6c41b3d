// Sums what a program has moved between the host and its devices, by source line and variable.
//
// A trace grows with the number of such lines, however many events there were.
#pragma once

#include "util/hash.h"

typedef enum {
    WASTE_DUPLICATE,
    WASTE_ROUND_TRIP,
    WASTE_REALLOCATION,
    WASTE_UNUSED_COPY,
    WASTE_UNUSED_ALLOCATION,
    WASTE_WHOLE,
    // These two are faults of the program.
    WASTE_ELEMENT,
    WASTE_MISSING_MAP,
    WASTE_COUNT
} WasteKind;

typedef struct {
    long long count, bytes;
    double seconds;
} Totals;

typedef struct {
    char *file; // resolved if it can be; "" if unknown
    int line;
    char *name; // of the variable, without spaces; "" if unknown, and for a kernel
    Totals to, from, across, allocations;
    Totals kernels, builds, waits;
    long long peak;  // only in Trace.sum: the most bytes that one process has had on one device
    long long trips; // the highest trip count of a kernel's loop
    Totals wastes[WASTE_COUNT];
    char *advice[WASTE_COUNT]; // where the source tells more than the kind does; else NULL
} TraceSite;

// Starts as {0}.
typedef struct {
    TraceSite *sites;
    int count;
    Index by_place;
    TraceSite sum;   // without its wastes
    Strings devices; // the types of those that were used
    Strings modules; // the programs and libraries that offloaded
    long long events, fallbacks;
    bool cut_short; // the disk was full
} Trace;

typedef struct {
    const TraceSite *site;
    WasteKind kind;
} Waste;

// Returns the index of this site, which is added if it is new.
int trace_site(Trace *trace, const char *file, int line, const char *name);
// Returns NULL if there is no such site. `name` may hold spaces.
const TraceSite *trace_find(const Trace *trace, const char *file, int line, const char *name);
void trace_release(Trace *trace);

// Returns the totals of the site's copies in all directions.
Totals site_copies(const TraceSite *site);
void totals_add(Totals *totals, Totals more);

// Returns the wastes, which the caller frees: the faults first, then the most expensive.
Waste *trace_wastes(const Trace *trace, int *count);
// Returns the kind's name in JSON, such as "round-trip".
const char *waste_name(WasteKind kind);
bool trace_is_on_host(const Trace *trace);

// Fails if nothing ran on a device, and warns if the trace is incomplete.
bool trace_check(const Trace *trace, const char *command, Error *error);
