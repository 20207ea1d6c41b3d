// Gathers what the plan's optimisations add to a link (optimise/link_change.h).
#pragma once

#include "link/resolution.h"
#include "optimise/link_change.h"

// Fills `addition`, and adds to `knobs` the knobs that it comes from. A knob that does not suit the
// link is excluded with its reason. `facts` are those of the user's own link.
void changes_gather(const Resolution *resolution, const Facts *facts, Strings *knobs,
                    LinkAddition *addition);

// Compiles the addition's source, if it has one, and adds the object to its arguments. If the
// compiler fails, so does the task.
bool changes_compile(const Resolution *resolution, LinkAddition *addition, Error *error);
