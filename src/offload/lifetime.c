// Proposes that an array which a member points to goes to the device at the end of the function
// that allocates it, and leaves before it is freed. Each function that names the member updates it.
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
    const Insight *insight;
    const Trace *trace;
    const Deed *probe;
    Set objects;
    Lens lens;             // their touches in the whole program
    char *member, *bounds; // in these, @ stands for the way to the object: "grid->", or nothing
    Home birth;
    bool may_be_null;
    double promise;
    Additions *plan;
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
    bool member = false;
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
        member = token_is(token, "@") || token_is(token, ".") || token_is(token, "->");
        copied = token.end;
        free(word);
    }
    buffer_add(&text, "]");
    return buffer_take(&text);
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

// The function that is nearest to the allocation, and names the member.
static const Deed *find_birth(const Lifetime *life) {
    for (int i = 0; i < life->objects.count; i++) {
        const Object *object = &life->insight->objects[life->objects.items[i]];
        const Deed *deed =
            object->storage >= STORAGE_FRESH ? life->insight->frames[object->frame].deeds : NULL;
        for (; deed; deed = life->insight->frames[deed->frame].call) {
            const Frame *frame = &life->insight->frames[deed->frame];
            const Syntax *function =
                frame->function < 0 ? NULL : &frame->page->tree.nodes[frame->function];
            if (function &&
                page_has_word(frame->page, function->start, function->end, life->member))
                return deed;
        }
    }
    return NULL;
}

static bool add_map(Lifetime *life, Anchor anchor, const char *prefix, DirectiveKind kind) {
    if (!prefix || anchor.statement < 0 || !page_has_own_lines(anchor.page, anchor.statement))
        return false;
    Home home = {anchor.page, tree_function_of(&anchor.page->tree, anchor.statement)};
    char *item = item_in(life, home, prefix), *pointer = text_format("%s%s", prefix, life->member);
    Addition *addition = additions_at(life->plan, anchor, kind, life->may_be_null ? pointer : NULL);
    addition_add_item(addition, item,
                      (Probe){.type = kind == DIRECTIVE_ENTER ? MAP_TO : MAP_ALLOC, .proposal = 1});
    free(pointer);
    free(item);
    return true;
}

static bool add_entry(Lifetime *life) {
    const Page *page = life->birth.page;
    int body = tree_last_child(&page->tree, life->birth.function),
        last = tree_last_child(&page->tree, body);
    char *prefix = prefix_in(life, page, life->birth.function);
    // A constructor may name the member only among its initialisers.
    if (!prefix && !strchr(life->bounds, '@'))
        prefix = text_copy(tree_declares(&page->tree, life->birth.function, life->member) ? "this->"
                                                                                          : "");
    bool added =
        last >= 0 &&
        add_map(life, (Anchor){page, last, .after = page->tree.nodes[last].kind != SYNTAX_RETURN},
                prefix, DIRECTIVE_ENTER);
    free(prefix);
    return added;
}

static void add_exit(Lifetime *life, const Deed *death) {
    const Frame *frame = &life->insight->frames[death->frame];
    int statement = statement_at(frame, death->at);
    char *prefix = prefix_in(life, frame->page, statement);
    add_map(life, (Anchor){frame->page, statement}, prefix, DIRECTIVE_EXIT);
    free(prefix);
}

static void add_updates(Lifetime *life, Home home) {
    int body = tree_last_child(&home.page->tree, home.function);
    Span span = span_of(home.page, body + 1, tree_last_child(&home.page->tree, body));
    Lens all = lens_look(life->insight, &span),
         lens = lens_filter(life->insight, &all, &life->objects);
    char *prefix = prefix_in(life, home.page, body);
    Strings items = {0};
    if (prefix)
        strings_adopt(&items, item_in(life, home, prefix));
    Updates updates = {.insight = life->insight,
                       .additions = life->plan,
                       .proposal = 1,
                       .objects = &life->objects,
                       .items = &items,
                       .device_writes = mending_device_writes(&life->lens),
                       .page = home.page};
    // What another function names, that one keeps up to date.
    EACH_TOUCH(touch, &lens) {
        const Deed *naming = naming_deed(life, touch->deed);
        bool is_own = naming == touch->origin || touch->origin->omission;
        updates_add_access(&updates, touch->origin, is_own ? access_kind(touch) : ACCESS_DEVICE);
    }

    updates_propose(&updates, span.first, span.last);
    strings_release(&items);
    free(updates.accesses);
    free(prefix);
    free(lens.touches);
    free(all.touches);
}

static char *propose(Lifetime *life) {
    const Deed *birth = find_birth(life);
    if (!birth)
        return text_copy("it is not allocated where its pointer is set");
    life->birth = home_of(life, birth);
    const Syntax *function = &life->birth.page->tree.nodes[life->birth.function];
    life->may_be_null = !page_has_word(life->birth.page, function->start, function->end, "new");
    life->plan->proposals = 1;
    if (!add_entry(life))
        return text_copy("the function that allocates it has no last line of its own");
    Index done = {0};
    EACH_TOUCH(touch, &life->lens) {
        const Deed *deed =
            touch->kernel || touch->deed->item ? NULL : naming_deed(life, touch->deed);
        Hash key = deed ? hash_number((uintptr_t)home_of(life, deed).page,
                                      (uint64_t)home_of(life, deed).function)
                        : 0;
        if (touch->deed->item)
            life->promise += (double)insight_moved(life->insight, life->trace, touch->deed).bytes;
        if (deed && touch->deed->act == ACT_FREE) {
            add_exit(life, deed);
        } else if (deed && index_get(&done, key) < 0) {
            index_put(&done, key, 0);
            add_updates(life, home_of(life, deed));
        }
    }
    index_release(&done);
    return NULL;
}

static bool is_member(const Insight *insight, const Deed *probe) {
    Lens reads = {0};
    bool found = false, pure = phrase_list_reads(insight, probe, &reads);
    EACH_TOUCH(read, &reads)
    found |= read->deed->tag.record != 0;
    free(reads.touches);
    return pure && found;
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

typedef struct {
    Lifetime *items;
    Additions *plans; // one for each
    int count, plan_count;
    Set tried;
} Lifetimes;

static void release(Lifetime *life) {
    free(life->lens.touches);
    free(life->objects.items);
    free(life->member);
    free(life->bounds);
}

static void try_item(Mending *mending, const Lens *program, const Deed *probe, Lifetimes *all) {
    char *prefix = prefix_of(probe->item->path);
    Additions plan = {0};
    Lifetime life = {mending->insight,
                     mending->trace,
                     probe,
                     .member = text_copy(probe->item->path + strlen(prefix)),
                     .bounds = bounds_of(probe->item),
                     .plan = &plan};
    free(prefix);
    if (!is_member(life.insight, probe) || !is_self_contained(&life)) {
        release(&life);
        return;
    }
    // Other objects of the class share its code, and so its fate.
    EACH_TOUCH(touch, program)
    if (touch->deed->item && text_ends(touch->deed->item->path, life.member) &&
        (touch->deed->item == probe->item ||
         insight_meet(life.insight, &touch->deed->objects, &life.objects)))
        set_add(&life.objects, &touch->deed->objects);
    set_add(&all->tried, &life.objects);
    life.lens = lens_filter(life.insight, program, &life.objects);
    char *reason = propose(&life);
    life.plan = NULL;
    if (reason) {
        mending_refuse(mending, probe, reason, 0);
        additions_release(&plan);
        release(&life);
        return;
    }
    *APPEND(all->items, all->count) = life;
    *APPEND(all->plans, all->plan_count) = plan;
}

static void conclude(Mending *mending, const Lifetime *life, const Additions *plan) {
    char *reason = mending_refusal(mending, plan, 1);
    if (reason) {
        mending_refuse(mending, life->probe, reason, 0);
        return;
    }
    char *place = insight_place(life->insight, life->birth.page,
                                life->birth.page->tree.nodes[life->birth.function].start);
    Change change = {.promise = life->promise, .component = additions_answer(plan, 1)->component};
    change.summary =
        text_format("%s: keep %s on the device for as long as it lives", place, life->member);
    additions_write(plan, (const bool[]){false, true}, &change);
    mending_offer(mending, change);
    free(place);
}

bool mend_lifetime(Mending *mending, Error *error) {
    const Insight *insight = mending->insight;
    Lens program = {0};
    Lifetimes all = {0};
    EACH_FRAME(frame, insight)
    if (!frame->call && frame->offloads)
        lens_add(&program, insight, frame, -1, INT_MAX, NULL);
    EACH_TOUCH(touch, &program)
    if (touch_is_use(touch) && touch->deed->item->length &&
        insight_moved(insight, mending->trace, touch->deed).count > 2 &&
        !insight_meet(insight, &all.tried, &touch->deed->objects))
        try_item(mending, &program, touch->deed, &all);
    bool done = mending_prove(mending, all.plans, all.count, error);
    for (int i = 0; i < all.count; i++) {
        if (done)
            conclude(mending, &all.items[i], &all.plans[i]);
        release(&all.items[i]);
        additions_release(&all.plans[i]);
    }
    free(all.items);
    free(all.plans);
    free(all.tried.items);
    free(program.touches);
    return done;
}
