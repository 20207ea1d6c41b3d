#include "ast/query.h"

bool syntax_is_number(const Syntax *node) {
    return node->type_kind >= TYPE_KIND_SIGNED && node->type_kind <= TYPE_KIND_FLOAT;
}

bool syntax_names(const Syntax *node, const char *name) {
    return node->kind == SYNTAX_NAME && text_equal(node->name, name);
}

int tree_node_at(const Tree *tree, int offset, SyntaxKind kind) {
    int found = -1;
    for (int i = 0; i < tree->count;) {
        const Syntax *node = &tree->nodes[i];
        bool holds = node->start <= offset && offset < node->end;
        if (holds && node->kind == kind)
            found = i;
        i = holds ? i + 1 : node->after;
    }
    return found;
}

int tree_function_of(const Tree *tree, int node) {
    while (tree->nodes[node].parent >= 0)
        node = tree->nodes[node].parent;
    return node;
}

int tree_outer_loop(const Tree *tree, int node) {
    int found = -1;
    for (int outer = tree->nodes[node].parent; outer >= 0; outer = tree->nodes[outer].parent)
        if (syntax_is_loop(&tree->nodes[outer]))
            found = outer;
    return found;
}

int tree_statement_of(const Tree *tree, int node) {
    while (node >= 0 && !tree->nodes[node].statement)
        node = tree->nodes[node].parent;
    return node;
}

int tree_unwrap(const Tree *tree, int node) {
    const Syntax *nodes = tree->nodes;
    while (nodes[node].kind == SYNTAX_BLOCK && nodes[node].after > node + 1 &&
           nodes[node + 1].after == nodes[node].after)
        node++;
    return node;
}

int tree_first_leaf(const Tree *tree, int node) {
    while (tree->nodes[node].after > node + 1)
        node++;
    return node;
}

bool tree_declares(const Tree *tree, int node, const char *name) {
    EACH_WITHIN (i, tree, node) {
        const Syntax *part = &tree->nodes[i];
        if ((part->kind == SYNTAX_VARIABLE || part->kind == SYNTAX_PARAMETER) &&
            text_equal(part->name, name))
            return true;
    }
    return false;
}

bool tree_is_foreign(const Tree *tree, int name, int node) {
    int declared = tree->nodes[name].declared;
    return declared < node || declared >= tree->nodes[node].after;
}

bool tree_has_loop(const Tree *tree, int node) {
    EACH_WITHIN (i, tree, node) {
        if (syntax_is_loop(&tree->nodes[i]))
            return true;
    }
    return false;
}

bool tree_is_pure(const Tree *tree, int node) {
    EACH_WITHIN (i, tree, node) {
        SyntaxKind kind = tree->nodes[i].kind;
        if (kind == SYNTAX_CALL || kind == SYNTAX_ASSIGNMENT || kind == SYNTAX_UNSUPPORTED ||
            kind == SYNTAX_VARIABLE)
            return false;
    }
    return true;
}

bool tree_is_unstructured(const Tree *tree, int function) {
    EACH_WITHIN (i, tree, function) {
        if (tree->nodes[i].kind == SYNTAX_UNSUPPORTED && *tree->nodes[i].name)
            return true;
    }
    return false;
}

int tree_jump_target(const Tree *tree, int jump) {
    const Syntax *nodes = tree->nodes;
    if (nodes[jump].kind == SYNTAX_RETURN)
        return -1;
    int node = jump;
    while (node >= 0 && !syntax_is_loop(&nodes[node]) &&
           !(nodes[node].kind == SYNTAX_SWITCH && nodes[jump].kind == SYNTAX_BREAK))
        node = nodes[node].parent;
    return node;
}

int tree_jump_from(const Tree *tree, int statement) {
    EACH_WITHIN (i, tree, statement) {
        SyntaxKind kind = tree->nodes[i].kind;
        bool jumps = kind == SYNTAX_RETURN || kind == SYNTAX_BREAK || kind == SYNTAX_CONTINUE;
        if (jumps && tree_jump_target(tree, i) < statement)
            return i;
    }
    return -1;
}

static bool is_choice(const Syntax *node) {
    return node->kind == SYNTAX_IF || node->kind == SYNTAX_SWITCH || node->kind == SYNTAX_CHOICE ||
           (node->kind == SYNTAX_OPERATOR &&
            (text_equal(node->name, "&&") || text_equal(node->name, "||")));
}

bool tree_always_runs(const Tree *tree, int node, int top) {
    const Syntax *nodes = tree->nodes;
    for (; node > top; node = nodes[node].parent) {
        int parent = nodes[node].parent;
        if (is_choice(&nodes[parent]) && node > parent + 1)
            return false;
        for (int earlier = parent + 1; earlier < node; earlier = nodes[earlier].after)
            if (nodes[earlier].statement && tree_jump_from(tree, earlier) >= 0)
                return false;
    }
    return true;
}

// Whether a node assigns to the variable, or takes its address.
static bool may_change(const Tree *tree, int node, const char *name) {
    EACH_WITHIN (i, tree, node) {
        SyntaxKind kind = tree->nodes[i].kind;
        if ((kind == SYNTAX_ASSIGNMENT || kind == SYNTAX_ADDRESS) &&
            syntax_names(&tree->nodes[i + 1], name))
            return true;
    }
    return false;
}

bool tree_counting(const Tree *tree, int loop, CountingLoop *counting) {
    const Syntax *nodes = tree->nodes;
    int start = loop + 1;
    int test = tree_child(tree, loop, 1);
    int step = tree_child(tree, loop, 2);
    int body = tree_child(tree, loop, 3);
    if (nodes[loop].kind != SYNTAX_FOR || body < 0 || nodes[start].after < start + 3)
        return false;
    if (nodes[test].kind != SYNTAX_OPERATOR || !text_among(nodes[test].name, LIST("<", "<=")))
        return false;
    if (!text_equal(nodes[step].name, "++"))
        return false;

    bool declares_counter =
        nodes[start].kind == SYNTAX_DECLARATION && nodes[start + 1].after == nodes[start].after;
    const char *counter = nodes[start + 1].name;
    *counting = (CountingLoop){.counter = counter,
                               .from = tree_last_child(tree, declares_counter ? start + 1 : start),
                               .to = tree_last_child(tree, test),
                               .body = body,
                               .inclusive = text_equal(nodes[test].name, "<=")};
    if (!declares_counter && !text_equal(nodes[start].name, "="))
        return false;
    if (!syntax_names(&nodes[test + 1], counter) || !syntax_names(&nodes[step + 1], counter))
        return false;
    if (tree_declares(tree, body, counter) || may_change(tree, body, counter))
        return false;
    return tree_is_pure(tree, counting->from) && tree_is_pure(tree, counting->to);
}
