#include "report/features.h"

#include "report/format.h"

#include <stdlib.h>

enum { DIGITS = 9 };

#define EACH_SHOWN(part, display)                                                                  \
    for (FeatureSet part = 0; (part) < PART_COUNT; (part)++)                                       \
        if ((display)->parts >> (part) & 1)

// A count has the name that LLVM's statistics or CompilerGym use, and a dimension has its index.
// The caller frees the name.
static char *name_of(FeatureSet part, int index) {
    static const char *const totals[TOTALS] = {"TotalInsts", "TotalBlocks", "TotalFuncs"};
    if (part == PART_INSTCOUNT)
        return index < TOTALS ? text_copy(totals[index])
                              : text_format("Num%sInst", entity_names[index - TOTALS]);
    return part == PART_AUTOPHASE ? text_copy(autophase_names[index]) : text_format("%d", index);
}

static json_t *part_json(FeatureSet part, const Display *display, const Features *features) {
    double values[MOST_DIMENSIONS];
    part_values(part, &display->vocabulary, features, display->normalised, values);
    json_t *numbers = part < PART_AUTOPHASE ? json_array() : json_object();
    for (int i = 0; i < part_size(part, &display->vocabulary); i++) {
        char *name = name_of(part, i);
        if (json_is_array(numbers))
            json_array_append_new(numbers, json_real(values[i]));
        else
            json_object_set_new(numbers, name,
                                display->normalised ? json_real(values[i])
                                                    : json_integer((json_int_t)values[i]));
        free(name);
    }
    return numbers;
}

void report_features_json(const Inspection *inspection, const FeatureRows *feature_rows,
                          const Display *display, Buffer *text) {
    json_t *rows = json_array();
    for (const FeatureRow *feature_row = feature_rows->items;
         feature_row < feature_rows->items + feature_rows->count; feature_row++) {
        json_t *row = json_pack("{s:o,s:s}", "function",
                                inspection->granularity == GRANULARITY_MODULE
                                    ? json_null()
                                    : format_string(feature_row->function),
                                "name", feature_row->name);
        EACH_SHOWN (part, display)
            json_object_set_new(row, part_names[part],
                                part_json(part, display, &feature_row->features));
        json_array_append_new(rows, row);
    }
    format_print(json_pack("{s:o,s:s,s:o,s:o}", "file", format_string(inspection->path), "of",
                           granularity_names[inspection->granularity], "passes",
                           inspection->passes ? format_string(inspection->passes) : json_null(),
                           "rows", rows),
                 DIGITS, text);
}

void report_features_csv(const FeatureRows *feature_rows, const Display *display, Buffer *table) {
    buffer_add(table, "function,name");
    EACH_SHOWN (part, display)
        for (int i = 0; i < part_size(part, &display->vocabulary); i++) {
            char *name = name_of(part, i);
            buffer_format(table, ",%s.%s", part_names[part], name);
            free(name);
        }
    for (const FeatureRow *feature_row = feature_rows->items;
         feature_row < feature_rows->items + feature_rows->count; feature_row++) {
        buffer_add(table, "\n");
        format_add_csv(table, feature_row->function);
        buffer_format(table, ",%s", feature_row->name);
        EACH_SHOWN (part, display) {
            double values[MOST_DIMENSIONS];
            part_values(part, &display->vocabulary, &feature_row->features, display->normalised,
                        values);
            for (int i = 0; i < part_size(part, &display->vocabulary); i++)
                buffer_format(table, ",%.*g", DIGITS, values[i]);
        }
    }
    buffer_add(table, "\n");
}
