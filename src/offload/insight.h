// All that a program may do to memory, on any path, tied to its sources and directives.
//
// The sources are compiled without OpenMP, each directive replaced by a probe for each of its
// items. honecc-passes then lists the deeds (base/deeds.h).
#pragma once

#include "base/deeds.h"
#include "base/set.h"
#include "offload/omissions.h"
#include "offload/workshop.h"

typedef struct {
    int frame;
    Act act;
    int at;     // in its frame's page; -1 before the function's first statement
    int callee; // a frame
    Tag tag;
    char *name; // of what it calls
    Set objects;
    const Omission *omission; // that may do it, or NULL
    // Of a probe.
    const Directive *directive;
    const Item *item; // NULL for the directive itself
    long long size;   // of an element, or of an item that is no section; 0 if it varies
} Deed;

// Bits: where a frame may run.
enum { WHERE_HOST = 1 << 0, WHERE_THREADS = 1 << 1, WHERE_DEVICE = 1 << 2 };

typedef struct {
    const Deed *call; // NULL for one that several calls share, or that starts the program
    Page *page;       // NULL if it is not the project's
    int at;           // some place in its function
    int function;     // its node, or -1
    Deed *deeds;
    int deed_count;
    bool offloads; // it, or what it calls, has a directive
    unsigned where;
} Frame;

typedef struct {
    Storage storage;
    bool escaped;
    int frame;
    char *name;
} Object;

typedef struct {
    const Workshop *workshop;
    const Drafts *drafts;
    Page *pages; // one for each draft
    Definitions definitions;
    Omissions omissions;
    Frame *frames;
    Object *objects;
    int frame_count, object_count;
    bool catches;   // the project's own code catches exceptions
    char *obstacle; // why nothing can be known, or NULL
} Insight;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_FRAME(name, insight)                                                                  \
    for (Frame *name = (insight)->frames; name < (insight)->frames + (insight)->frame_count; name++)
#define EACH_DEED(name, frame)                                                                     \
    for (const Deed *name = (frame)->deeds; name < (frame)->deeds + (frame)->deed_count; name++)
#define EACH_PAGE(name, insight)                                                                   \
    for (Page *name = (insight)->pages; name < (insight)->pages + (insight)->drafts->count; name++)
// NOLINTEND(bugprone-macro-parentheses)

bool insight_gain(Insight *insight, const Workshop *workshop, const Drafts *drafts, Error *error);
void insight_release(Insight *insight);

// Whether two sets may have an object in common.
bool insight_meet(const Insight *insight, const Set *a, const Set *b);
// Whether a frame is another, or is called from it alone.
bool insight_is_under(const Insight *insight, int frame, int ancestor);
// "main.c:12", as the user's file has it.
char *insight_place(const Insight *insight, const Page *page, int offset);
// What the trace has seen an item move.
Load insight_moved(const Insight *insight, const Trace *trace, const Deed *probe);
