#include "offload/change.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 100 };

void change_replace(Change *change, const Page *page, int start, int end, char *text) {
    *APPEND(change->edits, change->count) = (Edit){page->number, start, end, text};
}

static const char *newline_of(const Page *page) {
    return strstr(page->text, "\r\n") ? "\r\n" : "\n";
}

static int line_start(const Page *page, int offset) {
    return page->lines[page_line(page, offset) - 1];
}

static char *indent_at(const Page *page, int offset) {
    const char *line = page->text + line_start(page, offset);
    return text_slice(line, strspn(line, " \t"));
}

char *change_indent_unit(const Page *page, int statement) {
    const Syntax *node = &page->tree.nodes[statement];
    char *own = indent_at(page, node->start),
         *outer = indent_at(page, page->tree.nodes[node->parent].end - 1);
    char *unit =
        text_copy(text_starts(own, outer) && own[strlen(outer)] ? own + strlen(outer) : "    ");
    free(own);
    free(outer);
    return unit;
}

static void insert(Change *change, const Page *page, int statement, bool after, char *line) {
    int end = page->tree.nodes[statement].end;
    int at = after ? end + (int)strcspn(page->text + end, "\n") + 1
                   : line_start(page, page_lead(page, statement));
    change_replace(change, page, at, at, text_format("%s%s", line, newline_of(page)));
    free(line);
}

void change_add_code(Change *change, const Page *page, int statement, bool after,
                     const char *text) {
    char *indent = indent_at(page, page->tree.nodes[statement].start);
    insert(change, page, statement, after, text_format("%s%s", indent, text));
    free(indent);
}

// The length up to the next space that follows one of these signs, outside all [].
static size_t piece_length(const char *text, const char *signs) {
    const char *end = text;
    for (int depth = 0; *end && !(*end == ' ' && !depth && end > text && strchr(signs, end[-1]));
         end++)
        depth += (*end == '[') - (*end == ']');
    return (size_t)(end - text);
}

// It breaks before a clause that does not fit, and within one after a list item. Gives the last
// column.
static size_t add_wrapped(Buffer *line, size_t column, const Page *page, const char *indent,
                          const char *text) {
    size_t margin = strlen(indent) + strlen("   ");
    for (const char *piece = text; *piece;) {
        size_t length = piece_length(piece, ",)"),
               clause = piece == text || piece[-2] == ')' ? piece_length(piece, ")") : length;
        size_t needed = margin + clause + strlen(" \\") < LINE_WIDTH ? clause : length;
        if (column + needed + strlen(" \\") >= LINE_WIDTH &&
            column > strlen(indent) + strlen("#pragma omp")) {
            buffer_format(line, " \\%s%s   ", newline_of(page), indent);
            column = margin;
        }
        buffer_format(line, " %.*s", (int)length, piece);
        column += length + 1;
        piece += length + (piece[length] != '\0');
    }
    return column;
}

void change_add_directive(Change *change, const Page *page, int statement, bool after,
                          const char *deeper, const char *text) {
    int flush_left = 0;
    EACH_DIRECTIVE(directive, page)
    flush_left += directive->kind == DIRECTIVE_ALONE                       ? 0
                  : directive->start == line_start(page, directive->start) ? 1
                                                                           : -1;
    char *own = indent_at(page, page->tree.nodes[statement].start),
         *indent = flush_left > 0 ? text_copy("") : text_format("%s%s", own, deeper);
    Buffer line = {0};
    buffer_format(&line, "%s#pragma omp", indent);
    add_wrapped(&line, line.size, page, indent, text);
    insert(change, page, statement, after, buffer_take(&line));
    free(indent);
    free(own);
}

void change_set_clause(Change *change, const Page *page, const Directive *directive,
                       const Clause *old, const char *text) {
    int start = old ? old->start : directive->end;
    while (old && (page->text[start - 1] == ' ' || page->text[start - 1] == '\t'))
        start--;
    // Its last clause takes the backslash before it along.
    while (old && !*text && old->end == directive->end &&
           strchr(" \t\r\n\\", page->text[start - 1]))
        start--;
    bool opens_line = page->text[start - 1] == '\n';
    char *indent = indent_at(page, directive->start);
    Buffer clauses = {0};
    size_t column = add_wrapped(
        &clauses, opens_line ? 0 : (size_t)(start - line_start(page, start)), page, indent, text);
    size_t rest = old && old->end < directive->end ? strcspn(page->text + old->end, "\\\r\n") : 0;
    if (rest > 1 && column + rest > LINE_WIDTH && strchr(buffer_text(&clauses), '\n'))
        buffer_format(&clauses, " \\%s%s   ", newline_of(page), indent);
    change_replace(change, page, old && opens_line ? old->start : start, old ? old->end : start,
                   text_copy(buffer_text(&clauses) + (opens_line && *text)));
    buffer_release(&clauses);
    free(indent);
}

void change_release(Change *change) {
    for (int i = 0; i < change->count; i++)
        free(change->edits[i].text);
    free(change->edits);
    free(change->summary);
    *change = (Change){0};
}
