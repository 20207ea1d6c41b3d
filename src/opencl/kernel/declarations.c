#include "opencl/kernel/declarations.h"

#include "ast/lexer.h"
#include "util/hash.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

// A declaration or a #pragma outside any function.
typedef struct {
    const char *text;
    int start, end; // with the space before it
    Hash function;  // the name of the function that it defines, or 0
    bool is_kept;
} Declaration;

typedef struct {
    Declaration *items;
    int count;
} Declarations;

static Hash hash_token(Token token) {
    return hash_bytes(0, token.text + token.start, (size_t)(token.end - token.start));
}

// A function's name is the first that a parenthesis follows, and its body follows another.
static Declaration read_declaration(const char *text, int start) {
    Declaration declaration = {.text = text, .start = start, .end = (int)strlen(text)};
    Token token = token_at(text, start), before = token;
    if (token_is(token, "#")) {
        declaration.end = token.start + (int)strcspn(text + token.start, "\n");
        return declaration;
    }
    Hash name = 0;
    bool has_value = false;
    for (; token.start < token.end; before = token, token = token_next(token)) {
        has_value |= token_is(token, "=");
        if (token_is(token, "(") && !name && token_is_name(before) &&
            !text_starts(text + before.start, "__attribute"))
            name = hash_token(before);
        if (token_is(token, "{") && token_is(before, ")") && !has_value)
            declaration.function = name;
        if (strchr("([{", text[token.start]))
            token = token_partner(token);
        if (declaration.function || token_is(token, ";")) {
            declaration.end = token.end;
            break;
        }
    }
    return declaration;
}

// `parts_of` maps each declaration's tokens to the first part that has it.
static bool add_part(const Strings *parts, int part, Index *parts_of, Declarations *all,
                     Error *error) {
    const char *text = parts->items[part];
    for (int at = 0; token_at(text, at).start < token_at(text, at).end;) {
        Declaration declaration = read_declaration(text, at);
        char *tokens = tokens_plain(text, at, declaration.end);
        Hash hash = hash_text(0, tokens);
        bool is_pragma = *tokens == '#', leaks = is_pragma && !strstr(tokens, "OPENCL EXTENSION");
        free(tokens);
        if (leaks && parts->count > 1)
            return error_set(error, ERROR_PROJECT,
                             "one of its parts has a #pragma that would apply to the others");
        if (index_get(parts_of, hash) < 0)
            index_put(parts_of, hash, part);
        if (is_pragma || index_get(parts_of, hash) == part)
            *APPEND(all->items, all->count) = declaration;
        at = declaration.end;
    }
    return true;
}

static void keep_called(Declarations *all, const char *kernel) {
    Index named = {0};
    index_put(&named, hash_bytes(0, kernel, strlen(kernel)), 0);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = all->count - 1; i >= 0; i--) {
            Declaration *own = &all->items[i];
            if (own->is_kept || !own->function || index_get(&named, own->function) < 0)
                continue;
            changed = own->is_kept = true;
            EACH_TOKEN (token, own->text, own->start, own->end)
                index_put(&named, hash_token(token), 0);
        }
    }
    index_release(&named);
}

bool declarations_select(const Strings *parts, const char *kernel, Buffer *text, Error *error) {
    Declarations all = {0};
    Index parts_of = {0};
    bool done = true;
    for (int i = 0; done && i < parts->count; i++)
        done = add_part(parts, i, &parts_of, &all, error);
    keep_called(&all, kernel);
    for (int i = 0; i < all.count; i++) {
        const Declaration *own = &all.items[i];
        if (own->function && !own->is_kept)
            continue;
        if (text->size && own->text[own->start] != '\n')
            buffer_add(text, "\n");
        buffer_append(text, own->text + own->start, (size_t)(own->end - own->start));
    }
    buffer_add(text, "\n");
    index_release(&parts_of);
    free(all.items);
    return done;
}
