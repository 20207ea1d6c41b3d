#include "offload/source/file.h"

#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

void source_scan(const char *path, const char *text, SourceFile *source) {
    *source = (SourceFile){.path = text_copy(path), .text = text_copy(text)};
    *APPEND(source->lines, source->line_count) = 0;
    for (const char *at = strchr(text, '\n'); at; at = strchr(at + 1, '\n'))
        *APPEND(source->lines, source->line_count) = (int)(at + 1 - text);
    EACH_TOKEN (token, source->text, 0, strstr(text, "omp") ? INT_MAX : 0) {
        Directive directive;
        if (!token_is(token, "#") || !directive_read(token, &directive))
            continue;
        directive.line = source_line(source, directive.start);
        *APPEND(source->directives, source->directive_count) = directive;
    }
}

void source_release(SourceFile *source) {
    EACH_DIRECTIVE (directive, source)
        directive_release(directive);
    tree_release(&source->tree);
    free(source->directives);
    free(source->lines);
    free(source->text);
    free(source->path);
    *source = (SourceFile){0};
}

// Returns the offset of the first token at or after `offset` that is outside preprocessor lines.
static int code_after(const SourceFile *source, int offset) {
    bool preprocessing = false;
    EACH_TOKEN (token, source->text, offset, INT_MAX) {
        if (token.opens_line)
            preprocessing = token_is(token, "#");
        if (!preprocessing)
            return token.start;
    }
    return -1;
}

static int statement_after(const SourceFile *source, const Directive *directive) {
    int start = code_after(source, directive->end);
    for (int i = 0; i < source->tree.count; i++) {
        const Syntax *node = &source->tree.nodes[i];
        if (node->statement && node->start >= directive->end && node->start <= start)
            return i;
    }
    return -1;
}

// A kernel that names members of its object maps one range of it, from the first to the last.
static void add_object_item(const SourceFile *source, Directive *kernel) {
    EACH_WITHIN (i, &source->tree, kernel->statement) {
        const Syntax *node = &source->tree.nodes[i];
        Token first = token_at(source->text, node->start);
        if (node->kind != SYNTAX_MEMBER ||
            !(token_is(first, "this") || (token_is(first, node->name) && first.end == node->end)))
            continue;
        directive_add_item(kernel, "this[0:1]", MAP_TOFROM, -1);
        kernel->items[kernel->item_count - 1].irregular = true;
        return;
    }
}

static bool has_item(const Directive *directive, const char *text) {
    for (int i = 0; i < directive->item_count; i++)
        if (text_equal(directive->items[i].text, text))
            return true;
    return false;
}

// An array parameter is a pointer, and so is not mapped.
static bool has_implicitly_mapped_type(const SourceFile *source, const Syntax *name,
                                       bool maps_scalars) {
    if (name->type_kind == TYPE_KIND_ARRAY)
        return name->declared < 0 || source->tree.nodes[name->declared].kind != SYNTAX_PARAMETER;
    if (syntax_is_number(name) && !name->known)
        return maps_scalars;
    return name->type_kind == TYPE_KIND_RECORD;
}

static void add_implicit_items(const SourceFile *source, Directive *kernel) {
    const Clause *defaultmap = directive_clause(kernel, "defaultmap");
    bool maps_scalars = defaultmap && tokens_equal(defaultmap->inside, "tofrom:scalar");
    EACH_WITHIN (i, &source->tree, kernel->statement) {
        const Syntax *node = &source->tree.nodes[i];
        if (node->kind != SYNTAX_NAME || !has_implicitly_mapped_type(source, node, maps_scalars))
            continue;
        char *text = source_node_text(source, i);
        if (text_equal(text, node->name) && tree_is_foreign(&source->tree, i, kernel->statement) &&
            !directive_lists(kernel, text) && !has_item(kernel, text)) {
            directive_add_item(kernel, text, MAP_TOFROM, -1);
            kernel->items[kernel->item_count - 1].irregular = defaultmap && !maps_scalars;
        }
        free(text);
    }
}

bool source_parse(SourceFile *source, const Job *job, Error *error) {
    Strings command = {0};
    strings_adopt(&command, text_format("--of=%s", source->path));
    for (char *const *word = job->argv; *word; word++)
        strings_add(&command, *word);
    Job reader = *job;
    reader.argv = command.items;
    bool ok = tree_read(&reader, source->text, &source->tree, error);
    if (!ok && error->kind == ERROR_PROJECT)
        error_context(error, "clang cannot read %s without -fopenmp", source->path);
    EACH_DIRECTIVE (directive, source) {
        if (ok && (directive->kind <= DIRECTIVE_DATA || directive->kind == DIRECTIVE_HOST))
            directive->statement = statement_after(source, directive);
        if (directive->kind != DIRECTIVE_KERNEL || directive->statement < 0)
            continue;
        add_implicit_items(source, directive);
        add_object_item(source, directive);
    }
    strings_release(&command);
    return ok;
}

int source_offset(const SourceFile *source, int line, int column) {
    if (line < 1 || line > source->line_count)
        return -1;
    int start = source->lines[line - 1], length = (int)strcspn(source->text + start, "\n");
    if (column < 1)
        return start;
    return start + (column > length ? length : column - 1);
}

int source_line(const SourceFile *source, int offset) {
    int low = 1, high = source->line_count;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (source->lines[middle - 1] <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

char *source_node_text(const SourceFile *source, int node) {
    return tokens_plain(source->text, source->tree.nodes[node].start, source->tree.nodes[node].end);
}

// A directive that is alone in an #if starts at the #if.
int source_statement_start(const SourceFile *source, int statement) {
    int start = source->tree.nodes[statement].start;
    EACH_DIRECTIVE (directive, source) {
        if (directive->statement != statement)
            continue;
        Token before =
            token_at(source->text, source->lines[directive->line > 1 ? directive->line - 2 : 0]);
        bool opens =
            token_is(before, "#") && text_starts(source->text + token_next(before).start, "if");
        return opens && source_conditionals(source, directive->start, start) < 0 ? before.start
                                                                                 : directive->start;
    }
    return start;
}

// Returns the last token of code before an offset, in compiled or omitted code.
static Token code_before(const SourceFile *source, int from, int offset) {
    Token last = token_at(source->text, from);
    bool preprocessing = false;
    EACH_TOKEN (token, source->text, from, offset) {
        if (token.opens_line)
            preprocessing = token_is(token, "#");
        if (!preprocessing)
            last = token;
    }
    return last;
}

bool source_stands_alone(const SourceFile *source, int statement) {
    const Syntax *node = &source->tree.nodes[statement],
                 *parent = &source->tree.nodes[node->parent];
    if (parent->kind != SYNTAX_BLOCK)
        return true;
    int from = parent->start, next = code_after(source, node->end);
    EACH_CHILD (earlier, &source->tree, node->parent)
        if (earlier < statement)
            from = source->tree.nodes[earlier].end - 1;
    if (next >= 0 && token_is(token_at(source->text, next), "else"))
        return false;
    return !source_conditionals(source, from, node->start) ||
           strchr(";{}:", source->text[code_before(source, from, node->start).start]);
}

bool source_has_own_lines(const SourceFile *source, int statement) {
    const Syntax *node = &source->tree.nodes[statement],
                 *parent = &source->tree.nodes[node->parent];
    int lead = source_statement_start(source, statement),
        line = source->lines[source_line(source, lead) - 1];
    Token next = token_at(source->text, node->end);
    const char *rest = source->text + node->end + strspn(source->text + node->end, " \t");
    // A comment that starts on the statement's last line must end there.
    bool ends =
        next.opens_line && (!text_starts(rest, "/*") || strstr(rest, "*/") < strchr(rest, '\n'));
    return parent->kind == SYNTAX_BLOCK && source->text[parent->start] == '{' && ends &&
           source_stands_alone(source, statement) && node->kind != SYNTAX_CASE &&
           line + (int)strspn(source->text + line, " \t") == lead &&
           source_conditionals(source, lead, node->start) >= 0 &&
           source_conditionals(source, node->start, node->end) >= 0;
}

int source_conditionals(const SourceFile *source, int from, int to) {
    int count = 0, depth = 0;
    EACH_TOKEN (token, source->text, from, to) {
        const char *word = source->text + token_next(token).start;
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

int source_innermost(const SourceFile *source, int offset) {
    EACH_DIRECTIVE (directive, source)
        if (directive->statement >= 0 && directive->start <= offset && offset < directive->end)
            return directive->statement;
    int found = -1;
    for (int i = 0; i < source->tree.count;) {
        const Syntax *node = &source->tree.nodes[i];
        if (node->start <= offset && offset < node->end) {
            found = i;
            i++;
        } else {
            i = node->after;
        }
    }
    return found;
}

int source_statement_at(const SourceFile *source, int offset) {
    return tree_statement_of(&source->tree, source_innermost(source, offset));
}

const Directive *source_enclosing_directive(const SourceFile *source, int offset, unsigned kinds) {
    EACH_DIRECTIVE (directive, source)
        if (kinds >> directive->kind & 1 && directive->statement >= 0 &&
            (directive->reached || !directive_offloads(directive)) && directive->end <= offset &&
            offset < source->tree.nodes[directive->statement].end)
            return directive;
    return NULL;
}

int source_declaration(const SourceFile *source, int function, const char *name, int at) {
    const Syntax *nodes = source->tree.nodes;
    int found = -1;
    EACH_WITHIN (i, &source->tree, function) {
        if ((nodes[i].kind != SYNTAX_VARIABLE && nodes[i].kind != SYNTAX_PARAMETER) ||
            !text_equal(nodes[i].name, name) || nodes[i].end > at)
            continue;
        int scope = nodes[nodes[i].parent].kind == SYNTAX_DECLARATION
                        ? nodes[nodes[i].parent].parent
                        : nodes[i].parent;
        if (at < nodes[scope].end)
            found = i;
    }
    return found;
}

bool source_has_word(const SourceFile *source, int from, int to, const char *word) {
    EACH_TOKEN (token, source->text, from, to)
        if (token_is(token, word))
            return true;
    return false;
}

// The runtime reports an item's name with macros expanded, and a member's name with `this->`.
const TraceSite *source_site(const Trace *trace, const SourceFile *source,
                             const Directive *directive, const Item *item) {
    char *path = tokens_tight(item->path);
    const TraceSite *found = NULL;
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++) {
        const char *name = site->name;
        if (text_starts(name, "this->") && !text_starts(path, "this->"))
            name += strlen("this->");
        if (site->line == directive->line && text_starts(name, path) &&
            name[strlen(path)] == (item->length ? '[' : '\0') &&
            text_equal(site->file, source->path))
            found = site;
    }
    free(path);
    return found;
}
