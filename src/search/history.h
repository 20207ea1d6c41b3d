// What a search has tried, and what came of it. Proposers read it; the store keeps it.
//
// A candidate races the incumbent, the best so far, so its gain over the baseline is a product of
// races. Such a figure is flattered by luck: it steers the search, and is never reported.
#pragma once

#include "search/subject.h"
#include "store/store.h"

typedef enum { TRIAL_PENDING, TRIAL_MEASURED, TRIAL_DUPLICATE, TRIAL_REJECTED } TrialState;

typedef struct {
    Point point;
    Point change;  // from the opponent's point to this one
    int opponent;  // the trial that it first races; the baseline after a resume
    int incumbent; // the incumbent at the time when it was proposed
    Built built;   // after a resume, `runnable` is NULL until it is needed
    TrialState state;
    Rejection rejection;
    double gain;                      // log gain over the baseline
    double workloads[MOST_WORKLOADS]; // log gain over the baseline on each workload
    double relative_gain;             // log gain over the opponent
    bool won;                         // it beat the opponent
    double savings[MOST_PARTS];       // for each part, against the opponent; see Comparison
    int savings_rounds;               // 0 if the savings are not known
    bool slows;                       // it slows one of several workloads
    int incumbent_index;              // 1 for the first incumbent, and so on; 0 if it never was one
    bool is_ablation;                 // minimising made it, so it is no candidate of the search
    bool has_fallback;       // it took too much memory, and another point was offered for it
    int rounds;              // the rounds behind `gain`; 0 after a resume
    int proposer;            // its index in the strategy, if the bandit chose it
    double expected_seconds; // its cost to the bandit; 0 if the bandit did not choose it
    const char *origin;      // its proposer's name, "stock" or "earlier"; NULL after a resume
} Trial;

enum { BASELINE = 0 };

typedef struct {
    const Space *space;
    Trial *trials; // the baseline first
    int count;
    int incumbent;
    int resumed; // trials that came from the store
    Index by_point, by_binary;
} History;

void history_init(History *history, const Space *space, const Built *baseline);
void history_release(History *history);

// Returns the trial of this point, or -1.
int history_find(const History *history, const Point *point);
int history_add(History *history, const Point *point, int opponent);

// Returns the trial to beat among those on the point's base (point_is_same_base): the incumbent,
// else the latest to have beaten another of them, else the best. If none of them has been measured,
// returns the incumbent.
int history_best_in_class(const History *history, const Point *point);

// Records the trial's binary. Returns the first trial that had it, which may be this one.
int history_register_binary(History *history, int trial);

// Returns the trial that was run in a duplicate's place, or the trial itself if it is no duplicate.
const Trial *history_original(const History *history, int trial);

// Lists the measured trials with the highest gains, the best first, and returns their number.
int history_best(const History *history, int most, int *trials);

// Goes back to the latest incumbent that has not been rejected, or to the baseline.
void history_restore_incumbent(History *history);

// Makes the trial the incumbent.
void history_promote(History *history, int trial);

// The results of the trials of one origin. A trial wins by becoming the incumbent.
typedef struct {
    const char *origin;
    int candidates, wins;
    double gain; // the log gains of its wins over the incumbents before them, summed
} ProposerStats;

// There is room for all proposers of a strategy, and for "stock", "earlier", "fallback" and
// "resumed".
enum { MOST_ORIGINS = 20 };

typedef struct {
    int candidates, duplicates, rejected, resumed;
    int causes[REJECTION_COUNT];
    ProposerStats proposers[MOST_ORIGINS];
    int proposer_count;
} SearchStats;

int history_candidates(const History *history);
SearchStats history_search_stats(const History *history);
void search_stats_add(SearchStats *sum, const SearchStats *more);

bool history_save(const History *history, int trial, Store *store, Hash tuning, Error *error);

// Adds the stored trials whose points exist in this space.
bool history_load(History *history, Store *store, Hash tuning, Error *error);
