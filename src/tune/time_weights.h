// Spends the search's effort where the baseline's time goes (measure/time_split.h).
#pragma once

#include "tune/space.h"

// Multiplies each knob's priority by the share of the time that it can lower. A knob for other time
// than the program's code also becomes an addition, which comes the earlier the larger that share
// is.
void time_weights_apply(BuildSpace *build_space);
