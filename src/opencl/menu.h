// The space of a captured launch, made from its kernel's source, and the variant of each point.
#pragma once

#include "opencl/anatomy.h"
#include "opencl/contest.h"

// Starts with the first four.
typedef struct {
    const Anatomy *anatomy;
    const Rig *rig;
    const bool *steady;     // for each argument: it had one value in all launches
    const Strings *earlier; // the decisions of an earlier recipe, or NULL
    Space space;
    struct Meaning *meanings; // for each knob
    Point *stock;
    int stock_count;
    Point earlier_point;
} Menu;

// The field points into the menu.
Field menu_make(Menu *menu);
void menu_release(Menu *menu);
