// Connects the knobs of clang's hot functions and loops with the sites of the site profile.
#pragma once

#include "experience/site_record.h"
#include "tune/space.h"

// Returns the site that a knob is for, or NULL. The knob of such a site affects only its own part,
// and means the same in every program.
const ProfiledSite *site_choices_site(const BuildSpace *build_space, int knob);

// Returns the choice as a record of sites names it. The caller frees the text.
char *site_choices_decision(const BuildSpace *build_space, Choice choice);

// Adds the effect of a choice whose knob has a site. `gain` and `error` are as in a SiteEffect.
void site_choices_record(const BuildSpace *build_space, Choice choice, double gain, double error,
                         SiteRecord *record);

// Reads what the user's experience has of the sites of this tuning, or else starts a record.
bool site_choices_open_record(const BuildSpace *build_space, Hash tuning, SiteRecord *record,
                              Error *error);
