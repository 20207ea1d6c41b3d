// The goal `worst-case`: a program whose slowest runs are faster.
#include "goal/goal.h"

const Goal goal_worst_case = {
    .name = "worst-case",
    .cost = COST_KIND_WORST_CASE,
    .class = &speed_class,
    .gain_words = " faster in the worst case",
    .caveat = "That is the slowest workload at about the 90th percentile, as measured. It is no "
              "proven bound.",
};
