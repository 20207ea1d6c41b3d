#include "offload/review.h"

#include "base/file.h"
#include "offload/parts.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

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
    const Flow *flow = page_flow(trace, page, kernel, item),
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
        int root = tree_first_leaf(&page->tree, i);
        if (nodes[i].kind != SYNTAX_MEMBER || nodes[i].form != FORM_POINTER ||
            nodes[i - 1].kind != SYNTAX_SUBSCRIPT || nodes[i].parent != i - 1 ||
            !tree_is_foreign(&page->tree, root, kernel->statement) ||
            !tree_always_runs(&page->tree, i, kernel->statement) ||
            is_ever_mapped(trace, nodes[i].name))
            continue;
        char *name = page_plain(page, i);
        book(trace, page, kernel, name, WASTE_MISSING_MAP, (Load){1}, NULL);
        free(name);
    }
}

void review_page(const Page *page, Trace *trace) {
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

bool review_sources(Trace *trace, Error *error) {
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
        review_page(&page, trace);
        page_release(&page);
        buffer_release(&text);
    }
    strings_release(&files);
    return done;
}
