#include "offload/analysis/additions.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_INDENTED_LINES = 30 };

static bool is_same_place(Anchor a, Anchor b) {
    return a.source == b.source && a.statement == b.statement && a.omission == b.omission;
}

Addition *additions_at(Additions *additions, Anchor anchor, DirectiveKind kind, const char *guard) {
    for (Addition *entry = additions->items; entry < additions->items + additions->count; entry++)
        if (is_same_place(entry->anchor, anchor) && entry->anchor.after == anchor.after &&
            entry->anchor.direction == anchor.direction && entry->directive.kind == kind &&
            text_equal(entry->guard, guard))
            return entry;
    Addition *addition = APPEND(additions->items, additions->count);
    *addition = (Addition){
        .anchor = anchor, .guard = guard ? text_copy(guard) : NULL, .directive.kind = kind};
    return addition;
}

void addition_add_item(Addition *addition, const char *text, Probe probe) {
    for (int i = 0; i < addition->probe_count; i++)
        if (addition->probes[i].proposal == probe.proposal &&
            tokens_equal(addition->directive.items[i].text, text))
            return;
    probe.kind = addition->directive.kind;
    probe.added = true;
    directive_add_item(&addition->directive, text, probe.type, 0);
    const Item *item = &addition->directive.items[addition->probe_count];
    probe.harmless =
        tokens_cannot_fail(item->path) &&
        (!item->length || (tokens_cannot_fail(item->lower) && tokens_cannot_fail(item->length)));
    *APPEND(addition->probes, addition->probe_count) = probe;
}

void additions_release(Additions *additions) {
    for (Addition *entry = additions->items; entry < additions->items + additions->count; entry++) {
        directive_release(&entry->directive);
        free(entry->probes);
        free(entry->guard);
    }
    free(additions->items);
    strings_release(&additions->variables);
    *additions = (Additions){0};
}

const Probe *additions_answer(const Additions *additions, int proposal) {
    for (const Addition *entry = additions->items; entry < additions->items + additions->count;
         entry++)
        for (int i = 0; i < entry->probe_count; i++)
            if (entry->probes[i].proposal == proposal)
                return &entry->probes[i];
    return NULL;
}

bool additions_have_updates(const Additions *additions, int proposal) {
    for (const Addition *entry = additions->items; entry < additions->items + additions->count;
         entry++) {
        if (entry->directive.kind != DIRECTIVE_UPDATE || entry->anchor.omission)
            continue;
        for (int i = 0; i < entry->probe_count; i++)
            if (entry->probes[i].proposal == proposal && entry->probes[i].needed)
                return true;
    }
    return false;
}

// Braces would end the scope of a declaration, and indenting many lines would swell the diff.
bool additions_can_enclose(const SourceFile *source, int first, int last) {
    const Syntax *nodes = source->tree.nodes;
    for (int i = first; i <= last; i = nodes[i].after)
        if (nodes[i].kind == SYNTAX_DECLARATION)
            return false;
    int from = source_statement_start(source, first);
    EACH_TOKEN (token, source->text, from, first == last ? from : nodes[last].end)
        if (memchr(source->text + token.start, '\n', (size_t)(token.end - token.start)))
            return false;
    return first == last ||
           source_line(source, nodes[last].end) - source_line(source, from) < MAX_INDENTED_LINES;
}

static void add_clause(Buffer *text, const Addition *addition, const bool *chosen, MapType type,
                       const char *opening) {
    const char *separator = opening;
    for (int i = 0; i < addition->probe_count; i++) {
        if (!chosen[addition->probes[i].proposal] || addition->probes[i].needed != type)
            continue;
        buffer_format(text, "%s%s", separator, addition->directive.items[i].text);
        separator = ", ";
    }
    if (separator != opening)
        buffer_add(text, ")");
}

static bool needs_guard(const Addition *addition, const bool *chosen) {
    bool needs = addition->directive.kind != DIRECTIVE_DATA;
    for (int i = 0; i < addition->probe_count; i++)
        needs |= chosen[addition->probes[i].proposal] && addition->probes[i].needs_guard;
    return addition->guard && needs;
}

// Returns the directive's text, or NULL if none of its items is chosen.
static char *text_of(const Addition *addition, const bool *chosen) {
    static const char *const names[] = {[DIRECTIVE_DATA] = "data",
                                        [DIRECTIVE_ENTER] = "enter data",
                                        [DIRECTIVE_EXIT] = "exit data",
                                        [DIRECTIVE_UPDATE] = "update"};
    DirectiveKind kind = addition->directive.kind;
    Buffer clauses = {0};
    add_clause(&clauses, addition, chosen, MAP_TO, kind == DIRECTIVE_UPDATE ? " to(" : " map(to: ");
    add_clause(&clauses, addition, chosen, MAP_TOFROM, " map(tofrom: ");
    add_clause(&clauses, addition, chosen, MAP_FROM,
               kind == DIRECTIVE_UPDATE ? " from(" : " map(from: ");
    if (kind != DIRECTIVE_UPDATE)
        add_clause(&clauses, addition, chosen, MAP_ALLOC,
                   kind == DIRECTIVE_EXIT ? " map(release: " : " map(alloc: ");
    if (clauses.size && needs_guard(addition, chosen))
        buffer_format(&clauses, " if(%s)", addition->guard);
    char *text = clauses.size ? text_format("target %s%s", names[kind], clauses.data) : NULL;
    buffer_release(&clauses);
    return text;
}

typedef struct {
    const Additions *additions;
    const bool *chosen;
    Change *before, *after; // Two edits at one offset must keep the order of the code.
    const Addition *region; // whose statements are indented, or NULL
    char *unit;
} AdditionWriter;

static const char *deeper_for(const AdditionWriter *writer, const Addition *addition) {
    const Addition *region = writer->region;
    const SourceFile *source = addition->anchor.source;
    int at = addition->anchor.omission ? addition->anchor.omission->at
                                       : source->tree.nodes[addition->anchor.statement].start;
    bool inside = region && region != addition && region->anchor.source == source &&
                  at >= source_statement_start(source, region->anchor.statement) &&
                  at < source->tree.nodes[region->last].end;
    return inside ? writer->unit : "";
}

static void write_in_omission(const AdditionWriter *writer, const Addition *addition,
                              const char *text) {
    Anchor anchor = addition->anchor;
    TextRange code = anchor.omission->code;
    Change *change = anchor.after ? writer->after : writer->before;
    int start = token_at(anchor.source->text, code.from).start;
    if (anchor.omission->kind == OMISSION_GROUP) {
        change_insert_directive(change, anchor.source,
                                (LinePlace){.at = anchor.after ? code.to : start,
                                            .like = start,
                                            .deeper = deeper_for(writer, addition)},
                                text);
        return;
    }
    int end = source_statement_at(anchor.source, start),
        at = anchor.after ? change_next_line(anchor.source, anchor.source->tree.nodes[end].end)
                          : start;
    change_insert_line(change, anchor.source, at, "#ifndef NDEBUG");
    change_insert_directive(
        change, anchor.source,
        (LinePlace){.at = at, .like = start, .deeper = deeper_for(writer, addition)}, text);
    change_insert_line(change, anchor.source, at, "#endif");
}

// All updates at the place of `first` are written together, since they may share braces.
static void write_updates(const AdditionWriter *writer, const Addition *first) {
    const Additions *additions = writer->additions;
    Strings lines[2] = {0};
    for (const Addition *entry = additions->items; entry < additions->items + additions->count;
         entry++) {
        if (entry->directive.kind != DIRECTIVE_UPDATE ||
            !is_same_place(entry->anchor, first->anchor))
            continue;
        if (entry < first)
            return;
        char *text = text_of(entry, writer->chosen);
        if (text && entry->anchor.omission)
            write_in_omission(writer, entry, text);
        else if (text)
            strings_add(&lines[entry->anchor.after], text);
        free(text);
    }
    if (lines[0].count || lines[1].count)
        change_surround((Change *[]){writer->before, writer->after}, first->anchor.source,
                        first->anchor.statement, deeper_for(writer, first), lines);
    strings_release(&lines[0]);
    strings_release(&lines[1]);
}

static void write_map(const AdditionWriter *writer, const Addition *addition) {
    Anchor anchor = addition->anchor;
    char *text = text_of(addition, writer->chosen);
    if (text)
        change_add_directive(anchor.after ? writer->after : writer->before, anchor.source,
                             anchor.statement, anchor.after, "", text);
    free(text);
}

static void write_variables(const AdditionWriter *writer) {
    const Additions *additions = writer->additions;
    char *mapped = text_of(additions->items, writer->chosen);
    for (int i = 0; mapped && i < additions->variables.count; i += 2) {
        char *line = text_format("auto *%s = %s;", additions->variables.items[i],
                                 additions->variables.items[i + 1]);
        if (strstr(mapped, additions->variables.items[i]))
            change_add_code(writer->before, additions->items->anchor.source,
                            additions->items->anchor.statement, false, line);
        free(line);
    }
    free(mapped);
}

static void indent(const AdditionWriter *writer) {
    const SourceFile *source = writer->region->anchor.source;
    for (int line =
             source_line(source, source_statement_start(source, writer->region->anchor.statement));
         line <= source_line(source, source->tree.nodes[writer->region->last].end); line++) {
        int start = source->lines[line - 1];
        if (!strchr("#\r\n", source->text[start]))
            change_replace(writer->before, source, start, start, text_copy(writer->unit));
    }
}

// An update before a region's one statement would be what the region governs.
static bool needs_braces(const Additions *additions, const bool *chosen) {
    const Addition *region = additions->items;
    if (region->directive.kind != DIRECTIVE_DATA)
        return false;
    bool needs = region->anchor.statement != region->last;
    const Syntax *statement = &region->anchor.source->tree.nodes[region->anchor.statement];
    for (const Addition *entry = region + 1; entry < region + additions->count; entry++) {
        bool is_beside = is_same_place(entry->anchor, region->anchor) ||
                         (entry->anchor.omission && entry->anchor.omission->at == statement->start);
        char *text = is_beside ? text_of(entry, chosen) : NULL;
        needs |= text != NULL;
        free(text);
    }
    return needs;
}

void additions_write(const Additions *additions, const bool *chosen, Change *change) {
    const Addition *first = additions->items, *end = first + additions->count;
    const SourceFile *source = first->anchor.source;
    Change before = {0};
    AdditionWriter writer = {
        .additions = additions, .chosen = chosen, .before = &before, .after = change};
    write_variables(&writer);
    for (const Addition *entry = first; entry < end; entry++)
        if (entry->directive.kind <= DIRECTIVE_ENTER && !entry->anchor.after)
            write_map(&writer, entry);
    if (needs_braces(additions, chosen)) {
        writer.region = first;
        writer.unit = change_indent_unit(source, first->anchor.statement);
        change_add_code(&before, source, first->anchor.statement, false, "{");
    }
    // Of two statements that end together, the inner one's lines come first.
    for (const Addition *entry = end - 1; entry >= first; entry--)
        if (entry->directive.kind == DIRECTIVE_UPDATE)
            write_updates(&writer, entry);
    for (const Addition *entry = first; entry < end; entry++)
        if (entry->directive.kind == DIRECTIVE_EXIT ||
            (entry->directive.kind == DIRECTIVE_ENTER && entry->anchor.after))
            write_map(&writer, entry);
    if (writer.region) {
        indent(&writer);
        change_add_code(change, source, first->last, true, "}");
    }
    change_add_all(change, &before);
    change_release(&before);
    free(writer.unit);
}
