#include "report/cells.h"

#include <stdlib.h>
#include <string.h>

void cells_print(json_t *object, int digits, Buffer *text) {
    char *printed = json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION((size_t)digits));
    buffer_format(text, "%s\n", printed);
    free(printed);
    json_decref(object);
}

json_t *cells_string(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char *plain = text_copy(text);
    for (char *at = plain; *at; at++)
        *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
    string = json_string(plain);
    free(plain);
    return string;
}

json_t *cells_figure(double value) {
    return value > 0 ? json_real(value) : json_null();
}

void cells_add_csv(Buffer *table, const char *text) {
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";
    buffer_format(table, "%s%s", quote, *text && strchr("=+-@\t\r", *text) ? "'" : "");
    for (; *text; text++)
        buffer_format(table, *text == '"' ? "\"%c" : "%c", *text);
    buffer_add(table, quote);
}

const char *cells_plural(long count) {
    return count == 1 ? "" : "s";
}

json_t *cells_tally(const Tally *tally) {
    json_t *causes = json_object();
    for (int cause = REJECTED_BUILD; cause < REJECTION_COUNT; cause++)
        json_object_set_new(causes, rejection_name((Rejection)cause),
                            json_integer(tally->causes[cause]));
    return json_pack("{s:i,s:i,s:i,s:o,s:i}", "candidates", tally->candidates, "duplicates",
                     tally->duplicates, "rejected", tally->rejected, "rejected_by", causes,
                     "resumed", tally->resumed);
}
