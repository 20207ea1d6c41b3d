#include "offload/guards.h"

#include "offload/phrase.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// The parts between the brackets of an `if`, a `while` or a `for`.
typedef struct {
    int start, start_end; // both 0 if there is no such part
    int test, test_end;
} Head;

// False if a macro makes it, and for a loop over a range.
static bool read_head(const Page *page, const Syntax *node, Head *head) {
    Token word = token_at(page->text, node->start), open = token_next(word);
    if (!(token_is(word, "if") || token_is(word, "while") || token_is(word, "for")) ||
        !token_is(open, "("))
        return false;
    int close = token_partner(open).start, semicolons[2] = {0}, count = 0;
    EACH_TOKEN(token, page->text, open.end, close)
    if (token_is(token, ";") && count < 2)
        semicolons[count++] = token.start;
    *head = count ? (Head){open.end, semicolons[0], semicolons[0] + 1, semicolons[1]}
                  : (Head){0, 0, open.end, close};
    return count == (node->kind == SYNTAX_FOR ? 2 : 0);
}

// A counter that the loop declares is replaced like any other variable; this is for `for (i = 0;
// …`.
static char *first_test(const Page *page, Head head) {
    Token counter = token_at(page->text, head.start), sign = token_next(counter);
    char *test = tokens_plain(page->text, head.test, head.test_end);
    if (!head.start || !token_is_name(counter) || !token_is(sign, "="))
        return test;
    char *name = token_copy(counter), *value = tokens_plain(page->text, sign.end, head.start_end),
         *operand = tokens_operand(value);
    Buffer text = {0};
    int copied = 0;
    EACH_TOKEN(token, test, 0, INT_MAX) {
        if (!token_is(token, name))
            continue;
        buffer_format(&text, "%.*s%s", token.start - copied, test + copied, operand);
        copied = token.end;
    }
    buffer_add(&text, test + copied);
    free(operand);
    free(value);
    free(name);
    free(test);
    return buffer_take(&text);
}

static bool has_effects(const char *text) {
    EACH_TOKEN(token, text, 0, INT_MAX) {
        const char *at = text + token.start;
        if (text_starts(at, "++") || text_starts(at, "--") || *at == ',' ||
            (*at == '=' && at[1] != '=' && !(token.start && strchr("=!<>", at[-1]))))
            return true;
    }
    return false;
}

typedef struct {
    const Insight *insight;
    const Span *span;
    int root;
    Strings tests; // from the inside out
} Guard;

static void add_test(Guard *guard, int frame, int statement) {
    const Page *page = guard->insight->frames[frame].page;
    Head head;
    if (!read_head(page, &page->tree.nodes[statement], &head) ||
        !phrase_is_pure(guard->insight, frame, head.test, head.test_end))
        return;
    char *own = first_test(page, head),
         *test = phrase_reword(guard->insight, guard->span, guard->root, frame, head.test, own);
    // Code before a later test may be what keeps it from failing.
    bool comes_first =
        frame == guard->root && statement == guard->span->first &&
        !(head.start && token_is(token_next(token_at(page->text, head.start)), "=") &&
          strchr(own, '('));
    Strings names = {0};
    tokens_names(test ? test : "", &names);
    if (test && names.count && !has_effects(test) && (comes_first || tokens_cannot_fail(test)))
        strings_adopt(&guard->tests, text_format(strpbrk(test, "|?") ? "(%s)" : "%s", test));
    strings_release(&names);
    free(test);
    free(own);
}

// An `if` with an `else` may map the same in both.
static void add_tests(Guard *guard, const Deed *deed) {
    const Frame *frame = &guard->insight->frames[deed->frame];
    const Tree *tree = &frame->page->tree;
    int top = deed->frame == guard->root ? tree->nodes[guard->span->first].parent : -1;
    for (int node = page_innermost(frame->page, deed->at);
         node >= 0 && tree->nodes[node].parent > top; node = tree->nodes[node].parent) {
        int parent = tree->nodes[node].parent;
        SyntaxKind kind = tree->nodes[parent].kind;
        bool is_last = node == tree_last_child(tree, parent);
        if (is_last && (kind == SYNTAX_FOR || kind == SYNTAX_WHILE ||
                        (kind == SYNTAX_IF && node == tree_child(tree, parent, 1))))
            add_test(guard, deed->frame, parent);
    }
}

char *guard_of(const Insight *insight, const Span *span, const Touch *use) {
    Guard guard = {insight, span, use->origin->frame};
    for (const Deed *deed = use->deed; deed;
         deed = deed == use->origin ? NULL : insight->frames[deed->frame].call)
        if (insight->frames[deed->frame].function >= 0)
            add_tests(&guard, deed);
    Buffer text = {0};
    for (int i = guard.tests.count - 1; i >= 0; i--)
        buffer_format(&text, "%s%s", text.size ? " && " : "", guard.tests.items[i]);
    strings_release(&guard.tests);
    return text.size ? buffer_take(&text) : NULL;
}
