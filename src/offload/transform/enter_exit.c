// Proposes to map an array that a member points to at the end of the function that allocates it,
// and to unmap it before it is freed. Each function that names the member gets updates.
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
    AccessSet accesses;    // the accesses to the objects in the whole program
    char *member, *bounds; // @ in the bounds stands for the prefix: "grid->", or nothing
    OwnerFunction allocator;
    bool may_be_null;
    double benefit;
    Additions *plan;
} MemberArray;

// Returns "grid->" for "grid->data", and "" for "data".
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

// Returns the prefix with which a statement names the member, or NULL unless there is exactly one.
static char *prefix_in(const MemberArray *array, const SourceFile *source, int statement) {
    char *found = NULL;
    EACH_WITHIN (i, &source->tree, statement) {
        if (source->tree.nodes[i].kind != SYNTAX_MEMBER ||
            !text_equal(source->tree.nodes[i].name, array->member))
            continue;
        char *path = source_node_text(source, i), *prefix = prefix_of(path),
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

// Spells the item for a function. A member in the bounds gets `this->` if a local name would hide
// it.
static char *item_in(const MemberArray *array, OwnerFunction owner, const char *prefix) {
    Buffer text = {0};
    bool member = false;
    buffer_format(&text, "%s%s[", prefix, array->member);
    for (int copied = 0, end = (int)strlen(array->bounds); copied < end;) {
        Token token = token_at(array->bounds, copied);
        char *word = token_copy(token);
        buffer_format(&text, "%.*s", token.start - copied, array->bounds + copied);
        if (token_is_name(token) && !member &&
            tree_declares(&owner.source->tree, owner.function, word))
            buffer_add(&text, "this->");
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

// Returns the nearest effect, from this one up through its callers, whose statement names the
// member; or NULL.
static const Effect *naming_effect(const MemberArray *array, const Effect *effect) {
    for (; effect; effect = array->program->frames[effect->frame].call) {
        const CallContext *frame = &array->program->frames[effect->frame];
        int statement = statement_at(frame, effect->at);
        char *prefix = statement < 0 ? NULL : prefix_in(array, frame->source, statement);
        bool names = prefix != NULL;
        free(prefix);
        if (names)
            return effect;
    }
    return NULL;
}

static OwnerFunction owner_of(const MemberArray *array, const Effect *effect) {
    const CallContext *frame = &array->program->frames[effect->frame];
    return (OwnerFunction){.source = frame->source, .function = frame->function};
}

// Returns an effect in the function that is nearest to the allocation and names the member.
static const Effect *find_allocation(const MemberArray *array) {
    for (int i = 0; i < array->objects.count; i++) {
        const ProgramObject *object = &array->program->objects[array->objects.items[i]];
        const Effect *effect =
            object->storage >= STORAGE_FRESH ? array->program->frames[object->frame].effects : NULL;
        for (; effect; effect = array->program->frames[effect->frame].call) {
            const CallContext *frame = &array->program->frames[effect->frame];
            const Syntax *function =
                frame->function < 0 ? NULL : &frame->source->tree.nodes[frame->function];
            if (function &&
                source_has_word(frame->source, function->start, function->end, array->member))
                return effect;
        }
    }
    return NULL;
}

static bool add_map(MemberArray *array, Anchor anchor, const char *prefix, DirectiveKind kind) {
    if (!prefix || anchor.statement < 0 || !source_has_own_lines(anchor.source, anchor.statement))
        return false;
    OwnerFunction owner = {.source = anchor.source,
                           .function = tree_function_of(&anchor.source->tree, anchor.statement)};
    char *item = item_in(array, owner, prefix);
    char *pointer = text_format("%s%s", prefix, array->member);
    Addition *addition =
        additions_at(array->plan, anchor, kind, array->may_be_null ? pointer : NULL);
    addition_add_item(addition, item,
                      (Probe){.type = kind == DIRECTIVE_ENTER ? MAP_TO : MAP_ALLOC, .proposal = 1});
    free(pointer);
    free(item);
    return true;
}

static bool add_entry(MemberArray *array) {
    const SourceFile *source = array->allocator.source;
    int body = tree_last_child(&source->tree, array->allocator.function),
        last = tree_last_child(&source->tree, body);
    if (last < 0)
        return false;
    char *prefix = prefix_in(array, source, array->allocator.function);
    // A constructor may name the member only among its initialisers.
    if (!prefix && !strchr(array->bounds, '@'))
        prefix = text_copy(
            tree_declares(&source->tree, array->allocator.function, array->member) ? "this->" : "");
    Anchor anchor = {.source = source,
                     .statement = last,
                     .after = source->tree.nodes[last].kind != SYNTAX_RETURN};
    bool added = add_map(array, anchor, prefix, DIRECTIVE_ENTER);
    free(prefix);
    return added;
}

static void add_exit(MemberArray *array, const Effect *freeing) {
    const CallContext *frame = &array->program->frames[freeing->frame];
    int statement = statement_at(frame, freeing->at);
    char *prefix = prefix_in(array, frame->source, statement);
    add_map(array, (Anchor){.source = frame->source, .statement = statement}, prefix,
            DIRECTIVE_EXIT);
    free(prefix);
}

static void add_updates(MemberArray *array, OwnerFunction owner) {
    int body = tree_last_child(&owner.source->tree, owner.function);
    Span span = span_of(owner.source, body + 1, tree_last_child(&owner.source->tree, body));
    AccessSet all = access_set_of_span(array->program, &span);
    AccessSet accesses = access_set_filter(array->program, &all, &array->objects);
    char *prefix = prefix_in(array, owner.source, body);
    Strings items = {0};
    if (prefix)
        strings_adopt(&items, item_in(array, owner, prefix));
    Updates updates = {.program = array->program,
                       .additions = array->plan,
                       .proposal = 1,
                       .objects = &array->objects,
                       .items = &items,
                       .device_writes = transforms_device_writes(&array->accesses),
                       .source = owner.source};
    // Another function that names the member gets updates of its own.
    EACH_ACCESS (access, &accesses) {
        const Effect *naming = naming_effect(array, access->effect);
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

static void add_exits_and_updates(MemberArray *array) {
    Index updated = {0};
    EACH_ACCESS (access, &array->accesses) {
        if (access->effect->item) {
            array->benefit +=
                (double)program_effects_moved(array->program, array->trace, access->effect).bytes;
            continue;
        }
        const Effect *effect = access->kernel ? NULL : naming_effect(array, access->effect);
        if (!effect)
            continue;
        OwnerFunction owner = owner_of(array, effect);
        Hash key = hash_number((uintptr_t)owner.source, (uint64_t)owner.function);
        if (access->effect->kind == EFFECT_FREE) {
            add_exit(array, effect);
        } else if (index_get(&updated, key) < 0) {
            index_put(&updated, key, 0);
            add_updates(array, owner);
        }
    }
    index_release(&updated);
}

// Returns why nothing can be proposed, or NULL.
static char *propose(MemberArray *array) {
    const Effect *allocation = find_allocation(array);
    if (!allocation)
        return text_copy("it is not allocated where its pointer is set");
    array->allocator = owner_of(array, allocation);
    const Syntax *function = &array->allocator.source->tree.nodes[array->allocator.function];
    array->may_be_null =
        !source_has_word(array->allocator.source, function->start, function->end, "new");
    array->plan->proposals = 1;
    if (!add_entry(array))
        return text_copy("the function that allocates it has no last line of its own");
    add_exits_and_updates(array);
    return NULL;
}

static bool is_member(const ProgramEffects *program, const Effect *probe) {
    AccessSet reads = {0};
    bool found = false;
    bool pure = hoist_list_reads(program, probe, &reads);
    EACH_ACCESS (read, &reads)
        found |= read->effect->tag.record != 0;
    free(reads.items);
    return pure && found;
}

// The bounds may depend on the object and on constants, and on no other parameter.
static bool is_self_contained(const MemberArray *array) {
    const CallContext *frame = &array->program->frames[array->probe->frame];
    char *bounds = replace_all(array->bounds, "@", ".");
    Strings names = {0};
    bool contained = true;
    tokens_names(bounds, &names);
    for (int i = 0; i < names.count; i++)
        contained &= !tree_declares(&frame->source->tree, frame->function, names.items[i]);
    strings_release(&names);
    free(bounds);
    return contained;
}

typedef struct {
    MemberArray *items;
    Additions *plans; // one for each item
    int count, plan_count;
    IntSet tried;
} MemberArrays;

static void release(MemberArray *array) {
    free(array->accesses.items);
    free(array->objects.items);
    free(array->member);
    free(array->bounds);
}

static void try_item(Transforms *transforms, const AccessSet *whole_program, const Effect *probe,
                     MemberArrays *all) {
    char *prefix = prefix_of(probe->item->path);
    Additions plan = {0};
    MemberArray array = {.program = transforms->program,
                         .trace = transforms->trace,
                         .probe = probe,
                         .member = text_copy(probe->item->path + strlen(prefix)),
                         .bounds = bounds_of(probe->item),
                         .plan = &plan};
    free(prefix);
    if (!is_member(array.program, probe) || !is_self_contained(&array)) {
        release(&array);
        return;
    }
    // Other objects of the class share its code, so the change applies to them too.
    EACH_ACCESS (access, whole_program)
        if (access->effect->item && text_ends(access->effect->item->path, array.member) &&
            (access->effect->item == probe->item ||
             program_effects_may_alias(array.program, &access->effect->objects, &array.objects)))
            int_set_add(&array.objects, &access->effect->objects);
    int_set_add(&all->tried, &array.objects);
    array.accesses = access_set_filter(array.program, whole_program, &array.objects);
    char *reason = propose(&array);
    array.plan = NULL;
    if (reason) {
        transforms_refuse(transforms, probe, reason, 0);
        additions_release(&plan);
        release(&array);
        return;
    }
    *APPEND(all->items, all->count) = array;
    *APPEND(all->plans, all->plan_count) = plan;
}

static void offer_proved(Transforms *transforms, const MemberArray *array, const Additions *plan) {
    char *reason = transforms_refusal(transforms, plan, 1);
    if (reason) {
        transforms_refuse(transforms, array->probe, reason, 0);
        return;
    }
    char *place =
        program_effects_place(array->program, array->allocator.source,
                              array->allocator.source->tree.nodes[array->allocator.function].start);
    Change change = {.benefit = array->benefit, .component = additions_answer(plan, 1)->component};
    change.summary =
        text_format("%s: keep %s on the device for as long as it lives", place, array->member);
    additions_write(plan, (const bool[]){false, true}, &change);
    transforms_offer(transforms, change);
    free(place);
}

bool transform_enter_exit(Transforms *transforms, Error *error) {
    const ProgramEffects *program = transforms->program;
    AccessSet whole_program = {0};
    MemberArrays all = {0};
    EACH_FRAME (frame, program)
        if (!frame->call && frame->offloads)
            access_set_add(&whole_program, program, frame, -1, INT_MAX, NULL);
    EACH_ACCESS (access, &whole_program)
        if (access_is_use(access) && access->effect->item->length &&
            program_effects_moved(program, transforms->trace, access->effect).count > 2 &&
            !program_effects_may_alias(program, &all.tried, &access->effect->objects))
            try_item(transforms, &whole_program, access->effect, &all);
    bool ok = transforms_prove(transforms, all.plans, all.count, error);
    for (int i = 0; i < all.count; i++) {
        if (ok)
            offer_proved(transforms, &all.items[i], &all.plans[i]);
        release(&all.items[i]);
        additions_release(&all.plans[i]);
    }
    free(all.items);
    free(all.plans);
    free(all.tried.items);
    free(whole_program.items);
    return ok;
}
