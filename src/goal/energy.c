// The goal `energy`: a program whose runs take fewer joules.
#include "goal/goal.h"

const Goal goal_energy = {
    .name = "energy",
    .cost = COST_KIND_ENERGY,
    .takes_metric = true,
    .class = &speed_class,
    .gain_words = " less energy",
};
