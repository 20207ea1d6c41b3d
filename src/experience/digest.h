// Boils a search down to a precedent's winners and effects.
#pragma once

#include "experience/precedent.h"
#include "search/history.h"

// `confirmed` is the point of the recipe; with NULL, nothing has won.
void digest_history(const Subject *subject, const History *history, const Point *confirmed,
                    Precedent *precedent);
