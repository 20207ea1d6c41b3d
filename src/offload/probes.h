// Has clang and honecc-passes list a program's deeds, for insight.c.
#pragma once

#include "offload/insight.h"

// A probe's number is its place among those of all pages: for each directive that offloads, one for
// itself and then one for each item.
bool probes_list(Insight *insight, Buffer *listing, Error *error);
// Gives a page its tree, unless it has one. Sets the insight's obstacle if clang cannot read it.
bool probes_parse(Insight *insight, Page *page, Error *error);
