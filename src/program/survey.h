// The hot functions, and the loops and calls that run in them.
//
// Inlining decides which functions exist at all. So the program is first built as it is likely to
// win, with PGO and LTO, and with those functions apart (compile/pieces.h) that the profile shows
// to do much in each call. What sampling finds hot there is compiled apart from then on.
#pragma once

#include "program/heat.h"

enum { MOST_HOT_FUNCTIONS = MOST_PARTS };

typedef struct {
    Function function; // its names are the listing's
    double share;      // of the time
    double bulk;       // its piece's share of all instructions
} HotFunction;

// Starts as {0}, which offers no decisions below the file.
typedef struct {
    bool whole; // the program's modules can be joined, for lto=whole
    HotFunction hot[MOST_HOT_FUNCTIONS];
    int count;
    Strings symbols; // of the hot functions, in the built program
    Sites sites;     // once the hot functions are apart
    double work;     // of the whole program, by the profile
} Survey;

// A resumed `tuning` gets the same hot functions as before.
bool survey_take(Factory *factory, const Profile profiles[FAMILY_COUNT], const Heat *heat,
                 Hash tuning, Survey *survey, Error *error);
void survey_release(Survey *survey);
