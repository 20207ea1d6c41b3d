#include "report/html.h"

#include "report/format.h"
#include "util/demangle.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void add_escaped(Buffer *page, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            buffer_format(page, "&#%d;", *text);
        else if ((unsigned char)*text < ' ' && *text != '\n' && *text != '\t')
            buffer_add(page, *text == '\r' ? "" : "&#xfffd;");
        else
            buffer_append(page, text, 1);
    }
}

void html_add(Buffer *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            buffer_append(page, at, 1);
            continue;
        }
        at++;
        if (*at == '%') {
            buffer_append(page, at, 1);
        } else if (*at == 's') {
            char *plain = demangle_text(va_arg(arguments, const char *));
            add_escaped(page, plain);
            free(plain);
        } else {
            int digits = at[1] - '0';
            at += 2;
            buffer_format(page, *at == 'g' ? "%.*g" : "%.*f", digits, va_arg(arguments, double));
        }
    }
    va_end(arguments);
}

const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(key ? json_object_get(object, key) : object);
    return text ? text : "";
}

double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

bool is_true_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

size_t count_at(const json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}

void html_table(Buffer *page, const char *columns) {
    Strings names = {0};
    strings_split(&names, columns, "|");
    html_add(page, "<div class=scroll><table><thead><tr>");
    for (int i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (*name == '>')
            html_add(page, "<th class=n>%s", name + 1);
        else
            html_add(page, "<th>%s", name);
    }
    html_add(page, "<tbody>\n");
    strings_release(&names);
}

void html_end_table(Buffer *page) {
    html_add(page, "</table></div>\n");
}

void html_bar(Buffer *page, double share, const char *label) {
    html_add(page, "<td class=bar><span><i style=\"width:%.1f%%\"></i></span>%s",
             100 * fmin(1, fmax(0, share)), label);
}

void html_bytes(Buffer *page, double bytes) {
    html_add(page, "<td class=n>");
    format_add_bytes(page, (long long)fmin(fmax(0, bytes), 1e18));
}

void html_list(Buffer *page, const char *heading, const json_t *object, const char *key) {
    if (!count_at(object, key))
        return;
    html_add(page, "<h3>%s</h3><ul>\n", heading);
    EACH_AT (item, object, key)
        html_add(page, "<li>%s\n", text_at(item, NULL));
    html_add(page, "</ul>\n");
}

static void add_diff_line(Buffer *page, const char *line) {
    if (*line == '+')
        html_add(page, "<ins>%s</ins>\n", line);
    else if (*line == '-')
        html_add(page, "<del>%s</del>\n", line);
    else
        html_add(page, "%s\n", line);
}

void html_diff(Buffer *page, const char *diff) {
    Strings lines = {0};
    strings_split(&lines, diff, "\n");
    if (lines.count) {
        html_add(page, "<details><summary>The change to the source</summary><pre>");
        for (int i = 0; i < lines.count; i++)
            add_diff_line(page, lines.items[i]);
        html_add(page, "</pre></details>\n");
    }
    strings_release(&lines);
}
