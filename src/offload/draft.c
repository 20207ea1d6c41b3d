#include "offload/draft.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINE_WIDTH = 100 };

static void add_lines(Draft *draft, const char *text, size_t length, int origin, bool counting) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\n')
            *APPEND(draft->origins, draft->line_count) = counting ? origin++ : origin;
}

void drafts_add(Drafts *drafts, const char *path, const char *text) {
    Draft *draft = APPEND(drafts->items, drafts->count);
    *draft = (Draft){text_copy(path), text_copy(text)};
    add_lines(draft, text, strlen(text), 1, true);
}

int draft_origin(const Draft *draft, int line) {
    return line >= 1 && line <= draft->line_count ? draft->origins[line - 1] : line;
}

// The edit that follows `last`, or NULL.
static const Edit *next_edit(const Change *change, int page, const Edit *last) {
    const Edit *next = NULL;
    for (const Edit *edit = change->edits; edit < change->edits + change->count; edit++)
        if (edit->page == page &&
            (!last || edit->start > last->start || (edit->start == last->start && edit > last)) &&
            (!next || edit->start < next->start))
            next = edit;
    return next;
}

static Draft edited(const Draft *old, const Change *change, int page) {
    Draft draft = {text_copy(old->path)};
    Buffer text = {0};
    int at = 0, line = 1;
    for (const Edit *edit = next_edit(change, page, NULL);; edit = next_edit(change, page, edit)) {
        int start = edit ? edit->start : (int)strlen(old->text), end = edit ? edit->end : start;
        buffer_append(&text, old->text + at, (size_t)(start > at ? start - at : 0));
        for (; at < end; at++) {
            if (old->text[at] == '\n' && at < start)
                *APPEND(draft.origins, draft.line_count) = draft_origin(old, line);
            line += old->text[at] == '\n';
        }
        if (!edit)
            break;
        buffer_add(&text, edit->text);
        add_lines(&draft, edit->text, strlen(edit->text), draft_origin(old, line), false);
    }
    draft.text = buffer_take(&text);
    return draft;
}

Drafts drafts_change(const Drafts *drafts, const Change *change) {
    Drafts changed = {0};
    for (int i = 0; i < drafts->count; i++)
        *APPEND(changed.items, changed.count) = edited(&drafts->items[i], change, i);
    return changed;
}

void drafts_release(Drafts *drafts) {
    for (int i = 0; i < drafts->count; i++) {
        free(drafts->items[i].path);
        free(drafts->items[i].text);
        free(drafts->items[i].origins);
    }
    free(drafts->items);
    *drafts = (Drafts){0};
}

static bool diff_one(const Draft *before, const Draft *after, const char *root, const char *scratch,
                     Buffer *diff, Error *error) {
    char *name = path_relative(root, before->path),
         *files[] = {path_join(scratch, "before"), path_join(scratch, "after")};
    // A tab ends a name that has spaces.
    const char *end = strchr(name, ' ') ? "\t" : "";
    char *labels[] = {text_format("--label=a/%s%s", name, end),
                      text_format("--label=b/%s%s", name, end)};
    Outcome outcome;
    bool done = file_write(files[0], before->text, strlen(before->text), error) &&
                file_write(files[1], after->text, strlen(after->text), error) &&
                process_capture(&(Job){(char *const[]){"diff", "-u", "--text", labels[0], labels[1],
                                                       files[0], files[1], NULL}},
                                &outcome, diff, error) &&
                (outcome.status == 1 ||
                 error_set(error, ERROR_MACHINE, "diff fails; see that diffutils is installed"));
    for (int i = 0; i < 2; i++) {
        free(files[i]);
        free(labels[i]);
    }
    free(name);
    return done;
}

bool drafts_diff(const Drafts *before, const Drafts *after, const char *root, const char *scratch,
                 Buffer *diff, Error *error) {
    for (int i = 0; i < before->count; i++)
        if (!text_equal(before->items[i].text, after->items[i].text) &&
            !diff_one(&before->items[i], &after->items[i], root, scratch, diff, error))
            return false;
    return true;
}

bool drafts_apply(const Drafts *before, const Drafts *after, Error *error) {
    for (const Draft *draft = before->items; draft < before->items + before->count; draft++) {
        Buffer now = {0};
        bool same =
            file_read(draft->path, PAGE_LIMIT, &now, error) &&
            (text_equal(buffer_text(&now), draft->text) ||
             error_set(error, ERROR_PROJECT,
                       "%s has changed meanwhile, so nothing is applied; run the command again",
                       draft->path));
        buffer_release(&now);
        if (!same)
            return false;
    }
    for (int i = 0; i < before->count; i++) {
        const Draft *draft = &after->items[i];
        struct stat status;
        if (text_equal(before->items[i].text, draft->text))
            continue;
        if (stat(draft->path, &status) != 0 ||
            !file_replace(draft->path, draft->text, strlen(draft->text), error) ||
            chmod(draft->path, status.st_mode & 0777) != 0)
            return error_system(error, "cannot write %s", draft->path);
    }
    return true;
}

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
