#include "offload/analysis/guards.h"

#include "offload/analysis/hoist.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// The parts between the brackets of an `if`, a `while` or a `for`.
typedef struct {
    int start, start_end; // both 0 if there is no such part
    int test, test_end;
} StatementHead;

// Returns false if a macro produces the head, and for a range-based loop.
static bool read_head(const SourceFile *source, const Syntax *node, StatementHead *head) {
    Token word = token_at(source->text, node->start), open = token_next(word);
    if (!(token_is(word, "if") || token_is(word, "while") || token_is(word, "for")) ||
        !token_is(open, "("))
        return false;
    int close = token_partner(open).start, semicolons[2] = {0}, count = 0;
    EACH_TOKEN (token, source->text, open.end, close)
        if (token_is(token, ";") && count < 2)
            semicolons[count++] = token.start;
    if (count)
        *head = (StatementHead){.start = open.end,
                                .start_end = semicolons[0],
                                .test = semicolons[0] + 1,
                                .test_end = semicolons[1]};
    else
        *head = (StatementHead){.test = open.end, .test_end = close};
    return count == (node->kind == SYNTAX_FOR ? 2 : 0);
}

// Returns the test with the initial value in place of the counter of `for (i = 0; …)`. A counter
// that the loop declares is replaced later, like any other variable.
static char *first_test(const SourceFile *source, StatementHead head) {
    Token counter = token_at(source->text, head.start), sign = token_next(counter);
    char *test = tokens_plain(source->text, head.test, head.test_end);
    if (!head.start || !token_is_name(counter) || !token_is(sign, "="))
        return test;
    char *name = token_copy(counter), *value = tokens_plain(source->text, sign.end, head.start_end),
         *operand = tokens_operand(value);
    Buffer text = {0};
    int copied = 0;
    EACH_TOKEN (token, test, 0, INT_MAX) {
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

static bool has_side_effects(const char *text) {
    EACH_TOKEN (token, text, 0, INT_MAX) {
        const char *at = text + token.start;
        if (text_starts(at, "++") || text_starts(at, "--") || *at == ',' ||
            (*at == '=' && at[1] != '=' && !(token.start && strchr("=!<>", at[-1]))))
            return true;
    }
    return false;
}

// Whether the first part of a `for` is nothing, or sets one variable without a call.
static bool has_plain_start(const SourceFile *source, StatementHead head) {
    int assignments = 0;
    EACH_TOKEN (token, source->text, head.start, head.start_end) {
        if (token_is(token, "(") || token_is(token, ",") ||
            (!assignments && !token_is_name(token) && !token_is(token, "=")))
            return false;
        assignments += token_is(token, "=");
    }
    return assignments <= 1;
}

typedef struct {
    const ProgramEffects *program;
    const Span *span;
    int root;
    Strings tests; // from the inside out
} GuardBuilder;

static void add_test(GuardBuilder *guard, int frame, int statement) {
    const SourceFile *source = guard->program->frames[frame].source;
    StatementHead head;
    if (!read_head(source, &source->tree.nodes[statement], &head) ||
        !hoist_is_pure(guard->program, frame, head.test, head.test_end))
        return;
    char *original = first_test(source, head);
    char *test =
        hoist_expression(guard->program, guard->span, guard->root, frame, head.test, original);
    // Only the span's first test may be one that can fail. Earlier code may be what makes a later
    // test safe.
    bool comes_first =
        frame == guard->root && statement == guard->span->first && has_plain_start(source, head);
    Strings names = {0};
    tokens_names(test ? test : "", &names);
    if (test && names.count && !has_side_effects(test) && (comes_first || tokens_cannot_fail(test)))
        strings_adopt(&guard->tests, text_format(strpbrk(test, "|?") ? "(%s)" : "%s", test));
    strings_release(&names);
    free(test);
    free(original);
}

// An `if` with an `else` gives no test, since both branches may map the same item.
static void add_tests(GuardBuilder *guard, const Effect *effect) {
    const CallContext *frame = &guard->program->frames[effect->frame];
    const Tree *tree = &frame->source->tree;
    int top = effect->frame == guard->root ? tree->nodes[guard->span->first].parent : -1;
    for (int node = source_innermost(frame->source, effect->at);
         node >= 0 && tree->nodes[node].parent > top; node = tree->nodes[node].parent) {
        int parent = tree->nodes[node].parent;
        SyntaxKind kind = tree->nodes[parent].kind;
        bool is_last = node == tree_last_child(tree, parent);
        if (is_last && (kind == SYNTAX_FOR || kind == SYNTAX_WHILE ||
                        (kind == SYNTAX_IF && node == tree_child(tree, parent, 1))))
            add_test(guard, effect->frame, parent);
    }
}

char *guard_of(const ProgramEffects *program, const Span *span, const Access *use) {
    GuardBuilder guard = {.program = program, .span = span, .root = use->origin->frame};
    for (const Effect *effect = use->effect; effect; effect = access_caller(program, use, effect))
        if (program->frames[effect->frame].function >= 0)
            add_tests(&guard, effect);
    Buffer text = {0};
    for (int i = guard.tests.count - 1; i >= 0; i--)
        buffer_format(&text, "%s%s", text.size ? " && " : "", guard.tests.items[i]);
    strings_release(&guard.tests);
    return text.size ? buffer_take(&text) : NULL;
}
