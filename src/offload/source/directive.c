#include "offload/source/directive.h"

#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *const map_types[] = {"alloc", "to", "from", "tofrom", "release", "delete", NULL};
static const char *const standalone_directives[] = {
    "declare",  "end",       "begin",   "requires", "threadprivate", "barrier",
    "taskwait", "taskyield", "flush",   "cancel",   "cancellation",  "depobj",
    "interop",  "allocate",  "assumes", "error",    "nothing",       NULL};

const char *map_type_name(MapType type) {
    return map_types[type];
}

// Returns the offset of the first `sign` outside any brackets, or `to`. The colon of a `?:` does
// not count.
static int find_sign(const char *text, int from, int to, const char *sign) {
    int questions = 0;
    EACH_TOKEN (token, text, from, to) {
        if (token_is(token, sign)) {
            if (*sign != ':' || !questions)
                return token.start;
            questions--;
        }
        questions += token_is(token, "?");
        if (strchr("([{", text[token.start]))
            token = token_partner(token);
    }
    return to;
}

void directive_add_item(Directive *directive, const char *text, MapType type, int clause) {
    Item *item = APPEND(directive->items, directive->item_count);
    *item = (Item){.text = text_copy(text), .type = type, .clause = clause};
    EACH_TOKEN (token, text, 0, INT_MAX) {
        if (!token_is(token, "["))
            continue;
        Token close = token_partner(token);
        int colon = find_sign(text, token.end, close.start, ":");
        if (colon < close.start) {
            item->path = tokens_plain(text, 0, token.start);
            item->lower = tokens_plain(text, token.end, colon);
            item->length = tokens_plain(text, colon + 1, close.start);
            // Further sections must be whole, unless the first has one element.
            Token next = token_next(close);
            item->irregular =
                next.start < next.end && (!token_is(next, "[") || text_equal(item->length, "1"));
            return;
        }
        token = close;
    }
    item->path = text_copy(text);
}

static void read_items(Directive *directive, int clause, MapType type) {
    const char *text = directive->clauses[clause].inside;
    int end = (int)strlen(text), colon = find_sign(text, 0, end, ":");
    bool irregular = false;
    EACH_TOKEN (token, text, 0, colon < end ? colon : 0) {
        char *word = token_copy(token);
        int index = text_index(word, map_types);
        if (index >= 0)
            type = index > MAP_TOFROM ? MAP_ALLOC : (MapType)index;
        irregular |= index < 0 || text_equal(word, "delete");
        free(word);
    }
    int start = colon < end ? colon + 1 : 0;
    while (start < end) {
        int comma = find_sign(text, start, end, ",");
        char *item = tokens_plain(text, start, comma);
        directive_add_item(directive, item, type, clause);
        directive->items[directive->item_count - 1].irregular |= irregular;
        free(item);
        start = comma + 1;
    }
}

static DirectiveKind kind_of(const Directive *directive) {
    static const char *const second[] = {"", "data", "enter", "exit", "update", NULL};
    const char *first = directive->clauses ? directive->clauses[0].name : "";
    if (text_equal(first, "target_data"))
        return DIRECTIVE_DATA;
    if (!text_equal(first, "target"))
        return text_among(first, standalone_directives) ? DIRECTIVE_ALONE : DIRECTIVE_HOST;
    int index = directive->clause_count > 1 ? text_index(directive->clauses[1].name, second) : -1;
    return index < 0 ? DIRECTIVE_KERNEL : (DirectiveKind)index;
}

// Returns the matching bracket, or else the last token of the line. A directive with unbalanced
// brackets may stand in code that is never compiled.
static Token partner_in_line(Token token) {
    for (int depth = 0;;) {
        char sign = token.text[token.start];
        depth += (strchr("([{", sign) != NULL) - (strchr(")]}", sign) != NULL);
        Token next = token_next(token);
        if (depth <= 0 || next.opens_line || next.start == next.end)
            return token;
        token = next;
    }
}

bool directive_read(Token hash, Directive *directive) {
    Token pragma = token_next(hash), omp = token_next(pragma), token = token_next(omp);
    if (!hash.opens_line || !token_is(hash, "#") || !token_is(pragma, "pragma") ||
        !token_is(omp, "omp") || token.opens_line || !token_is_name(token))
        return false;
    *directive = (Directive){.start = hash.start, .statement = -1};
    for (; token.start < token.end && !token.opens_line; token = token_next(token)) {
        Clause clause = {.name = token_copy(token), .start = token.start};
        Token opening = token_next(token);
        if (token_is(opening, "(") && !opening.opens_line) {
            token = partner_in_line(opening);
            clause.inside = tokens_plain(hash.text, opening.end, token.start);
        }
        directive->end = clause.end = token.end;
        *APPEND(directive->clauses, directive->clause_count) = clause;
    }
    directive->kind = kind_of(directive);
    for (int i = 0; directive_offloads(directive) && i < directive->clause_count; i++) {
        const char *name = directive->clauses[i].name;
        if (!directive->clauses[i].inside)
            continue;
        if (text_equal(name, "map"))
            read_items(directive, i, MAP_TOFROM);
        else if (text_equal(name, "to"))
            read_items(directive, i, MAP_TO);
        else if (text_equal(name, "from"))
            read_items(directive, i, MAP_FROM);
    }
    return true;
}

void directive_release(Directive *directive) {
    for (int i = 0; i < directive->clause_count; i++) {
        free(directive->clauses[i].name);
        free(directive->clauses[i].inside);
    }
    for (Item *item = directive->items; item < directive->items + directive->item_count; item++) {
        free(item->text);
        free(item->path);
        free(item->lower);
        free(item->length);
    }
    free(directive->clauses);
    free(directive->items);
}

const Clause *directive_clause(const Directive *directive, const char *name) {
    for (int i = 0; i < directive->clause_count; i++)
        if (text_equal(directive->clauses[i].name, name))
            return &directive->clauses[i];
    return NULL;
}

bool directive_lists(const Directive *directive, const char *name) {
    static const char *const listing[] = {
        "map",          "private", "firstprivate",  "lastprivate",     "reduction",
        "in_reduction", "linear",  "is_device_ptr", "has_device_addr", NULL};
    for (const Clause *clause = directive->clauses;
         clause < directive->clauses + directive->clause_count; clause++) {
        if (!clause->inside || !text_among(clause->name, listing))
            continue;
        EACH_TOKEN (token, clause->inside, 0, INT_MAX) {
            if (token_is(token, name))
                return true;
            if (token_is(token, "["))
                token = token_partner(token);
        }
    }
    return false;
}

bool directive_offloads(const Directive *directive) {
    return directive->kind < DIRECTIVE_HOST;
}

// An `if` for the threads alone leaves the maps as they are.
bool directive_is_irregular(const Directive *directive) {
    for (const Clause *clause = directive->clauses;
         clause < directive->clauses + directive->clause_count; clause++)
        if (text_among(clause->name, LIST("device", "depend", "use_device_*")) ||
            (text_equal(clause->name, "if") &&
             !text_among(clause->inside ? clause->inside : "", LIST("parallel:*", "parallel :*"))))
            return true;
    return false;
}

bool directive_is_deferred(const Directive *directive) {
    if (directive_offloads(directive))
        return directive_clause(directive, "nowait") != NULL;
    return directive_clause(directive, "task") || directive_clause(directive, "nogroup");
}
