#include "offload/analysis/hoist.h"

#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 12 };

typedef struct {
    const ProgramEffects *program;
    const Span *span;
    int root;      // the span's frame
    bool replaced; // some name has been replaced
    char *cast;    // the path before its cast was taken off, or NULL
} Hoisting;

// `base` is the frame whose expression this is. `reads` may be NULL.
static bool only_reads(const ProgramEffects *program, const Effect *effect, int base,
                       AccessSet *reads) {
    if (effect->kind == EFFECT_CALL) {
        const CallContext *callee = &program->frames[effect->callee];
        if (!callee->call)
            return false;
        EACH_EFFECT (inner, callee)
            if (!only_reads(program, inner, base, reads))
                return false;
        return true;
    }
    const ProgramObject *object =
        effect->objects.count == 1 ? &program->objects[effect->objects.items[0]] : NULL;
    bool is_callee_local = object && effect->frame != base && object->storage == STORAGE_STACK &&
                           program_effects_is_under(program, object->frame, base) &&
                           object->frame != base;
    if (reads && effect->kind == EFFECT_READ && !is_callee_local)
        *APPEND(reads->items, reads->count) = (Access){.effect = effect, .origin = effect};
    return effect->kind == EFFECT_READ || is_callee_local;
}

bool hoist_list_reads(const ProgramEffects *program, const Effect *probe, AccessSet *reads) {
    for (const Effect *effect = probe - 1; effect->kind != EFFECT_PROBE; effect--)
        if (!only_reads(program, effect, probe->frame, reads))
            return false;
    return true;
}

bool hoist_is_pure(const ProgramEffects *program, int frame, int from, int to) {
    const CallContext *context = &program->frames[frame];
    EACH_EFFECT (effect, context)
        if (effect->at >= from && effect->at < to && !only_reads(program, effect, frame, NULL))
            return false;
    // A call of the C library may have side effects that the listing does not show, as rand() has.
    EACH_WITHIN (i, &context->source->tree, context->function) {
        const Syntax *node = &context->source->tree.nodes[i];
        bool is_followed = false;
        if (node->kind != SYNTAX_CALL || node->start < from || node->start >= to)
            continue;
        EACH_EFFECT (effect, context)
            is_followed |=
                effect->kind == EFFECT_CALL && effect->at >= node->start && effect->at < node->end;
        if (!is_followed)
            return false;
    }
    return true;
}

static char *rewrite(Hoisting *hoisting, int frame, int at, const char *text, bool is_path,
                     int depth);

static char *rewrite_node(Hoisting *hoisting, int frame, int node, bool is_path, int depth) {
    const CallContext *context = &hoisting->program->frames[frame];
    const SourceFile *source = context->source;
    const Syntax *nodes = source->tree.nodes;
    if (!hoist_is_pure(hoisting->program, frame, nodes[node].start, nodes[node].end))
        return NULL;
    int inner = node;
    while (is_path && (nodes[inner].kind == SYNTAX_CAST || nodes[inner].kind == SYNTAX_PARENTHESES))
        inner = tree_last_child(&source->tree, inner);
    char *plain = source_node_text(source, inner);
    char *text = rewrite(hoisting, frame, nodes[node].start, plain, is_path, depth + 1);
    free(plain);
    if (text && nodes[inner].element_bytes != nodes[node].element_bytes) {
        bool fits = frame == hoisting->root && !hoisting->cast && nodes[inner].element_bytes > 0 &&
                    nodes[node].element_bytes % nodes[inner].element_bytes == 0;
        free(hoisting->cast);
        hoisting->cast = source_node_text(source, node);
        if (!fits) {
            free(text);
            return NULL;
        }
    }
    return text;
}

static bool is_integer(const Syntax *node) {
    return node->type_kind == TYPE_KIND_SIGNED || node->type_kind == TYPE_KIND_UNSIGNED;
}

// Rewrites the value of a variable, with a cast if the types differ: a product of two `int` may
// overflow where one of two `size_t` does not.
static char *rewrite_value(Hoisting *hoisting, int frame, int value, const Syntax *variable,
                           bool is_path, int depth) {
    const Syntax *node = &hoisting->program->frames[frame].source->tree.nodes[value];
    if ((variable->type_kind == TYPE_KIND_FLOAT || is_integer(variable)) &&
        is_integer(variable) != is_integer(node))
        return NULL;
    char *text = rewrite_node(hoisting, frame, value, is_path, depth);
    bool converts = node->type_kind != variable->type_kind || node->bytes != variable->bytes;
    if (!text || !converts || !syntax_is_number(variable) ||
        (node->known && (node->value != 0 || variable->type_kind == TYPE_KIND_SIGNED)))
        return text;
    char *operand = tokens_operand(text);
    char *cast = text_format("(%s)%s", variable->type, operand);
    free(operand);
    free(text);
    return cast;
}

// Returns the syntax node of the call that leads to a frame, or -1.
static int call_node(const ProgramEffects *program, const CallContext *callee) {
    if (!callee->call)
        return -1;
    const CallContext *caller = &program->frames[callee->call->frame];
    if (caller->function < 0)
        return -1;
    int call = tree_node_at(&caller->source->tree, callee->call->at, SYNTAX_CALL);
    const char *name = callee->source->tree.nodes[callee->function].name;
    return call >= 0 && text_equal(caller->source->tree.nodes[call + 1].name, name) ? call : -1;
}

static char *rewrite_parameter(Hoisting *hoisting, const CallContext *callee, int parameter,
                               bool is_path, int depth) {
    int call = call_node(hoisting->program, callee), index = 1;
    if (call < 0)
        return NULL;
    for (int i = callee->function + 1; i < parameter; i = callee->source->tree.nodes[i].after)
        index += callee->source->tree.nodes[i].kind == SYNTAX_PARAMETER;
    const Tree *tree = &hoisting->program->frames[callee->call->frame].source->tree;
    int argument = tree_child(tree, call, index);
    if (argument < 0)
        return NULL;
    return rewrite_value(hoisting, callee->call->frame, argument,
                         &callee->source->tree.nodes[parameter], is_path, depth);
}

static bool is_member_of_this(const CallContext *frame, const char *name) {
    const Tree *tree = &frame->source->tree;
    EACH_WITHIN (i, tree, frame->function) {
        Token first = token_at(frame->source->text, tree->nodes[i].start);
        if (tree->nodes[i].kind == SYNTAX_MEMBER && text_equal(tree->nodes[i].name, name) &&
            token_is(first, name))
            return true;
    }
    return false;
}

// In the caller, `this` is the object whose method is called.
static char *rewrite_member(Hoisting *hoisting, const CallContext *callee, const char *name,
                            int depth) {
    int call = call_node(hoisting->program, callee);
    if (call < 0)
        return NULL;
    const SourceFile *source = hoisting->program->frames[callee->call->frame].source;
    const Syntax *method = &source->tree.nodes[call + 1];
    if (method->kind != SYNTAX_MEMBER ||
        !hoist_is_pure(hoisting->program, callee->call->frame, method->start, method->at))
        return NULL;
    char *object = tokens_plain(source->text, method->start, method->at);
    char *text = text_format("%s%s", object, name);
    hoisting->replaced = true;
    int caller = callee->call->frame;
    char *rewritten;
    if (*object || caller == hoisting->root)
        rewritten = rewrite(hoisting, caller, method->start, text, false, depth + 1);
    else
        rewritten = rewrite_member(hoisting, &hoisting->program->frames[caller], name, depth + 1);
    free(text);
    free(object);
    return rewritten;
}

static char *rewrite_name(Hoisting *hoisting, int frame, int at, const char *name, bool is_path,
                          int depth) {
    const CallContext *context = &hoisting->program->frames[frame];
    const Tree *tree = &context->source->tree;
    int declared = source_declaration(context->source, context->function, name, at);
    if (declared < 0 && frame != hoisting->root && is_member_of_this(context, name))
        return rewrite_member(hoisting, context, name, depth);
    if (declared < 0 ||
        (frame == hoisting->root && tree->nodes[declared].end <= hoisting->span->from))
        return text_copy(name);
    hoisting->replaced = true;
    if (tree->nodes[declared].kind == SYNTAX_PARAMETER)
        return rewrite_parameter(hoisting, context, declared, is_path, depth);
    int value = tree_last_child(tree, declared);
    TypeKind type_kind = tree->nodes[declared].type_kind;
    if (value < 0 || type_kind == TYPE_KIND_ARRAY || type_kind == TYPE_KIND_RECORD)
        return NULL;
    return rewrite_value(hoisting, frame, value, &tree->nodes[declared], is_path, depth);
}

static char *rewrite(Hoisting *hoisting, int frame, int at, const char *text, bool is_path,
                     int depth) {
    Buffer result = {0};
    int copied = 0;
    bool member = false;
    bool valid = depth < MAX_DEPTH && hoisting->program->frames[frame].function >= 0;
    EACH_TOKEN (token, text, 0, valid ? INT_MAX : 0) {
        Token next = token_next(token);
        char *name = token_is_name(token) && !member ? token_copy(token) : NULL;
        bool alone = !token.start && next.start == next.end;
        char *rewritten =
            name ? rewrite_name(hoisting, frame, at, name, is_path && alone, depth) : NULL;
        member = token_is(token, ".") || token_is(token, "->");
        valid = !name || rewritten;
        if (rewritten) {
            char *object = tokens_operand(rewritten + 1);
            bool addressed =
                *rewritten == '&' && token_is(next, "->") && text_equal(object, rewritten + 1);
            free(object);
            char *operand = alone ? text_copy(rewritten) : tokens_operand(rewritten + addressed);
            buffer_format(&result, "%.*s%s%s", token.start - copied, text + copied, operand,
                          addressed ? "." : "");
            copied = addressed ? next.end : token.end;
            free(operand);
        }
        free(rewritten);
        free(name);
    }
    buffer_add(&result, text + copied);
    if (!valid) {
        buffer_release(&result);
        return NULL;
    }
    return buffer_take(&result);
}

static void scale_bound(char **bound, const char *cast, const char *path) {
    if (!**bound || text_equal(*bound, "0"))
        return;
    char *operand = tokens_operand(*bound);
    free(*bound);
    *bound = text_format("%s * (sizeof *%s / sizeof *%s)", operand, cast, path);
    free(operand);
}

char *hoist_expression(const ProgramEffects *program, const Span *span, int root, int frame, int at,
                       const char *text) {
    Hoisting hoisting = {.program = program, .span = span, .root = root};
    char *rewritten = rewrite(&hoisting, frame, at, text, false, 0);
    free(hoisting.cast);
    return rewritten;
}

static bool is_indirect(const ProgramEffects *program, const Effect *probe) {
    AccessSet reads = {0};
    hoist_list_reads(program, probe, &reads);
    free(reads.items);
    return reads.count > 0;
}

static bool is_lvalue(const char *path) {
    EACH_TOKEN (token, path, 0, INT_MAX) {
        if (token_is(token, "["))
            token = token_partner(token);
        else if (!token_is_name(token) && !token_is(token, ".") && !token_is(token, "->") &&
                 !token_is(token, "::"))
            return false;
    }
    return true;
}

bool hoist_make(const ProgramEffects *program, const Span *span, const Access *use,
                HoistedItem *hoisted) {
    const Effect *probe = use->effect;
    const Item *item = probe->item;
    Hoisting hoisting = {.program = program, .span = span, .root = use->origin->frame};
    if (item->irregular || !program_effects_is_under(program, probe->frame, hoisting.root) ||
        !hoist_list_reads(program, probe, NULL))
        return false;
    hoisted->path =
        rewrite(&hoisting, probe->frame, probe->at, item->path, item->length != NULL, 0);
    hoisted->needs_variable = hoisted->path && !is_lvalue(hoisted->path);
    bool made = hoisted->path && (!hoisted->needs_variable ||
                                  (item->length && !text_ends(span->source->path, ".c")));
    if (made && item->length) {
        hoisted->lower = rewrite(&hoisting, probe->frame, probe->at, item->lower, false, 0);
        hoisted->length = rewrite(&hoisting, probe->frame, probe->at, item->length, false, 0);
        made = hoisted->lower && hoisted->length && (*hoisted->length || !hoisting.replaced);
    }
    // A parameter or a variable that holds a copy is another object than the original.
    if (!item->length && hoisting.replaced && !is_indirect(program, probe))
        made = false;
    if (made && hoisting.cast) {
        scale_bound(&hoisted->lower, hoisting.cast, hoisted->path);
        scale_bound(&hoisted->length, hoisting.cast, hoisted->path);
    }
    free(hoisting.cast);
    return made;
}

void hoist_release(HoistedItem *hoisted) {
    free(hoisted->path);
    free(hoisted->lower);
    free(hoisted->length);
    *hoisted = (HoistedItem){0};
}

char *hoist_text(const HoistedItem *hoisted, const char *path) {
    if (!hoisted->length)
        return text_copy(path);
    return text_format("%s[%s:%s]", path, *hoisted->lower ? hoisted->lower : "0", hoisted->length);
}

// Appends the parameter whose argument starts at `last`, and advances `last` to the argument's
// final token. If no argument matches, appends the token itself and returns false.
static bool add_passed(const ProgramEffects *program, const CallContext *callee, Token *last,
                       Buffer *text) {
    Token token = *last;
    const SourceFile *source = program->frames[callee->call->frame].source;
    const Tree *tree = &callee->source->tree;
    int call = call_node(program, callee), index = 0;
    EACH_CHILD (parameter, tree, callee->function) {
        int argument = call >= 0 && tree->nodes[parameter].kind == SYNTAX_PARAMETER
                           ? tree_child(&source->tree, call, ++index)
                           : -1;
        char *given = argument < 0 ? NULL : source_node_text(source, argument);
        size_t length = given ? strlen(given + (*given == '&')) : 0;
        Token after =
            token_at(token.text, token.start + (int)strnlen(token.text + token.start, length));
        bool addressed = given && *given == '&';
        bool fits = given && !strncmp(token.text + token.start, given + addressed, length) &&
                    token.end <= token.start + (int)length && !token_is_name(after) &&
                    (!addressed || token_is(after, "."));
        free(given);
        if (fits) {
            buffer_format(text, "%s%s", tree->nodes[parameter].name, addressed ? "->" : "");
            *last = addressed ? after
                              : (Token){.text = token.text,
                                        .start = token.start,
                                        .end = token.start + (int)length};
            return true;
        }
    }
    buffer_append(text, token.text + token.start, (size_t)(token.end - token.start));
    return false;
}

void hoist_pass_in(const ProgramEffects *program, const CallContext *callee, const Strings *items,
                   Strings *passed) {
    const CallContext *caller = &program->frames[callee->call->frame];
    for (int i = 0; i < items->count; i++) {
        Buffer text = {0};
        bool member = false, is_known = true;
        int copied = 0;
        EACH_TOKEN (token, items->items[i], 0, INT_MAX) {
            bool is_name = token_is_name(token) && !member;
            char *name = token_copy(token);
            buffer_append(&text, token.text + copied,
                          (size_t)((is_name ? token.start : token.end) - copied));

            if (is_name && !add_passed(program, callee, &token, &text))
                is_known &= source_declaration(caller->source, caller->function, name,
                                               callee->call->at) < 0 &&
                            source_has_word(caller->source, 0, INT_MAX, name);
            member = token_is(token, ".") || token_is(token, "->");
            copied = token.end;
            free(name);
        }
        if (is_known)
            strings_add(passed, text.data);
        buffer_release(&text);
    }
    if (passed->count < items->count)
        strings_release(passed);
}
