// The sections of the page, and the pieces that several of them share. A result is as --json
// prints it. A recipe is as `explain --json` prints it, or NULL.
#pragma once

#include "report/chart.h"
#include "report/html.h"

typedef void Section(const json_t *result, const json_t *recipe, Buffer *page);

Section section_tune, section_verify, section_recipe;
Section section_kernels, section_kernel_recipe;
Section section_trace, section_patch;
Section section_training;

// Adds the box that opens a section: a headline, the object's interval, and a line of detail.
void section_add_verdict(bool good, const char *headline, const json_t *object, const char *detail,
                         Buffer *page);

// Returns the object's `gain`, `low` and `high` in words, between two texts. The caller frees it.
char *section_gain_text(const char *before, const json_t *object, const char *after);

// Says how the output was compared, as a sentence without its full stop.
const char *section_output_text(const json_t *result);

// Lists the files that were not compared.
void section_add_left_out(const json_t *result, Buffer *page);

// Draws the object's `milestones` and `measurements`, side by side where there is room.
void section_add_charts(const json_t *object, const char *unit, Buffer *page);

// Shows what became of the candidates, and who proposed them.
void section_add_candidates(const json_t *result, Buffer *page);
