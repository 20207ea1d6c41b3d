#include "offload/analysis/probes.h"

#include "offload/analysis/overwrites.h"
#include "util/memory.h"

#include <stdlib.h>

const char probes_header[] =
    "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
    "void " PROBE "(int, const volatile void *, long, long, long) __attribute__((nothrow));\n"
    "int " MARK "(int, int) __attribute__((nothrow));\n"
    "void " OMITTED "(int, int, const volatile void *, const char *) __attribute__((nothrow));\n"
    "#ifdef __cplusplus\n}\n#endif\n";

#define UNKNOWN MARK "(0, 0)"

typedef struct {
    const ProgramEffects *program;
    const Additions *plans;
    int plan_count;
    int **numbers; // for each addition of each plan, its probe
    Change change;
} ProbeWriter;

static bool governs(const Directive *directive) {
    return directive->kind <= DIRECTIVE_DATA || directive->kind == DIRECTIVE_HOST;
}

// A directive that only seems to govern a statement, such as `ordered depend`, may stand before
// anything.
static bool has_probe(const SourceFile *source, const Directive *directive) {
    if (directive_offloads(directive))
        return true;
    SyntaxKind kind =
        directive->statement < 0 ? SYNTAX_CASE : source->tree.nodes[directive->statement].kind;
    return directive->kind == DIRECTIVE_HOST && kind != SYNTAX_DECLARATION && kind != SYNTAX_CASE;
}

void probes_number(ProgramEffects *program) {
    int count = 0;
    EACH_SOURCE (source, program)
        EACH_DIRECTIVE (directive, source) {
            directive->probe = -1;
            if (!has_probe(source, directive))
                continue;
            directive->probe = count;
            count += 1 + directive->item_count;
        }
}

Probes probes_describe(const ProgramEffects *program) {
    Probes table = {0};
    EACH_SOURCE (source, program)
        EACH_DIRECTIVE (directive, source) {
            Probe common = {.kind = directive->kind,
                            .irregular =
                                directive_offloads(directive) && directive_is_irregular(directive),
                            .deferred = directive_is_deferred(directive)};
            if (directive->probe < 0)
                continue;
            *APPEND(table.items, table.count) = common;
            for (const Item *item = directive->items;
                 item < directive->items + directive->item_count; item++) {
                Probe *probe = APPEND(table.items, table.count);
                *probe = common;
                probe->type = item->type;
                probe->irregular |= item->irregular;
                probe->overwritten = overwrites_item(source, directive, item);
            }
        }
    return table;
}

// Takes ownership of `text`.
static void insert(ProbeWriter *writer, const SourceFile *source, int at, char *text) {
    int line = source_line(source, at);
    change_replace(&writer->change, source, at, at,
                   text_format("\n#line %d\n%s\n#line %d\n%*s", line, text, line,
                               at - source->lines[line - 1], ""));
    free(text);
}

static void add_item(Buffer *text, const Item *item, int number) {
    if (!item->length) {
        buffer_format(text, ", " PROBE "(%d, &(%s), sizeof (%s), 0, 1)", number, item->path,
                      item->path);
        return;
    }
    const char *lower = *item->lower ? item->lower : "0";
    buffer_format(text, ", " PROBE "(%d, &(%s)[0], sizeof (%s)[0], (long)(%s), ", number,
                  item->path, item->path, lower);
    if (*item->length)
        buffer_format(text, "(long)(%s))", item->length);
    else
        buffer_format(text, "(long)(sizeof (%s) / sizeof (%s)[0]) - (long)(%s))", item->path,
                      item->path, lower);
}

static void add_beginning(Buffer *text, const Directive *directive, int number) {
    buffer_format(text, PROBE "(%d, 0, 0, 0, 0)", number);
    for (int i = 0; i < directive->item_count; i++)
        add_item(text, &directive->items[i], number + 1 + i);
    buffer_format(text, ", " MARK "(%d, %d)", number, MARK_BEGIN);
}

// The braces around the directive's statement are there even if an #if leaves the directive out.
static void write_directive(ProbeWriter *writer, const SourceFile *source,
                            const Directive *directive) {
    Buffer text = {0};
    if (governs(directive))
        buffer_add(&text, "if (");
    add_beginning(&text, directive, directive->probe);
    buffer_add(&text, governs(directive) ? ", 0) {} else" : ";");
    for (int i = directive->start; i < directive->end; i++)
        if (source->text[i] == '\n')
            buffer_add(&text, "\n");
    change_replace(&writer->change, source, directive->start, directive->end, buffer_take(&text));
    if (directive->statement >= 0)
        insert(writer, source, source->tree.nodes[directive->statement].start, text_copy("{"));
}

// Each plan has variables of its own, though several may give them one name.
static void open_plan(Buffer *text, const ProbeWriter *writer, int plan) {
    const Strings *variables = &writer->plans[plan].variables;
    for (int i = 0; i < variables->count; i += 2)
        buffer_format(text, "\n#define %s honecc_%d_%s", variables->items[i], plan,
                      variables->items[i]);
    buffer_format(text, "\n#line %d\n", FIRST_PLAN_LINE + plan);
}

static void add_addition(Buffer *text, const ProbeWriter *writer, int plan, int index) {
    const Strings *variables = &writer->plans[plan].variables;
    const Addition *addition = &writer->plans[plan].items[index];
    open_plan(text, writer, plan);
    for (int i = 0; index == 0 && i < variables->count; i += 2)
        buffer_format(text, "auto *%s = %s; ", variables->items[i], variables->items[i + 1]);
    buffer_format(text, "if (%s) { ", addition->guard ? addition->guard : "1");
    add_beginning(text, &addition->directive, writer->numbers[plan][index]);
    buffer_add(text, "; }");
    for (int i = 0; i < variables->count; i += 2)
        buffer_format(text, "\n#undef %s", variables->items[i]);
    buffer_add(text, "\n");
}

static bool needs_braces(Anchor anchor) {
    const Syntax *nodes = anchor.source->tree.nodes;
    return nodes[nodes[anchor.statement].parent].kind != SYNTAX_BLOCK;
}

// The additions at the end of a statement go from the inside out, and those at its start inwards.
typedef enum { LAYER_BRACED, LAYER_UPDATE, LAYER_MAP } NestingLayer;

static NestingLayer layer_of(const Addition *addition) {
    if (addition->directive.kind != DIRECTIVE_UPDATE)
        return addition->directive.kind == DIRECTIVE_EXIT && !addition->anchor.after ? LAYER_BRACED
                                                                                     : LAYER_MAP;
    return needs_braces(addition->anchor) ? LAYER_BRACED : LAYER_UPDATE;
}

static void write_addition(ProbeWriter *writer, int plan, int index, bool after) {
    const Addition *addition = &writer->plans[plan].items[index];
    Anchor anchor = addition->anchor;
    bool ends_region = after && addition->directive.kind == DIRECTIVE_DATA;
    Buffer text = {0};
    if (needs_braces(anchor) && !after)
        buffer_add(&text, "{");
    if (anchor.after == after)
        add_addition(&text, writer, plan, index);
    if (ends_region)
        buffer_format(&text, MARK "(%d, %d);", writer->numbers[plan][index], MARK_END);
    if (needs_braces(anchor) && after)
        buffer_add(&text, "}");
    int end = anchor.source->tree.nodes[ends_region ? addition->last : anchor.statement].end;
    if (text.size)
        insert(writer, anchor.source,
               after ? end : source_statement_start(anchor.source, anchor.statement),
               buffer_take(&text));
    buffer_release(&text);
}

static void write_layer(ProbeWriter *writer, NestingLayer layer, bool after) {
    for (int plan = 0; plan < writer->plan_count; plan++) {
        const Additions *additions = &writer->plans[plan];
        for (int i = 0; !additions->broken && i < additions->count; i++)
            if (!additions->items[i].anchor.omission && layer_of(&additions->items[i]) == layer)
                write_addition(writer, plan, i, after);
    }
}

static void add_updates_in(Buffer *text, const ProbeWriter *writer, const Omission *omission,
                           bool after) {
    for (int plan = 0; plan < writer->plan_count; plan++) {
        const Additions *additions = &writer->plans[plan];
        for (int i = 0; !additions->broken && i < additions->count; i++)
            if (additions->items[i].anchor.omission == omission &&
                additions->items[i].anchor.after == after)
                add_addition(text, writer, plan, i);
    }
}

static void write_omission(ProbeWriter *writer, int number) {
    const Omission *omission = &writer->program->omissions.items[number];
    const Mentions *mentions = &omission->mentions;
    const SourceFile *source = omission->code.source;
    unsigned late = omission->is_late ? OMITTED_KEEPS_NOTHING : 0;
    Buffer text = {0};
    buffer_add(&text, omission->statement >= 0 ? "{ if (" UNKNOWN ") {" : "if (" UNKNOWN ") {");
    add_updates_in(&text, writer, omission, false);
    buffer_format(&text, "\n#line %d\n",
                  source_line(source, token_at(source->text, omission->code.from).start));
    for (const Mention *entry = mentions->items; entry < mentions->items + mentions->count; entry++)
        buffer_format(
            &text, entry->is_local ? OMITTED "(%d, %u, &%s, 0);" : OMITTED "(%d, %u, 0, \"%s\");",
            number, entry->effects | late, entry->name);
    buffer_format(&text, OMITTED "(%d, %u, 0, 0);", number, mentions->effects | late);
    add_updates_in(&text, writer, omission, true);
    buffer_add(&text, "}");
    insert(writer, source, omission->at, buffer_take(&text));
}

static void write_ends(ProbeWriter *writer) {
    const Omissions *omissions = &writer->program->omissions;
    for (const Omission *entry = omissions->items; entry < omissions->items + omissions->count;
         entry++)
        if (entry->statement >= 0)
            insert(writer, entry->code.source, entry->code.source->tree.nodes[entry->statement].end,
                   text_copy("}"));
    EACH_SOURCE (source, writer->program)
        for (int i = source->directive_count - 1; i >= 0; i--)
            if (source->directives[i].probe >= 0 && source->directives[i].statement >= 0)
                insert(writer, source, source->tree.nodes[source->directives[i].statement].end,
                       text_format(MARK "(%d, %d); }", source->directives[i].probe, MARK_END));
}

static void write_variations(ProbeWriter *writer) {
    const Omissions *omissions = &writer->program->omissions;
    for (const Variation *entry = omissions->variations;
         entry < omissions->variations + omissions->variation_count; entry++) {
        insert(writer, entry->code.source, entry->code.from,
               text_copy(entry->is_test ? "(" UNKNOWN " != !(" : "if (" UNKNOWN ") {"));
        insert(writer, entry->code.source, entry->code.to, text_copy(entry->is_test ? "))" : "}"));
    }
}

static int *add_to_table(const Additions *additions, int plan, int earlier_proposals,
                         Probes *table) {
    int *numbers = memory_new((size_t)additions->count, sizeof *numbers);
    for (int i = 0; i < additions->count; i++) {
        const Addition *addition = &additions->items[i];
        numbers[i] = table->count;
        *APPEND(table->items, table->count) =
            (Probe){.kind = addition->directive.kind,
                    .added = true,
                    .correlated = addition->guard && addition->directive.kind != DIRECTIVE_DATA};
        for (int k = 0; k < addition->probe_count; k++) {
            Probe *probe = APPEND(table->items, table->count);
            *probe = addition->probes[k];
            probe->proposal += earlier_proposals;
            probe->plan = plan + 1;
        }
    }
    return numbers;
}

// The order of the steps matters: edits at one offset take effect in the order in which they are
// added.
Change probes_write(const ProgramEffects *program, const Additions *plans, int count,
                    Probes *table) {
    ProbeWriter writer = {.program = program,
                          .plans = plans,
                          .plan_count = count,
                          .numbers = (int **)memory_new((size_t)count, sizeof(int *))};
    int proposals = 0;
    for (int plan = 0; plan < count; plan++) {
        writer.numbers[plan] = add_to_table(&plans[plan], plan, proposals, table);
        proposals += plans[plan].proposals;
    }
    write_ends(&writer);
    for (int layer = LAYER_BRACED; layer <= LAYER_MAP; layer++)
        write_layer(&writer, (NestingLayer)layer, true);
    write_variations(&writer);
    for (int layer = LAYER_MAP; layer >= LAYER_BRACED; layer--)
        write_layer(&writer, (NestingLayer)layer, false);
    for (int i = 0; i < program->omissions.count; i++)
        if (program->omissions.items[i].statement < 0)
            write_omission(&writer, i);
    EACH_SOURCE (source, program)
        EACH_DIRECTIVE (directive, source)
            if (directive->probe >= 0)
                write_directive(&writer, source, directive);
    for (int i = 0; i < program->omissions.count; i++)
        if (program->omissions.items[i].statement >= 0)
            write_omission(&writer, i);
    for (int plan = 0; plan < count; plan++)
        free(writer.numbers[plan]);
    free((void *)writer.numbers);
    return writer.change;
}

void probes_take_answers(const Probe *first, Additions *plans, int count) {
    for (Additions *plan = plans; plan < plans + count; plan++) {
        for (Addition *addition = plan->items; addition < plan->items + plan->count; addition++) {
            first++;
            for (Probe *probe = addition->probes; probe < addition->probes + addition->probe_count;
                 probe++) {
                int proposal = probe->proposal;
                *probe = *first++;
                probe->proposal = proposal;
            }
        }
    }
}
