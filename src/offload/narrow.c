// Takes out of each map the copies that nothing needs, and the parts that a kernel does not use.
#include "base/memory.h"
#include "offload/analysis.h"
#include "offload/mending.h"
#include "offload/parts.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    MapType type;
    Strings parts; // in its place, or none
    bool passed;   // a scalar that need not be mapped at all
} Ruling;

typedef struct {
    const Mending *mending;
    const Page *page;
    const Directive *directive;
    const Probe *probes; // the answers for its items
    bool with_parts;
    Lens lens;
} Region;

static Set objects_of(const Region *region, const Item *item) {
    Set objects = {0};
    EACH_TOUCH(touch, &region->lens)
    if (touch->deed->item == item)
        set_add(&objects, &touch->deed->objects);
    return objects;
}

// Then the device may hold another value than the host, and a part may not lie within what is
// there.
static bool is_mapped_elsewhere(const Region *region, const Set *objects) {
    EACH_FRAME(frame, region->mending->insight)
    EACH_DEED(deed, frame)
    if (deed->item && deed->directive->kind != DIRECTIVE_KERNEL &&
        insight_meet(region->mending->insight, &deed->objects, objects))
        return true;
    return false;
}

// A pointer into the whole may reach any part of it.
static bool has_pointer_use(const Region *region, const Item *item, const Lens *lens) {
    EACH_TOUCH(touch, lens) {
        int node = touch->kernel ? page_statement_at(region->page, touch->origin->at) : -1;
        bool named = node < 0;
        for (int i = node; !named && i < region->page->tree.nodes[node].after; i++)
            named = text_equal(region->page->tree.nodes[i].name, item->text);
        if (!named || touch->deed->omission || (touch->kernel && touch->deed != touch->origin))
            return true;
    }
    return false;
}

static Ruling judge(const Region *region, const Item *item, double *promise) {
    const Flow *flow = page_flow(region->mending->trace, region->page, region->directive, item);
    const Flow *own =
        trace_find(region->mending->trace, region->page->path, region->directive->line, "");
    Ruling ruling = {item->type};
    if (!flow || !flow_copies(flow).count || item->odd)
        return ruling;
    Set objects = objects_of(region, item);
    Lens lens = lens_filter(region->mending->insight, &region->lens, &objects);
    ruling.type = region->probes[item - region->directive->items].needed;
    bool apart = !is_mapped_elsewhere(region, &objects);
    double share =
        region->with_parts && apart && !has_pointer_use(region, item, &lens)
            ? parts_find(region->page, region->directive, item, own ? own->trips : 0, &ruling.parts)
            : 1;
    if (share >= 1)
        strings_release(&ruling.parts);
    ruling.passed = apart && !(ruling.type & MAP_FROM) && !mending_device_writes(&lens);
    *promise += (double)flow_copies(flow).bytes -
                share * (double)((ruling.type & MAP_TO ? flow->to.bytes : 0) +
                                 (ruling.type & MAP_FROM ? flow->from.bytes : 0));
    free(lens.touches);
    free(objects.items);
    return ruling;
}

static bool is_scalar(const Region *region, const Item *item) {
    EACH_WITHIN(i, &region->page->tree, region->directive->statement) {
        const Syntax *node = &region->page->tree.nodes[i];
        if (syntax_names(node, item->text))
            return item->clause < 0 && node->form != FORM_ARRAY && node->form != FORM_RECORD;
    }
    return false;
}

// A loop that the directive shares out has a counter of its own.
static bool is_counter(const Region *region, const Item *item) {
    CountingLoop loop;
    return (directive_clause(region->directive, "for") ||
            directive_clause(region->directive, "distribute")) &&
           tree_counting(&region->page->tree, region->directive->statement, &loop) &&
           text_equal(loop.counter, item->text);
}

// Each scalar that the rule maps must be known, or one that a macro hides would lose its map.
static bool can_drop_rule(const Region *region, const Ruling *rulings) {
    const Clause *rule = directive_clause(region->directive, "defaultmap");
    const Tree *tree = &region->page->tree;
    bool gains = false;
    if (!rule || !tokens_equal(rule->inside, "tofrom:scalar"))
        return false;
    EACH_WITHIN(i, tree, region->directive->statement) {
        const Syntax *node = &tree->nodes[i];
        if (node->kind != SYNTAX_NAME || !syntax_is_number(node) || node->known ||
            !tree_is_foreign(&region->page->tree, i, region->directive->statement) ||
            directive_lists(region->directive, node->name))
            continue;
        int item = 0;
        while (item < region->directive->item_count &&
               !text_equal(region->directive->items[item].text, node->name))
            item++;
        if (item == region->directive->item_count)
            return false;
        gains |= rulings[item].passed;
    }
    return gains;
}

// The clauses for the items that `chosen` marks.
static char *clauses_for(const Directive *directive, const Ruling *rulings, const bool *chosen) {
    Buffer text = {0};
    for (const MapType *type = (const MapType[]){MAP_TO, MAP_TOFROM, MAP_FROM, MAP_ALLOC};;
         type++) {
        Strings items = {0};
        for (int i = 0; i < directive->item_count; i++)
            if (chosen[i] && rulings[i].type == *type)
                strings_add_all(&items, rulings[i].parts.count
                                            ? &rulings[i].parts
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
static void rewrite_clause(const Region *region, const Ruling *rulings, int clause,
                           Change *change) {
    const Directive *directive = region->directive;
    bool *chosen = memory_new((size_t)directive->item_count, sizeof *chosen),
         drops = clause < 0 && can_drop_rule(region, rulings), differs = drops;
    for (int i = 0; i < directive->item_count; i++) {
        const Item *item = &directive->items[i];
        bool changed = rulings[i].type != item->type || rulings[i].parts.count;
        chosen[i] = item->clause == clause &&
                    (clause >= 0 || (is_scalar(region, item)
                                         ? drops && !rulings[i].passed && !is_counter(region, item)
                                         : changed));
        differs |= chosen[i] && changed;
    }
    char *text = clauses_for(directive, rulings, chosen);
    if (differs)
        change_set_clause(change, region->page, directive,
                          clause >= 0 ? &directive->clauses[clause]
                          : drops     ? directive_clause(directive, "defaultmap")
                                      : NULL,
                          text);
    free(text);
    free(chosen);
}

static void narrow(Region region, Change *change) {
    const Directive *directive = region.directive;
    Span span = span_of(region.page, directive->statement, directive->statement);
    span.from = directive->start;
    region.lens = lens_look(region.mending->insight, &span);
    Ruling *rulings = memory_new((size_t)directive->item_count, sizeof *rulings);
    for (int i = 0; i < directive->item_count; i++)
        rulings[i] = judge(&region, &directive->items[i], &change->promise);
    for (int clause = 0; clause < directive->clause_count; clause++)
        rewrite_clause(&region, rulings, clause, change);
    rewrite_clause(&region, rulings, -1, change);
    for (int i = 0; i < directive->item_count; i++)
        strings_release(&rulings[i].parts);
    free(rulings);
    free(region.lens.touches);
}

// Each copy is left out in the knowledge of all the others, so they are offered together.
static void offer(Mending *mending, const Probes *table, bool with_parts) {
    Change change = {0};
    int directives = 0;
    EACH_PAGE(page, mending->insight)
    EACH_DIRECTIVE(directive, page) {
        int before = change.count;
        if (directive->reached && directive->kind <= DIRECTIVE_DATA)
            narrow(
                (Region){mending, page, directive, &table->items[directive->probe + 1], with_parts},
                &change);
        directives += change.count > before;
    }
    if (!change.count)
        return;
    char *place = insight_place(mending->insight, &mending->insight->pages[change.edits->page],
                                change.edits->start);
    change.summary = directives > 1
                         ? text_format("%s: narrow the maps here and in %d more directives", place,
                                       directives - 1)
                         : text_format("%s: narrow the maps", place);
    mending_offer(mending, change);
    free(place);
}

bool mend_narrow(Mending *mending, Error *error) {
    Probes table = probes_describe(mending->insight);
    EACH_PAGE(page, mending->insight)
    EACH_DIRECTIVE(directive, page)
    for (int i = 0;
         directive->reached && directive->kind <= DIRECTIVE_DATA && i < directive->item_count;
         i++) {
        const Flow *flow = page_flow(mending->trace, page, directive, &directive->items[i]);
        Probe *probe = &table.items[directive->probe + 1 + i];
        probe->proposal = flow && flow_copies(flow).count && !probe->irregular;
    }
    bool done = analysis_prove(mending->insight, NULL, 0, &table, error);
    if (done) {
        offer(mending, &table, true);
        offer(mending, &table, false);
    }
    free(table.items);
    return done;
}
