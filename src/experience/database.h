// Reads and writes past tunings and records of sites. They come from the user's store under
// $XDG_DATA_HOME/honecc, from the starting set that comes with honecc, and from files that a team
// exchanges.
#pragma once

#include "experience/record.h"
#include "experience/site_record.h"

// The value "off" acts like --no-experience, and "own" leaves out the starting store.
#define EXPERIENCE_VARIABLE "HONECC_EXPERIENCE"

// The limit holds for each of the two lists.
enum { EXPERIENCE_VERSION = 2, MOST_PAST_TUNINGS = 10000 };

// Starts as {0}.
typedef struct {
    PastTunings tunings;
    SiteRecords site_records;
} Experience;

void experience_release(Experience *experience);

// Adds the past tunings for this goal and compiler. The goals of one class share their tunings.
bool experience_load(const Goal *goal, CompilerKind compiler_kind, PastTunings *tunings,
                     Error *error);

// Adds the user's latest records of sites, the newest first, and then those of the starting set.
bool experience_load_sites(SiteRecords *records, Error *error);

// Reads the user's own record with this id. If there is none, `record` stays {0}.
bool experience_load_site_record(Hash id, SiteRecord *record, Error *error);

// Stores all or nothing. Each item replaces any stored one of its kind with the same id.
bool experience_add(const Experience *experience, Error *error);

// Reads an exported file. The caller releases `experience`, even on failure.
bool experience_read_file(const char *path, Experience *experience, Error *error);

// Both use only the user's store, and fill `experience` with what they have written.
bool experience_export(const char *path, Experience *experience, Error *error);
bool experience_import(const char *path, Experience *experience, Error *error);
