// Writes the calls of ir/probes.h into the sources, in the place of directives and omitted code.
// Lines and columns stay as they are.
#pragma once

#include "offload/analysis/additions.h"
#include "offload/analysis/effects.h"

// A header that declares the functions which the edits call.
extern const char probes_header[];

typedef struct {
    Probe *items;
    int count;
} Probes;

// Sets the probe number of each directive, or -1 if it needs no probe.
void probes_number(ProgramEffects *program);
// Returns the table of probes for the directives that the program already has.
Probes probes_describe(const ProgramEffects *program);

// Adds the plans' probes to the table, and returns the edits that insert all probes. Broken plans
// get no edits.
Change probes_write(const ProgramEffects *program, const Additions *plans, int count,
                    Probes *table);
// Copies the answers into the plans. `first` is the first probe that probes_write added.
void probes_take_answers(const Probe *first, Additions *plans, int count);
