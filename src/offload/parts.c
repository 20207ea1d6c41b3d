#include "offload/parts.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A larger share is not worth a finding.
static const double worthwhile_share = 0.75;

static bool is_use(const Page *page, int node, const Directive *kernel, const Item *item) {
    const Syntax *name = &page->tree.nodes[node];
    return name->kind == SYNTAX_NAME && text_equal(name->name, item->text) &&
           page_is_foreign(page, node, kernel->statement);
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
    Counting loop;
    if (!page_counting(page, page_unwrap(page, kernel->statement), &loop) || loop.inclusive ||
        !nodes[loop.from].known || nodes[loop.from].value != 0 ||
        !is_bound_fixed(page, kernel, loop.to) || page_jump_from(page, loop.body) >= 0)
        return 1;
    double share = 1;
    EACH_WITHIN(i, &page->tree, kernel->statement) {
        if (!is_use(page, i, kernel, item))
            continue;
        const Syntax *whole = &nodes[i - 1];
        if (nodes[i].parent != i - 1 || whole->kind != SYNTAX_SUBSCRIPT ||
            nodes[i + 1].kind != SYNTAX_NAME || !text_equal(nodes[i + 1].name, loop.counter) ||
            nodes[whole->parent].kind == SYNTAX_ADDRESS ||
            (whole->form == FORM_ARRAY && nodes[whole->parent].kind != SYNTAX_SUBSCRIPT))
            return 1;
        long long count = nodes[loop.to].known ? nodes[loop.to].value : trips;
        if (count > 0 && page_always_runs(page, i, loop.body))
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
        page_is_tangled(page, page_function_of(page, kernel->statement)))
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

// The runtime has an item's name with its macros expanded, and a member's with `this->`.
const Flow *parts_flow(const Trace *trace, const Page *page, const Directive *directive,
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

// Takes the advice over.
static void book(Trace *trace, const Page *page, const Directive *directive, const char *name,
                 WasteKind kind, Load load, char *advice) {
    int index = trace_flow(trace, page->path, directive->line, name);
    Flow *flow = &trace->flows[index];
    flow->wastes[kind] = load;
    free(flow->advice[kind]);
    flow->advice[kind] = advice;
}

static void review_whole(const Page *page, const Directive *kernel, const Item *item,
                         Trace *trace) {
    const Flow *flow = parts_flow(trace, page, kernel, item),
               *own = trace_find(trace, page->path, kernel->line, "");
    Strings parts = {0};
    double waste = flow && own ? 1 - parts_find(page, kernel, item, own->trips, &parts) : 0;
    if (flow && waste > 0) {
        Load copies = flow_copies(flow);
        char *list = strings_join(&parts, ", ");
        book(
            trace, page, kernel, item->text, WASTE_WHOLE,
            (Load){copies.count, (long long)(waste * (double)copies.bytes), waste * copies.seconds},
            text_format("it uses only %s", list));
        free(list);
    }
    strings_release(&parts);
}

// Whether the file's code has this very element anywhere but in a declaration.
static bool uses_element(const Page *page, const Item *item) {
    Token before = {0};
    bool preprocessing = false, found = false;
    EACH_TOKEN(token, page->text, 0, INT_MAX) {
        preprocessing = token.opens_line ? token_is(token, "#") : preprocessing;
        Token own = token_at(item->text, 0), other = token;
        for (; own.start < own.end && own.end - own.start == other.end - other.start &&
               !strncmp(own.text + own.start, other.text + other.start,
                        (size_t)(own.end - own.start));
             own = token_next(own))
            other = token_next(other);
        bool declares =
            before.text &&
            ((token_is_name(before) && !token_is(before, "return") && !token_is(before, "else")) ||
             token_is(before, ","));
        found |= own.start == own.end && !preprocessing && !declares;
        before = token;
    }
    return found;
}

// The index is the array's length if the same text declares or allocates it.
static bool is_length(const Page *page, const char *name, const char *index) {
    bool found = false;
    for (int line = 0; !found && line < page->line_count; line++) {
        const char *start = page->text + page->lines[line];
        char *text = text_slice(start, strcspn(start, "\n")), *tight = tokens_tight(text);
        found =
            *tight != '#' && strstr(tight, name) && strstr(tight, index) && !strstr(tight, "for(");
        free(tight);
        free(text);
    }
    return found;
}

static void review_element(const Page *page, const Directive *directive, const Item *item,
                           Trace *trace) {
    const char *bracket = strrchr(item->text, '[');
    if (item->length || !bracket || !text_ends(item->text, "]") || text_equal(bracket, "[0]") ||
        uses_element(page, item))
        return;
    char *name = text_slice(item->text, (size_t)(bracket - item->text)),
         *index = text_slice(bracket + 1, strlen(bracket) - 2);
    char *tight = tokens_tight(index);
    bool ran = false;
    for (const Flow *flow = trace->flows; flow < trace->flows + trace->count; flow++)
        ran |= flow->line == directive->line && text_equal(flow->file, page->path);
    if (ran && (is_length(page, name, tight) || directive->statement >= 0))
        book(trace, page, directive, item->text, WASTE_ELEMENT, (Load){1},
             text_format("it maps one element; for the array, write %s[0:%s]", name, index));
    free(tight);
    free(index);
    free(name);
}

static bool is_ever_mapped(const Trace *trace, const char *member) {
    char *pattern = text_format("%s[", member);
    bool found = false;
    // Memory from omp_target_alloc, which has no name, may be what the member points to.
    for (const Flow *flow = trace->flows; flow < trace->flows + trace->count; flow++)
        found |= strstr(flow->name, pattern) || (!*flow->name && flow->allocations.count);
    free(pattern);
    return found;
}

static void review_members(const Page *page, const Directive *kernel, Trace *trace) {
    const Syntax *nodes = page->tree.nodes;
    EACH_WITHIN(i, &page->tree, kernel->statement) {
        int root = i;
        while (nodes[root].after > root + 1)
            root++;
        if (nodes[i].kind != SYNTAX_MEMBER || nodes[i].form != FORM_POINTER ||
            nodes[i - 1].kind != SYNTAX_SUBSCRIPT || nodes[i].parent != i - 1 ||
            !page_is_foreign(page, root, kernel->statement) ||
            !page_always_runs(page, i, kernel->statement) || is_ever_mapped(trace, nodes[i].name))
            continue;
        char *name = page_plain(page, i);
        book(trace, page, kernel, name, WASTE_MISSING_MAP, (Load){1}, NULL);
        free(name);
    }
}

void parts_review(const Page *page, Trace *trace) {
    bool unified = strstr(page->text, "unified_shared_memory") != NULL;
    EACH_DIRECTIVE(directive, page) {
        for (const Item *item = directive->items; item < directive->items + directive->item_count;
             item++) {
            review_whole(page, directive, item, trace);
            review_element(page, directive, item, trace);
        }
        if (directive->kind == DIRECTIVE_KERNEL && directive->statement >= 0 &&
            trace_find(trace, page->path, directive->line, ""))
            review_members(page, directive, trace);
    }
    for (int i = 0; unified && i < trace->count; i++)
        if (text_equal(trace->flows[i].file, page->path))
            trace->flows[i].wastes[WASTE_MISSING_MAP] = (Load){0};
}

bool parts_review_all(Trace *trace, Error *error) {
    Strings files = {0};
    for (int i = 0; i < trace->count; i++)
        strings_add(&files, trace->flows[i].file);
    strings_sort(&files);
    bool done = true;
    for (int i = 0; done && i < files.count; i++) {
        Buffer text = {0};
        Page page;
        file_read(files.items[i], PAGE_LIMIT, &text, &(Error){0});
        page_scan(files.items[i], buffer_text(&text), &page);
        char *const argv[] = {page.path,
                              "-x",
                              text_ends(page.path, ".c") ? "c" : "c++",
                              "-w",
                              "-I.",
                              "-Iinclude",
                              "-D_OPENMP=201511",
                              NULL};
        done = !page.directive_count ||
               page_parse(&page, &(Job){argv, .limits.seconds = 60}, error) ||
               error->kind != ERROR_INTERRUPTED;
        parts_review(&page, trace);
        page_release(&page);
        buffer_release(&text);
    }
    strings_release(&files);
    return done;
}
