#include "report/format.h"
#include "report/learning.h"

#include <stdlib.h>
#include <string.h>

#define EACH_ROW(name, evaluation)                                                                 \
    for (const EvalRow *(name) = (evaluation)->rows;                                               \
         (name) < (evaluation)->rows + (evaluation)->count; (name)++)

static int first_line_length(const char *text) {
    return (int)strcspn(text, "\n");
}

static double best_random_gain(const Evaluation *evaluation, const EvalRow *row) {
    return evaluation->tries ? row->random[evaluation->tries - 1] : 0;
}

static void add_row(const Evaluation *evaluation, const EvalRow *row, Buffer *text) {
    const CorpusProgram *program = row->corpus_program;
    if (program->unusable) {
        buffer_format(text, "%-*s  %s: %.*s\n", evaluation->tries ? 38 : 30, "skipped",
                      program->name, first_line_length(program->unusable), program->unusable);
        return;
    }
    buffer_format(text, "%14.0f  %6.3f  %6.3f", program->baseline, row->first, row->best);
    if (evaluation->tries)
        buffer_format(text, "  %6.3f", best_random_gain(evaluation, row));
    buffer_format(text, "  %s\n", program->name);
}

void report_evaluation(const Evaluation *evaluation, Buffer *text) {
    EvalSummary summary = evaluation_summary(evaluation);
    char level = cost_level(evaluation->cost);
    buffer_format(text, "%14s   first    best%s  program\n", cost_names[evaluation->cost],
                  evaluation->tries ? "  random" : "");
    EACH_ROW (row, evaluation)
        add_row(evaluation, row, text);
    buffer_format(text,
                  "\nOver -O%c, the model's first order gains %.3f×, and the best of its five and "
                  "-O%c gains %.3f×.\n"
                  "It wins on %d of %d program%s; %d skipped, and %d of its orders failed.\n",
                  level, summary.first, level, summary.best, summary.wins, summary.programs,
                  format_plural(summary.programs), summary.skipped, summary.failures);
    if (evaluation->tries)
        buffer_format(text, "The best of %d random order%s gains %.3f×", evaluation->tries,
                      format_plural(evaluation->tries), summary.random);
    if (summary.matched)
        buffer_format(text, "; %d of them match the model", summary.matched);
    if (evaluation->tries)
        buffer_add(text, ".\n");
}

static json_t *row_json(const Evaluation *evaluation, const EvalRow *row) {
    const CorpusProgram *program = row->corpus_program;
    if (program->unusable)
        return json_pack("{s:o,s:o}", "program", format_string(program->name), "skipped",
                         format_string(program->unusable));
    return json_pack("{s:o,s:n,s:f,s:f,s:f,s:o,s:s?}", "program", format_string(program->name),
                     "skipped", "baseline", program->baseline, "first", row->first, "gain",
                     row->best, "random", format_figure(best_random_gain(evaluation, row)), "order",
                     row->order);
}

void report_evaluation_json(const Evaluation *evaluation, Buffer *text) {
    EvalSummary summary = evaluation_summary(evaluation);
    json_t *rows = json_array();
    EACH_ROW (row, evaluation)
        json_array_append_new(rows, row_json(evaluation, row));
    format_print(json_pack("{s:s,s:i,s:i,s:i,s:i,s:f,s:f,s:f,s:o,s:o,s:o}", "cost",
                           cost_names[evaluation->cost], "programs", summary.programs, "skipped",
                           summary.skipped, "wins", summary.wins, "failures", summary.failures,
                           "first", summary.first, "gain", summary.best, "total_gain",
                           summary.total, "random", format_figure(summary.random), "tries_to_match",
                           summary.matched ? json_integer(summary.matched) : json_null(), "rows",
                           rows),
                 12, text);
}

void report_evaluation_csv(const Evaluation *evaluation, Buffer *table) {
    buffer_add(table, "program,baseline,first,gain,random,order,skipped\n");
    EACH_ROW (row, evaluation) {
        const char *unusable = row->corpus_program->unusable ? row->corpus_program->unusable : "";
        format_add_csv(table, row->corpus_program->name);
        if (*unusable)
            buffer_add(table, ",,,,");
        else
            buffer_format(table, ",%.12g,%.6g,%.6g,", row->corpus_program->baseline, row->first,
                          row->best);
        if (!*unusable && evaluation->tries)
            buffer_format(table, "%.6g", best_random_gain(evaluation, row));
        buffer_add(table, ",");
        format_add_csv(table, row->order ? row->order : "");
        buffer_add(table, ",");
        char *reason = text_slice(unusable, (size_t)first_line_length(unusable));
        format_add_csv(table, reason);
        buffer_add(table, "\n");
        free(reason);
    }
}
