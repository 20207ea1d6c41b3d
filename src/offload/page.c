#include "offload/page.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

void page_scan(const char *path, const char *text, Page *page) {
    *page = (Page){text_copy(path), text_copy(text)};
    *APPEND(page->lines, page->line_count) = 0;
    for (const char *at = strchr(text, '\n'); at; at = strchr(at + 1, '\n'))
        *APPEND(page->lines, page->line_count) = (int)(at + 1 - text);
    EACH_TOKEN(token, page->text, 0, strstr(text, "omp") ? INT_MAX : 0) {
        Directive directive;
        if (!token_is(token, "#") || !directive_read(token, &directive))
            continue;
        directive.line = page_line(page, directive.start);
        *APPEND(page->directives, page->directive_count) = directive;
    }
}

void page_release(Page *page) {
    EACH_DIRECTIVE(directive, page)
    directive_release(directive);
    tree_release(&page->tree);
    free(page->directives);
    free(page->lines);
    free(page->text);
    free(page->path);
    *page = (Page){0};
}

// The first token of code at or after an offset.
static int code_after(const Page *page, int offset) {
    bool preprocessing = false;
    EACH_TOKEN(token, page->text, offset, INT_MAX) {
        preprocessing = token.opens_line ? token_is(token, "#") : preprocessing;
        if (!preprocessing)
            return token.start;
    }
    return -1;
}

static int statement_after(const Page *page, const Directive *directive) {
    int start = code_after(page, directive->end);
    for (int i = 0; i < page->tree.count; i++) {
        const Syntax *node = &page->tree.nodes[i];
        if (node->statement && node->start >= directive->end && node->start <= start)
            return i;
    }
    return -1;
}

static void add_implicit_items(const Page *page, Directive *kernel) {
    const Clause *rule = directive_clause(kernel, "defaultmap");
    EACH_WITHIN(i, &page->tree, kernel->statement) {
        const Syntax *node = &page->tree.nodes[i];
        bool scalar = syntax_is_number(node) && !node->known;
        bool decayed = node->declared >= 0 &&
                       page->tree.nodes[node->declared].kind == SYNTAX_PARAMETER &&
                       node->form == FORM_ARRAY;
        bool mapped = scalar ? rule && tokens_equal(rule->inside, "tofrom:scalar")
                             : node->form == FORM_ARRAY || node->form == FORM_RECORD;
        char *text = node->kind == SYNTAX_NAME && mapped && !decayed ? page_plain(page, i) : NULL;
        mapped = text && text_equal(text, node->name) &&
                 tree_is_foreign(&page->tree, i, kernel->statement) &&
                 !directive_lists(kernel, text);
        for (int k = 0; mapped && k < kernel->item_count; k++)
            mapped = !text_equal(kernel->items[k].text, text);
        if (mapped) {
            directive_add_item(kernel, text, MAP_TOFROM, -1);
            kernel->items[kernel->item_count - 1].odd =
                rule && !tokens_equal(rule->inside, "tofrom:scalar");
        }
        free(text);
    }
}

bool page_parse(Page *page, const Job *job, Error *error) {
    Strings command = {0};
    strings_adopt(&command, text_format("--of=%s", page->path));
    for (char *const *word = job->argv; *word; word++)
        strings_add(&command, *word);
    Job own = *job;
    own.argv = command.items;
    bool done = tree_read(&own, page->text, &page->tree, error) ||
                (error->kind == ERROR_PROJECT &&
                 error_context(error, "clang cannot read %s without -fopenmp", page->path));
    EACH_DIRECTIVE(directive, page) {
        if (done && (directive->kind <= DIRECTIVE_DATA || directive->kind == DIRECTIVE_HOST))
            directive->statement = statement_after(page, directive);
        if (directive->kind == DIRECTIVE_KERNEL && directive->statement >= 0)
            add_implicit_items(page, directive);
    }
    strings_release(&command);
    return done;
}

int page_offset(const Page *page, int line, int column) {
    if (line < 1 || line > page->line_count)
        return -1;
    int start = page->lines[line - 1], length = (int)strcspn(page->text + start, "\n");
    return start + (column < 1 ? 0 : column > length ? length : column - 1);
}

int page_line(const Page *page, int offset) {
    int low = 1, high = page->line_count;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (page->lines[middle - 1] <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

char *page_plain(const Page *page, int node) {
    return tokens_plain(page->text, page->tree.nodes[node].start, page->tree.nodes[node].end);
}

// A directive may have an #if to itself.
int page_lead(const Page *page, int statement) {
    int start = page->tree.nodes[statement].start;
    EACH_DIRECTIVE(directive, page) {
        if (directive->statement != statement)
            continue;
        Token before =
            token_at(page->text, page->lines[directive->line > 1 ? directive->line - 2 : 0]);
        bool opens =
            token_is(before, "#") && text_starts(page->text + token_next(before).start, "if");
        return opens && page_conditionals(page, directive->start, start) < 0 ? before.start
                                                                             : directive->start;
    }
    return start;
}

bool page_has_own_lines(const Page *page, int statement) {
    const Syntax *node = &page->tree.nodes[statement], *parent = &page->tree.nodes[node->parent];
    int lead = page_lead(page, statement), line = page->lines[page_line(page, lead) - 1];
    Token next = token_at(page->text, node->end);
    const char *rest = page->text + node->end + strspn(page->text + node->end, " \t");
    // A comment that starts on its last line must end there.
    bool ends =
        next.opens_line && (!text_starts(rest, "/*") || strstr(rest, "*/") < strchr(rest, '\n'));
    return parent->kind == SYNTAX_BLOCK && page->text[parent->start] == '{' && ends &&
           node->kind != SYNTAX_CASE && line + (int)strspn(page->text + line, " \t") == lead &&
           page_conditionals(page, lead, node->start) >= 0 &&
           page_conditionals(page, node->start, node->end) >= 0;
}

int page_conditionals(const Page *page, int from, int to) {
    int count = 0, depth = 0;
    EACH_TOKEN(token, page->text, from, to) {
        const char *word = page->text + token_next(token).start;
        if (!token_is(token, "#") ||
            !(text_starts(word, "if") || text_starts(word, "el") || text_starts(word, "endif")))
            continue;
        if (!depth && *word == 'e')
            return -1;
        depth += (*word == 'i') - text_starts(word, "endif");
        count++;
    }
    return depth ? -1 : count;
}

int page_innermost(const Page *page, int offset) {
    EACH_DIRECTIVE(directive, page)
    if (directive->statement >= 0 && directive->start <= offset && offset < directive->end)
        return directive->statement;
    int found = -1;
    for (int i = 0; i < page->tree.count;) {
        bool holds = page->tree.nodes[i].start <= offset && offset < page->tree.nodes[i].end;
        found = holds ? i : found;
        i = holds ? i + 1 : page->tree.nodes[i].after;
    }
    return found;
}

int page_statement_at(const Page *page, int offset) {
    return tree_statement_of(&page->tree, page_innermost(page, offset));
}

const Directive *page_governor(const Page *page, int offset, unsigned kinds) {
    EACH_DIRECTIVE(directive, page)
    if (kinds >> directive->kind & 1 && directive->statement >= 0 &&
        (directive->reached || !directive_offloads(directive)) && directive->end <= offset &&
        offset < page->tree.nodes[directive->statement].end)
        return directive;
    return NULL;
}

int page_declaration(const Page *page, int function, const char *name, int at) {
    const Syntax *nodes = page->tree.nodes;
    int found = -1;
    EACH_WITHIN(i, &page->tree, function) {
        if ((nodes[i].kind != SYNTAX_VARIABLE && nodes[i].kind != SYNTAX_PARAMETER) ||
            !text_equal(nodes[i].name, name) || nodes[i].end > at)
            continue;
        int scope = nodes[nodes[i].parent].kind == SYNTAX_DECLARATION
                        ? nodes[nodes[i].parent].parent
                        : nodes[i].parent;
        found = at < nodes[scope].end ? i : found;
    }
    return found;
}

bool page_has_word(const Page *page, int from, int to, const char *word) {
    EACH_TOKEN(token, page->text, from, to)
    if (token_is(token, word))
        return true;
    return false;
}

// The runtime has an item's name with its macros expanded, and a member's with `this->`.
const Flow *page_flow(const Trace *trace, const Page *page, const Directive *directive,
                      const Item *item) {
    char *path = tokens_tight(item->path);
    const Flow *found = NULL;
    for (const Flow *flow = trace->flows; flow < trace->flows + trace->count; flow++) {
        const char *name =
            flow->name + (text_starts(flow->name, "this->") && !text_starts(path, "this->")
                              ? strlen("this->")
                              : 0);
        if (flow->line == directive->line && text_starts(name, path) &&
            name[strlen(path)] == (item->length ? '[' : '\0') && text_equal(flow->file, page->path))
            found = flow;
    }
    free(path);
    return found;
}
