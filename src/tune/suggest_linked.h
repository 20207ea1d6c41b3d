// Suggests decisions that make a linked program small. Each is built, and kept if the program
// shrinks: -Oz, section collection, LTO and code folding; the model's pass orders; the switches of
// suggest_knobs.h; the inlining policy's changes; and an order of late passes for each function.
#pragma once

#include "project/builder.h"
#include "tune/suggestion.h"

// Whether the build links all that it compiles, and into few programs and libraries.
bool suggest_linked_fits(const Baseline *baseline);

// The builder replays. `switches` has knobs and values in turn. The search ends with the request's
// budget at the latest. The caller releases `recipe`, after a failure too.
bool suggest_linked(Builder *builder, const Strings *orders, const Strings *switches,
                    Recipe *recipe, Suggestion *suggestion, Error *error);
