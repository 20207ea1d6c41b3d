// One simple call (see call_split) of a launched call: what it is in the recipe, and how it runs.
#pragma once

#include "compile/plan.h"

typedef struct {
    CompilerCommand call;
    const Recipe *recipe;   // NULL if no recipe is for this part
    const RecipeFile *file; // its entry in that recipe
    char *flag_changes;     // see match_flag_changes
    Plan plan;
    bool is_applied;    // the recipe fits, and the output has been built under it
    bool is_left_alone; // the guards have left the output as the user's own command made it
    char *miss;         // the first thing that it misses of the recipe, and the remedy; or NULL
} Part;

// Does nothing if the part has a miss already.
PRINTF_LIKE(2) void part_miss(Part *part, const char *format, ...);

// Returns the name by which the user knows the part.
const char *part_name(const Part *part);

// Runs the part under its plan, or without it if that fails. Returns the exit status.
int part_run(Part *part, const char *scratch);

// Runs a command as it is.
int part_run_plain(const Strings *command, const char *scratch);

void part_release(Part *part);
