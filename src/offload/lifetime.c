// An array that a member points to goes to the device at the end of the one function that sets
// the member, and leaves before it is freed. On a path that skips the first, the kernels' own maps
// do as they always did, and the added directives do nothing.
#include "base/memory.h"
#include "offload/mending.h"
#include "offload/phrase.h"
#include "offload/updates.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A function, in any of its frames.
typedef struct {
    const Page *page;
    int function;
} Home;

typedef struct {
    Mending *mending;
    const Insight *insight;
    const Deed *probe;
    Set objects;
    Lens lens; // their touches in the whole program
    Phrase phrase;
    char *member, *bounds; // in these, @ stands for the way to the object: "grid->", or nothing
    bool device_writes;
    Home birth;
    Change change;
} Lifetime;

// Gives "grid->" of "grid->data", and "" of "data".
static char *prefix_of(const char *path) {
    size_t length = strlen(path);
    while (length && !strchr(".>", path[length - 1]))
        length--;
    return text_slice(path, length);
}

static char *replace_all(const char *text, const char *old, const char *new) {
    Buffer result = {0};
    for (const char *found; *old && (found = strstr(text, old)); text = found + strlen(old))
        buffer_format(&result, "%.*s%s", (int)(found - text), text, new);
    buffer_add(&result, text);
    return buffer_take(&result);
}

static char *bounds_of(const Item *item) {
    char *prefix = prefix_of(item->path),
         *text = text_format("%s:%s", *item->lower ? item->lower : "0", item->length);
    char *bounds = replace_all(text, prefix, text_equal(prefix, "this->") ? "" : "@");
    free(text);
    free(prefix);
    return bounds;
}

// How a statement spells the way to the member; NULL unless it has exactly one.
static char *prefix_in(const Lifetime *life, const Page *page, int statement) {
    char *found = NULL;
    EACH_WITHIN(i, &page->tree, statement) {
        if (page->tree.nodes[i].kind != SYNTAX_MEMBER ||
            !text_equal(page->tree.nodes[i].name, life->member))
            continue;
        char *path = page_plain(page, i), *prefix = prefix_of(path),
             *operand = tokens_operand(path);
        bool fits = text_equal(operand, path) && (!found || text_equal(found, prefix));
        free(operand);
        free(path);
        free(found);
        found = prefix;
        if (!fits) {
            free(found);
            return NULL;
        }
    }
    return found;
}

// A parameter would hide a member that the bounds name.
static char *item_in(const Lifetime *life, Home home, const char *prefix) {
    Buffer text = {0};
    bool guarded = set_has(&life->objects, OBJECT_NULL), member = false, in_length = false;
    buffer_format(&text, "%s%s[", prefix, life->member);
    for (int copied = 0, end = (int)strlen(life->bounds); copied < end;) {
        Token token = token_at(life->bounds, copied);
        char *word = token_copy(token);
        buffer_format(&text, "%.*s", token.start - copied, life->bounds + copied);
        buffer_add(&text, token_is_name(token) && !member &&
                                  tree_declares(&home.page->tree, home.function, word)
                              ? "this->"
                              : "");
        buffer_add(&text, token_is(token, "@") ? prefix : word);
        if (token_is(token, ":") && guarded && !in_length)
            buffer_format(&text, "(%s%s ? ", prefix, life->member);
        in_length |= token_is(token, ":");
        member = token_is(token, "@") || token_is(token, ".") || token_is(token, "->");
        copied = token.end;
        free(word);
    }
    buffer_add(&text, guarded ? "  : 0)]" : "]");
    return buffer_take(&text);
}

static bool is_in(const Frame *frame, Home home) {
    return frame->page == home.page && frame->function == home.function;
}

static bool is_under(const Insight *insight, const Deed *deed, Home home) {
    for (; deed; deed = insight->frames[deed->frame].call)
        if (is_in(&insight->frames[deed->frame], home))
            return true;
    return false;
}

static int statement_at(const Frame *frame, int at) {
    return frame->function < 0 ? -1 : page_statement_at(frame->page, at);
}

// The nearest deed on the way to this one whose statement names the member, or NULL.
static const Deed *naming_deed(const Lifetime *life, const Deed *deed) {
    for (; deed; deed = life->insight->frames[deed->frame].call) {
        const Frame *frame = &life->insight->frames[deed->frame];
        int statement = statement_at(frame, deed->at);
        char *prefix = statement < 0 ? NULL : prefix_in(life, frame->page, statement);
        bool names = prefix != NULL;
        free(prefix);
        if (names)
            return deed;
    }
    return NULL;
}

static Home home_of(const Lifetime *life, const Deed *deed) {
    return (Home){life->insight->frames[deed->frame].page,
                  life->insight->frames[deed->frame].function};
}

static bool is_member_write(const Lifetime *life, const Deed *deed) {
    for (int i = 0; deed->act == ACT_WRITE && i < life->phrase.read_count; i++) {
        const Deed *read = life->phrase.reads[i];
        bool own = read->objects.count == 1 &&
                   life->insight->objects[read->objects.items[0]].frame == read->frame &&
                   strstr(life->insight->objects[read->objects.items[0]].name, ".addr");
        if (!own && tags_overlap(read->tag, deed->tag) &&
            insight_meet(life->insight, &read->objects, &deed->objects))
            return true;
    }
    return false;
}

// The function that frees it may then clear the members.
static char *find_birth(Lifetime *life, const Deed *death) {
    EACH_FRAME(frame, life->insight)
    EACH_DEED(deed, frame) {
        if (!is_member_write(life, deed) ||
            (death && is_in(frame, home_of(life, death)) && deed->at > death->at))
            continue;
        if (!life->birth.page && frame->function >= 0)
            life->birth = home_of(life, deed);
        if (!life->birth.page || !is_in(frame, life->birth))
            return mending_blame(life->mending, &(Touch){deed, deed},
                                 "its pointer or its bounds may change in %s");
    }
    for (int i = 0; i < life->objects.count; i++) {
        const Object *object = &life->insight->objects[life->objects.items[i]];
        bool born =
            life->birth.page && object->storage >= STORAGE_FRESH &&
            is_under(life->insight, life->insight->frames[object->frame].deeds, life->birth);
        if (life->objects.items[i] != OBJECT_NULL && !born)
            return text_copy("it is not allocated where its pointer is set");
    }
    return life->birth.page ? NULL : text_copy("it is never allocated");
}

static bool add_directive(Lifetime *life, Home home, int statement, bool after, const char *prefix,
                          const char *start) {
    if (!prefix || statement < 0 || !page_has_own_lines(home.page, statement) ||
        tree_is_tangled(&home.page->tree, home.function))
        return false;
    char *item = item_in(life, home, prefix), *text = text_format("%s%s)", start, item);
    change_add_directive(&life->change, home.page, statement, after, "", text);
    free(text);
    free(item);
    return true;
}

static bool add_entry(Lifetime *life) {
    const Page *page = life->birth.page;
    int body = tree_last_child(&page->tree, life->birth.function),
        last = tree_last_child(&page->tree, body);
    char *prefix = prefix_in(life, page, life->birth.function);
    // A constructor may name the member only among its initialisers.
    prefix =
        prefix || strchr(life->bounds, '@')
            ? prefix
            : text_copy(tree_declares(&page->tree, life->birth.function, life->member) ? "this->"
                                                                                       : "");
    bool added = last >= 0 && add_directive(life, life->birth, last,
                                            page->tree.nodes[last].kind != SYNTAX_RETURN, prefix,
                                            "target enter data map(to: ");
    free(prefix);
    return added;
}

static bool add_updates(Lifetime *life, Home home) {
    int body = tree_last_child(&home.page->tree, home.function);
    Span span = span_of(home.page, body + 1, tree_last_child(&home.page->tree, body));
    Lens all = lens_look(life->insight, &span),
         lens = lens_filter(life->insight, &all, &life->objects);
    char *prefix = prefix_in(life, home.page, body),
         *item = prefix ? item_in(life, home, prefix) : NULL;
    Updates updates = {home.page, .device_writes = life->device_writes, .items = item,
                       .deeper = ""};
    EACH_TOUCH(touch, &lens) {
        // What another function names, that one keeps up to date.
        bool own = !touch->kernel && !touch->deed->item && touch->deed->act != ACT_FREE &&
                   naming_deed(life, touch->deed) == touch->origin;
        AccessKind kind = !own ? ACCESS_DEVICE : touch_is_write(touch) ? ACCESS_WRITE : ACCESS_READ;
        if (kind != ACCESS_READ || life->device_writes)
            *APPEND(updates.accesses, updates.count) = (Access){touch->origin->at, kind};
    }
    bool placed = item && span_is_plain(life->insight, &span) &&
                  updates_place(&updates, span.first, span.last, &life->change);
    free(updates.accesses);
    free(item);
    free(prefix);
    free(lens.touches);
    free(all.touches);
    return placed;
}

static char *check_touches(Lifetime *life, const Deed **death) {
    EACH_TOUCH(touch, &life->lens) {
        const Deed *deed = touch->deed,
                   *freeing = deed->act == ACT_FREE ? naming_deed(life, deed) : NULL;
        if (freeing &&
            (!*death || (freeing->at == (*death)->at &&
                         is_in(&life->insight->frames[freeing->frame], home_of(life, *death))))) {
            *death = freeing;
            continue;
        }
        char *reason = mending_hindrance(life->mending, &life->lens, touch, life->device_writes);
        char *bounds = deed->item && deed->item->length ? bounds_of(deed->item) : NULL;
        if (!reason && deed->item &&
            !(tokens_equal(bounds, life->bounds) && text_ends(deed->item->path, life->member) &&
              deed->directive->kind == DIRECTIVE_KERNEL))
            reason = mending_blame(life->mending, touch, "%s may map another part of it");
        free(bounds);
        if (reason)
            return reason;
        life->change.promise +=
            deed->item ? (double)insight_moved(life->insight, life->mending->trace, deed).bytes : 0;
    }
    return NULL;
}

static char *add_all_updates(Lifetime *life) {
    Index done = {0};
    char *reason = NULL;
    EACH_TOUCH(touch, &life->lens) {
        bool before = is_under(life->insight, touch->deed, life->birth);
        if (reason || before || touch->kernel || touch->deed->item ||
            touch->deed->act == ACT_FREE || (touch->deed->act == ACT_READ && !life->device_writes))
            continue;
        const Deed *deed = naming_deed(life, touch->deed);
        Hash key = deed ? hash_number((uintptr_t)home_of(life, deed).page,
                                      (uint64_t)home_of(life, deed).function)
                        : 0;
        if (!deed || (index_get(&done, key) < 0 && !add_updates(life, home_of(life, deed))))
            reason = mending_blame(life->mending, touch,
                                   "the host uses it in %s, where no update can stand");
        index_put(&done, key, 0);
    }
    index_release(&done);
    return reason;
}

static char *plan(Lifetime *life) {
    const Deed *death = NULL;
    char *reason = check_touches(life, &death);
    reason = reason ? reason : find_birth(life, death);
    if (!reason && !add_entry(life))
        reason = text_copy("the function that allocates it has no last line of its own");
    reason = reason ? reason : add_all_updates(life);
    if (reason || !death)
        return reason;
    const Frame *frame = &life->insight->frames[death->frame];
    int statement = statement_at(frame, death->at);
    char *prefix = prefix_in(life, frame->page, statement);
    bool added = add_directive(life, home_of(life, death), statement, false, prefix,
                               "target exit data map(release: ");
    free(prefix);
    return added ? NULL
                 : mending_blame(life->mending, &(Touch){death, death},
                                 "it is freed in %s, on no line of its own");
}

static bool is_member(const Phrase *phrase) {
    for (int i = 0; i < phrase->read_count; i++)
        if (phrase->reads[i]->tag.record)
            return true;
    return false;
}

// The bounds may depend on the object and on constants, and on no other parameter.
static bool is_self_contained(const Lifetime *life) {
    const Frame *frame = &life->insight->frames[life->probe->frame];
    char *own = replace_all(life->bounds, "@", ".");
    Strings names = {0};
    bool contained = true;
    tokens_names(own, &names);
    for (int i = 0; i < names.count; i++)
        contained &= !tree_declares(&frame->page->tree, frame->function, names.items[i]);
    strings_release(&names);
    free(own);
    return contained;
}

static void try_item(Mending *mending, const Lens *program, const Deed *probe, Set *tried) {
    char *prefix = prefix_of(probe->item->path);
    Lifetime life = {mending, mending->insight, probe,
                     .member = text_copy(probe->item->path + strlen(prefix)),
                     .bounds = bounds_of(probe->item)};
    if (phrase_read(life.insight, probe, &life.phrase) && is_member(&life.phrase) &&
        is_self_contained(&life)) {
        // Other objects of the class share its code, and so its fate.
        EACH_TOUCH(touch, program)
        if (touch->deed->item && text_ends(touch->deed->item->path, life.member) &&
            (touch->deed->item == probe->item ||
             insight_meet(life.insight, &touch->deed->objects, &life.objects))) {
            set_add(&life.objects, &touch->deed->objects);
            phrase_read(life.insight, touch->deed, &life.phrase);
        }
        set_add(tried, &life.objects);
        life.lens = lens_filter(life.insight, program, &life.objects);
        life.device_writes = mending_device_writes(&life.lens);
        char *reason = plan(&life),
             *place = reason
                          ? NULL
                          : insight_place(life.insight, life.birth.page,
                                          life.birth.page->tree.nodes[life.birth.function].start);
        if (reason) {
            mending_refuse(mending, probe, reason);
            change_release(&life.change);
        } else {
            life.change.summary = text_format("%s: keep %s on the device for as long as it lives",
                                              place, life.member);
            mending_offer(mending, life.change);
        }
        free(place);
    }
    phrase_release(&life.phrase);
    free(life.lens.touches);
    free(life.objects.items);
    free(life.member);
    free(life.bounds);
    free(prefix);
}

void mend_lifetime(Mending *mending) {
    const Insight *insight = mending->insight;
    Lens program = {0};
    Set tried = {0};
    EACH_FRAME(frame, insight)
    if (!frame->call && frame->offloads)
        lens_add(&program, insight, frame, -1, INT_MAX, NULL);
    lens_add(&program, insight, &insight->frames[FRAME_OUTSIDE], -1, INT_MAX, NULL);
    EACH_TOUCH(touch, &program)
    if (touch_is_use(touch) && touch->deed->item->length &&
        insight_moved(insight, mending->trace, touch->deed).count > 2 &&
        !insight_meet(insight, &tried, &touch->deed->objects))
        try_item(mending, &program, touch->deed, &tried);
    free(tried.items);
    free(program.touches);
}
