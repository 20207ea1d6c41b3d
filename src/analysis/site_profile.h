// Finds out what clang's hot functions and their inner loops do at run time.
//
// Trip counts come from the profile for PGO. The rest comes from one run of a build whose hot
// partitions are instrumented (llvm/site_profile.h), so no hardware counter is needed.
#pragma once

#include "analysis/hot_functions.h"
#include "experience/site_features.h"
#include "measure/time_split.h"

typedef struct {
    Hash key; // see site_key in ir/site.h
    SiteFeatures features;
} ProfiledSite;

// Starts as {0}.
typedef struct {
    ProfiledSite *sites;
    int count;
} SiteProfile;

// Leaves `profile` empty if the instrumented program fails, or if the phase's time is up.
bool site_profile_take(Builder *builder, const Profile *counts, const HotFunctions *hot_functions,
                       const TimeSplit *time_split, SiteProfile *profile, Error *error);

// Returns NULL if the profile lacks the site.
const ProfiledSite *site_profile_find(const SiteProfile *profile, Hash key);
void site_profile_release(SiteProfile *profile);
