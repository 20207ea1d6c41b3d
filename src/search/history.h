// What a search has tried, and what came of it. Proposers read it; the store keeps it.
//
// A candidate races the incumbent, the best so far, so its gain over the baseline is a product of
// races. Such a figure is flattered by luck: it steers the search, and is never claimed.
#pragma once

#include "search/subject.h"
#include "store/store.h"

typedef enum { TRIAL_PENDING, TRIAL_MEASURED, TRIAL_DUPLICATE, TRIAL_REJECTED } TrialState;

typedef struct {
    Point point;
    Point change;  // from its opponent
    int opponent;  // the trial that it first races; the baseline after a resume
    int incumbent; // when it was proposed
    Built built;   // after a resume, `runnable` is NULL until it is needed
    TrialState state;
    Rejection rejection;
    double gain;                      // log gain over the baseline
    double workloads[MOST_WORKLOADS]; // the same for each workload
    double edge;                      // log gain over its opponent
    bool won;                         // that race
    double savings[MOST_PARTS];       // in that race, for each part; see Verdict
    int savings_rounds;               // 0 if they are not known
    bool slows;                       // one of several workloads
    int incumbent_index;              // its number among the leaders; 0 if it never led
    bool aside;                       // made by stripping, and no candidate of the search
    int rounds;                       // that its gain was measured in; 0 after a resume
    int proposer;                     // its index in the strategy, if `price` is set
    double price;       // what the bandit has paid for it; 0 if it came from elsewhere
    const char *origin; // its proposer's name, "stock" or "earlier"; NULL after a resume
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

// The trial of this point, or -1.
int history_find(const History *history, const Point *point);
int history_add(History *history, const Point *point, int opponent);

// Among the point's kin, the trial to beat: the incumbent, else the latest to have beaten one of
// them, else the best. If none has been measured, the leader.
int history_best_in_class(const History *history, const Point *point);

// Notes the trial's binary. Gives the first trial that had it, which may be this one.
int history_claim_binary(History *history, int trial);

// The trial that was run in a duplicate's place; any other trial is its own twin.
const Trial *history_twin(const History *history, int trial);

// Lists the measured trials with the highest gains, the best first, and gives their number.
int history_best(const History *history, int most, int *trials);

// Makes the latest incumbent that still stands the incumbent: the baseline, if there is none.
void history_elect(History *history);
void history_promote(History *history, int trial);

// What came of the trials of one origin. A win is a taking of the lead.
typedef struct {
    const char *origin;
    int candidates, wins;
    double gain; // the log gains of its wins over the leaders before them, summed
} ProposerStats;

enum { MOST_CREDITS = 16 };

typedef struct {
    int candidates, duplicates, rejected, resumed;
    int causes[REJECTION_COUNT];
    ProposerStats credits[MOST_CREDITS];
    int credit_count;
} SearchStats;

int history_candidates(const History *history);
SearchStats history_search_stats(const History *history);
void search_stats_add(SearchStats *sum, const SearchStats *more);

bool history_save(const History *history, int trial, Store *store, Hash tuning, Error *error);

// Adds the stored trials whose points exist in this space.
bool history_load(History *history, Store *store, Hash tuning, Error *error);
