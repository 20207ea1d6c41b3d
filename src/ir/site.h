// A site is a function, a loop or a call. honecc-passes prints a line for each site, and this
// module reads those listings back.
#pragma once

#include "util/hash.h"

#define FUNCTION_SITE "function"

typedef struct {
    Hash checksum; // of its function's file, symbol and control flow, as the front end made it
    char *file, *symbol; // of that function
    char *name;          // FUNCTION_SITE, "loop.2", "call.7"
    char *target;        // a function's symbol as it is now, a call's callee; "-" for a loop
    char *place;         // "vm.c:120", or "-"
    Hash partition;      // its partition, by a function's checksum; 0 for the main partition
    double work;         // instructions run in a function or loop, by the profile
    double calls;        // of a function, or made by a call; a loop's entries
    double iterations;   // of a loop, in all
    int size;            // in instructions; for a call, the callee's, or 0 if its body is elsewhere
    int arguments, constants; // of a call, and how many of them are constant
    bool kept;                // a function that is exported, or whose address is taken
    bool outer;               // a loop with another inside
} Site;

// Starts as {0}.
typedef struct {
    Site *items;
    int count;
} Sites;

// Identifies the copies of a site that lie in one partition.
Hash site_key(Hash partition, Hash checksum, const char *name);

// Adds nothing if a text is empty, or holds a tab or a line break.
void site_print(const Site *site, Buffer *listing);
void site_release(Site *site);

void sites_parse(const char *listing, Sites *sites);
void sites_release(Sites *sites);
