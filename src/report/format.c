#include "report/format.h"

#include "util/demangle.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

void format_print(json_t *object, int digits, Buffer *text) {
    char *printed = json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION((size_t)digits));
    buffer_format(text, "%s\n", printed);
    free(printed);
    json_decref(object);
}

json_t *format_string(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char *plain = text_copy(text);
    for (char *at = plain; *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

json_t *format_strings(const Strings *list) {
    json_t *array = json_array();
    for (int i = 0; i < list->count; i++)
        json_array_append_new(array, format_string(list->items[i]));
    return array;
}

json_t *format_figure(double value) {
    return value > 0 ? json_real(value) : json_null();
}

void format_add_csv(Buffer *table, const char *text) {
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";
    buffer_add(table, quote);
    if (*text && strchr("=+-@\t\r", *text))
        buffer_add(table, "'");
    for (; *text; text++) {
        if (*text == '"')
            buffer_add(table, "\"");
        buffer_append(table, text, 1);
    }
    buffer_add(table, quote);
}

void format_add_bytes(Buffer *text, long long bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    double size = (double)bytes / 1000;
    int unit = 0;
    for (; size >= 1000 && unit < 3; unit++)
        size /= 1000;
    if (bytes < 1000)
        buffer_format(text, "%lld B", bytes);
    else
        buffer_format(text, "%.1f %s", size, units[unit]);
}

const char *format_plural(long count) {
    return count == 1 ? "" : "s";
}

json_t *format_compared(const Compared *compared) {
    return json_pack("{s:b,s:i,s:o}", "status_only", compared->status_only, "files_compared",
                     compared->files, "files_left_out", format_strings(&compared->left_out));
}

json_t *format_search_stats(const SearchStats *stats) {
    json_t *causes = json_object();
    for (int cause = REJECTED_BUILD; cause < REJECTION_COUNT; cause++)
        json_object_set_new(causes, rejection_name((Rejection)cause),
                            json_integer(stats->causes[cause]));
    json_t *proposers = json_array();
    for (const ProposerStats *proposer = stats->proposers;
         proposer < stats->proposers + stats->proposer_count; proposer++)
        json_array_append_new(proposers,
                              json_pack("{s:s,s:i,s:i,s:o}", "name", proposer->origin, "candidates",
                                        proposer->candidates, "wins", proposer->wins, "gain",
                                        format_figure(exp(proposer->gain))));
    return json_pack("{s:i,s:i,s:i,s:o,s:i,s:o}", "candidates", stats->candidates, "duplicates",
                     stats->duplicates, "rejected", stats->rejected, "rejected_by", causes,
                     "resumed", stats->resumed, "proposers", proposers);
}

json_t *format_improvements(const Improvements *improvements) {
    json_t *list = json_array();
    for (const Improvement *step = improvements->items;
         step < improvements->items + improvements->count; step++)
        json_array_append_new(list, json_pack("{s:f,s:f,s:i,s:s?}", "seconds", step->time, "gain",
                                              step->gain, "candidates", step->candidates,
                                              "proposer", step->origin));
    return list;
}

json_t *format_rounds(const Rounds *rounds, bool inverted) {
    json_t *list = json_array();
    double power = inverted ? -1 : 1;
    for (int i = 0; i < rounds->count; i++)
        json_array_append_new(list, json_pack("{s:f,s:f}", "baseline",
                                              pow(rounds->costs[i][SIDE_A], power), "tuned",
                                              pow(rounds->costs[i][SIDE_B], power)));
    return list;
}

void format_add_demangled(Buffer *text, Buffer *mangled) {
    char *plain = demangle_text(buffer_text(mangled));
    buffer_add(text, plain);
    free(plain);
    buffer_release(mangled);
}
