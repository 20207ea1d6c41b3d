// What single decisions did to the hot functions and loops of one program. docs/experience.md
// describes the JSON form. A record names no file and no function.
#pragma once

#include "experience/site_features.h"
#include "util/hash.h"

enum { MOST_RECORDED_SITES = 1000, MOST_SITE_EFFECTS = 1000 };

typedef struct {
    char *decision; // KNOB=VALUE, with "loop." before a loop's knob
    double gain;    // the share of its function's time that it saved
    double error;   // the standard error of the gain; 0 if the decision left the code as it was
} SiteEffect;

typedef struct {
    Hash key; // tells the sites of one record apart
    SiteFeatures features;
    SiteEffect *effects;
    int effect_count;
} MeasuredSite;

// Starts as {0}.
typedef struct {
    Hash id;
    char *program; // the name of its folder
    MeasuredSite *sites;
    int site_count;
} SiteRecord;

// Starts as {0}.
typedef struct {
    SiteRecord *items;
    int count;
} SiteRecords;

// Returns the effect of a decision on the site with this key, or NULL.
const SiteEffect *site_record_find(const SiteRecord *record, Hash key, const char *decision);

// Returns the site with this key, adding it without effects if it is new; or NULL if there is no
// room.
MeasuredSite *site_record_add_site(SiteRecord *record, Hash key, const SiteFeatures *features);

// Copies the effect. If the site has an effect of that decision already, the more precise one
// stays.
void site_record_add(SiteRecord *record, Hash key, const SiteFeatures *features, SiteEffect effect);
int site_record_effect_count(const SiteRecord *record);

struct json_t;
// The caller releases `record`, even on failure.
bool site_record_read(struct json_t *object, SiteRecord *record, Error *error);
// Returns one line of JSON. The caller frees it.
char *site_record_print(const SiteRecord *record);
void site_record_release(SiteRecord *record);
void site_records_release(SiteRecords *records);
