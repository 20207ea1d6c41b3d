#include "offload/source/definitions.h"

#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTED_MACROS = 8 };

static const char keywords[] = " alignof auto bool break case catch char class const constexpr "
                               "const_cast continue decltype default delete do double "
                               "dynamic_cast else enum extern false float for goto if inline int "
                               "long new noexcept nullptr NULL operator register "
                               "reinterpret_cast restrict return short signed size_t sizeof static "
                               "static_cast struct switch template throw true try typedef "
                               "typename union unsigned using void volatile while stdout stderr "
                               "std cout cerr endl __FILE__ __LINE__ __func__ ";

bool token_is_keyword(Token token) {
    char *word = text_format(" %.*s ", token.end - token.start, token.text + token.start);
    bool found = strstr(keywords, word) != NULL;
    free(word);
    return found;
}

int token_line_end(Token token) {
    for (Token next = token_next(token); next.start < next.end && !next.opens_line;
         next = token_next(next))
        token = next;
    return token.end;
}

static Hash key_of(Token name) {
    return hash_bytes(0, name.text + name.start, (size_t)(name.end - name.start));
}

static void add(SourceDefinitions *definitions, Token name, SourceDefinition definition) {
    definition.name = token_copy(name);
    definition.next = index_get(&definitions->by_name, key_of(name));
    index_put(&definitions->by_name, key_of(name), definitions->count);
    *APPEND(definitions->items, definitions->count) = definition;
}

static void add_macro(SourceDefinitions *definitions, const SourceFile *source, Token name) {
    Token last = source->text[name.end] == '(' ? token_partner(token_next(name)) : name;
    add(definitions, name,
        (SourceDefinition){.is_macro = true,
                           .parameters = {source, name.end, last.end},
                           .body = {source, last.end, token_line_end(last)}});
}

static void add_function(SourceDefinitions *definitions, const SourceFile *source, Token name) {
    Token close = token_partner(token_next(name)), open = token_next(close);
    bool qualified = token_is(open, ":") || token_is(open, "->") || token_is(open, "const") ||
                     token_is(open, "noexcept") || token_is(open, "override");
    while (qualified && open.start < open.end && !strchr("{;", source->text[open.start]))
        open = token_next(open);
    if (token_is(open, "{"))
        add(definitions, name,
            (SourceDefinition){.parameters = {source, name.end, close.end},
                               .body = {source, open.start, token_partner(open).end}});
}

void definitions_add(SourceDefinitions *definitions, const SourceFile *source) {
    EACH_TOKEN (token, source->text, 0, INT_MAX) {
        Token next = token_next(token);
        if (token.opens_line && token_is(token, "#")) {
            if (token_is(next, "define"))
                add_macro(definitions, source, token_next(next));
            token.end = token_line_end(token);
        } else if (token_is(next, "(") && token_is_name(token) && !token_is_keyword(token)) {
            add_function(definitions, source, token);
        }
    }
}

void definitions_release(SourceDefinitions *definitions) {
    for (int i = 0; i < definitions->count; i++)
        free(definitions->items[i].name);
    free(definitions->items);
    index_release(&definitions->by_name);
}

const SourceDefinition *definitions_find(const SourceDefinitions *definitions, Token name) {
    int index = index_get(&definitions->by_name, key_of(name));
    return index < 0 ? NULL : &definitions->items[index];
}

const SourceDefinition *definitions_next(const SourceDefinitions *definitions,
                                         const SourceDefinition *definition) {
    return definition->next < 0 ? NULL : &definitions->items[definition->next];
}

// Recognises `#define TRACE(...)` and `#define CHECK(x) ((void)0)`, which -D may replace.
static bool does_nothing(const SourceDefinition *macro) {
    EACH_TOKEN (token, macro->body.source->text, macro->body.from, macro->body.to)
        if (token_is_name(token) && !token_is_keyword(token))
            return false;
    return macro->parameters.to > macro->parameters.from;
}

// Several files may define a macro with the same text, which is no conflict.
static bool has_conflicting_definition(const SourceDefinitions *definitions,
                                       const SourceDefinition *first) {
    char *text = tokens_plain(first->body.source->text, first->parameters.from, first->body.to);
    bool found = false;
    for (const SourceDefinition *other = definitions_next(definitions, first); other && !found;
         other = definitions_next(definitions, other)) {
        char *other_text =
            tokens_plain(other->body.source->text, other->parameters.from, other->body.to);
        found = (first->is_macro || other->is_macro) && !tokens_equal(text, other_text);
        free(other_text);
    }
    free(text);
    return found;
}

// Recognises the `if` in `do { if (DEBUG) printf(…); } while (0)`.
static bool tests_macro(const SourceDefinitions *definitions, Token word) {
    if (!token_is(word, "if"))
        return false;
    Token open = token_next(word);
    EACH_TOKEN (token, word.text, open.end, token_partner(open).start) {
        const SourceDefinition *definition = definitions_find(definitions, token);
        if (definition && definition->is_macro &&
            definition->parameters.from == definition->parameters.to)
            return true;
    }
    return false;
}

static bool may_omit(const SourceDefinitions *definitions, Token name, int depth) {
    const SourceDefinition *macro = definitions_find(definitions, name);
    if (token_is(name, "assert") || (macro && has_conflicting_definition(definitions, macro)))
        return true;
    if (!macro || !macro->is_macro || depth == MAX_NESTED_MACROS)
        return false;
    EACH_TOKEN (token, macro->body.source->text, macro->body.from, macro->body.to)
        if (tests_macro(definitions, token) ||
            (token_is_name(token) && may_omit(definitions, token, depth + 1)))
            return true;
    return does_nothing(macro);
}

bool definitions_may_omit(const SourceDefinitions *definitions, Token name) {
    return token_is_name(name) && may_omit(definitions, name, 0);
}
