// The search loop when an executor runs the races. One thread fills the executor with candidates
// and takes each result as it comes, so no worker waits for a slower one.
#pragma once

#include "search/state.h"

bool search_run_async(Search *search, Error *error);
