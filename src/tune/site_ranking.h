// Ranks the decisions on a tuning's hot functions and loops by the model of sites, and adds what
// the search has measured of them to the user's experience. A problem with either causes only a
// warning.
#pragma once

#include "search/search.h"
#include "tune/space.h"

// Fills `ranked_choices`. It stays empty without a site profile, or without records to learn from.
void site_ranking_add(BuildSpace *build_space);

void site_ranking_keep_effects(const BuildSpace *build_space, const Search *search);
