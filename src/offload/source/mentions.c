#include "offload/source/mentions.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    // These are what unknown code may do with an argument, passed by value or by reference.
    PASSED_BY_VALUE = OMITTED_READS_ALL | OMITTED_WRITES_TARGETS | OMITTED_LEAKS_TARGETS,
    PASSED_BY_REFERENCE = PASSED_BY_VALUE | OMITTED_WRITES_VARIABLE | OMITTED_LEAKS_VARIABLE,
    MAX_DEPTH = 200,
};

// These functions take numbers, or text where a format says so.
static const char *const *const taking_values = LIST(
    "assert", "printf", "fprintf", "fflush", "putchar", "abort", "exit", "sqrt", "sqrtf", "fabs",
    "fabsf", "abs", "isnan", "isinf", "isfinite", "fmin", "fmax", "min", "max", "pow", "exp", "log",
    "floor", "omp_get_*", "omp_set_num_threads", "malloc", "calloc", "rand", "srand");
// These functions keep no pointer. Any pointers that they copy are in arrays that no kernel could
// use.
static const char *const *const copying = LIST("memcpy", "memmove", "memset", "fread");
static const char *const *const only_reading =
    LIST("puts", "fputs", "fwrite", "strlen", "strcmp", "memcmp", "perror");

// Describes how the surrounding code uses the tokens of a range.
typedef struct {
    unsigned effects;     // on each name
    bool stored;          // the value of the tokens may be kept
    bool in_callee;       // no name is a local variable of the function with the omitted code
    bool in_loop;         // the tokens are in a loop that is part of the scanned code
    TextRange parameters; // of the macro whose body is scanned
    int depth;
} ScanContext;

// A name with its subscripts and members.
typedef struct {
    Token name, member, after; // `member` is the last one
    int arrows, subscripts;
    bool has_member, is_method, is_size_query;
} AccessPath;

static void scan(Mentions *mentions, TextRange code, ScanContext given);

static bool is_cxx(const Mentions *mentions) {
    return !text_ends(mentions->source->path, ".c");
}

static int declaration_of(const Mentions *mentions, Token token, ScanContext context) {
    if (context.in_callee)
        return -1;
    char *name = token_copy(token);
    int found = source_declaration(mentions->source, mentions->function, name, mentions->at);
    free(name);
    return found;
}

static bool has_name(TextRange range, Token token) {
    char *name = token_copy(token);
    bool found = range.source && source_has_word(range.source, range.from, range.to, name);
    free(name);
    return found;
}

static void add_mention(Mentions *mentions, Token token, ScanContext context, unsigned effects) {
    if (has_name(context.parameters, token))
        return;
    bool is_local = declaration_of(mentions, token, context) >= 0;
    char *name = token_copy(token);
    Mention *entry = mentions->items, *end = entry + mentions->count;
    while (entry < end && !(entry->is_local == is_local && text_equal(entry->name, name)))
        entry++;
    if (entry == end) {
        entry = APPEND(mentions->items, mentions->count);
        *entry = (Mention){.name = text_copy(name), .is_local = is_local};
    }
    entry->effects |= effects;
    if (!is_local && !context.in_callee && is_cxx(mentions))
        entry->effects |= OMITTED_OF_THIS;
    free(name);
}

static bool is_assignment(Token token) {
    const char *at = token.text + token.start;
    if (text_starts(at, "<<=") || text_starts(at, ">>=") || text_starts(at, "++") ||
        text_starts(at, "--"))
        return true;
    if (*at == '=')
        return at[1] != '=';
    return *at && strchr("+-*/%&|^", *at) && at[1] == '=';
}

// Whether the token `before` is `sign`, used as a unary operator.
static bool has_prefix(Token before, Token earlier, char sign) {
    if (!before.text || before.text[before.start] != sign)
        return false;
    if (!earlier.text)
        return true;
    if (token_is_name(earlier))
        return token_is(earlier, "return");
    return !strchr(")]&0123456789", earlier.text[earlier.start]);
}

static ScanContext inner(ScanContext context, unsigned effects) {
    return (ScanContext){.effects = effects,
                         .in_callee = context.in_callee,
                         .parameters = context.parameters,
                         .depth = context.depth + 1};
}

static Token scan_brackets(Mentions *mentions, const SourceFile *source, Token open,
                           ScanContext context) {
    Token close = token_partner(open);
    scan(mentions, (TextRange){source, open.end, close.start}, context);
    return close;
}

static AccessPath read_path(Mentions *mentions, const SourceFile *source, Token name,
                            ScanContext context) {
    AccessPath path = {.name = name, .after = token_next(name)};
    for (;; path.after = token_next(path.after)) {
        if (token_is(path.after, "[")) {
            path.subscripts++;
            path.after = scan_brackets(mentions, source, path.after, inner(context, 0));
        } else if (token_is(path.after, ".") || token_is(path.after, "->")) {
            path.arrows += token_is(path.after, "->");
            path.has_member = true;
            path.after = token_next(path.after);
            path.member = path.after;
            path.is_size_query = token_is(path.after, "size") || token_is(path.after, "empty");
        } else {
            path.is_method = path.has_member && token_is(path.after, "(");
            return path;
        }
    }
}

static bool has_numbers(const Syntax *variable) {
    const char *star = strchr(variable->full_type, '*');
    bool plain = variable->type_kind == TYPE_KIND_ARRAY
                     ? !star
                     : variable->type_kind == TYPE_KIND_POINTER && !strchr(star + 1, '*');
    return plain &&
           (variable->float_bytes ||
            (variable->element_bytes > 0 && variable->element_bytes < (int)sizeof(void *)) ||
            strstr(variable->full_type, "long"));
}

// The two tokens that precede the current one; `before` is the nearer.
typedef struct {
    Token before, earlier;
} Preceding;

static bool follows_pair(Preceding prefix, const char *signs) {
    return prefix.earlier.text && prefix.before.start == prefix.earlier.end &&
           text_starts(prefix.earlier.text + prefix.earlier.start, signs);
}

// Returns the effects of the operators beside a path, apart from passing its value on.
static unsigned effects_of_operators(const Mentions *mentions, AccessPath path, Preceding prefix,
                                     unsigned written) {
    bool dereferenced = has_prefix(prefix.before, prefix.earlier, '*');
    unsigned effects = path.arrows ? OMITTED_READS_POINTEE : 0;
    if (path.subscripts || dereferenced || path.arrows > 1 ||
        (follows_pair(prefix, "<<") && !path.has_member))
        effects |= OMITTED_READS_ALL;
    if (is_assignment(path.after) || follows_pair(prefix, "++") || follows_pair(prefix, "--") ||
        (follows_pair(prefix, ">>") && is_cxx(mentions)))
        effects |=
            written | (dereferenced && !token_is(path.after, "=") ? OMITTED_WRITES_VARIABLE : 0);
    return effects;
}

static unsigned effects_of(const Mentions *mentions, AccessPath path, Preceding prefix,
                           ScanContext context) {
    int declared = declaration_of(mentions, path.name, context);
    const Syntax *variable = declared < 0 ? NULL : &mentions->source->tree.nodes[declared];
    bool indirect =
        path.subscripts || path.arrows || has_prefix(prefix.before, prefix.earlier, '*');
    unsigned written =
        indirect ? OMITTED_WRITES_TARGETS | OMITTED_READS_ALL : OMITTED_WRITES_VARIABLE;
    if (has_prefix(prefix.before, prefix.earlier, '&') || (path.is_method && !path.is_size_query))
        return indirect && variable && variable->type_kind == TYPE_KIND_POINTER
                   ? PASSED_BY_VALUE
                   : PASSED_BY_REFERENCE;
    unsigned effects = effects_of_operators(mentions, path, prefix, written);
    // A number that is taken out of an array leads nowhere, but a reference may be bound to it.
    if (variable && indirect && has_numbers(variable) &&
        !(path.subscripts == 1 && strstr(variable->full_type, "][")))
        return effects | (context.effects & OMITTED_WRITES_VARIABLE ? written : 0) |
               (context.effects & OMITTED_AT_ANY_TIME);
    effects |= context.effects;
    if (context.stored && !is_assignment(path.after))
        effects |= PASSED_BY_VALUE;
    if (variable && syntax_is_number(variable) && text_starts(variable->full_type, "const "))
        return effects & OMITTED_AT_ANY_TIME;
    bool may_be_array = !variable || variable->type_kind == TYPE_KIND_ARRAY ||
                        variable->type_kind == TYPE_KIND_RECORD;
    if (may_be_array && effects & OMITTED_LEAKS_TARGETS)
        effects |= OMITTED_LEAKS_VARIABLE;
    return effects;
}

// Scans the definitions of a name. A function may do anything with what it names. The names in a
// macro are resolved where the macro is used.
static void follow(Mentions *mentions, Token name, ScanContext context) {
    for (const SourceDefinition *definition = definitions_find(mentions->definitions, name);
         definition; definition = definitions_next(mentions->definitions, definition)) {
        Hash key = hash_number(hash_number((uintptr_t)definition, context.in_callee),
                               definition->is_macro ? context.effects << 1 | context.stored : 0);
        if (index_get(&mentions->followed, key) >= 0)
            continue;
        index_put(&mentions->followed, key, 0);
        ScanContext body = inner(context, definition->is_macro ? context.effects : 0);
        body.in_callee |= !definition->is_macro;
        body.stored = definition->is_macro && context.stored;
        body.parameters = definition->parameters;
        scan(mentions, definition->body, body);
    }
}

static bool only_reads(const Mentions *mentions, Token name, int depth);

static bool macro_only_reads(const Mentions *mentions, const SourceDefinition *macro, int depth) {
    EACH_TOKEN (token, macro->body.source->text, macro->body.from, macro->body.to) {
        bool compares = strchr("=!<>", token.text[token.start - 1]) && token_is(token, "=");
        bool calls =
            token_is_name(token) && !token_is_keyword(token) && token_is(token_next(token), "(");
        if ((is_assignment(token) && !compares) ||
            (calls && !only_reads(mentions, token, depth + 1)))
            return false;
    }
    return true;
}

static bool only_reads(const Mentions *mentions, Token name, int depth) {
    const SourceDefinition *definition = definitions_find(mentions->definitions, name);
    char *word = token_copy(name);
    bool reads = definition ? depth < MAX_DEPTH / 20
                            : text_among(word, taking_values) || text_among(word, only_reading);
    for (; reads && definition; definition = definitions_next(mentions->definitions, definition))
        reads = definition->is_macro && macro_only_reads(mentions, definition, depth);
    free(word);
    return reads;
}

static bool may_take_references(const Mentions *mentions, Token name) {
    const SourceDefinition *definition = definitions_find(mentions->definitions, name);
    bool may = !definition && is_cxx(mentions);
    for (; definition; definition = definitions_next(mentions->definitions, definition))
        may |= definition->is_macro ||
               source_has_word(definition->parameters.source, definition->parameters.from,
                               definition->parameters.to, "&");
    return may;
}

// Returns the `(` of `name<int>(`, or else the token after the name.
static Token after_name(Token name) {
    Token next = token_next(name), token = next;
    for (int depth = 0; token_is(next, "<") && token.start < token.end &&
                        !strchr(";{}()|", token.text[token.start]);
         token = token_next(token)) {
        depth += token_is(token, "<") - token_is(token, ">");
        if (!depth)
            return token_is(token_next(token), "(") ? token_next(token) : next;
    }
    return next;
}

static unsigned effects_on_arguments(Mentions *mentions, Token name, ScanContext context) {
    char *word = token_copy(name);
    bool copies = text_among(word, copying), takes_values = text_among(word, taking_values);
    if (text_equal(word, "exit") && !context.in_callee)
        mentions->effects |= OMITTED_EXITS;
    free(word);
    if (copies)
        return OMITTED_READS_ALL | OMITTED_WRITES_TARGETS;
    if (!only_reads(mentions, name, 0)) {
        mentions->effects |= OMITTED_CALLS;
        add_mention(mentions, name, context, PASSED_BY_VALUE);
        return may_take_references(mentions, name) ? PASSED_BY_REFERENCE : PASSED_BY_VALUE;
    }
    Token open = after_name(name);
    const char *format = strstr(name.text + open.start, "%s");
    bool prints_text = format && format < name.text + token_partner(open).start;
    return takes_values && !prints_text ? 0 : OMITTED_READS_ALL;
}

// A directive that offloads may be present in one configuration and absent in another.
static void scan_directive(Mentions *mentions, const SourceFile *source, Token hash,
                           ScanContext context) {
    if (token_is(token_next(hash), "include"))
        mentions->effects |= OMITTED_JUMPS;
    EACH_DIRECTIVE (directive, source) {
        if (directive->start != hash.start || !directive_offloads(directive))
            continue;
        int end = directive->statement < 0 ? directive->end
                                           : source->tree.nodes[directive->statement].end;
        mentions->effects |= OMITTED_CALLS;
        mentions->offloads = true;
        EACH_TOKEN (token, source->text, token_next(hash).end, end)
            if (token_is_name(token) && !token_is_keyword(token))
                add_mention(mentions, token, context, OMITTED_READS_ALL | OMITTED_AT_ANY_TIME);
    }
}

// `double x = …` keeps no pointer, but `double *x = …` and `double &x = …` may.
static bool declares_number(Token type) {
    char *word = type.text ? token_copy(type) : text_copy("");
    bool number = text_among(word, LIST("int", "unsigned", "long", "short", "char", "bool", "float",
                                        "double", "size_t"));
    free(word);
    return number;
}

// Whether the expression that ends before `after` is assigned to, or has its address or a part
// taken.
static bool is_used_as_lvalue(Preceding prefix, Token after) {
    return is_assignment(after) || token_is(after, "[") || token_is(after, ".") ||
           token_is(after, "->") || has_prefix(prefix.before, prefix.earlier, '&') ||
           follows_pair(prefix, "++") || follows_pair(prefix, "--");
}

static Token scan_call(Mentions *mentions, const SourceFile *source, Token name, Preceding prefix,
                       ScanContext context) {
    Token open = after_name(name);
    ScanContext arguments = inner(context, effects_on_arguments(mentions, name, context) |
                                               (context.effects & OMITTED_AT_ANY_TIME));
    // A macro may stand for an element, as in `U(i, j) = 0`.
    const SourceDefinition *definition = definitions_find(mentions->definitions, name);
    if (definition && definition->is_macro) {
        if (is_used_as_lvalue(prefix, token_next(token_partner(open))))
            context.effects |= PASSED_BY_REFERENCE;
        arguments.effects |= context.effects;
        arguments.stored = context.stored;
    }
    follow(mentions, name, context);
    return scan_brackets(mentions, source, open, arguments);
}

static Token scan_name(Mentions *mentions, const SourceFile *source, Token name, Preceding prefix,
                       ScanContext context) {
    Token next = after_name(name);
    if (token_is(next, "("))
        return scan_call(mentions, source, name, prefix, context);
    const SourceDefinition *macro = definitions_find(mentions->definitions, name);
    ScanContext of_macro = context;
    if (is_used_as_lvalue(prefix, next))
        of_macro.effects |= PASSED_BY_REFERENCE;
    follow(mentions, name, of_macro);
    if (token_is(next, "::") || (token_is_name(next) && !next.opens_line))
        return name;
    AccessPath path = read_path(mentions, source, name, context);
    if (!declares_number(prefix.before) && !(macro && macro->is_macro))
        add_mention(mentions, name, context, effects_of(mentions, path, prefix, context));
    if (path.is_method && !path.is_size_query) {
        mentions->effects |= OMITTED_CALLS;
        add_mention(mentions, path.member, context, 0);
        follow(mentions, path.member, context);
        return scan_brackets(mentions, source, path.after, inner(context, PASSED_BY_REFERENCE));
    }
    EACH_TOKEN (token, name.text, name.start, path.after.start)
        name = token;
    return name;
}

// Scans an expression in brackets, as in `*(p + 1) = 0` and `((float *)p)[i]`.
static Token scan_group(Mentions *mentions, const SourceFile *source, Token open, Preceding prefix,
                        ScanContext context) {
    Token after = token_next(token_partner(open));
    bool indirect = has_prefix(prefix.before, prefix.earlier, '*') || token_is(after, "[") ||
                    token_is(after, "->") || token_is(after, ".");
    while (token_is(after, "[") || token_is(after, "->") || token_is(after, "."))
        after = token_next(token_is(after, "[") ? token_partner(after) : token_next(after));
    bool is_header = prefix.before.text && token_is_keyword(prefix.before);
    if (indirect)
        context.effects |= OMITTED_READS_ALL;
    if (!is_header && (is_assignment(after) || (indirect && token_is(after, "(")) ||
                       has_prefix(prefix.before, prefix.earlier, '&')))
        context.effects |= PASSED_BY_REFERENCE;
    context.depth++;
    return scan_brackets(mentions, source, open, context);
}

static void scan_operator(Mentions *mentions, Token token, Preceding prefix, ScanContext given,
                          ScanContext *context) {
    bool assigns = token_is(token, "=") && is_assignment(token) &&
                   !strchr("=!<>+-*/%&|^", token.text[token.start - 1]);
    if (token_is(token, ";") || token_is(token, "{"))
        *context = given;
    if ((assigns && !declares_number(prefix.earlier)) || token_is(token, "return"))
        context->stored = true;
    if (token_is(token, "delete") ||
        (prefix.earlier.text && token_is(prefix.earlier, "&") && (assigns || token_is(token, ":"))))
        context->effects |= PASSED_BY_REFERENCE;
    if (token_is(token, ":") && is_cxx(mentions))
        context->effects |= OMITTED_READS_ALL;
    bool leaves_loop =
        (token_is(token, "break") || token_is(token, "continue")) && !context->in_loop;
    if (!context->in_callee && (leaves_loop || token_is(token, "goto") || token_is(token, "throw")))
        mentions->effects |= OMITTED_JUMPS;
    if (!context->in_callee && token_is(token, "return"))
        mentions->effects |= OMITTED_RETURNS;
}

// Returns the last token of the loop's head, or of its body if that has braces.
static Token scan_loop(Mentions *mentions, const SourceFile *source, Token word,
                       ScanContext context) {
    Token close =
        scan_brackets(mentions, source, token_next(word), inner(context, context.effects));
    context.in_loop = true;
    context.depth++;
    return token_is(token_next(close), "{")
               ? scan_brackets(mentions, source, token_next(close), context)
               : close;
}

static void scan(Mentions *mentions, TextRange code, ScanContext given) {
    ScanContext context = given;
    Preceding prefix = {0};
    if (given.depth > MAX_DEPTH) {
        mentions->effects |= OMITTED_JUMPS | OMITTED_CALLS;
        return;
    }
    EACH_TOKEN (token, code.source->text, code.from, code.to) {
        if (token.opens_line && token_is(token, "#")) {
            scan_directive(mentions, code.source, token, context);
            token.end = token_line_end(token);
            continue;
        }
        if (token_is_name(token) && !token_is_keyword(token))
            token = scan_name(mentions, code.source, token, prefix, context);
        else if ((token_is(token, "for") || token_is(token, "while")) &&
                 token_is(token_next(token), "("))
            token = scan_loop(mentions, code.source, token, context);
        else if (token_is(token, "("))
            token = scan_group(mentions, code.source, token, prefix, context);
        else
            scan_operator(mentions, token, prefix, given, &context);
        prefix = (Preceding){.before = token, .earlier = prefix.before};
    }
}

void mentions_add(Mentions *mentions, TextRange code, unsigned effects) {
    scan(mentions, code, (ScanContext){.effects = effects});
    for (int i = 0; mentions->offloads && i < mentions->count; i++)
        mentions->items[i].effects |= OMITTED_ENTERS;
}

void mentions_release(Mentions *mentions) {
    for (int i = 0; i < mentions->count; i++)
        free(mentions->items[i].name);
    free(mentions->items);
    index_release(&mentions->followed);
}
