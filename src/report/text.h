// Results as sentences, for people.
#pragma once

#include "recipe/recipe.h"
#include "simulate/simulate.h"
#include "stats/compare.h"
#include "tune/suggest.h"

void report_tuning(const Request *request, const Result *result, Buffer *text);
void report_result_gain(const Request *request, const Result *result, Buffer *text);
void report_refresh(const Request *request, const Result *result, Buffer *text);
void report_verification(const Request *request, const Result *result, Buffer *text);
void report_suggestion(const Request *request, const Suggestion *suggestion, Buffer *text);
void report_comparison(char *const commands[2], const Comparison *comparison,
                       const Compared *compared, Method method, const Metric *metric, Buffer *text);
void report_recipes(const Recipes *recipes, Buffer *text);
void report_score(const Table *table, const Simulation *simulation, const Score *score,
                  Buffer *text);

// The rest are pieces that several reports share.

// Returns "same output", or what can be said in its place.
const char *report_output_check(const Compared *compared);

// Adds a line that names the files that were not compared, if there are any.
void report_left_out(const Compared *compared, Buffer *text);

const char *report_decision_meaning(const Decision *decision);

// Adds "1.20×WORD (1.18 to 1.22)". It has three decimals where two would round an end to 1.
void report_ratio(Buffer *text, Interval interval, const char *word);

// Adds a gain in the words of its goal, or with `by_metric` in those of the user's metric.
void report_gain(const Goal *goal, bool by_metric, Interval interval, Buffer *text);

void report_search_stats(const SearchStats *stats, Buffer *text);
