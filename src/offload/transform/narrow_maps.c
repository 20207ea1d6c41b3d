// Takes out of each map the copies that nothing needs, and the parts that a kernel does not use.
#include "offload/analysis/invoke.h"
#include "offload/analysis/used_sections.h"
#include "offload/transform/transform.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    MapType type;
    Strings parts; // in its place, or none
    bool passed;   // a scalar that need not be mapped at all
} MapDecision;

typedef struct {
    const Transforms *transforms;
    const SourceFile *source;
    const Directive *directive;
    const Probe *probes; // the answers for its items
    bool with_parts;
    AccessSet accesses;
} Region;

static IntSet objects_of(const Region *region, const Item *item) {
    IntSet objects = {0};
    EACH_ACCESS (access, &region->accesses)
        if (access->effect->item == item)
            int_set_add(&objects, &access->effect->objects);
    return objects;
}

// Then the device may hold another value than the host, and a part may not lie within what is
// there.
static bool is_mapped_elsewhere(const Region *region, const IntSet *objects) {
    EACH_FRAME (frame, region->transforms->program)
        EACH_EFFECT (effect, frame)
            if (effect->item && effect->directive->kind != DIRECTIVE_KERNEL &&
                program_effects_meet(region->transforms->program, &effect->objects, objects))
                return true;
    return false;
}

// A pointer into the whole may reach any part of it.
static bool has_pointer_use(const Region *region, const Item *item, const AccessSet *accesses) {
    EACH_ACCESS (access, accesses) {
        int node = access->kernel ? source_statement_at(region->source, access->origin->at) : -1;
        bool named = node < 0;
        for (int i = node; !named && i < region->source->tree.nodes[node].after; i++)
            named = text_equal(region->source->tree.nodes[i].name, item->text);
        if (!named || access->effect->omission ||
            (access->kernel && access->effect != access->origin))
            return true;
    }
    return false;
}

static MapDecision judge(const Region *region, const Item *item, double *promise) {
    const TraceSite *site =
        source_site(region->transforms->trace, region->source, region->directive, item);
    const TraceSite *own =
        trace_find(region->transforms->trace, region->source->path, region->directive->line, "");
    MapDecision decision = {item->type};
    if (!site || !site_copies(site).count || item->odd)
        return decision;
    IntSet objects = objects_of(region, item);
    AccessSet accesses =
        access_set_filter(region->transforms->program, &region->accesses, &objects);
    decision.type = region->probes[item - region->directive->items].needed;
    bool apart = !is_mapped_elsewhere(region, &objects);
    double share = region->with_parts && apart && !has_pointer_use(region, item, &accesses)
                       ? used_sections_find(region->source, region->directive, item,
                                            own ? own->trips : 0, &decision.parts)
                       : 1;
    if (share >= 1)
        strings_release(&decision.parts);
    decision.passed = apart && !(decision.type & MAP_FROM) && !transforms_device_writes(&accesses);
    *promise += (double)site_copies(site).bytes -
                share * (double)((decision.type & MAP_TO ? site->to.bytes : 0) +
                                 (decision.type & MAP_FROM ? site->from.bytes : 0));
    free(accesses.items);
    free(objects.items);
    return decision;
}

static bool is_scalar(const Region *region, const Item *item) {
    EACH_WITHIN (i, &region->source->tree, region->directive->statement) {
        const Syntax *node = &region->source->tree.nodes[i];
        if (syntax_names(node, item->text))
            return item->clause < 0 && node->type_kind != TYPE_KIND_ARRAY &&
                   node->type_kind != TYPE_KIND_RECORD;
    }
    return false;
}

// A loop that the directive shares out has a counter of its own.
static bool is_counter(const Region *region, const Item *item) {
    CountingLoop loop;
    return (directive_clause(region->directive, "for") ||
            directive_clause(region->directive, "distribute")) &&
           tree_counting(&region->source->tree, region->directive->statement, &loop) &&
           text_equal(loop.counter, item->text);
}

// Each scalar that the rule maps must be known, or one that a macro hides would lose its map.
static bool can_drop_rule(const Region *region, const MapDecision *decisions) {
    const Clause *rule = directive_clause(region->directive, "defaultmap");
    const Tree *tree = &region->source->tree;
    bool gains = false;
    if (!rule || !tokens_equal(rule->inside, "tofrom:scalar"))
        return false;
    EACH_ACCESS (access, &region->accesses)
        if (access->effect->omission)
            return false;
    EACH_WITHIN (i, tree, region->directive->statement) {
        const Syntax *node = &tree->nodes[i];
        // A complex number is a scalar too, and no item is made for it.
        bool may_be_scalar =
            node->type_kind <= TYPE_KIND_FLOAT || node->type_kind == TYPE_KIND_VECTOR;
        if (node->kind != SYNTAX_NAME || !may_be_scalar || strchr(node->full_type, '(') ||
            node->known ||
            !tree_is_foreign(&region->source->tree, i, region->directive->statement) ||
            directive_lists(region->directive, node->name))
            continue;
        int item = 0;
        while (item < region->directive->item_count &&
               !text_equal(region->directive->items[item].text, node->name))
            item++;
        if (item == region->directive->item_count)
            return false;
        gains |= decisions[item].passed;
    }
    return gains;
}

// The clauses for the items that `chosen` marks.
static char *clauses_for(const Directive *directive, const MapDecision *decisions,
                         const bool *chosen) {
    Buffer text = {0};
    for (const MapType *type = (const MapType[]){MAP_TO, MAP_TOFROM, MAP_FROM, MAP_ALLOC};;
         type++) {
        Strings items = {0};
        for (int i = 0; i < directive->item_count; i++)
            if (chosen[i] && decisions[i].type == *type)
                strings_add_all(&items, decisions[i].parts.count
                                            ? &decisions[i].parts
                                            : &(Strings){&directive->items[i].text, 1});
        char *list = strings_join(&items, ", ");
        if (items.count)
            buffer_format(&text, "%smap(%s: %s)", text.size ? " " : "", map_type_name(*type), list);
        free(list);
        strings_release(&items);
        if (*type == MAP_ALLOC)
            return buffer_take(&text);
    }
}

// Clause -1 stands for the items that have none.
static void rewrite_clause(const Region *region, const MapDecision *decisions, int clause,
                           Change *change) {
    const Directive *directive = region->directive;
    bool *chosen = memory_new((size_t)directive->item_count, sizeof *chosen),
         drops = clause < 0 && can_drop_rule(region, decisions), differs = drops;
    for (int i = 0; i < directive->item_count; i++) {
        const Item *item = &directive->items[i];
        bool changed = decisions[i].type != item->type || decisions[i].parts.count;
        chosen[i] = item->clause == clause &&
                    (clause >= 0 || (is_scalar(region, item) ? drops && !decisions[i].passed &&
                                                                   !is_counter(region, item)
                                                             : changed));
        differs |= chosen[i] && changed;
    }
    char *text = clauses_for(directive, decisions, chosen);
    if (differs)
        change_set_clause(change, region->source, directive,
                          clause >= 0 ? &directive->clauses[clause]
                          : drops     ? directive_clause(directive, "defaultmap")
                                      : NULL,
                          text);
    free(text);
    free(chosen);
}

static void narrow(Region region, Change *change) {
    const Directive *directive = region.directive;
    Span span = span_of(region.source, directive->statement, directive->statement);
    span.from = directive->start;
    region.accesses = access_set_look(region.transforms->program, &span);
    MapDecision *decisions = memory_new((size_t)directive->item_count, sizeof *decisions);
    for (int i = 0; i < directive->item_count; i++)
        decisions[i] = judge(&region, &directive->items[i], &change->promise);
    for (int clause = 0; clause < directive->clause_count; clause++)
        rewrite_clause(&region, decisions, clause, change);
    rewrite_clause(&region, decisions, -1, change);
    for (int i = 0; i < directive->item_count; i++)
        strings_release(&decisions[i].parts);
    free(decisions);
    free(region.accesses.items);
}

// Each copy is left out in the knowledge of all the others, so they are offered together.
static void offer(Transforms *transforms, const Probes *table, bool with_parts) {
    Change change = {0};
    int directives = 0;
    EACH_SOURCE (source, transforms->program)
        EACH_DIRECTIVE (directive, source) {
            int before = change.count;
            if (directive->reached && directive->kind <= DIRECTIVE_DATA)
                narrow((Region){transforms, source, directive, &table->items[directive->probe + 1],
                                with_parts},
                       &change);
            directives += change.count > before;
        }
    if (!change.count)
        return;
    char *place = program_effects_place(transforms->program,
                                        &transforms->program->sources[change.edits->source],
                                        change.edits->start);
    change.summary = directives > 1
                         ? text_format("%s: narrow the maps here and in %d more directives", place,
                                       directives - 1)
                         : text_format("%s: narrow the maps", place);
    transforms_offer(transforms, change);
    free(place);
}

bool transform_narrow_maps(Transforms *transforms, Error *error) {
    Probes table = probes_describe(transforms->program);
    EACH_SOURCE (source, transforms->program)
        EACH_DIRECTIVE (directive, source)
            for (int i = 0; directive->reached && directive->kind <= DIRECTIVE_DATA &&
                            i < directive->item_count;
                 i++) {
                const TraceSite *site =
                    source_site(transforms->trace, source, directive, &directive->items[i]);
                Probe *probe = &table.items[directive->probe + 1 + i];
                probe->proposal = site && site_copies(site).count && !probe->irregular;
            }
    bool done = analysis_prove(transforms->program, NULL, 0, &table, error);
    if (done) {
        offer(transforms, &table, true);
        offer(transforms, &table, false);
    }
    free(table.items);
    return done;
}
