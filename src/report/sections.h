// The sections of the page, and the parts that several of them have. A result is as --json prints
// it, and a recipe as `explain --json` does; that may be NULL.
#pragma once

#include "report/chart.h"
#include "report/html.h"

typedef void Section(const json_t *result, const json_t *recipe, Buffer *page);

Section section_tune, section_verify, section_recipe;
Section section_kernels, section_kernel_recipe;
Section section_trace, section_patch;
Section section_training;

// The sentence that leads a section, with the interval of `figure`, and a line under it.
void part_verdict(bool good, const char *headline, const json_t *figure, const char *detail,
                  Buffer *page);

// The object's `gain`, `low` and `high` in words, between two texts. The caller frees it.
char *part_claim(const char *before, const json_t *figure, const char *after);

// What was found of the output, as a sentence without its full stop.
const char *part_sameness(const json_t *result);
// The files that were not compared.
void part_left_out(const json_t *result, Buffer *page);

// From the object's `milestones` and `measurements`, side by side where there is room.
void part_charts(const json_t *object, const char *unit, Buffer *page);

// What became of the candidates, and who proposed them.
void part_candidates(const json_t *result, Buffer *page);
