#include "offload/source/edit.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 100 };

void change_replace(Change *change, const SourceFile *source, int start, int end, char *text) {
    *APPEND(change->edits, change->count) =
        (SourceEdit){.source = source->number, .start = start, .end = end, .text = text};
}

static const char *newline_of(const SourceFile *source) {
    return strstr(source->text, "\r\n") ? "\r\n" : "\n";
}

static int line_start(const SourceFile *source, int offset) {
    return source->lines[source_line(source, offset) - 1];
}

static char *indent_at(const SourceFile *source, int offset) {
    const char *line = source->text + line_start(source, offset);
    return text_slice(line, strspn(line, " \t"));
}

char *change_indent_unit(const SourceFile *source, int statement) {
    const Syntax *node = &source->tree.nodes[statement];
    char *base_indent = indent_at(source, node->start),
         *outer = indent_at(source, source->tree.nodes[node->parent].end - 1);
    char *unit = text_copy(text_starts(base_indent, outer) && base_indent[strlen(outer)]
                               ? base_indent + strlen(outer)
                               : "    ");
    free(base_indent);
    free(outer);
    return unit;
}

int change_next_line(const SourceFile *source, int offset) {
    return offset + (int)strcspn(source->text + offset, "\n") + 1;
}

void change_insert_line(Change *change, const SourceFile *source, int at, const char *line) {
    at = line_start(source, at);
    change_replace(change, source, at, at, text_format("%s%s", line, newline_of(source)));
}

static int line_beside(const SourceFile *source, int statement, bool after) {
    return after ? change_next_line(source, source->tree.nodes[statement].end)
                 : source_statement_start(source, statement);
}

void change_add_code(Change *change, const SourceFile *source, int statement, bool after,
                     const char *text) {
    char *indent = indent_at(source, source->tree.nodes[statement].start);
    char *line = text_format("%s%s", indent, text);
    change_insert_line(change, source, line_beside(source, statement, after), line);
    free(line);
    free(indent);
}

// Returns the length up to the next space that follows one of `signs`, outside any [].
static size_t piece_length(const char *text, const char *signs) {
    const char *end = text;
    for (int depth = 0; *end && !(*end == ' ' && !depth && end > text && strchr(signs, end[-1]));
         end++)
        depth += (*end == '[') - (*end == ']');
    return (size_t)(end - text);
}

// Breaks the line before a clause that does not fit, or within a long clause after a list item.
// Returns the last column.
static size_t add_wrapped(Buffer *line, size_t column, const SourceFile *source, const char *indent,
                          const char *text) {
    size_t margin = strlen(indent) + strlen("   ");
    for (const char *piece = text; *piece;) {
        size_t length = piece_length(piece, ",)"),
               clause = piece == text || piece[-2] == ')' ? piece_length(piece, ")") : length;
        size_t needed = margin + clause + strlen(" \\") < LINE_WIDTH ? clause : length;
        if (column + needed + strlen(" \\") >= LINE_WIDTH &&
            column > strlen(indent) + strlen("#pragma omp")) {
            buffer_format(line, " \\%s%s   ", newline_of(source), indent);
            column = margin;
        }
        buffer_format(line, " %.*s", (int)length, piece);
        column += length + 1;
        piece += length + (piece[length] != '\0');
    }
    return column;
}

static char *directive_line(const SourceFile *source, const char *indent, const char *text) {
    int flush_left = 0;
    EACH_DIRECTIVE (directive, source)
        if (directive->kind != DIRECTIVE_ALONE)
            flush_left += directive->start == line_start(source, directive->start) ? 1 : -1;
    if (flush_left > 0)
        indent = "";
    Buffer line = {0};
    buffer_format(&line, "%s#pragma omp", indent);
    add_wrapped(&line, line.size, source, indent, text);
    return buffer_take(&line);
}

void change_insert_directive(Change *change, const SourceFile *source, LinePlace place,
                             const char *text) {
    char *base_indent = indent_at(source, place.like),
         *indent = text_format("%s%s", base_indent, place.deeper);
    char *line = directive_line(source, indent, text);
    change_insert_line(change, source, place.at, line);
    free(line);
    free(indent);
    free(base_indent);
}

void change_add_directive(Change *change, const SourceFile *source, int statement, bool after,
                          const char *deeper, const char *text) {
    LinePlace place = {.at = line_beside(source, statement, after),
                       .like = source->tree.nodes[statement].start,
                       .deeper = deeper};
    change_insert_directive(change, source, place, text);
}

static void add_lines(Buffer *text, const SourceFile *source, const char *indent,
                      const Strings *directives) {
    for (int i = 0; i < directives->count; i++) {
        char *line = directive_line(source, indent, directives->items[i]);
        buffer_format(text, "%s%s", newline_of(source), line);
        free(line);
    }
}

// Returns the end of the last token before an offset.
static int end_of_previous(const SourceFile *source, int from, int offset) {
    int end = from;
    EACH_TOKEN (token, source->text, from, offset)
        end = token.end;
    return end;
}

// A statement that is being moved to lines of its own.
typedef struct {
    const SourceFile *source;
    const Syntax *node, *parent;
    const char *outer, *inner, *deeper; // the indentation of the parent and of the statement
    bool braces;
} LineSplit;

static void open_statement(Change *change, const LineSplit *split, const Strings *directives) {
    const SourceFile *source = split->source;
    int start = split->node->start, previous = end_of_previous(source, split->parent->start, start);
    if (split->braces)
        change_replace(change, source, previous, previous, text_copy(" {"));
    if (line_start(source, start) > previous) {
        for (int i = 0; i < directives->count; i++)
            change_insert_directive(
                change, source, (LinePlace){.at = start, .like = start, .deeper = split->deeper},
                directives->items[i]);
        return;
    }
    Buffer text = {0};
    int gap = start;
    while (source->text[gap - 1] == ' ' || source->text[gap - 1] == '\t')
        gap--;
    add_lines(&text, source, split->inner, directives);
    buffer_format(&text, "%s%s", newline_of(source), split->inner);
    change_replace(change, source, gap, start, buffer_take(&text));
}

// A comment that ends the line stays with the statement.
static void close_statement(Change *change, const LineSplit *split, const Strings *directives) {
    const SourceFile *source = split->source;
    int end = split->node->end, rest = end + (int)strspn(source->text + end, " \t");
    bool ends_line = strchr("\r\n", source->text[rest]) || text_starts(source->text + rest, "//");
    Buffer text = {0};
    add_lines(&text, source, split->inner, directives);
    if (split->braces)
        buffer_format(&text, "%s%s}", newline_of(source), split->outer);
    else if (!ends_line && directives->count)
        buffer_format(&text, "%s%s", newline_of(source),
                      source->text[rest] == '}' ? split->outer : split->inner);
    int at = ends_line ? end + (int)strcspn(source->text + end, "\r\n") : end;
    bool keeps_spaces = ends_line || split->braces || !directives->count;
    change_replace(change, source, at, keeps_spaces ? at : rest, buffer_take(&text));
}

void change_surround(Change *const changes[2], const SourceFile *source, int statement,
                     const char *deeper, const Strings lines[2]) {
    if (source_has_own_lines(source, statement)) {
        for (int after = 0; after < 2; after++)
            for (int i = 0; i < lines[after].count; i++)
                change_add_directive(changes[after], source, statement, after, deeper,
                                     lines[after].items[i]);
        return;
    }
    const Syntax *node = &source->tree.nodes[statement],
                 *parent = &source->tree.nodes[node->parent];
    char *of_parent = indent_at(source, parent->start),
         *base_indent = indent_at(source, node->start);
    const char *unit = strchr(base_indent, '\t') ? "\t" : "    ";
    char *outer = text_format("%s%s", of_parent, deeper);
    char *inner = text_format("%s%s%s", base_indent, deeper,
                              line_start(source, node->start) <= parent->start ? unit : "");
    LineSplit split = {.source = source,
                       .node = node,
                       .parent = parent,
                       .outer = outer,
                       .inner = inner,
                       .deeper = deeper,
                       .braces = parent->kind != SYNTAX_BLOCK};
    open_statement(changes[0], &split, &lines[0]);
    close_statement(changes[1], &split, &lines[1]);
    free(inner);
    free(outer);
    free(base_indent);
    free(of_parent);
}

void change_set_clause(Change *change, const SourceFile *source, const Directive *directive,
                       const Clause *old, const char *text) {
    int start = old ? old->start : directive->end;
    while (old && (source->text[start - 1] == ' ' || source->text[start - 1] == '\t'))
        start--;
    // Removing the last clause also removes the backslash before it.
    while (old && !*text && old->end == directive->end &&
           strchr(" \t\r\n\\", source->text[start - 1]))
        start--;
    bool opens_line = source->text[start - 1] == '\n';
    char *indent = indent_at(source, directive->start);
    Buffer clauses = {0};
    size_t column =
        add_wrapped(&clauses, opens_line ? 0 : (size_t)(start - line_start(source, start)), source,
                    indent, text);
    size_t rest = old && old->end < directive->end ? strcspn(source->text + old->end, "\\\r\n") : 0;
    if (rest > 1 && column + rest > LINE_WIDTH && strchr(buffer_text(&clauses), '\n'))
        buffer_format(&clauses, " \\%s%s   ", newline_of(source), indent);
    change_replace(change, source, old && opens_line ? old->start : start, old ? old->end : start,
                   text_copy(buffer_text(&clauses) + (opens_line && *text)));
    buffer_release(&clauses);
    free(indent);
}

static bool comes_before(const Change *a, const Change *b, int source) {
    int end = -1;
    for (int i = 0; i < a->count; i++)
        if (a->edits[i].source == source && a->edits[i].end > end)
            end = a->edits[i].end;
    for (int i = 0; i < b->count; i++)
        if (b->edits[i].source == source && b->edits[i].start <= end)
            return false;
    return true;
}

bool change_is_disjoint(const Change *a, const Change *b) {
    for (int i = 0; i < a->count; i++)
        if (!comes_before(a, b, a->edits[i].source) && !comes_before(b, a, a->edits[i].source))
            return false;
    return true;
}

void change_add_all(Change *change, const Change *more) {
    for (const SourceEdit *edit = more->edits; edit < more->edits + more->count; edit++)
        *APPEND(change->edits, change->count) = (SourceEdit){.source = edit->source,
                                                             .start = edit->start,
                                                             .end = edit->end,
                                                             .text = text_copy(edit->text)};
}

void change_release(Change *change) {
    for (int i = 0; i < change->count; i++)
        free(change->edits[i].text);
    free(change->edits);
    free(change->summary);
    *change = (Change){0};
}
