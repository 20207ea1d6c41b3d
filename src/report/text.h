// Results as sentences, for people.
#pragma once

#include "recipe/recipe.h"
#include "simulate/simulate.h"
#include "stats/compare.h"
#include "tune/suggest.h"

void report_tuning(const Request *request, const Result *result, Buffer *text);
void report_verification(const Request *request, const Result *result, Buffer *text);
void report_suggestion(const Request *request, const Suggestion *suggestion, Buffer *text);
void report_comparison(char *const commands[2], const Comparison *verdict, const Compared *compared,
                       Method method, const Metric *metric, Buffer *text);
// "same output", or what can be said in its place.
const char *report_sameness(const Compared *compared);
// A line that names the files that were not compared, if there are any.
void report_left_out(const Compared *compared, Buffer *text);
void report_recipes(const Recipes *recipes, Buffer *text);
void report_score(const Table *table, const Simulation *simulation, const Score *score,
                  Buffer *text);

// What a decision means, in a few words.
const char *report_about(const Decision *decision);

// With two decimals, or three where two would round an end of the interval to 1.
void report_ratio(Buffer *text, double gain, double low, double high, const char *word);
// A gain and the ends of its interval, in the words of the goal or of a `printed` metric.
void report_claim(Goal goal, bool printed, const double figures[3], Buffer *text);
void report_search_stats(const SearchStats *search_stats, Buffer *text);
