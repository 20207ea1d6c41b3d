// A space is a list of knobs; a point is a value for each, stored as its differences from the
// baseline. Nothing in this folder knows what a knob means.
#pragma once

#include "ir/formula.h"
#include "util/hash.h"
#include "util/text.h"

enum { MOST_CHOICES = 64, UNSET = -1 };

typedef struct {
    char *scope; // the part of the subject that it concerns, or NULL for all of it
    char *name;
    Strings values;    // besides the baseline's; the likeliest first
    const char *usual; // the baseline's value, if it is known; the subject's own
    double promise;    // how often it deserves a try, relative to the others; 0 for never
    double stake; // the share of the cost that it can bear on; 1 unless the subject knows better
    int group;    // knobs of one group bear on each other
    int batch;    // knobs of one batch cost no more to change together than one alone
    int tier;     // knobs of one tier cost about the same to change
    int part;     // from 1: the part of the subject whose cost alone it changes; else 0
    char *role;   // what it is called in any subject of its kind, for experience; or NULL
    const Term *terms; // if its values are formulas, which space_intern adds
    bool major;        // one of the few that decide most, and bear on all others
} Knob;

// Starts as {0}.
typedef struct {
    Knob *knobs;
    int count;
    Index by_name;
} Space;

// The index of a knob, or -1.
int space_find(const Space *space, const char *scope, const char *name);

// The knob of this name, made with no values if it is new. The address lasts until the next call.
Knob *space_knob(Space *space, const char *scope, const char *name);
// The index of a knob's value; a formula is added if it is new. UNSET if there is no such value.
// The other values stay where they are, so that workers can go on reading them.
int space_intern(const Space *space, int knob, const char *value);
void space_release(Space *space);

typedef struct {
    int knob, value; // in a change, a value of UNSET means back to the baseline's
} Choice;

// A plain value, to be copied freely. {0} is the baseline.
typedef struct {
    Choice choices[MOST_CHOICES]; // by knob
    int count;
} Point;

// The index of the knob's value, or UNSET.
int point_get(const Point *point, int knob);

// A point that is full takes no further knob.
void point_set(Point *point, int knob, int value);
bool point_equal(const Point *a, const Point *b);
Hash point_hash(const Point *point);

// Whether `point` has every choice of `part`.
bool point_includes(const Point *point, const Point *part);

// The choices of one part's knobs.
Point point_part(const Space *space, const Point *point, int part);

// Whether two points agree on every major knob.
bool point_is_same_base(const Space *space, const Point *a, const Point *b);

// The choices that turn `from` into `to`, and making them.
Point point_change(const Point *from, const Point *to);
void point_apply(Point *point, const Point *change);

// By names, one choice a line, so that it means the same in another tuning's space.
char *point_print(const Space *space, const Point *point);
bool point_parse(const Space *space, const char *text, Point *point);

// For people: "pgo=on, default lto, lvm.c:unroll-runtime=false".
char *point_describe(const Space *space, const Point *point);
