#include "offload/analysis/overwrites.h"

#include <limits.h>
#include <stdlib.h>

static bool mentions(const char *text, const char *name) {
    EACH_TOKEN (token, text, 0, INT_MAX)
        if (token_is(token, name))
            return true;
    return false;
}

// A call may change the pointer or the bound only through a reference, or an address.
static bool may_change_item(const SourceFile *source, int body, const Item *item) {
    const Syntax *nodes = source->tree.nodes;
    EACH_WITHIN (i, &source->tree, body) {
        if ((nodes[i].kind != SYNTAX_NAME && nodes[i].kind != SYNTAX_MEMBER) ||
            !mentions(item->text, nodes[i].name))
            continue;
        const Syntax *user = &nodes[nodes[i].parent];
        bool binds = !text_ends(source->path, ".c") &&
                     (user->kind == SYNTAX_CALL ||
                      (user->kind == SYNTAX_VARIABLE && user->type_kind == TYPE_KIND_OTHER));
        if (binds || user->kind == SYNTAX_ADDRESS ||
            (user->kind == SYNTAX_ASSIGNMENT && nodes[i].parent == i - 1))
            return true;
    }
    return false;
}

static bool counts_from_zero(const SourceFile *source, const Directive *kernel,
                             CountingLoop *loop) {
    const Syntax *nodes = source->tree.nodes;
    return kernel->kind == DIRECTIVE_KERNEL && kernel->statement >= 0 &&
           tree_counting(&source->tree, tree_unwrap(&source->tree, kernel->statement), loop) &&
           !loop->inclusive && nodes[loop->from].known && nodes[loop->from].value == 0 &&
           tree_jump_from(&source->tree, loop->body) < 0 &&
           !tree_is_unstructured(&source->tree, kernel->statement) &&
           !source_conditionals(source, nodes[kernel->statement].start,
                                nodes[kernel->statement].end);
}

bool overwrites_item(const SourceFile *source, const Directive *kernel, const Item *item) {
    const Syntax *nodes = source->tree.nodes;
    CountingLoop loop;
    if (!counts_from_zero(source, kernel, &loop) ||
        (item->lower && *item->lower && !text_equal(item->lower, "0")) ||
        may_change_item(source, loop.body, item))
        return false;
    char *bound = source_node_text(source, loop.to),
         *element = text_format("%s[%s]", item->path, loop.counter);
    bool found = false;
    EACH_WITHIN (i, &source->tree, loop.body) {
        if (nodes[i].kind != SYNTAX_ASSIGNMENT ||
            (i != loop.body &&
             (nodes[i].parent != loop.body || nodes[loop.body].kind != SYNTAX_BLOCK)) ||
            !syntax_is_number(&nodes[i + 1]))
            continue;
        char *target = source_node_text(source, i + 1);
        int array = i + 2;
        if (tokens_equal(target, element) &&
            tree_is_foreign(&source->tree, tree_first_leaf(&source->tree, array),
                            kernel->statement))
            found |= item->length
                         ? tokens_equal(item->length, bound)
                         : nodes[loop.to].known &&
                               nodes[loop.to].value * nodes[i + 1].bytes == nodes[array].bytes;
        free(target);
    }
    free(element);
    free(bound);
    return found;
}
