// What users give to be tuned: recorded spaces, T1 problems, sources with OpenMP; and the results.
#include "fuzz.h"

#include "offload/source/directive.h"
#include "opencl/capture.h"
#include "opencl/t1/arguments.h"
#include "report/page.h"
#include "report/saved.h"
#include "simulate/table.h"
#include "util/file.h"

#include <limits.h>
#include <string.h>

bool fuzz_space(const Buffer *input) {
    Table table;
    Error error = {0};
    bool read = table_read(fuzz_file("space.csv", input), &table, &error);
    for (int row = 0; read && row < table.row_count; row++) {
        const int *cells = table_row(&table, row);
        HOLD(table_find(&table, cells) == row);
        HOLD(table.times[row] == 0 || table.times[row] >= table.best_time);
        for (int knob = 0; knob < table.names.count; knob++)
            HOLD(cells[knob] >= 0 && cells[knob] < table.values[knob].count);
    }
    table_release(&table);
    return fuzz_outcome(read, &error);
}

// Whether a problem names a file outside the scratch folder.
static bool names_outside_file(json_t *value) {
    const char *key;
    json_t *inner;
    json_object_foreach (value, key, inner) {
        bool names_file = text_equal(key, "KernelFile") || text_equal(key, "DataSource");
        if (names_file && json_is_string(inner) ? strchr(json_string_value(inner), '/') != NULL
                                                : names_outside_file(inner))
            return true;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (names_outside_file(json_array_get(value, i)))
            return true;
    return false;
}

// Arguments of up to 512 MiB are valid, but take seconds to fill.
static bool is_quick_to_fill(const Problem *problem) {
    const json_t *arguments = json_object_get(problem->kernel, "Arguments");
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        size_t size = problem_size(problem, json_object_get(json_array_get(arguments, i), "Size"),
                                   problem->values, &(int){0}, &(Error){0});
        if (size > 10000 && size <= (size_t)ARGUMENT_MEBIBYTES << 20)
            return false;
    }
    return true;
}

// A problem that is taken gives a launch that the replay can read.
bool fuzz_problem(const Buffer *input) {
    size_t mark = text_bom_size(buffer_text(input));
    json_t *root = json_loadb(buffer_text(input) + mark, input->size - mark, 0, NULL);
    bool outside = names_outside_file(root);
    json_decref(root);
    if (outside)
        return false;
    Problem problem;
    Capture capture = {0};
    Error error = {0};
    fuzz_file("add.cl", &(Buffer){"kernel void add() {}", 20});
    bool read = problem_read(fuzz_file("problem.json", input), &problem, &error);
    if (read && is_quick_to_fill(&problem)) {
        read = t1_capture_arguments(&problem, "launch", (int[MOST_ARGUMENTS]){0}, &error);
        HOLD(!read || capture_read("launch", &capture, &error));
    }
    capture_release(&capture);
    problem_release(&problem);
    return fuzz_outcome(read, &error);
}

bool fuzz_expression(const Buffer *input) {
    json_t *names =
        json_pack("{s:i,s:f,s:s,s:[i,i,i]}", "n", 16, "x", -0.5, "way", "fast", "sizes", 3, 9, 4);
    Error error = {0};
    int steps = 0;
    json_t *value = expression_evaluate(buffer_text(input), names, &steps, &error);
    bool read = value != NULL;
    HOLD(!read || steps <= MOST_EXPRESSION_STEPS);
    json_decref(value);
    json_decref(names);
    return fuzz_outcome(read, &error);
}

// A directive ends with its line, and its clauses lie within it in their order.
static void check_directive(const char *text, const Directive *directive) {
    EACH_TOKEN (token, text, directive->start + 1, directive->end)
        HOLD(!token.opens_line);
    int at = directive->start;
    for (int i = 0; i < directive->clause_count; i++) {
        HOLD(at <= directive->clauses[i].start &&
             directive->clauses[i].start < directive->clauses[i].end);
        at = directive->clauses[i].end;
    }
    HOLD(at == directive->end && (size_t)at <= strlen(text));
    for (const Item *item = directive->items; item < directive->items + directive->item_count;
         item++) {
        HOLD(item->path && !item->lower == !item->length && map_type_name(item->type));
        free(tokens_operand(item->text));
    }
    (void)directive_lists(directive, "a");
}

bool fuzz_directive(const Buffer *input) {
    const char *text = buffer_text(input);
    bool offloads = false;
    EACH_TOKEN (token, text, 0, INT_MAX) {
        Directive directive;
        if (!directive_read(token, &directive))
            continue;
        check_directive(text, &directive);
        offloads |= directive_offloads(&directive);
        directive_release(&directive);
    }
    return offloads;
}

// The input is saved as a result of every kind. Nothing in it may become markup in the page.
bool fuzz_result(const Buffer *input) {
    Error error = {0};
    HOLD(folder_make(".honecc/results", &error));
    for (ResultKind kind = 0; kind < KIND_COUNT; kind++) {
        char *path = text_format(".honecc/results/%s.json", kind_names[kind]);
        fuzz_file(path, input);
        free(path);
    }
    json_t *results = json_array();
    Buffer page = {0};
    Strings sections = {0};
    bool read = saved_result_load(results, &error);
    if (read) {
        page_write(results, NULL, &page, &sections);
        HOLD(sections.count == KIND_COUNT && !strstr(page.data, "<script"));
    }
    strings_release(&sections);
    buffer_release(&page);
    json_decref(results);
    return fuzz_outcome(read, &error);
}
