#include "offload/phrase.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 12 };

typedef struct {
    const Insight *insight;
    const Span *span;
    int root;      // the span's frame
    bool replaced; // some name is gone
    char *cast;    // the path before its cast was taken off, or NULL
} Wording;

// `base` is the frame whose expression this is. `reads` may be NULL.
static bool only_reads(const Insight *insight, const Deed *deed, int base, Lens *reads) {
    if (deed->act == ACT_CALL) {
        const Frame *callee = &insight->frames[deed->callee];
        bool pure = callee->call != NULL;
        EACH_DEED(inner, callee)
        pure = pure && only_reads(insight, inner, base, reads);
        return pure;
    }
    const Object *object =
        deed->objects.count == 1 ? &insight->objects[deed->objects.items[0]] : NULL;
    bool passing = object && deed->frame != base && object->storage == STORAGE_STACK &&
                   insight_is_under(insight, object->frame, base) && object->frame != base;
    if (reads && deed->act == ACT_READ && !passing)
        *APPEND(reads->touches, reads->count) = (Touch){deed, deed};
    return deed->act == ACT_READ || passing;
}

bool phrase_list_reads(const Insight *insight, const Deed *probe, Lens *reads) {
    bool pure = true;
    for (const Deed *deed = probe - 1; deed->act != ACT_PROBE; deed--)
        pure = pure && only_reads(insight, deed, probe->frame, reads);
    return pure;
}

bool phrase_is_pure(const Insight *insight, int frame, int from, int to) {
    const Frame *own = &insight->frames[frame];
    EACH_DEED(deed, own)
    if (deed->at >= from && deed->at < to && !only_reads(insight, deed, frame, NULL))
        return false;
    // A call of the C library may have effects that are no deeds, as rand() has.
    EACH_WITHIN(i, &own->page->tree, own->function) {
        const Syntax *node = &own->page->tree.nodes[i];
        bool is_followed = false;
        if (node->kind != SYNTAX_CALL || node->start < from || node->start >= to)
            continue;
        EACH_DEED(deed, own)
        is_followed |= deed->act == ACT_CALL && deed->at >= node->start && deed->at < node->end;
        if (!is_followed)
            return false;
    }
    return true;
}

static char *reword(Wording *wording, int frame, int at, const char *text, bool is_path, int depth);

static char *reword_node(Wording *wording, int frame, int node, bool is_path, int depth) {
    const Frame *own = &wording->insight->frames[frame];
    const Page *page = own->page;
    const Syntax *nodes = page->tree.nodes;
    if (!phrase_is_pure(wording->insight, frame, nodes[node].start, nodes[node].end))
        return NULL;
    int inner = node;
    while (is_path && (nodes[inner].kind == SYNTAX_CAST || nodes[inner].kind == SYNTAX_BRACKETS))
        inner = tree_last_child(&page->tree, inner);
    char *plain = page_plain(page, inner),
         *text = reword(wording, frame, nodes[node].start, plain, is_path, depth + 1);
    free(plain);
    if (text && nodes[inner].element_bytes != nodes[node].element_bytes) {
        bool fits = frame == wording->root && !wording->cast && nodes[inner].element_bytes > 0 &&
                    nodes[node].element_bytes % nodes[inner].element_bytes == 0;
        free(wording->cast);
        wording->cast = page_plain(page, node);
        if (!fits) {
            free(text);
            return NULL;
        }
    }
    return text;
}

static bool is_whole(const Syntax *node) {
    return node->form == FORM_SIGNED || node->form == FORM_UNSIGNED;
}

// The value of a variable. A product of two `int` may overflow where one of two `size_t` does not.
static char *reword_value(Wording *wording, int frame, int value, const Syntax *variable,
                          bool is_path, int depth) {
    const Syntax *node = &wording->insight->frames[frame].page->tree.nodes[value];
    if ((variable->form == FORM_FLOAT || is_whole(variable)) &&
        is_whole(variable) != is_whole(node))
        return NULL;
    char *text = reword_node(wording, frame, value, is_path, depth);
    bool converts = node->form != variable->form || node->bytes != variable->bytes;
    if (!text || !converts || !syntax_is_number(variable) ||
        (node->known && (node->value != 0 || variable->form == FORM_SIGNED)))
        return text;
    char *operand = tokens_operand(text), *cast = text_format("(%s)%s", variable->type, operand);
    free(operand);
    free(text);
    return cast;
}

static int call_node(const Insight *insight, const Frame *callee) {
    const Frame *caller = callee->call ? &insight->frames[callee->call->frame] : NULL;
    int call = caller && caller->function >= 0
                   ? tree_node_at(&caller->page->tree, callee->call->at, SYNTAX_CALL)
                   : -1;
    const char *name = callee->page->tree.nodes[callee->function].name;
    return call >= 0 && text_equal(caller->page->tree.nodes[call + 1].name, name) ? call : -1;
}

static char *reword_parameter(Wording *wording, const Frame *callee, int parameter, bool is_path,
                              int depth) {
    int call = call_node(wording->insight, callee), index = 1;
    if (call < 0)
        return NULL;
    for (int i = callee->function + 1; i < parameter; i = callee->page->tree.nodes[i].after)
        index += callee->page->tree.nodes[i].kind == SYNTAX_PARAMETER;
    const Tree *tree = &wording->insight->frames[callee->call->frame].page->tree;
    int argument = tree_child(tree, call, index);
    if (argument < 0)
        return NULL;
    return reword_value(wording, callee->call->frame, argument,
                        &callee->page->tree.nodes[parameter], is_path, depth);
}

static bool is_member_of_this(const Frame *frame, const char *name) {
    const Tree *tree = &frame->page->tree;
    EACH_WITHIN(i, tree, frame->function) {
        Token first = token_at(frame->page->text, tree->nodes[i].start);
        if (tree->nodes[i].kind == SYNTAX_MEMBER && text_equal(tree->nodes[i].name, name) &&
            token_is(first, name))
            return true;
    }
    return false;
}

// In the caller, `this` is the object whose method is called.
static char *reword_member(Wording *wording, const Frame *callee, const char *name, int depth) {
    int call = call_node(wording->insight, callee);
    if (call < 0)
        return NULL;
    const Page *page = wording->insight->frames[callee->call->frame].page;
    const Syntax *method = &page->tree.nodes[call + 1];
    if (method->kind != SYNTAX_MEMBER ||
        !phrase_is_pure(wording->insight, callee->call->frame, method->start, method->at))
        return NULL;
    char *object = tokens_plain(page->text, method->start, method->at),
         *text = text_format("%s%s", object, name);
    wording->replaced = true;
    char *words = *object || callee->call->frame == wording->root
                      ? reword(wording, callee->call->frame, method->start, text, false, depth + 1)
                      : reword_member(wording, &wording->insight->frames[callee->call->frame], name,
                                      depth + 1);
    free(text);
    free(object);
    return words;
}

static char *reword_name(Wording *wording, int frame, int at, const char *name, bool is_path,
                         int depth) {
    const Frame *own = &wording->insight->frames[frame];
    const Tree *tree = &own->page->tree;
    int declared = page_declaration(own->page, own->function, name, at);
    if (declared < 0 && frame != wording->root && is_member_of_this(own, name))
        return reword_member(wording, own, name, depth);
    if (declared < 0 ||
        (frame == wording->root && tree->nodes[declared].end <= wording->span->from))
        return text_copy(name);
    wording->replaced = true;
    if (tree->nodes[declared].kind == SYNTAX_PARAMETER)
        return reword_parameter(wording, own, declared, is_path, depth);
    int value = tree_last_child(tree, declared);
    Form form = tree->nodes[declared].form;
    if (value < 0 || form == FORM_ARRAY || form == FORM_RECORD)
        return NULL;
    return reword_value(wording, frame, value, &tree->nodes[declared], is_path, depth);
}

static char *reword(Wording *wording, int frame, int at, const char *text, bool is_path,
                    int depth) {
    Buffer result = {0};
    int copied = 0;
    bool member = false,
         sound = depth < MOST_DEPTH && wording->insight->frames[frame].function >= 0;
    EACH_TOKEN(token, text, 0, sound ? INT_MAX : 0) {
        Token next = token_next(token);
        char *name = token_is_name(token) && !member ? token_copy(token) : NULL;
        bool alone = !token.start && next.start == next.end;
        char *words = name ? reword_name(wording, frame, at, name, is_path && alone, depth) : NULL;
        member = token_is(token, ".") || token_is(token, "->");
        sound = !name || words;
        if (words) {
            char *object = tokens_operand(words + 1);
            bool addressed = *words == '&' && token_is(next, "->") && text_equal(object, words + 1);
            free(object);
            char *operand = alone ? text_copy(words) : tokens_operand(words + addressed);
            buffer_format(&result, "%.*s%s%s", token.start - copied, text + copied, operand,
                          addressed ? "." : "");
            copied = addressed ? next.end : token.end;
            free(operand);
        }
        free(words);
        free(name);
    }
    buffer_add(&result, text + copied);
    if (!sound)
        buffer_release(&result);
    return sound ? buffer_take(&result) : NULL;
}

static void scale(char **bound, const char *cast, const char *path) {
    if (!**bound || text_equal(*bound, "0"))
        return;
    char *operand = tokens_operand(*bound);
    free(*bound);
    *bound = text_format("%s * (sizeof *%s / sizeof *%s)", operand, cast, path);
    free(operand);
}

char *phrase_reword(const Insight *insight, const Span *span, int root, int frame, int at,
                    const char *text) {
    Wording wording = {insight, span, root};
    char *words = reword(&wording, frame, at, text, false, 0);
    free(wording.cast);
    return words;
}

static bool is_lvalue(const char *path) {
    EACH_TOKEN(token, path, 0, INT_MAX) {
        if (token_is(token, "["))
            token = token_partner(token);
        else if (!token_is_name(token) && !token_is(token, ".") && !token_is(token, "->") &&
                 !token_is(token, "::"))
            return false;
    }
    return true;
}

bool phrase_make(const Insight *insight, const Span *span, const Touch *use, Phrase *phrase) {
    const Deed *probe = use->deed;
    const Item *item = probe->item;
    Wording wording = {insight, span, use->origin->frame};
    if (item->odd || !insight_is_under(insight, probe->frame, wording.root) ||
        !phrase_list_reads(insight, probe, NULL))
        return false;
    phrase->path = reword(&wording, probe->frame, probe->at, item->path, item->length != NULL, 0);
    phrase->needs_variable = phrase->path && !is_lvalue(phrase->path);
    bool made = phrase->path &&
                (!phrase->needs_variable || (item->length && !text_ends(span->page->path, ".c")));
    if (made && item->length) {
        phrase->lower = reword(&wording, probe->frame, probe->at, item->lower, false, 0);
        phrase->length = reword(&wording, probe->frame, probe->at, item->length, false, 0);
        made = phrase->lower && phrase->length && (*phrase->length || !wording.replaced);
    }
    if (made && wording.cast) {
        scale(&phrase->lower, wording.cast, phrase->path);
        scale(&phrase->length, wording.cast, phrase->path);
    }
    free(wording.cast);
    return made;
}

void phrase_release(Phrase *phrase) {
    free(phrase->path);
    free(phrase->lower);
    free(phrase->length);
    *phrase = (Phrase){0};
}

char *phrase_text(const Phrase *phrase, const char *path) {
    if (!phrase->length)
        return text_copy(path);
    return text_format("%s[%s:%s]", path, *phrase->lower ? phrase->lower : "0", phrase->length);
}

// Adds the parameter that is given what starts at `last`, and moves that to the last token which
// the parameter replaces. False if there is none, and then it adds the token itself.
static bool add_passed(const Insight *insight, const Frame *callee, Token *last, Buffer *text) {
    Token token = *last;
    const Page *page = insight->frames[callee->call->frame].page;
    const Tree *tree = &callee->page->tree;
    int call = call_node(insight, callee), index = 0;
    EACH_CHILD(parameter, tree, callee->function) {
        int argument = call >= 0 && tree->nodes[parameter].kind == SYNTAX_PARAMETER
                           ? tree_child(&page->tree, call, ++index)
                           : -1;
        char *given = argument < 0 ? NULL : page_plain(page, argument);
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
            *last = addressed ? after : (Token){token.text, token.start, token.start + (int)length};
            return true;
        }
    }
    buffer_append(text, token.text + token.start, (size_t)(token.end - token.start));
    return false;
}

void phrase_pass_in(const Insight *insight, const Frame *callee, const Strings *items,
                    Strings *passed) {
    const Frame *caller = &insight->frames[callee->call->frame];
    for (int i = 0; i < items->count; i++) {
        Buffer text = {0};
        bool member = false, is_known = true;
        int copied = 0;
        EACH_TOKEN(token, items->items[i], 0, INT_MAX) {
            bool is_name = token_is_name(token) && !member;
            char *name = token_copy(token);
            buffer_append(&text, token.text + copied,
                          (size_t)((is_name ? token.start : token.end) - copied));

            if (is_name && !add_passed(insight, callee, &token, &text))
                is_known &=
                    page_declaration(caller->page, caller->function, name, callee->call->at) < 0 &&
                    page_has_word(caller->page, 0, INT_MAX, name);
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
