// Writes the calls of ir/probes.h into the sources, in the place of directives and omitted code.
// Lines and columns stay as they are.
#pragma once

#include "offload/analysis/additions.h"
#include "offload/analysis/effects.h"

// Declares what the edits call.
extern const char probes_header[];

typedef struct {
    Probe *items;
    int count;
} Probes;

// Gives each directive its number, or -1.
void probes_number(ProgramEffects *program);
// The table of the whole_program's own directives.
Probes probes_describe(const ProgramEffects *program);

// Adds the plans' probes to the table, and gives the edits for all of it. Broken plans are left
// out.
Change probes_write(const ProgramEffects *program, const Additions *plans, int count,
                    Probes *table);
// Copies the answers for what probes_write has added from `first` on.
void probes_take_answers(const Probe *first, Additions *plans, int count);
