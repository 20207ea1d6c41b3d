// Removes from each map the copies that nothing needs, and the parts that a kernel does not use.
#include "offload/analysis/invoke.h"
#include "offload/analysis/used_sections.h"
#include "offload/transform/transform.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    MapType type;
    Strings parts; // the sections that replace the item, or none
    bool by_value; // a scalar that need not be mapped at all
} MapDecision;

typedef struct {
    const Transforms *transforms;
    const SourceFile *source;
    const Directive *directive;
    const Probe *probes; // the proof's answers for the directive's items
    bool with_parts;
    AccessSet accesses;
} Narrowing;

static IntSet objects_of(const Narrowing *narrowing, const Item *item) {
    IntSet objects = {0};
    EACH_ACCESS (access, &narrowing->accesses)
        if (access->effect->item == item)
            int_set_add(&objects, &access->effect->objects);
    return objects;
}

// If an item is mapped elsewhere, the device may hold another value than the host, and a part may
// not lie within the mapped section.
static bool is_mapped_elsewhere(const Narrowing *narrowing, const IntSet *objects) {
    EACH_FRAME (frame, narrowing->transforms->program)
        EACH_EFFECT (effect, frame)
            if (effect->item && effect->directive->kind != DIRECTIVE_KERNEL &&
                program_effects_may_alias(narrowing->transforms->program, &effect->objects,
                                          objects))
                return true;
    return false;
}

// A pointer into the whole may reach any part of it.
static bool has_pointer_use(const Narrowing *narrowing, const Item *item,
                            const AccessSet *accesses) {
    EACH_ACCESS (access, accesses) {
        int node = access->kernel ? source_statement_at(narrowing->source, access->origin->at) : -1;
        bool named = node < 0;
        for (int i = node; !named && i < narrowing->source->tree.nodes[node].after; i++)
            named = text_equal(narrowing->source->tree.nodes[i].name, item->text);
        if (!named || access->effect->omission ||
            (access->kernel && access->effect != access->origin))
            return true;
    }
    return false;
}

static MapDecision decide_map(const Narrowing *narrowing, const Item *item, double *benefit) {
    const TraceSite *site =
        source_site(narrowing->transforms->trace, narrowing->source, narrowing->directive, item);
    const TraceSite *launch = trace_find(narrowing->transforms->trace, narrowing->source->path,
                                         narrowing->directive->line, "");
    MapDecision decision = {.type = item->type};
    if (!site || !site_copies(site).count || item->irregular)
        return decision;
    IntSet objects = objects_of(narrowing, item);
    AccessSet accesses =
        access_set_filter(narrowing->transforms->program, &narrowing->accesses, &objects);
    decision.type = narrowing->probes[item - narrowing->directive->items].needed;
    bool mapped_only_here = !is_mapped_elsewhere(narrowing, &objects);
    double share = 1;
    if (narrowing->with_parts && mapped_only_here && !has_pointer_use(narrowing, item, &accesses))
        share = used_sections_find(narrowing->source, narrowing->directive, item,
                                   launch ? launch->trips : 0, &decision.parts);
    if (share >= 1)
        strings_release(&decision.parts);
    decision.by_value =
        mapped_only_here && !(decision.type & MAP_FROM) && !transforms_device_writes(&accesses);
    *benefit += (double)site_copies(site).bytes -
                share * (double)((decision.type & MAP_TO ? site->to.bytes : 0) +
                                 (decision.type & MAP_FROM ? site->from.bytes : 0));
    free(accesses.items);
    free(objects.items);
    return decision;
}

static bool is_scalar(const Narrowing *narrowing, const Item *item) {
    EACH_WITHIN (i, &narrowing->source->tree, narrowing->directive->statement) {
        const Syntax *node = &narrowing->source->tree.nodes[i];
        if (syntax_names(node, item->text))
            return item->clause < 0 && node->type_kind != TYPE_KIND_ARRAY &&
                   node->type_kind != TYPE_KIND_RECORD;
    }
    return false;
}

// A loop that the directive shares out has a counter of its own.
static bool is_counter(const Narrowing *narrowing, const Item *item) {
    CountingLoop loop;
    return (directive_clause(narrowing->directive, "for") ||
            directive_clause(narrowing->directive, "distribute")) &&
           tree_counting(&narrowing->source->tree, narrowing->directive->statement, &loop) &&
           text_equal(loop.counter, item->text);
}

// Each scalar that `defaultmap` maps must be known, or one that a macro hides would lose its map.
static bool can_drop_defaultmap(const Narrowing *narrowing, const MapDecision *decisions) {
    const Clause *defaultmap = directive_clause(narrowing->directive, "defaultmap");
    const Tree *tree = &narrowing->source->tree;
    bool gains = false;
    if (!defaultmap || !tokens_equal(defaultmap->inside, "tofrom:scalar"))
        return false;
    EACH_ACCESS (access, &narrowing->accesses)
        if (access->effect->omission)
            return false;
    EACH_WITHIN (i, tree, narrowing->directive->statement) {
        const Syntax *node = &tree->nodes[i];
        // A complex number is a scalar too, and no item is made for it.
        bool may_be_scalar =
            node->type_kind <= TYPE_KIND_FLOAT || node->type_kind == TYPE_KIND_VECTOR;
        if (node->kind != SYNTAX_NAME || !may_be_scalar || strchr(node->full_type, '(') ||
            node->known ||
            !tree_is_foreign(&narrowing->source->tree, i, narrowing->directive->statement) ||
            directive_lists(narrowing->directive, node->name))
            continue;
        int item = 0;
        while (item < narrowing->directive->item_count &&
               !text_equal(narrowing->directive->items[item].text, node->name))
            item++;
        if (item == narrowing->directive->item_count)
            return false;
        gains |= decisions[item].by_value;
    }
    return gains;
}

// Returns the clauses for the items that `chosen` marks.
static char *clauses_for(const Directive *directive, const MapDecision *decisions,
                         const bool *chosen) {
    static const MapType order[] = {MAP_TO, MAP_TOFROM, MAP_FROM, MAP_ALLOC};
    Buffer text = {0};
    for (int k = 0; k < COUNT(order); k++) {
        Strings items = {0};
        for (int i = 0; i < directive->item_count; i++) {
            if (!chosen[i] || decisions[i].type != order[k])
                continue;
            if (decisions[i].parts.count)
                strings_add_all(&items, &decisions[i].parts);
            else
                strings_add(&items, directive->items[i].text);
        }
        char *list = strings_join(&items, ", ");
        if (items.count)
            buffer_format(&text, "%smap(%s: %s)", text.size ? " " : "", map_type_name(order[k]),
                          list);
        free(list);
        strings_release(&items);
    }
    return buffer_take(&text);
}

// Clause -1 stands for the implicitly mapped items.
static void rewrite_clause(const Narrowing *narrowing, const MapDecision *decisions, int clause,
                           Change *change) {
    const Directive *directive = narrowing->directive;
    bool *chosen = memory_new((size_t)directive->item_count, sizeof *chosen);
    bool drops_defaultmap = clause < 0 && can_drop_defaultmap(narrowing, decisions);
    bool differs = drops_defaultmap;
    for (int i = 0; i < directive->item_count; i++) {
        const Item *item = &directive->items[i];
        if (item->clause != clause)
            continue;
        bool changed = decisions[i].type != item->type || decisions[i].parts.count;
        if (clause >= 0)
            chosen[i] = true;
        else if (is_scalar(narrowing, item))
            chosen[i] = drops_defaultmap && !decisions[i].by_value && !is_counter(narrowing, item);
        else
            chosen[i] = changed;
        differs |= chosen[i] && changed;
    }
    const Clause *old = NULL;
    if (clause >= 0)
        old = &directive->clauses[clause];
    else if (drops_defaultmap)
        old = directive_clause(directive, "defaultmap");
    char *text = clauses_for(directive, decisions, chosen);
    if (differs)
        change_set_clause(change, narrowing->source, directive, old, text);
    free(text);
    free(chosen);
}

static void narrow(Narrowing narrowing, Change *change) {
    const Directive *directive = narrowing.directive;
    Span span = span_of(narrowing.source, directive->statement, directive->statement);
    span.from = directive->start;
    narrowing.accesses = access_set_of_span(narrowing.transforms->program, &span);
    MapDecision *decisions = memory_new((size_t)directive->item_count, sizeof *decisions);
    for (int i = 0; i < directive->item_count; i++)
        decisions[i] = decide_map(&narrowing, &directive->items[i], &change->benefit);
    for (int clause = 0; clause < directive->clause_count; clause++)
        rewrite_clause(&narrowing, decisions, clause, change);
    rewrite_clause(&narrowing, decisions, -1, change);
    for (int i = 0; i < directive->item_count; i++)
        strings_release(&decisions[i].parts);
    free(decisions);
    free(narrowing.accesses.items);
}

// The proof that a copy is unneeded assumes all the other removals, so they are offered together.
static void offer(Transforms *transforms, const Probes *table, bool with_parts) {
    Change change = {0};
    int directives = 0;
    EACH_SOURCE (source, transforms->program)
        EACH_DIRECTIVE (directive, source) {
            int before = change.count;
            if (directive->reached && directive->kind <= DIRECTIVE_DATA)
                narrow((Narrowing){.transforms = transforms,
                                   .source = source,
                                   .directive = directive,
                                   .probes = &table->items[directive->probe + 1],
                                   .with_parts = with_parts},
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
        EACH_DIRECTIVE (directive, source) {
            if (!directive->reached || directive->kind > DIRECTIVE_DATA)
                continue;
            for (int i = 0; i < directive->item_count; i++) {
                const TraceSite *site =
                    source_site(transforms->trace, source, directive, &directive->items[i]);
                Probe *probe = &table.items[directive->probe + 1 + i];
                probe->proposal = site && site_copies(site).count && !probe->irregular;
            }
        }
    bool ok = analysis_prove(transforms->program, NULL, 0, &table, error);
    if (ok) {
        offer(transforms, &table, true);
        offer(transforms, &table, false);
    }
    free(table.items);
    return ok;
}
