#include "offload/phrase.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 12 };

typedef struct {
    const Insight *insight;
    const Span *span;
    int root; // the span's frame
    Phrase *phrase;
    char *cast; // the path before its cast was taken off, or NULL
} Wording;

// `base` is the frame whose expression this is.
static bool note_deed(const Insight *insight, const Deed *deed, int base, Phrase *phrase) {
    if (deed->act == ACT_CALL) {
        const Frame *callee = &insight->frames[deed->callee];
        bool pure = callee->call != NULL;
        EACH_DEED(inner, callee)
        pure = pure && note_deed(insight, inner, base, phrase);
        return pure;
    }
    const Object *object =
        deed->objects.count == 1 ? &insight->objects[deed->objects.items[0]] : NULL;
    bool passing = object && deed->frame != base && object->storage == STORAGE_STACK &&
                   object->frame == deed->frame;
    if (deed->act == ACT_READ && !passing)
        *APPEND(phrase->reads, phrase->read_count) = deed;
    return deed->act == ACT_READ || passing;
}

bool phrase_read(const Insight *insight, const Deed *probe, Phrase *phrase) {
    bool pure = true;
    for (const Deed *deed = probe - 1; deed->act != ACT_PROBE; deed--)
        pure = pure && note_deed(insight, deed, probe->frame, phrase);
    return pure;
}

// The variable or parameter that a name means at a place, or -1.
static int declaration_of(const Page *page, int function, const char *name, int at) {
    const Syntax *nodes = page->tree.nodes;
    int found = -1;
    EACH_WITHIN(i, &page->tree, function) {
        if ((nodes[i].kind != SYNTAX_VARIABLE && nodes[i].kind != SYNTAX_PARAMETER) ||
            !text_equal(nodes[i].name, name) || nodes[i].end > at)
            continue;
        int scope = nodes[nodes[i].parent].kind == SYNTAX_DECLARATION
                        ? nodes[nodes[i].parent].parent
                        : nodes[i].parent;
        found = at < nodes[scope].end ? i : found;
    }
    return found;
}

// Whether the file gives the name a meaning of its own.
static bool defines(const Page *page, const char *name) {
    bool defining = false;
    EACH_TOKEN(token, page->text, 0, INT_MAX) {
        if (token.opens_line)
            defining = token_is(token, "static") || token_is(token, "const") ||
                       token_is(token, "constexpr") || token_is(token, "enum") ||
                       token_is(token_next(token), "define");
        if (defining && token_is(token, name))
            return true;
    }
    return false;
}

static char *reword(Wording *wording, int frame, int at, const char *text, bool is_path, int depth);

static char *reword_node(Wording *wording, int frame, int node, bool is_path, int depth) {
    const Frame *own = &wording->insight->frames[frame];
    const Page *page = own->page;
    const Syntax *nodes = page->tree.nodes;
    EACH_DEED(deed, own)
    if (deed->at >= nodes[node].start && deed->at < nodes[node].end &&
        !note_deed(wording->insight, deed, frame, wording->phrase))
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

static bool converts(const Syntax *from, const Syntax *to) {
    bool whole[] = {from->form == FORM_SIGNED || from->form == FORM_UNSIGNED,
                    to->form == FORM_SIGNED || to->form == FORM_UNSIGNED};
    return to->form == FORM_FLOAT || (whole[1] && !whole[0]) ||
           (to->form == FORM_POINTER && from->element_bytes != to->element_bytes);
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
    return argument < 0 || converts(&tree->nodes[argument], &callee->page->tree.nodes[parameter])
               ? NULL
               : reword_node(wording, callee->call->frame, argument, is_path, depth);
}

// A global, a macro or a member of `this` must mean the same in the caller.
static bool means_the_same(Wording *wording, int frame, const char *name) {
    const Span *span = wording->span;
    for (const Frame *own = &wording->insight->frames[frame]; frame != wording->root;
         own = &wording->insight->frames[frame]) {
        int call = own->function < 0 ? -1 : call_node(wording->insight, own);
        if (call < 0 ||
            (own->page != span->page && (defines(own->page, name) || defines(span->page, name))))
            return false;
        frame = own->call->frame;
        const Page *page = wording->insight->frames[frame].page;
        Token first = token_at(page->text, page->tree.nodes[call].start);
        if (page->tree.nodes[call + 1].kind == SYNTAX_MEMBER && !token_is(first, "this") &&
            !token_is(first, page->tree.nodes[call].name))
            return false;
    }
    return declaration_of(span->page, tree_function_of(&span->page->tree, span->first), name,
                          span->from) < 0;
}

static char *reword_name(Wording *wording, int frame, int at, const char *name, bool is_path,
                         int depth) {
    const Frame *own = &wording->insight->frames[frame];
    const Tree *tree = &own->page->tree;
    int declared = declaration_of(own->page, own->function, name, at);
    if (declared < 0)
        return means_the_same(wording, frame, name) ? text_copy(name) : NULL;
    if (frame == wording->root && tree->nodes[declared].end <= wording->span->from)
        return text_copy(name);
    strings_add(&wording->phrase->replaced, name);
    if (tree->nodes[declared].kind == SYNTAX_PARAMETER)
        return reword_parameter(wording, own, declared, is_path, depth);
    int value = tree_last_child(tree, declared);
    Form form = tree->nodes[declared].form;
    return value < 0 || form == FORM_ARRAY || form == FORM_RECORD ||
                   converts(&tree->nodes[value], &tree->nodes[declared])
               ? NULL
               : reword_node(wording, frame, value, is_path, depth);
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
            bool addressed = *words == '&' && token_is(next, "->");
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

bool phrase_make(const Insight *insight, const Span *span, const Touch *use, Phrase *phrase) {
    const Deed *probe = use->deed;
    const Item *item = probe->item;
    Wording wording = {insight, span, use->origin->frame, phrase};
    if (!insight_is_under(insight, probe->frame, wording.root) ||
        !phrase_read(insight, probe, phrase))
        return false;
    bool indirect = phrase->read_count > 0;
    phrase->path = reword(&wording, probe->frame, probe->at, item->path, item->length != NULL, 0);
    char *operand = phrase->path ? tokens_operand(phrase->path) : NULL;
    bool made = operand && text_equal(operand, phrase->path);
    free(operand);
    if (made && item->length) {
        phrase->lower = reword(&wording, probe->frame, probe->at, item->lower, false, 0);
        phrase->length = reword(&wording, probe->frame, probe->at, item->length, false, 0);
        // Further sections must be whole, so the first one says it all.
        made = phrase->lower && phrase->length && (*phrase->length || !phrase->replaced.count) &&
               !(text_equal(item->length, "1") &&
                 strchr(strchr(item->text + strlen(item->path), ']'), '['));
    } else if (made) {
        // A copy that a parameter or a variable holds is not the thing itself.
        made = !phrase->replaced.count || indirect;
    }
    if (made && wording.cast) {
        scale(&phrase->lower, wording.cast, phrase->path);
        scale(&phrase->length, wording.cast, phrase->path);
    }
    strings_add(&phrase->replaced, "this");
    free(wording.cast);
    return made;
}

void phrase_release(Phrase *phrase) {
    free(phrase->path);
    free(phrase->lower);
    free(phrase->length);
    free((void *)phrase->reads);
    strings_release(&phrase->replaced);
    *phrase = (Phrase){0};
}

char *phrase_text(const Phrase *phrase, bool guarded) {
    if (!phrase->length)
        return text_copy(phrase->path);
    const char *lower = *phrase->lower ? phrase->lower : "0";
    return guarded ? text_format("%s[%s:(%s ? %s : 0)]", phrase->path, lower, phrase->path,
                                 phrase->length)
                   : text_format("%s[%s:%s]", phrase->path, lower, phrase->length);
}

// Clang calls the place of `n` "n", "n2" or "n.addr".
static bool is_first_write(const Insight *insight, const Phrase *phrase, const Deed *write) {
    const Object *object =
        write->objects.count == 1 ? &insight->objects[write->objects.items[0]] : NULL;
    bool replaced = false;
    for (int i = 0; object && object->storage == STORAGE_STACK && object->frame == write->frame &&
                    i < phrase->replaced.count;
         i++) {
        const char *rest = text_starts(object->name, phrase->replaced.items[i])
                               ? object->name + strlen(phrase->replaced.items[i])
                               : "?";
        replaced |= text_equal(rest, ".addr") || !rest[strspn(rest, "0123456789")];
    }
    for (const Deed *earlier = insight->frames[write->frame].deeds; replaced && earlier < write;
         earlier++)
        replaced =
            earlier->act != ACT_WRITE || !set_has(&earlier->objects, write->objects.items[0]);
    return replaced;
}

bool phrase_is_changed_by(const Insight *insight, const Phrase *phrase, const Deed *write) {
    for (int i = 0; i < phrase->read_count; i++)
        if (tags_overlap(phrase->reads[i]->tag, write->tag) &&
            insight_meet(insight, &phrase->reads[i]->objects, &write->objects))
            return !is_first_write(insight, phrase, write);
    return false;
}
