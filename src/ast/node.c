#include "ast/node.h"

#include "util/file.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

void syntax_print(const Syntax *node, Buffer *listing) {
    buffer_format(listing, "%d %d %d %d %d %d %d %d %d %d %d %lld\t%s\t%s\t%s\n", node->kind,
                  node->parent, node->start, node->end, node->at, node->target, node->type_kind,
                  node->bytes, node->element_bytes, node->float_bytes, node->known, node->value,
                  node->name, node->type, node->full_type);
}

static int take_number(char **at) {
    return (int)strtol(*at, at, 10);
}

static char *take_text(char **at) {
    if (**at == '\t')
        (*at)++;
    char *text = text_slice(*at, strcspn(*at, "\t\n"));
    *at += strlen(text);
    return text;
}

static void take_node(char **at, Syntax *node) {
    node->kind = (SyntaxKind)take_number(at);
    int *const fields[] = {&node->parent, &node->start, &node->end, &node->at, &node->target};
    for (int i = 0; i < COUNT(fields); i++)
        *fields[i] = take_number(at);
    node->type_kind = (TypeKind)take_number(at);
    node->bytes = take_number(at);
    node->element_bytes = take_number(at);
    node->float_bytes = take_number(at);
    node->known = take_number(at);
    node->value = strtoll(*at, at, 10);
    node->name = take_text(at);
    node->type = take_text(at);
    node->full_type = take_text(at);
    *at += strcspn(*at, "\n");
    if (**at == '\n')
        (*at)++;
}

int tree_child(const Tree *tree, int node, int index) {
    EACH_CHILD (child, tree, node) {
        if (index == 0)
            return child;
        index--;
    }
    return -1;
}

int tree_last_child(const Tree *tree, int node) {
    int last = -1;
    EACH_CHILD (child, tree, node) {
        last = child;
    }
    return last;
}

bool syntax_is_loop(const Syntax *node) {
    return node->kind == SYNTAX_FOR || node->kind == SYNTAX_WHILE || node->kind == SYNTAX_DO;
}

static bool is_statement(const Tree *tree, int node) {
    int parent = tree->nodes[node].parent;
    if (parent < 0)
        return false;
    switch (tree->nodes[parent].kind) {
    case SYNTAX_BLOCK:
        return true;
    case SYNTAX_IF:
        return node > parent + 1;
    case SYNTAX_DO:
        return node == parent + 1;
    case SYNTAX_FUNCTION:
        return tree->nodes[node].kind == SYNTAX_BLOCK;
    case SYNTAX_FOR:
    case SYNTAX_WHILE:
    case SYNTAX_SWITCH:
    case SYNTAX_CASE:
    case SYNTAX_HINT:
        return tree->nodes[node].after == tree->nodes[parent].after;
    default:
        return false;
    }
}

// Clang leaves the semicolon out of most statements.
static void include_semicolon(const Tree *tree, int index, const char *source) {
    Syntax *node = &tree->nodes[index];
    int last = tree_last_child(tree, index);
    int next = node->end + (int)strspn(source + node->end, " \t\r\n");
    if (last >= 0 && tree->nodes[last].statement)
        node->end = tree->nodes[last].end;
    else if (node->end && source[node->end - 1] != ';' && source[next] == ';')
        node->end = next + 1;
}

// Clang leaves the `#pragma` out of a hint.
static void include_pragma(Syntax *node, const char *source) {
    int line = node->start;
    while (line > 0 && source[line - 1] != '\n')
        line--;
    line += (int)strspn(source + line, " \t");
    if (source[line] == '#')
        node->start = line;
}

static void link_nodes(const Tree *tree, const char *source) {
    Index by_offset = {0};
    for (int i = tree->count - 1; i >= 0; i--) {
        Syntax *node = &tree->nodes[i];
        if (!node->after)
            node->after = i + 1;
        if (node->parent >= 0 && !tree->nodes[node->parent].after)
            tree->nodes[node->parent].after = node->after;
        if (node->kind >= SYNTAX_FUNCTION && node->kind <= SYNTAX_VARIABLE)
            index_put(&by_offset, hash_number(0, (uint64_t)node->at), i);
    }
    for (int i = tree->count - 1; i >= 0; i--) {
        Syntax *node = &tree->nodes[i];
        node->declared =
            node->target < 0 ? -1 : index_get(&by_offset, hash_number(0, (uint64_t)node->target));
        node->statement = is_statement(tree, i);
        if (node->statement && node->kind != SYNTAX_BLOCK)
            include_semicolon(tree, i, source);
        if (node->statement && node->kind == SYNTAX_HINT)
            include_pragma(node, source);
    }
    index_release(&by_offset);
}

// Returns false if the listing does not fit the source.
static bool parse(const char *listing, const char *source, Tree *tree) {
    int length = (int)strlen(source);
    *tree = (Tree){0};
    for (char *at = (char *)listing; *at;) {
        Syntax *node = APPEND(tree->nodes, tree->count);
        take_node(&at, node);
        if (node->parent >= tree->count - 1 || node->start < 0 || node->end < node->start ||
            node->end > length || node->at > length)
            return false;
    }
    link_nodes(tree, source);
    return true;
}

static bool capture_listing(const Job *job, Buffer *listing, Error *error) {
    if (!file_exists(job->argv[0]))
        return error_set(error, ERROR_MACHINE,
                         "this honecc was built without libclang-" HONECC_LLVM_VERSION
                         "-dev; install it, and build honecc again");
    Outcome outcome;
    if (!process_capture(job, &outcome, listing, error))
        return false;
    const char *printed = buffer_text(listing);
    if (outcome.status != 0)
        return error_set(error, ERROR_PROJECT, "%.*s", (int)strcspn(printed, "\n"), printed);
    return true;
}

bool tree_read(const Job *job, const char *text, Tree *tree, Error *error) {
    Strings command = {0};
    strings_adopt(&command, path_of_helper("honecc-source"));
    for (char *const *word = job->argv; *word; word++)
        strings_add(&command, *word);
    Job full_job = *job;
    full_job.argv = command.items;
    Buffer listing = {0};
    bool done = capture_listing(&full_job, &listing, error);
    if (done && !parse(buffer_text(&listing), text, tree))
        done = error_set(error, ERROR_PROJECT, "libclang's tree does not fit it");
    buffer_release(&listing);
    strings_release(&command);
    return done;
}

void tree_release(Tree *tree) {
    for (int i = 0; i < tree->count; i++) {
        free(tree->nodes[i].name);
        free(tree->nodes[i].type);
        free(tree->nodes[i].full_type);
    }
    free(tree->nodes);
    *tree = (Tree){0};
}
