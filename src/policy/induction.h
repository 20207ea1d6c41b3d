// What a policy takes from a sample of its corpus before it learns: IR2Vec's vocabulary, the range
// of each observed number, and for `inst-min` the actions.
#pragma once

#include "policy/course.h"
#include "policy/policy.h"

// `specimens` come in a random order. Gives a policy with no network yet.
bool induction_run(Lab *lab, Specimen *const *specimens, int count, const Course *course,
                   Policy *policy, Error *error);
