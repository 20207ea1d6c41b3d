// The record that one tuning leaves for later ones. docs/experience.md describes its JSON form.
//
// A decision is the text ROLE=VALUE, with the role of a knob (search/space.h). So a past tuning
// names no file or function, and can offer nothing that the later tuning's own space lacks.
#pragma once

#include "experience/features.h"
#include "goal/goal.h"

enum { MOST_WINNERS = 4, MOST_EFFECTS = 256 };

// Starts as {0}.
typedef struct {
    Hash id;
    char *program; // its name, for messages
    const Goal *goal;
    CompilerKind compiler_kind; // of the user's own compiler
    char level;                 // of the user's own build
    double gain;                // as confirmed
    ProgramFeatures traits;
    Strings winners[MOST_WINNERS]; // the decisions of the recipe, and of the next best trials
    int winner_count;
    Strings tried;   // decisions
    double *effects; // for each, its log gain
} PastTuning;

// Starts as {0}.
typedef struct {
    PastTuning *items;
    int count;
} PastTunings;

struct json_t;
// The caller releases `tuning`, even on failure.
bool past_tuning_read(struct json_t *object, PastTuning *tuning, Error *error);
// Returns one line of JSON. The caller frees it.
char *past_tuning_print(const PastTuning *tuning);
void past_tuning_release(PastTuning *tuning);
void past_tunings_release(PastTunings *tunings);

// These serve site_record.c too. The first always fails, and says that a key lacks what is wanted.
bool record_refuse(Error *error, const char *key, const char *wanted);
bool record_is_plain(const char *text);
bool record_is_decision(const char *text);
struct json_t *record_program_to_json(const char *program);
