#include "offload/page.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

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
        bool scalar = node->form >= FORM_SIGNED && node->form <= FORM_FLOAT && !node->known;
        bool decayed = node->declared >= 0 &&
                       page->tree.nodes[node->declared].kind == SYNTAX_PARAMETER &&
                       node->form == FORM_ARRAY;
        bool mapped = scalar ? rule && tokens_equal(rule->inside, "tofrom:scalar")
                             : node->form == FORM_ARRAY || node->form == FORM_RECORD;
        char *text = node->kind == SYNTAX_NAME && mapped && !decayed ? page_plain(page, i) : NULL;
        mapped = text && text_equal(text, node->name) &&
                 page_is_foreign(page, i, kernel->statement) && !directive_lists(kernel, text);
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
    Buffer listing = {0};
    Outcome outcome;
    strings_adopt(&command, path_of_part("honecc-source"));
    strings_adopt(&command, text_format("--of=%s", page->path));
    for (char *const *word = job->argv; *word; word++)
        strings_add(&command, *word);
    Job own = *job;
    own.argv = command.items;
    bool done =
        (file_exists(command.items[0]) ||
         error_set(error, ERROR_MACHINE,
                   "this honecc was built without libclang-" HONECC_LLVM_VERSION
                   "-dev; install it, and build honecc again")) &&
        process_capture(&own, &outcome, &listing, error) &&
        ((outcome.status == 0 && tree_parse(buffer_text(&listing), page->text, &page->tree)) ||
         error_set(error, ERROR_PROJECT, "clang cannot read %s without -fopenmp: %.300s",
                   page->path,
                   outcome.status ? buffer_text(&listing) : "its tree does not fit it"));
    EACH_DIRECTIVE(directive, page) {
        if (done && (directive->kind <= DIRECTIVE_DATA || directive->kind == DIRECTIVE_HOST))
            directive->statement = statement_after(page, directive);
        if (directive->kind == DIRECTIVE_KERNEL && directive->statement >= 0)
            add_implicit_items(page, directive);
    }
    buffer_release(&listing);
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

int page_node_at(const Page *page, int offset, SyntaxKind kind) {
    int found = -1;
    for (int i = 0; i < page->tree.count;) {
        const Syntax *node = &page->tree.nodes[i];
        bool holds = node->start <= offset && offset < node->end;
        found = holds && node->kind == kind ? i : found;
        i = holds ? i + 1 : node->after;
    }
    return found;
}

int page_function_of(const Page *page, int node) {
    while (page->tree.nodes[node].parent >= 0)
        node = page->tree.nodes[node].parent;
    return node;
}

bool page_is_tangled(const Page *page, int function) {
    EACH_WITHIN(i, &page->tree, function)
    if (page->tree.nodes[i].kind == SYNTAX_WILD && *page->tree.nodes[i].name)
        return true;
    return false;
}

bool page_declares(const Page *page, int node, const char *name) {
    EACH_WITHIN(i, &page->tree, node) {
        const Syntax *part = &page->tree.nodes[i];
        if ((part->kind == SYNTAX_VARIABLE || part->kind == SYNTAX_PARAMETER) &&
            text_equal(part->name, name))
            return true;
    }
    return false;
}

bool page_is_foreign(const Page *page, int name, int node) {
    int declared = page->tree.nodes[name].declared;
    return declared < node || declared >= page->tree.nodes[node].after;
}

int page_jump_from(const Page *page, int statement) {
    const Syntax *nodes = page->tree.nodes;
    EACH_WITHIN(i, &page->tree, statement) {
        int target = nodes[i].kind == SYNTAX_RETURN ? -1 : i;
        bool local = nodes[i].kind == SYNTAX_BREAK || nodes[i].kind == SYNTAX_CONTINUE;
        while (local && target >= statement && !syntax_is_loop(&nodes[target]) &&
               !(nodes[target].kind == SYNTAX_SWITCH && nodes[i].kind == SYNTAX_BREAK))
            target = nodes[target].parent;
        if (target < statement)
            return i;
    }
    return -1;
}

int page_lead(const Page *page, int statement) {
    EACH_DIRECTIVE(directive, page)
    if (directive->statement == statement)
        return directive->start;
    return page->tree.nodes[statement].start;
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
           !page_conditionals(page, lead, node->start) &&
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

static bool is_named(const Syntax *node, const char *name) {
    return node->kind == SYNTAX_NAME && text_equal(node->name, name);
}

bool page_counting(const Page *page, int loop, Counting *counting) {
    const Tree *tree = &page->tree;
    const Syntax *nodes = tree->nodes;
    int start = loop + 1, test = tree_child(tree, loop, 1), step = tree_child(tree, loop, 2),
        body = tree_child(tree, loop, 3);
    if (nodes[loop].kind != SYNTAX_FOR || body < 0 || nodes[start].after < start + 3 ||
        nodes[test].kind != SYNTAX_OPERATOR ||
        !text_among(nodes[test].name, (const char *const[]){"<", "<=", NULL}) ||
        !text_equal(nodes[step].name, "++"))
        return false;
    bool declared =
        nodes[start].kind == SYNTAX_DECLARATION && nodes[start + 1].after == nodes[start].after;
    *counting = (Counting){nodes[start + 1].name, tree_last_child(tree, start + declared),
                           tree_last_child(tree, test), body, nodes[test].name[1] == '='};
    if (!(declared || text_equal(nodes[start].name, "=")) ||
        !is_named(&nodes[test + 1], counting->counter) ||
        !is_named(&nodes[step + 1], counting->counter) ||
        page_declares(page, body, counting->counter) || !page_is_pure(page, counting->from) ||
        !page_is_pure(page, counting->to))
        return false;
    EACH_WITHIN(i, tree, body)
    if ((nodes[i].kind == SYNTAX_ASSIGNMENT || nodes[i].kind == SYNTAX_ADDRESS) &&
        is_named(&nodes[i + 1], counting->counter))
        return false;
    return true;
}

int page_unwrap(const Page *page, int node) {
    const Syntax *nodes = page->tree.nodes;
    while (nodes[node].kind == SYNTAX_BLOCK && nodes[node].after > node + 1 &&
           nodes[node + 1].after == nodes[node].after)
        node++;
    return node;
}

bool page_is_pure(const Page *page, int node) {
    EACH_WITHIN(i, &page->tree, node) {
        SyntaxKind kind = page->tree.nodes[i].kind;
        if (kind == SYNTAX_CALL || kind == SYNTAX_ASSIGNMENT || kind == SYNTAX_WILD ||
            kind == SYNTAX_VARIABLE)
            return false;
    }
    return true;
}

static bool is_choice(const Syntax *node) {
    return node->kind == SYNTAX_IF || node->kind == SYNTAX_SWITCH || node->kind == SYNTAX_CHOICE ||
           (node->kind == SYNTAX_OPERATOR &&
            (text_equal(node->name, "&&") || text_equal(node->name, "||")));
}

bool page_always_runs(const Page *page, int node, int top) {
    const Syntax *nodes = page->tree.nodes;
    for (; node > top; node = nodes[node].parent) {
        int parent = nodes[node].parent;
        if (is_choice(&nodes[parent]) && node > parent + 1)
            return false;
        for (int earlier = parent + 1; earlier < node; earlier = nodes[earlier].after)
            if (nodes[earlier].statement && page_jump_from(page, earlier) >= 0)
                return false;
    }
    return true;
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

int page_outer_loop(const Page *page, int node) {
    int found = -1;
    while ((node = page->tree.nodes[node].parent) >= 0)
        found = syntax_is_loop(&page->tree.nodes[node]) ? node : found;
    return found;
}

const Directive *page_governor(const Page *page, int offset, unsigned kinds) {
    EACH_DIRECTIVE(directive, page)
    if (kinds >> directive->kind & 1 && directive->statement >= 0 &&
        (directive->reached || !directive_offloads(directive)) && directive->end <= offset &&
        offset < page->tree.nodes[directive->statement].end)
        return directive;
    return NULL;
}

bool page_hides(const Page *page, int from, int to, const char *name) {
    bool preprocessing = false;
    EACH_TOKEN(token, page->text, from, to) {
        preprocessing =
            token.opens_line || token.start == from ? token_is(token, "#") : preprocessing;
        int node = !preprocessing && token_is(token, name) ? page_innermost(page, token.start) : -1;
        if (node >= 0 && page->tree.nodes[node].kind == SYNTAX_BLOCK &&
            page->text[page->tree.nodes[node].start] == '{')
            return true;
    }
    return false;
}

bool page_only_reads(const Page *page, int statement, const char *name) {
    const Syntax *nodes = page->tree.nodes;
    bool seen = false;
    EACH_WITHIN(i, &page->tree, statement) {
        if (!is_named(&nodes[i], name))
            continue;
        int top = i;
        while (nodes[top].parent == top - 1 &&
               (nodes[top - 1].kind == SYNTAX_SUBSCRIPT || nodes[top - 1].kind == SYNTAX_MEMBER ||
                nodes[top - 1].kind == SYNTAX_BRACKETS))
            top--;
        const Syntax *user = &nodes[nodes[top].parent];
        bool binds = !text_ends(page->path, ".c") &&
                     (user->kind == SYNTAX_CALL || user->kind == SYNTAX_CHOICE ||
                      user->form == FORM_OTHER) &&
                     user->kind != SYNTAX_IF;
        if (nodes[top].form < FORM_SIGNED || nodes[top].form > FORM_FLOAT ||
            user->kind == SYNTAX_ADDRESS || binds ||
            (user->kind == SYNTAX_ASSIGNMENT && nodes[top].parent == top - 1))
            return false;
        seen = true;
    }
    return seen;
}
