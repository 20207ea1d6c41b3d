// A subject is the thing that is tuned: a build, a kernel, or the clauses of offloaded loops. It
// offers a space, and turns a point into something to run.
//
// Workers call `build` and `run_pair` at the same time, each from its own thread.
#pragma once

#include "search/space.h"
#include "stats/compare.h"
#include "util/random.h"

typedef struct {
    bool failed;
    Hash binary;            // equal for builds that would behave and cost the same
    Hash parts[MOST_PARTS]; // the same for each part (see Subject); 0 if it is not known
    void *runnable;         // the subject owns it, and keeps it for as long as it lives
    double seconds;         // the time that a build from nothing would take
    // Each of these is a part of that time, and 0 if it is unknown.
    double reusable_seconds; // what a second build can be spared
    double link_seconds;
    double relink_seconds; // what a second link cannot be spared
} Built;

// Whether a part, counted from 1, is known to be the same in both builds.
bool built_has_same_part(const Built *a, const Built *b, int part);

// The cost of a point that breaks one of the user's limits is at least this many times too high.
#define PENALTY 1000.0

// A change that a model suggests, and the setting under which the model was trained.
typedef struct {
    Point change, setting;
} OrderSuggestion;

// A choice in one part, and the share of the whole cost that a model expects it to save.
typedef struct {
    Choice choice;
    double saving;
} RankedChoice;

enum { MOST_PART_SETS = 2 };

// A choice whose gain does not depend on what the presets decide. It is tried once, on the
// incumbent. If it stays there, each later preset gets it too.
typedef struct {
    Choice choice;
    int after_presets; // it is tried after this many, or when no more are
} PresetAddition;

typedef struct {
    void *self;
    const Space *space;
    int workload_count;
    bool exclusive; // a measurement needs the machine to itself
    bool exact;     // the costs have no noise
    // The log gain that a point has just for keeping the limits, where the baseline does not.
    double feasibility_offset;
    Built baseline;

    const Point *earlier; // the point of the previous recipe, or NULL
    const Point *resumed; // the best point of a stored tuning whose measurements are stale, or NULL
    const Point *presets; // the builds that an expert would try, the likeliest first
    int preset_count;
    int sure_presets;                // so many of them are tried however little time there is
    const PresetAddition *additions; // up to 32
    int addition_count;
    const OrderSuggestion *suggestions; // the likeliest first
    int suggestion_count;
    const struct Predictor *recall; // past tunings, for proposers/experience.c; or NULL

    // A part is a piece of the subject, such as a hot function, whose cost can be measured alone.
    int part_count;
    double part_shares[MOST_PARTS];     // each part's share of the cost
    const RankedChoice *ranked_choices; // the most promising first
    int ranked_choice_count;

    // A point that does not build sets `failed`, and is not an error.
    bool (*build)(void *self, const Point *point, Built *built, Error *error);

    bool (*run_pair)(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error);

    // The functions below may be NULL.

    // Like `run_pair`, but also fills in the pair's `shares`, which costs a little more.
    bool (*run_attributed_pair)(void *self, int worker, void *const runnables[2], int workload,
                                Pair *pair, Error *error);

    // Returns 0 unless the parts are built separately at this point, so that changing one leaves
    // the others. Otherwise returns a number up to MOST_PART_SETS, which says what set of parts it
    // has.
    int (*part_set)(void *self, const Point *point);

    // Normalises a point: removes choices that conflict with others or would change nothing.
    // Returns false if the point is outside the space.
    bool (*settle)(void *self, Point *point);

    // Whether the knob can have an effect at this point.
    bool (*is_active)(void *self, const Point *point, int knob);

    // Returns a uniformly random point of the space.
    Point (*draw)(void *self, Random *random);

    // Estimates the seconds that a trial of `to` takes when `from` has been built.
    double (*price)(void *self, const Point *from, const Point *to);

    // Returns the seconds to reserve for confirmation, if a build like this one wins.
    double (*finalists_seconds)(void *self, const Built *winner);
} Subject;

// Whether a trial with this log gain keeps the limits.
bool subject_allows(const Subject *subject, double gain);

// These call `settle`, `is_active` and `price`, or use a default if the subject has none.
bool subject_normalise(const Subject *subject, Point *point);
bool subject_is_active(const Subject *subject, const Point *point, int knob);
double subject_expected_seconds(const Subject *subject, const Point *from, const Point *to);
