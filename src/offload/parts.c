#include "offload/parts.h"

#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>

// A larger share is not worth a finding.
static const double worthwhile_share = 0.75;

static bool is_use(const Page *page, int node, const Directive *kernel, const Item *item) {
    return syntax_names(&page->tree.nodes[node], item->text) &&
           tree_is_foreign(&page->tree, node, kernel->statement);
}

static double find_members(const Page *page, const Directive *kernel, const Item *item,
                           Strings *parts) {
    const Syntax *nodes = page->tree.nodes;
    double share = 0;
    EACH_WITHIN(i, &page->tree, kernel->statement) {
        if (!is_use(page, i, kernel, item))
            continue;
        const Syntax *member = &nodes[i - 1];
        if (nodes[i].parent != i - 1 || member->kind != SYNTAX_MEMBER ||
            member->form == FORM_OTHER || member->form == FORM_POINTER || member->bytes <= 0 ||
            text_starts(nodes[i].full_type, "union") ||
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

static bool is_bound_fixed(const Page *page, const Directive *kernel, int bound) {
    const Syntax *nodes = page->tree.nodes;
    EACH_WITHIN(i, &page->tree, kernel->statement)
    if (nodes[bound].kind == SYNTAX_NAME &&
        (nodes[i].kind == SYNTAX_ASSIGNMENT || nodes[i].kind == SYNTAX_ADDRESS) &&
        text_equal(nodes[i + 1].name, nodes[bound].name))
        return false;
    return nodes[bound].known ||
           (nodes[bound].kind == SYNTAX_NAME && !directive_lists(kernel, nodes[bound].name));
}

// Each use is `item[counter]`, and one of them runs on each trip; so all of the section is in the
// array.
static double find_section(const Page *page, const Directive *kernel, const Item *item,
                           long long trips, Strings *parts) {
    const Syntax *nodes = page->tree.nodes;
    CountingLoop loop;
    if (!tree_counting(&page->tree, tree_unwrap(&page->tree, kernel->statement), &loop) ||
        loop.inclusive || !nodes[loop.from].known || nodes[loop.from].value != 0 ||
        !is_bound_fixed(page, kernel, loop.to) || tree_jump_from(&page->tree, loop.body) >= 0)
        return 1;
    double share = 1;
    EACH_WITHIN(i, &page->tree, kernel->statement) {
        if (!is_use(page, i, kernel, item))
            continue;
        const Syntax *whole = &nodes[i - 1];
        if (nodes[i].parent != i - 1 || whole->kind != SYNTAX_SUBSCRIPT ||
            !syntax_names(&nodes[i + 1], loop.counter) ||
            nodes[whole->parent].kind == SYNTAX_ADDRESS ||
            (whole->form == FORM_ARRAY && nodes[whole->parent].kind != SYNTAX_SUBSCRIPT))
            return 1;
        long long count = nodes[loop.to].known ? nodes[loop.to].value : trips;
        if (count > 0 && tree_always_runs(&page->tree, i, loop.body))
            share = (double)count * nodes[i].element_bytes / nodes[i].bytes;
    }
    char *bound = page_plain(page, loop.to);
    bool never_negative = nodes[loop.to].known || nodes[loop.to].form == FORM_UNSIGNED;
    strings_adopt(parts, never_negative
                             ? text_format("%s[0:%s]", item->text, bound)
                             : text_format("%s[0:(%s > 0 ? %s : 0)]", item->text, bound, bound));
    free(bound);
    return share;
}

double parts_find(const Page *page, const Directive *kernel, const Item *item, long long trips,
                  Strings *parts) {
    if (kernel->kind != DIRECTIVE_KERNEL || kernel->statement < 0 || item->odd ||
        tree_is_tangled(&page->tree, tree_function_of(&page->tree, kernel->statement)))
        return 1;
    EACH_WITHIN(i, &page->tree, kernel->statement) {
        const Syntax *node = &page->tree.nodes[i];
        if (!is_use(page, i, kernel, item) || node->bytes <= 0)
            continue;
        double share = node->form == FORM_RECORD  ? find_members(page, kernel, item, parts)
                       : node->form == FORM_ARRAY ? find_section(page, kernel, item, trips, parts)
                                                  : 1;
        return share <= worthwhile_share ? share : 1;
    }
    return 1;
}
