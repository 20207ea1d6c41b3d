// Proposes a data region around a span of statements. The maps within the span stay as they are:
// they then find their data present, and copy nothing.
#include "offload/transform/aliases.h"
#include "offload/transform/updates.h"
#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// If a block has more statements that offload, only whole runs of them are tried.
enum { MAX_PAIRED = 10 };
// How many levels of callees may get updates.
enum { MAX_CALLS = 4 };

// One region and the groups that it is proposed for. The proposal for group i has the number i + 1.
typedef struct {
    Span span;
    AliasGroup *groups;
    int count;
} DataRegion;

typedef struct {
    Transforms *transforms;
    DataRegion *regions;
    Additions *plans; // one for each region
    int count, plan_count;
} DataRegions;

static char *span_blocker(const Transforms *transforms, const Span *span,
                          const AccessSet *accesses) {
    const SourceFile *source = span->source;
    for (int i = span->first; i <= span->last; i = source->tree.nodes[i].after) {
        int jump = source->tree.nodes[i].kind == SYNTAX_CASE ? i : tree_jump_from(&source->tree, i);
        if (jump < 0)
            continue;
        char *place =
            program_effects_place(transforms->program, source, source->tree.nodes[jump].start);
        char *reason = text_format("%s would leave a data region early", place);
        free(place);
        return reason;
    }
    if (!span_is_plain(transforms->program, span))
        return text_copy("its function has a goto or a lambda, or several threads run it");
    if (!source_has_own_lines(source, span->first) || !source_has_own_lines(source, span->last) ||
        source_conditionals(source, span->from, span->to) < 0)
        return text_copy("the statements around it have no lines of their own");
    EACH_ACCESS (access, accesses)
        if (access->exit && !access->exit->omission && transforms->program->catches)
            return transforms_explain(transforms, access,
                                      "%s may throw an exception out of a data region");
    return NULL;
}

static void refuse(Transforms *transforms, const Span *span, const AliasGroup *group,
                   const char *reason) {
    EACH_ACCESS (access, &group->accesses)
        if (access_is_use(access))
            transforms_refuse(transforms, access->effect, text_copy(reason), span->to - span->from);
}

// Returns "current_data" for `current.data.data()`, with a suffix if the file already uses that
// name.
static char *name_for(const SourceFile *source, const Additions *plan, const char *path) {
    Buffer name = {0};
    Token last = {0};
    EACH_TOKEN (token, path, 0, INT_MAX) {
        if (!token_is_name(token) || token_is(token, "this") || token_is(token_next(token), "("))
            continue;
        buffer_format(&name, "%s%.*s", last.text ? "_" : "", token.end - token.start,
                      path + token.start);
        last = token;
    }
    if (!name.size)
        buffer_add(&name, "array");
    while (source_has_word(source, 0, INT_MAX, name.data) ||
           strings_value(&plan->variables, name.data))
        buffer_add(&name, "_data");
    return buffer_take(&name);
}

static void add_items(const Span *span, const AliasGroup *group, Additions *plan, Strings *items) {
    for (const HoistedItem *hoisted = group->hoisted_items;
         hoisted < group->hoisted_items + group->count; hoisted++) {
        char *path = hoisted->needs_variable ? name_for(span->source, plan, hoisted->path)
                                             : text_copy(hoisted->path);
        if (hoisted->needs_variable)
            strings_add_each(&plan->variables, path, hoisted->path, NULL);
        strings_adopt(items, hoist_text(hoisted, path));
        free(path);
    }
}

static void add_maps(const Span *span, const char *guard, const Strings *items, Probe probe,
                     Additions *plan) {
    bool encloses = additions_can_enclose(span->source, span->first, span->last);
    Addition *begin = additions_at(plan, (Anchor){.source = span->source, .statement = span->first},
                                   encloses ? DIRECTIVE_DATA : DIRECTIVE_ENTER, guard);
    MapType type = probe.type;
    begin->last = span->last;
    probe.type = encloses ? type : type & MAP_TO;
    for (int i = 0; i < items->count; i++)
        addition_add_item(begin, items->items[i], probe);
    probe.type = type & MAP_FROM;
    for (int i = 0; !encloses && i < items->count; i++)
        addition_add_item(
            additions_at(plan,
                         (Anchor){.source = span->source, .statement = span->last, .after = true},
                         DIRECTIVE_EXIT, guard),
            items->items[i], probe);
}

static void propose(const ProgramEffects *program, const Span *span, const AliasGroup *group,
                    const char *guard, Additions *plan) {
    Strings items = {0};
    add_items(span, group, plan, &items);
    plan->proposals++;
    add_maps(span, guard, &items, (Probe){.type = group->type, .proposal = plan->proposals}, plan);
    Updates updates = {.program = program,
                       .additions = plan,
                       .proposal = plan->proposals,
                       .objects = &group->objects,
                       .items = &items,
                       .device_writes =
                           group->type & MAP_FROM && transforms_device_writes(&group->accesses),
                       .source = span->source,
                       .calls = MAX_CALLS};
    EACH_ACCESS (access, &group->accesses)
        updates_add_access(&updates, access->origin, access_kind(access));
    if (group->type != MAP_ALLOC)
        updates_propose(&updates, span->first, span->last);
    free(updates.accesses);
    strings_release(&items);
}

// The group's pointer variables would be set even when the guard says that nothing is mapped.
static bool may_follow_null(const AliasGroup *group) {
    bool may = false;
    for (int i = 0; group->guard && i < group->count; i++) {
        const char *path = group->hoisted_items[i].path;
        char *owner =
            text_slice(path, strlen(path) - (text_ends(path, ".data()") ? strlen(".data()") : 0));
        may |= group->hoisted_items[i].needs_variable && !tokens_cannot_fail(owner);
        free(owner);
    }
    return may;
}

static bool has_only_whole_variables(const AliasGroup *group) {
    for (int i = 0; i < group->count; i++)
        if (group->hoisted_items[i].length)
            return false;
    return true;
}

// Takes ownership of the groups with the guard `wanted`, and of groups of whole variables, which
// are always valid.
static void add_region(DataRegions *regions, const Span *span, AliasGroup *groups, int count,
                       const char *wanted) {
    DataRegion region = {.span = *span};
    Additions plan = {0};
    char *guard = wanted ? text_copy(wanted) : NULL;
    for (AliasGroup *group = groups; group < groups + count; group++) {
        bool fits = text_equal(group->guard, guard) || has_only_whole_variables(group);
        if (!group->count || !fits)
            continue;
        propose(regions->transforms->program, span, group, guard, &plan);
        *APPEND(region.groups, region.count) = *group;
        *group = (AliasGroup){0};
    }
    *APPEND(regions->regions, regions->count) = region;
    *APPEND(regions->plans, regions->plan_count) = plan;
    free(guard);
}

static void try_span(DataRegions *regions, Span span) {
    Transforms *transforms = regions->transforms;
    AccessSet accesses = access_set_of_span(transforms->program, &span);
    int count;
    AliasGroup *groups = alias_groups_find(transforms, &span, &accesses, &count);
    char *blocker = count ? span_blocker(transforms, &span, &accesses) : NULL;
    for (AliasGroup *group = groups; group < groups + count; group++) {
        char *reason = NULL;
        if (group->benefit > 0)
            reason = blocker ? text_copy(blocker)
                             : alias_group_hoist(transforms, &span, &accesses, group);
        if (!reason && may_follow_null(group))
            reason = text_copy("it is reached through a pointer that may be null before the loop");
        if (reason) {
            refuse(transforms, &span, group, reason);
            alias_group_release(group);
        }
        free(reason);
    }
    for (int i = 0; i < count; i++) {
        if (groups[i].count && !groups[i].is_small)
            add_region(regions, &span, groups, count, groups[i].guard);
    }
    for (int i = 0; i < count; i++)
        alias_group_release(&groups[i]);
    free(groups);
    free(blocker);
    free(accesses.items);
}

static void offer(Transforms *transforms, const DataRegion *region, const Additions *plan,
                  const bool *chosen) {
    Change change = {0};
    const HoistedItem *first = NULL;
    int items = 0;
    for (int i = 0; i < region->count; i++) {
        if (!chosen[i + 1])
            continue;
        if (!region->groups[i].is_small) {
            if (!first)
                first = region->groups[i].hoisted_items;
            items += region->groups[i].count;
        }
        change.benefit += region->groups[i].benefit;
        change.component = additions_answer(plan, i + 1)->component;
    }
    if (!first)
        return;
    additions_write(plan, chosen, &change);
    char *place =
        program_effects_place(transforms->program, region->span.source, region->span.from);
    char *item = hoist_text(first, first->path);
    change.summary = items == 1 ? text_format("%s: keep %s on the device", place, item)
                                : text_format("%s: keep %d arrays on the device", place, items);
    // Of two equal changes, the one with the shorter span wins.
    change.benefit -= 1e-6 * (region->span.to - region->span.from);
    transforms_offer(transforms, change);
    free(item);
    free(place);
}

static void offer_proved(Transforms *transforms, const DataRegion *region, const Additions *plan) {
    bool *chosen = memory_new((size_t)region->count + 1, sizeof *chosen);
    bool has_updates = false;
    for (int i = 0; i < region->count; i++) {
        char *reason = transforms_refusal(transforms, plan, i + 1);
        if (reason)
            refuse(transforms, &region->span, &region->groups[i], reason);
        chosen[i + 1] =
            !reason && !(region->groups[i].is_small && additions_have_updates(plan, i + 1));
        free(reason);
    }
    offer(transforms, region, plan, chosen);
    // The updates may cost more than they save.
    for (int i = 1; i <= region->count; i++) {
        if (chosen[i] && additions_have_updates(plan, i)) {
            has_updates = true;
            chosen[i] = false;
        }
    }
    if (has_updates)
        offer(transforms, region, plan, chosen);
    free(chosen);
}

static bool offloads(const ProgramEffects *program, const Span *span) {
    EACH_FRAME (frame, program) {
        if (!frame->offloads || !span_is_in(span, frame))
            continue;
        EACH_EFFECT (effect, frame)
            if (effect->at >= span->from && effect->at < span->to &&
                (effect->item || (effect->kind == EFFECT_CALL && effect->callee != FRAME_OUTSIDE &&
                                  program->frames[effect->callee].offloads)))
                return true;
    }
    return false;
}

// The shortest spans come first, since their reasons are the most specific.
static void try_block(DataRegions *regions, const SourceFile *source, int block) {
    const Syntax *nodes = source->tree.nodes;
    int *statements = NULL, count = 0;
    EACH_CHILD (child, &source->tree, block) {
        Span span = span_of(source, child, child);
        if (offloads(regions->transforms->program, &span))
            *APPEND(statements, count) = child;
    }
    for (int length = 0; length < count; length++) {
        for (int first = 0, last = length; last < count; first++, last++) {
            bool opens = !first || nodes[statements[first - 1]].after != statements[first];
            bool closes =
                last + 1 == count || nodes[statements[last]].after != statements[last + 1];
            if (count <= MAX_PAIRED || !length || length + 1 == count ||
                (opens && closes && length < 2 * MAX_PAIRED))
                try_span(regions, span_of(source, statements[first], statements[last]));
        }
    }
    free(statements);
}

bool transform_data_region(Transforms *transforms, Error *error) {
    DataRegions regions = {.transforms = transforms};
    EACH_SOURCE (source, transforms->program)
        for (int i = source->tree.count - 1; i >= 0; i--)
            if (source->tree.nodes[i].kind == SYNTAX_BLOCK &&
                !source_enclosing_directive(source, source->tree.nodes[i].start,
                                            1U << DIRECTIVE_KERNEL))
                try_block(&regions, source, i);
    bool ok = transforms_prove(transforms, regions.plans, regions.count, error);
    for (int i = 0; i < regions.count; i++) {
        if (ok)
            offer_proved(transforms, &regions.regions[i], &regions.plans[i]);
        for (int k = 0; k < regions.regions[i].count; k++)
            alias_group_release(&regions.regions[i].groups[k]);
        free(regions.regions[i].groups);
        additions_release(&regions.plans[i]);
    }
    free(regions.regions);
    free(regions.plans);
    return ok;
}
