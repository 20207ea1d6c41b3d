// Chooses the next point to try: the previous recipe, then the subject's presets, then whatever the
// strategy's proposers offer.
#pragma once

#include "search/state.h"

// Adds a pending trial to the history and returns it, or -1 if there are to be no more. Takes the
// lock.
int search_next(Search *search);
