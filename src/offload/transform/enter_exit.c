// Proposes that an array which a member points to goes to the device at the end of the function
// that allocates it, and leaves before it is freed. Each function that names the member updates it.
#include "offload/analysis/hoist.h"
#include "offload/transform/transform.h"
#include "offload/transform/updates.h"
#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A function, in any of its frames.
typedef struct {
    const SourceFile *source;
    int function;
} OwnerFunction;

typedef struct {
    const ProgramEffects *program;
    const Trace *trace;
    const Effect *probe;
    IntSet objects;
    AccessSet accesses;    // their touches in the whole whole_program
    char *member, *bounds; // in these, @ stands for the way to the object: "grid->", or nothing
    OwnerFunction birth;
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
static char *prefix_in(const Lifetime *life, const SourceFile *source, int statement) {
    char *found = NULL;
    EACH_WITHIN (i, &source->tree, statement) {
        if (source->tree.nodes[i].kind != SYNTAX_MEMBER ||
            !text_equal(source->tree.nodes[i].name, life->member))
            continue;
        char *path = source_plain(source, i), *prefix = prefix_of(path),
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
static char *item_in(const Lifetime *life, OwnerFunction home, const char *prefix) {
    Buffer text = {0};
    bool member = false;
    buffer_format(&text, "%s%s[", prefix, life->member);
    for (int copied = 0, end = (int)strlen(life->bounds); copied < end;) {
        Token token = token_at(life->bounds, copied);
        char *word = token_copy(token);
        buffer_format(&text, "%.*s", token.start - copied, life->bounds + copied);
        buffer_add(&text, token_is_name(token) && !member &&
                                  tree_declares(&home.source->tree, home.function, word)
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

static int statement_at(const CallContext *frame, int at) {
    return frame->function < 0 ? -1 : source_statement_at(frame->source, at);
}

// The nearest effect on the way to this one whose statement names the member, or NULL.
static const Effect *naming_effect(const Lifetime *life, const Effect *effect) {
    for (; effect; effect = life->program->frames[effect->frame].call) {
        const CallContext *frame = &life->program->frames[effect->frame];
        int statement = statement_at(frame, effect->at);
        char *prefix = statement < 0 ? NULL : prefix_in(life, frame->source, statement);
        bool names = prefix != NULL;
        free(prefix);
        if (names)
            return effect;
    }
    return NULL;
}

static OwnerFunction home_of(const Lifetime *life, const Effect *effect) {
    return (OwnerFunction){life->program->frames[effect->frame].source,
                           life->program->frames[effect->frame].function};
}

// The function that is nearest to the allocation, and names the member.
static const Effect *find_birth(const Lifetime *life) {
    for (int i = 0; i < life->objects.count; i++) {
        const Object *object = &life->program->objects[life->objects.items[i]];
        const Effect *effect =
            object->storage >= STORAGE_FRESH ? life->program->frames[object->frame].effects : NULL;
        for (; effect; effect = life->program->frames[effect->frame].call) {
            const CallContext *frame = &life->program->frames[effect->frame];
            const Syntax *function =
                frame->function < 0 ? NULL : &frame->source->tree.nodes[frame->function];
            if (function &&
                source_has_word(frame->source, function->start, function->end, life->member))
                return effect;
        }
    }
    return NULL;
}

static bool add_map(Lifetime *life, Anchor anchor, const char *prefix, DirectiveKind kind) {
    if (!prefix || anchor.statement < 0 || !source_has_own_lines(anchor.source, anchor.statement))
        return false;
    OwnerFunction home = {anchor.source, tree_function_of(&anchor.source->tree, anchor.statement)};
    char *item = item_in(life, home, prefix), *pointer = text_format("%s%s", prefix, life->member);
    Addition *addition = additions_at(life->plan, anchor, kind, life->may_be_null ? pointer : NULL);
    addition_add_item(addition, item,
                      (Probe){.type = kind == DIRECTIVE_ENTER ? MAP_TO : MAP_ALLOC, .proposal = 1});
    free(pointer);
    free(item);
    return true;
}

static bool add_entry(Lifetime *life) {
    const SourceFile *source = life->birth.source;
    int body = tree_last_child(&source->tree, life->birth.function),
        last = tree_last_child(&source->tree, body);
    char *prefix = prefix_in(life, source, life->birth.function);
    // A constructor may name the member only among its initialisers.
    if (!prefix && !strchr(life->bounds, '@'))
        prefix = text_copy(
            tree_declares(&source->tree, life->birth.function, life->member) ? "this->" : "");
    bool added =
        last >= 0 &&
        add_map(life,
                (Anchor){source, last, .after = source->tree.nodes[last].kind != SYNTAX_RETURN},
                prefix, DIRECTIVE_ENTER);
    free(prefix);
    return added;
}

static void add_exit(Lifetime *life, const Effect *death) {
    const CallContext *frame = &life->program->frames[death->frame];
    int statement = statement_at(frame, death->at);
    char *prefix = prefix_in(life, frame->source, statement);
    add_map(life, (Anchor){frame->source, statement}, prefix, DIRECTIVE_EXIT);
    free(prefix);
}

static void add_updates(Lifetime *life, OwnerFunction home) {
    int body = tree_last_child(&home.source->tree, home.function);
    Span span = span_of(home.source, body + 1, tree_last_child(&home.source->tree, body));
    AccessSet all = access_set_look(life->program, &span),
              accesses = access_set_filter(life->program, &all, &life->objects);
    char *prefix = prefix_in(life, home.source, body);
    Strings items = {0};
    if (prefix)
        strings_adopt(&items, item_in(life, home, prefix));
    Updates updates = {.program = life->program,
                       .additions = life->plan,
                       .proposal = 1,
                       .objects = &life->objects,
                       .items = &items,
                       .device_writes = transforms_device_writes(&life->accesses),
                       .source = home.source};
    // What another function names, that one keeps up to date.
    EACH_ACCESS (access, &accesses) {
        const Effect *naming = naming_effect(life, access->effect);
        bool is_own = naming == access->origin || access->origin->omission;
        updates_add_access(&updates, access->origin, is_own ? access_kind(access) : ACCESS_DEVICE);
    }

    updates_propose(&updates, span.first, span.last);
    strings_release(&items);
    free(updates.accesses);
    free(prefix);
    free(accesses.items);
    free(all.items);
}

static char *propose(Lifetime *life) {
    const Effect *birth = find_birth(life);
    if (!birth)
        return text_copy("it is not allocated where its pointer is set");
    life->birth = home_of(life, birth);
    const Syntax *function = &life->birth.source->tree.nodes[life->birth.function];
    life->may_be_null = !source_has_word(life->birth.source, function->start, function->end, "new");
    life->plan->proposals = 1;
    if (!add_entry(life))
        return text_copy("the function that allocates it has no last line of its own");
    Index done = {0};
    EACH_ACCESS (access, &life->accesses) {
        const Effect *effect =
            access->kernel || access->effect->item ? NULL : naming_effect(life, access->effect);
        Hash key = effect ? hash_number((uintptr_t)home_of(life, effect).source,
                                        (uint64_t)home_of(life, effect).function)
                          : 0;
        if (access->effect->item)
            life->promise +=
                (double)program_effects_moved(life->program, life->trace, access->effect).bytes;
        if (effect && access->effect->kind == EFFECT_FREE) {
            add_exit(life, effect);
        } else if (effect && index_get(&done, key) < 0) {
            index_put(&done, key, 0);
            add_updates(life, home_of(life, effect));
        }
    }
    index_release(&done);
    return NULL;
}

static bool is_member(const ProgramEffects *program, const Effect *probe) {
    AccessSet reads = {0};
    bool found = false, pure = hoist_list_reads(program, probe, &reads);
    EACH_ACCESS (read, &reads)
        found |= read->effect->tag.record != 0;
    free(reads.items);
    return pure && found;
}

// The bounds may depend on the object and on constants, and on no other parameter.
static bool is_self_contained(const Lifetime *life) {
    const CallContext *frame = &life->program->frames[life->probe->frame];
    char *own = replace_all(life->bounds, "@", ".");
    Strings names = {0};
    bool contained = true;
    tokens_names(own, &names);
    for (int i = 0; i < names.count; i++)
        contained &= !tree_declares(&frame->source->tree, frame->function, names.items[i]);
    strings_release(&names);
    free(own);
    return contained;
}

typedef struct {
    Lifetime *items;
    Additions *plans; // one for each
    int count, plan_count;
    IntSet tried;
} Lifetimes;

static void release(Lifetime *life) {
    free(life->accesses.items);
    free(life->objects.items);
    free(life->member);
    free(life->bounds);
}

static void try_item(Transforms *transforms, const AccessSet *whole_program, const Effect *probe,
                     Lifetimes *all) {
    char *prefix = prefix_of(probe->item->path);
    Additions plan = {0};
    Lifetime life = {transforms->program,
                     transforms->trace,
                     probe,
                     .member = text_copy(probe->item->path + strlen(prefix)),
                     .bounds = bounds_of(probe->item),
                     .plan = &plan};
    free(prefix);
    if (!is_member(life.program, probe) || !is_self_contained(&life)) {
        release(&life);
        return;
    }
    // Other objects of the class share its code, and so its fate.
    EACH_ACCESS (access, whole_program)
        if (access->effect->item && text_ends(access->effect->item->path, life.member) &&
            (access->effect->item == probe->item ||
             program_effects_meet(life.program, &access->effect->objects, &life.objects)))
            int_set_add(&life.objects, &access->effect->objects);
    int_set_add(&all->tried, &life.objects);
    life.accesses = access_set_filter(life.program, whole_program, &life.objects);
    char *reason = propose(&life);
    life.plan = NULL;
    if (reason) {
        transforms_refuse(transforms, probe, reason, 0);
        additions_release(&plan);
        release(&life);
        return;
    }
    *APPEND(all->items, all->count) = life;
    *APPEND(all->plans, all->plan_count) = plan;
}

static void conclude(Transforms *transforms, const Lifetime *life, const Additions *plan) {
    char *reason = transforms_refusal(transforms, plan, 1);
    if (reason) {
        transforms_refuse(transforms, life->probe, reason, 0);
        return;
    }
    char *place = program_effects_place(life->program, life->birth.source,
                                        life->birth.source->tree.nodes[life->birth.function].start);
    Change change = {.promise = life->promise, .component = additions_answer(plan, 1)->component};
    change.summary =
        text_format("%s: keep %s on the device for as long as it lives", place, life->member);
    additions_write(plan, (const bool[]){false, true}, &change);
    transforms_offer(transforms, change);
    free(place);
}

bool transform_enter_exit(Transforms *transforms, Error *error) {
    const ProgramEffects *program = transforms->program;
    AccessSet whole_program = {0};
    Lifetimes all = {0};
    EACH_FRAME (frame, program)
        if (!frame->call && frame->offloads)
            access_set_add(&whole_program, program, frame, -1, INT_MAX, NULL);
    EACH_ACCESS (access, &whole_program)
        if (access_is_use(access) && access->effect->item->length &&
            program_effects_moved(program, transforms->trace, access->effect).count > 2 &&
            !program_effects_meet(program, &all.tried, &access->effect->objects))
            try_item(transforms, &whole_program, access->effect, &all);
    bool done = transforms_prove(transforms, all.plans, all.count, error);
    for (int i = 0; i < all.count; i++) {
        if (done)
            conclude(transforms, &all.items[i], &all.plans[i]);
        release(&all.items[i]);
        additions_release(&all.plans[i]);
    }
    free(all.items);
    free(all.plans);
    free(all.tried.items);
    free(whole_program.items);
    return done;
}
