#include "offload/analysis/used_sections.h"

#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

// A larger share is not worth a finding.
static const double worthwhile_share = 0.75;

static bool is_use(const SourceFile *source, int node, const Directive *kernel, const Item *item) {
    return syntax_names(&source->tree.nodes[node], item->text) &&
           tree_is_foreign(&source->tree, node, kernel->statement);
}

static double find_members(const SourceFile *source, const Directive *kernel, const Item *item,
                           Strings *parts) {
    const Syntax *nodes = source->tree.nodes;
    double share = 0;
    EACH_WITHIN (i, &source->tree, kernel->statement) {
        if (!is_use(source, i, kernel, item))
            continue;
        const Syntax *member = &nodes[i - 1];
        if (nodes[i].parent != i - 1 || member->kind != SYNTAX_MEMBER ||
            member->type_kind == TYPE_KIND_OTHER || member->type_kind == TYPE_KIND_POINTER ||
            member->bytes <= 0 || text_starts(nodes[i].full_type, "union") ||
            nodes[member->parent].kind == SYNTAX_ADDRESS)
            return 1;
        char *part = text_format("%s.%s", item->text, member->name);
        if (strings_find(parts, part) < 0) {
            strings_add(parts, part);
            share += (double)member->bytes / nodes[i].bytes;
        }
        free(part);
    }
    return share;
}

static bool is_bound_fixed(const SourceFile *source, const Directive *kernel, int bound) {
    const Syntax *nodes = source->tree.nodes;
    EACH_WITHIN (i, &source->tree, kernel->statement)
        if (nodes[bound].kind == SYNTAX_NAME &&
            (nodes[i].kind == SYNTAX_ASSIGNMENT || nodes[i].kind == SYNTAX_ADDRESS) &&
            text_equal(nodes[i + 1].name, nodes[bound].name))
            return false;
    return nodes[bound].known ||
           (nodes[bound].kind == SYNTAX_NAME && !directive_lists(kernel, nodes[bound].name));
}

// Each use must be `item[counter]`, and one must run in every iteration, so that all of the section
// lies in the array.
static double find_section(const SourceFile *source, const Directive *kernel, const Item *item,
                           long long trips, Strings *parts) {
    const Syntax *nodes = source->tree.nodes;
    CountingLoop loop;
    if (!tree_counting(&source->tree, tree_unwrap(&source->tree, kernel->statement), &loop) ||
        loop.inclusive || !nodes[loop.from].known || nodes[loop.from].value != 0 ||
        !is_bound_fixed(source, kernel, loop.to) || tree_jump_from(&source->tree, loop.body) >= 0)
        return 1;
    double share = 1;
    EACH_WITHIN (i, &source->tree, kernel->statement) {
        if (!is_use(source, i, kernel, item))
            continue;
        const Syntax *whole = &nodes[i - 1];
        if (nodes[i].parent != i - 1 || whole->kind != SYNTAX_SUBSCRIPT ||
            !syntax_names(&nodes[i + 1], loop.counter) ||
            nodes[whole->parent].kind == SYNTAX_ADDRESS ||
            (whole->type_kind == TYPE_KIND_ARRAY && nodes[whole->parent].kind != SYNTAX_SUBSCRIPT))
            return 1;
        long long count = nodes[loop.to].known ? nodes[loop.to].value : trips;
        if (count > 0 && tree_always_runs(&source->tree, i, loop.body))
            share = (double)count * nodes[i].element_bytes / nodes[i].bytes;
    }
    char *bound = source_node_text(source, loop.to);
    bool never_negative = nodes[loop.to].known || nodes[loop.to].type_kind == TYPE_KIND_UNSIGNED;
    strings_adopt(parts, never_negative
                             ? text_format("%s[0:%s]", item->text, bound)
                             : text_format("%s[0:(%s > 0 ? %s : 0)]", item->text, bound, bound));
    free(bound);
    return share;
}

double used_sections_find(const SourceFile *source, const Directive *kernel, const Item *item,
                          long long trips, Strings *parts) {
    if (kernel->kind != DIRECTIVE_KERNEL || kernel->statement < 0 || item->irregular ||
        tree_is_unstructured(&source->tree, tree_function_of(&source->tree, kernel->statement)))
        return 1;
    EACH_WITHIN (i, &source->tree, kernel->statement) {
        const Syntax *node = &source->tree.nodes[i];
        if (!is_use(source, i, kernel, item) || node->bytes <= 0)
            continue;
        double share = 1;
        if (node->type_kind == TYPE_KIND_RECORD)
            share = find_members(source, kernel, item, parts);
        else if (node->type_kind == TYPE_KIND_ARRAY)
            share = find_section(source, kernel, item, trips, parts);
        return share <= worthwhile_share ? share : 1;
    }
    return 1;
}
