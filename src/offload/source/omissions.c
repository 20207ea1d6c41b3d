#include "offload/source/omissions.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Omissions *omissions;
    const SourceDefinitions *definitions;
    const SourceFile *source;
    const Syntax *nodes;
    int function;
    TextRange conditional; // from an #if to its #endif
    TextRange group;       // the compiled part of the conditional
} OmissionSearch;

static bool has_statement_inside(const OmissionSearch *search, int statement) {
    for (int i = statement + 1; i < search->nodes[statement].after; i++)
        if (search->nodes[i].statement)
            return true;
    return false;
}

static Mentions mentions_at(const OmissionSearch *search, int at) {
    return (Mentions){.definitions = search->definitions,
                      .source = search->source,
                      .function = search->function,
                      .at = at};
}

static void add_variation(const OmissionSearch *search, int from, int to, bool is_test) {
    *APPEND(search->omissions->variations, search->omissions->variation_count) =
        (Variation){.code = {.source = search->source, .from = from, .to = to}, .is_test = is_test};
}

static void add(const OmissionSearch *search, Omission omission, unsigned effects) {
    omission.mentions = mentions_at(search, omission.at);
    mentions_add(&omission.mentions, omission.code, effects & ~(unsigned)OMITTED_JUMPS);
    omission.mentions.effects |= effects & OMITTED_OF_ARGUMENTS ? effects : effects & OMITTED_JUMPS;
    if (omission.mentions.count || omission.mentions.effects)
        *APPEND(search->omissions->items, search->omissions->count) = omission;
    else
        mentions_release(&omission.mentions);
}

// Omitted code in the head of a loop would run between the statements of the body.
static void add_within_statement(const OmissionSearch *search, TextRange code, OmissionKind kind) {
    int statement = source_statement_at(search->source, code.from);
    if (statement < 0)
        return;
    const Syntax *node = &search->nodes[statement];
    bool compound = has_statement_inside(search, statement),
         in_block = node->parent >= 0 && search->nodes[node->parent].kind == SYNTAX_BLOCK;
    bool governed = source_statement_start(search->source, statement) != node->start;
    Omission omission = {.kind = OMISSION_OTHER,
                         .code = code,
                         .at = node->start,
                         .statement = in_block && !governed ? -1 : statement};
    if (node->kind == SYNTAX_BLOCK || node->kind == SYNTAX_FUNCTION)
        omission = (Omission){
            .kind = OMISSION_OTHER, .code = code, .at = node->start + 1, .statement = -1};
    else if (node->kind == SYNTAX_DECLARATION || node->kind == SYNTAX_CASE)
        omission.statement = -1;
    if (kind == OMISSION_ASSERT && node->start == code.from &&
        source_has_own_lines(search->source, statement))
        omission.kind = kind;
    bool in_kernel =
        source_enclosing_directive(search->source, code.from, 1U << DIRECTIVE_KERNEL) != NULL;
    add(search, omission,
        compound && node->kind != SYNTAX_IF && !in_kernel ? OMITTED_AT_ANY_TIME : 0);
}

static bool has_node(const OmissionSearch *search, TextRange code, bool only_names) {
    EACH_WITHIN (i, &search->source->tree, search->function)
        if (code.from <= search->nodes[i].start && search->nodes[i].start < code.to &&
            (!only_names || search->nodes[i].kind == SYNTAX_NAME ||
             search->nodes[i].kind == SYNTAX_MEMBER))
            return true;
    return false;
}

static Token add_macro(const OmissionSearch *search, Token name) {
    Token last = token_is(token_next(name), "(") ? token_partner(token_next(name)) : name;
    bool is_assert = token_is(name, "assert");
    if (!is_assert || !has_node(search, (TextRange){search->source, name.end, last.end}, true))
        add_within_statement(search, (TextRange){search->source, name.start, last.end},
                             is_assert ? OMISSION_ASSERT : OMISSION_OTHER);
    return last;
}

static bool opens_with(Token token, const char *word) {
    return token.opens_line && token_is(token, "#") &&
           text_starts(token.text + token_next(token).start, word);
}

// Returns the #else, #elif or #endif that ends the group which `hash` opens.
static Token group_end(Token hash, int limit) {
    int depth = 0;
    EACH_TOKEN (token, hash.text, hash.end, limit) {
        if (!depth && (opens_with(token, "el") || opens_with(token, "endif")))
            return token;
        depth += opens_with(token, "if") - opens_with(token, "endif");
    }
    return (Token){.text = hash.text, .start = limit, .end = limit};
}

// _OPENMP and __cplusplus do not count: a patch does nothing without OpenMP, and a file's language
// does not vary.
static bool tests_a_macro(Token hash) {
    EACH_TOKEN (token, hash.text, token_next(hash).end, token_line_end(hash))
        if (token_is_name(token) && !token_is(token, "defined") && !token_is(token, "_OPENMP") &&
            !token_is(token, "__cplusplus"))
            return true;
    return false;
}

static bool is_between_statements(const OmissionSearch *search, int offset) {
    int node = source_innermost(search->source, offset);
    return node >= 0 && search->nodes[node].kind == SYNTAX_BLOCK &&
           search->source->text[search->nodes[node].start] == '{';
}

static bool has_whole_statements(TextRange code) {
    int depth = 0;
    char last = '\0';
    EACH_TOKEN (token, code.source->text, code.from, code.to) {
        if (token.opens_line && token_is(token, "#")) {
            token.end = token_line_end(token);
            continue;
        }
        if (!last && token_is(token, "else"))
            return false;
        last = token.text[token.start];
        depth += (last == '{') - (last == '}');
        if (depth < 0)
            return false;
    }
    return !depth && (last == ';' || last == '}');
}

static bool is_named_in_other_group(const OmissionSearch *search, const char *name) {
    return source_has_word(search->source, search->conditional.from, search->group.from, name) ||
           source_has_word(search->source, search->group.to, search->conditional.to, name);
}

// Another group of the same #if may give a variable another value.
static void add_redeclared(const OmissionSearch *search, int declaration) {
    const Syntax *node = &search->nodes[declaration];
    Omission omission = {.kind = OMISSION_OTHER,
                         .code = {search->source, node->start, node->end},
                         .at = node->end,
                         .statement = -1};
    omission.mentions = mentions_at(search, node->end);
    EACH_CHILD (child, &search->source->tree, declaration) {
        const Syntax *variable = &search->nodes[child];
        bool is_plain =
            variable->type_kind != TYPE_KIND_ARRAY && variable->type_kind != TYPE_KIND_RECORD;
        if (variable->kind == SYNTAX_VARIABLE && is_plain &&
            is_named_in_other_group(search, variable->name))
            *APPEND(omission.mentions.items, omission.mentions.count) =
                (Mention){.name = text_copy(variable->name),
                          .is_local = true,
                          .effects = OMITTED_WRITES_VARIABLE};
    }
    if (omission.mentions.count)
        *APPEND(search->omissions->items, search->omissions->count) = omission;
}

// A declaration must stay in its scope, so only the statements between them are made optional.
static void add_optional(const OmissionSearch *search, TextRange code) {
    int block = source_innermost(search->source, code.from), from = code.from, count = 0;
    if (!is_between_statements(search, code.from) ||
        source_innermost(search->source, code.to) != block || !has_whole_statements(code))
        return;
    EACH_CHILD (child, &search->source->tree, block) {
        const Syntax *node = &search->nodes[child];
        if (node->start < code.from || node->start >= code.to)
            continue;
        if (node->kind != SYNTAX_DECLARATION) {
            count++;
            continue;
        }
        if (count && source_conditionals(search->source, from, node->start) >= 0)
            add_variation(search, from, node->start, false);
        add_redeclared(search, child);
        from = node->end;
        count = 0;
    }
    if (count && source_conditionals(search->source, from, code.to) >= 0)
        add_variation(search, from, code.to, false);
}

static void search_range(const OmissionSearch *search, int from, int to);

static Token conditional_end(Token hash, int limit) {
    while (hash.start < limit && !opens_with(hash, "endif"))
        hash = group_end(hash, limit);
    return hash;
}

static bool has_code(TextRange code) {
    EACH_TOKEN (token, code.source->text, code.from, code.to) {
        if (!token.opens_line || !token_is(token, "#"))
            return true;
        token.end = token_line_end(token);
    }
    return false;
}

// Code such as `if (rank == 0)` decides whether the statement after it runs.
static void add_partial_group(const OmissionSearch *search, TextRange code, int at) {
    add(search, (Omission){.kind = OMISSION_OTHER, .code = code, .at = at, .statement = -1},
        OMITTED_JUMPS);
    EACH_CHILD (child, &search->source->tree, source_innermost(search->source, at)) {
        const Syntax *node = &search->nodes[child];
        if (node->start < code.to)
            continue;
        if (node->kind != SYNTAX_DECLARATION && node->kind != SYNTAX_CASE &&
            source_statement_start(search->source, child) == node->start)
            add_variation(search, node->start, node->end, false);
        return;
    }
}

static void add_omitted_group(const OmissionSearch *search, TextRange code, int at) {
    bool has_label = source_has_word(code.source, code.from, code.to, "case") ||
                     source_has_word(code.source, code.from, code.to, "default");
    int switch_node = tree_node_at(&search->source->tree, at, SYNTAX_SWITCH);
    // No compiled code may lead to an omitted `case`.
    if (has_label && switch_node >= 0)
        add(search,
            (Omission){.kind = OMISSION_OTHER,
                       .code = code,
                       .at = search->nodes[switch_node].start,
                       .statement = switch_node},
            OMITTED_AT_ANY_TIME);
    else if (!is_between_statements(search, at))
        add_within_statement(search, code, OMISSION_OTHER);
    else if (has_whole_statements(code))
        add(search, (Omission){.kind = OMISSION_GROUP, .code = code, .at = at, .statement = -1}, 0);
    else if (has_code(code))
        add_partial_group(search, code, at);
    else
        add(search, (Omission){.kind = OMISSION_OTHER, .code = code, .at = at, .statement = -1}, 0);
}

static Token add_conditional(const OmissionSearch *search, Token first, int limit) {
    Token last = conditional_end(first, limit);
    OmissionSearch inner = *search;
    inner.conditional = (TextRange){search->source, first.start, last.start};
    bool varies = false;
    for (Token hash = first; hash.start < last.start; hash = group_end(hash, limit)) {
        inner.group =
            (TextRange){search->source, token_line_end(hash), group_end(hash, limit).start};
        bool is_compiled = has_node(search, inner.group, false);
        varies |= tests_a_macro(hash);
        if (varies && is_compiled)
            add_optional(&inner, inner.group);
        else if (varies)
            add_omitted_group(search, inner.group, first.start);
        if (is_compiled)
            search_range(search, inner.group.from, inner.group.to);
    }
    return last;
}

static void search_range(const OmissionSearch *search, int from, int to) {
    EACH_TOKEN (token, search->source->text, from, to) {
        if (opens_with(token, "if"))
            token = add_conditional(search, token, to);
        if (token.opens_line && token_is(token, "#"))
            token.end = token_line_end(token);
        else if (token.start < to && definitions_may_omit(search->definitions, token))
            token = add_macro(search, token);
    }
}

// Clang makes no code for a branch that a constant rules out: `if (VERBOSE && …)`.
static void add_constant_test(const OmissionSearch *search, int node) {
    const Syntax *test = &search->nodes[node];
    Strings names = {0};
    char *text = source_node_text(search->source, node);
    tokens_names(text, &names);
    if (test->kind == SYNTAX_OPERATOR && text_among(test->name, LIST("&&", "||")) &&
        search->nodes[node + 1].end < test->end) {
        EACH_CHILD (child, &search->source->tree, node)
            add_constant_test(search, child);
    } else if (test->known && names.count) {
        add_variation(search, test->start, test->end, true);
    }
    strings_release(&names);
    free(text);
}

// Adds the function's definitions in other groups of an #if, as where one checks something and the
// other is empty.
static void add_other_definitions(const OmissionSearch *search, int body) {
    const Syntax *function = &search->nodes[search->function];
    Token name = token_at(search->source->text, function->at);
    for (const SourceDefinition *other = definitions_find(search->definitions, name); other;
         other = definitions_next(search->definitions, other)) {
        bool earlier = other->body.to <= function->start;
        if (other->is_macro || other->body.source != search->source ||
            has_node(search, other->body, false) ||
            source_conditionals(search->source, earlier ? other->body.to : function->end,
                                earlier ? function->start : other->body.from) >= 0)
            continue;
        add(search,
            (Omission){.kind = OMISSION_OTHER,
                       .code = other->body,
                       .at = search->nodes[body].start + 1,
                       .statement = -1},
            OMITTED_OF_ARGUMENTS | OMITTED_WRITES_TARGETS | OMITTED_LEAKS_VARIABLE | OMITTED_CALLS);
    }
}

void omissions_add(Omissions *omissions, const SourceDefinitions *definitions,
                   const SourceFile *source) {
    const Syntax *nodes = source->tree.nodes;
    for (int function = 0; function < source->tree.count; function = nodes[function].after) {
        OmissionSearch search = {.omissions = omissions,
                                 .definitions = definitions,
                                 .source = source,
                                 .nodes = nodes,
                                 .function = function};
        int body = tree_last_child(&source->tree, function);
        if (body < 0 || source->text[nodes[body].start] != '{' ||
            source_has_word(source, nodes[function].start, nodes[body].start, "constexpr"))
            continue;
        search_range(&search, nodes[body].start, nodes[body].end);
        add_other_definitions(&search, body);
        EACH_WITHIN (i, &source->tree, body) {
            Token word = token_at(source->text, nodes[i].start);
            if (nodes[i].kind == SYNTAX_IF && token_is(word, "if") &&
                token_is(token_next(word), "("))
                add_constant_test(&search, i + 1);
        }
    }
}

void omissions_release(Omissions *omissions) {
    for (int i = 0; i < omissions->count; i++)
        mentions_release(&omissions->items[i].mentions);
    free(omissions->items);
    free(omissions->variations);
    *omissions = (Omissions){0};
}
