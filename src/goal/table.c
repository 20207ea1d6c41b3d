#include "goal/goal.h"

#include <strings.h>

extern const Goal goal_time, goal_size, goal_compile_time, goal_energy, goal_worst_case,
    goal_memory;

// A goal's position is part of the identity of a stored tuning, so a new one goes last.
const Goal *const goals[] = {
    &goal_time, &goal_size, &goal_compile_time, &goal_energy, &goal_worst_case, &goal_memory, NULL,
};

const Goal *goal_default(void) {
    return &goal_time;
}

const Goal *goal_named(const char *name) {
    for (const Goal *const *goal = goals; name && *goal; goal++)
        if (strcasecmp((*goal)->name, name) == 0)
            return *goal;
    return NULL;
}

const char *recipe_goal_name(const char *name) {
    const Goal *goal = goal_named(name);
    return goal ? goal->name : NULL;
}

const Goal *goal_of_recipe(const Recipe *recipe) {
    return recipe->goal ? goal_named(recipe->goal) : goal_default();
}

const Goal *goal_of_cost(CostKind cost) {
    for (const Goal *const *goal = goals; *goal; goal++)
        if ((*goal)->cost == cost)
            return *goal;
    return cost_kind_is_bytes(cost) ? &goal_size : &goal_time;
}

int goal_index(const Goal *goal) {
    int index = 0;
    while (goals[index] != goal)
        index++;
    return index;
}

void goal_list_names(Strings *names) {
    for (const Goal *const *goal = goals; *goal; goal++)
        strings_add(names, (*goal)->name);
}

bool goal_counts_bytes(const Goal *goal) {
    return cost_kind_is_bytes(goal->cost);
}

bool goal_times_builds(const Goal *goal) {
    return cost_kind_is_compile_time(goal->cost);
}

const KnobPriority *goal_class_priority(const GoalClass *class, const char *knob) {
    for (const KnobPriority *row = class->priorities; row && row->name; row++)
        if (text_equal(row->name, knob))
            return row;
    return NULL;
}

bool knob_has_goal_value(const char *name, const char *value) {
    for (const Goal *const *goal = goals; *goal; goal++) {
        const KnobPriority *row = goal_class_priority((*goal)->class, name);
        if (row && row->values && text_among(value, row->values))
            return true;
    }
    return false;
}
