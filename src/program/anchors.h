// What a program keeps in sections with names of its own, such as a table of interrupt vectors.
//
// Often no code refers to it, so LTO and section collection drop it unless the source and the
// linker script forbid that. The program is then smaller and does not start, and without a workload
// nothing would show it.
#pragma once

#include "program/factory.h"

// Add the names of such symbols and sections: those of the baseline's objects, and those that are
// still in its artifacts.
void anchors_in_objects(Factory *factory, Strings *names);
void anchors_find(Factory *factory, Strings *anchors);
bool anchors_are_kept(const Strings *anchors, const Contender *contender);
