// A space is a list of knobs; a point is a value for each, stored as its differences from the
// baseline. Nothing in this folder knows what a knob means.
#pragma once

#include "ir/formula.h"
#include "util/hash.h"
#include "util/text.h"

enum { MOST_CHOICES = 64, UNSET = -1 };

typedef struct {
    char *scope; // the file, function or kernel that it applies to, or NULL for the whole subject
    char *name;
    Strings values;      // all but the baseline's value, the likeliest first
    const char *usual;   // the baseline's value, if it is known; the subject owns it
    double priority;     // how often to try it, relative to the other knobs; 0 for never
    double cost_share;   // the share of the cost that it can affect; 1 by default
    int group;           // knobs of one group interact
    int batch;           // knobs of one batch cost no more to change together than one alone
    int scope_level;     // knobs of one tier cost about the same to change
    int part;            // the only part of the subject that it affects, from 1; or 0
    char *role;          // its name in every subject of this kind, for experience; or NULL
    const Term *terms;   // set if its values are formulas, which space_intern adds
    bool is_base;        // one of the few that matter most and interact with all others
    bool affects_memory; // a trial with it may be rejected for its memory; see fallback.h
} Knob;

// Starts as {0}.
typedef struct {
    Knob *knobs;
    int count;
    Index by_name;
} Space;

// Returns the index of a knob, or -1.
int space_find(const Space *space, const char *scope, const char *name);

// Returns the knob of this name, adding it without values if it is new. The address is valid until
// the next call.
Knob *space_knob(Space *space, const char *scope, const char *name);

// Returns the index of a knob's value, or UNSET. A new formula is added. The other values stay
// where they are, so that workers can go on reading them.
int space_intern(const Space *space, int knob, const char *value);
void space_release(Space *space);

typedef struct {
    int knob, value; // in a change, a value of UNSET means back to the baseline's
} Choice;

// A plain value, to be copied freely. {0} is the baseline.
typedef struct {
    Choice choices[MOST_CHOICES]; // sorted by knob
    int count;
} Point;

// Returns the index of the knob's value, or UNSET.
int point_get(const Point *point, int knob);

// Does nothing if the knob is new to a point that has MOST_CHOICES already.
void point_set(Point *point, int knob, int value);
bool point_equal(const Point *a, const Point *b);
Hash point_hash(const Point *point);

// Whether `point` has every choice of `part`.
bool point_includes(const Point *point, const Point *part);

// Returns the choices of one part's knobs.
Point point_part(const Space *space, const Point *point, int part);

// Whether two points agree on every major knob. The values of the major knobs are a point's base.
bool point_is_same_base(const Space *space, const Point *a, const Point *b);

// Returns the choices that turn `from` into `to`. point_apply makes them.
Point point_change(const Point *from, const Point *to);
void point_apply(Point *point, const Point *change);

// The text has one choice a line, by name, so that it means the same in another tuning's space.
char *point_print(const Space *space, const Point *point);
bool point_parse(const Space *space, const char *text, Point *point);

// Returns every choice, for people: "opt=3, pgo, lvm.c:unroll-runtime=false".
char *point_describe(const Space *space, const Point *point);

// Returns what `to` changes, for a line of progress: "with opt=3, without pgo, and 9 more". Only
// the few knobs that matter most are named, and long values are cut short.
char *point_describe_change(const Space *space, const Point *from, const Point *to);
