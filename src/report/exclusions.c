#include "report/exclusions.h"

#include "util/demangle.h"

#include <stdlib.h>

enum { MOST_LISTED = 8 };

void report_exclusions(const Exclusions *exclusions, bool all, Buffer *text) {
    if (exclusions->count)
        buffer_add(text, "To keep the program's behaviour:\n");
    for (int i = 0; i < exclusions->count && (all || i < MOST_LISTED); i++) {
        const Exclusion *exclusion = &exclusions->items[i];
        char *verb = exclusion_verb(exclusion->from);
        char *reason = demangle_text(exclusion->reason);
        buffer_format(text, "  %s %s: %s\n", exclusion->file, verb, reason);
        free(reason);
        free(verb);
    }
    if (!all && exclusions->count > MOST_LISTED)
        buffer_format(text, "  and %d more, which `honecc report` lists\n",
                      exclusions->count - MOST_LISTED);
}

static bool is_held_by_rounding(const Exclusions *exclusions, const char *file) {
    for (int i = 0; i < exclusions->count; i++)
        if (text_equal(exclusions->items[i].file, file) &&
            text_ends(exclusions->items[i].reason, ROUNDING_WORDS))
            return true;
    return false;
}

double report_held_by_rounding(const Result *result) {
    double share = 0;
    for (int i = 0; i < result->hot_count; i++)
        if (!result->hot[i].function &&
            is_held_by_rounding(&result->exclusions, result->hot[i].file))
            share += result->hot[i].share;
    return share;
}

void report_rounding(const Result *result, Buffer *text) {
    double share = report_held_by_rounding(result);
    if (share > 0)
        buffer_format(text,
                      "%.0f%% of the time is in files that keep their rounding. To tune those too: "
                      "--allow rounding\n",
                      100 * share);
}
