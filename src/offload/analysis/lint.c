#include "offload/analysis/lint.h"

#include "offload/analysis/used_sections.h"
#include "util/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Takes ownership of `advice`.
static void add_finding(Trace *trace, const SourceFile *source, const Directive *directive,
                        const char *name, WasteKind kind, Totals totals, char *advice) {
    int index = trace_site(trace, source->path, directive->line, name);
    TraceSite *site = &trace->sites[index];
    site->wastes[kind] = totals;
    free(site->advice[kind]);
    site->advice[kind] = advice;
}

static void check_whole(const SourceFile *source, const Directive *kernel, const Item *item,
                        Trace *trace) {
    const TraceSite *site = source_site(trace, source, kernel, item);
    const TraceSite *launch = trace_find(trace, source->path, kernel->line, "");
    if (!site || !launch)
        return;
    Strings parts = {0};
    double waste = 1 - used_sections_find(source, kernel, item, launch->trips, &parts);
    if (waste > 0) {
        Totals copies = site_copies(site);
        char *list = strings_join(&parts, ", ");
        add_finding(trace, source, kernel, item->text, WASTE_WHOLE,
                    (Totals){.count = copies.count,
                             .bytes = (long long)(waste * (double)copies.bytes),
                             .seconds = waste * copies.seconds},
                    text_format("it uses only %s", list));
        free(list);
    }
    strings_release(&parts);
}

static bool starts_with_tokens(Token code, const char *text) {
    EACH_TOKEN (token, text, 0, INT_MAX) {
        int length = token.end - token.start;
        if (code.end - code.start != length ||
            strncmp(text + token.start, code.text + code.start, (size_t)length) != 0)
            return false;
        code = token_next(code);
    }
    return true;
}

// Whether the file's code has this very element anywhere but in a declaration.
static bool uses_element(const SourceFile *source, const Item *item) {
    Token before = {0};
    bool preprocessing = false, found = false;
    EACH_TOKEN (token, source->text, 0, INT_MAX) {
        if (token.opens_line)
            preprocessing = token_is(token, "#");
        bool declares =
            before.text &&
            ((token_is_name(before) && !token_is(before, "return") && !token_is(before, "else")) ||
             token_is(before, ","));
        found |= starts_with_tokens(token, item->text) && !preprocessing && !declares;
        before = token;
    }
    return found;
}

// The index is the array's length if the same text declares or allocates it.
static bool is_length(const SourceFile *source, const char *name, const char *index) {
    bool found = false;
    for (int line = 0; !found && line < source->line_count; line++) {
        const char *start = source->text + source->lines[line];
        char *text = text_slice(start, strcspn(start, "\n")), *tight = tokens_tight(text);
        found =
            *tight != '#' && strstr(tight, name) && strstr(tight, index) && !strstr(tight, "for(");
        free(tight);
        free(text);
    }
    return found;
}

static void check_element(const SourceFile *source, const Directive *directive, const Item *item,
                          Trace *trace) {
    const char *bracket = strrchr(item->text, '[');
    if (item->length || !bracket || !text_ends(item->text, "]") || text_equal(bracket, "[0]") ||
        uses_element(source, item))
        return;
    char *name = text_slice(item->text, (size_t)(bracket - item->text)),
         *index = text_slice(bracket + 1, strlen(bracket) - 2);
    char *tight = tokens_tight(index);
    bool ran = false;
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++)
        ran |= site->line == directive->line && text_equal(site->file, source->path);
    if (ran && (is_length(source, name, tight) || directive->statement >= 0))
        add_finding(trace, source, directive, item->text, WASTE_ELEMENT, (Totals){.count = 1},
                    text_format("it maps one element; for the array, write %s[0:%s]", name, index));
    free(tight);
    free(index);
    free(name);
}

static bool is_ever_mapped(const Trace *trace, const char *member) {
    char *pattern = text_format("%s[", member);
    bool found = false;
    // Memory from omp_target_alloc, which has no name, may be what the member points to.
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++)
        found |= strstr(site->name, pattern) || (!*site->name && site->allocations.count);
    free(pattern);
    return found;
}

static void check_members(const SourceFile *source, const Directive *kernel, Trace *trace) {
    const Syntax *nodes = source->tree.nodes;
    EACH_WITHIN (i, &source->tree, kernel->statement) {
        int root = tree_first_leaf(&source->tree, i);
        if (nodes[i].kind != SYNTAX_MEMBER || nodes[i].type_kind != TYPE_KIND_POINTER ||
            nodes[i - 1].kind != SYNTAX_SUBSCRIPT || nodes[i].parent != i - 1 ||
            !tree_is_foreign(&source->tree, root, kernel->statement) ||
            !tree_always_runs(&source->tree, i, kernel->statement) ||
            is_ever_mapped(trace, nodes[i].name))
            continue;
        char *name = source_node_text(source, i);
        add_finding(trace, source, kernel, name, WASTE_MISSING_MAP, (Totals){.count = 1}, NULL);
        free(name);
    }
}

void lint_source(const SourceFile *source, Trace *trace) {
    bool unified = strstr(source->text, "unified_shared_memory") != NULL;
    EACH_DIRECTIVE (directive, source) {
        for (const Item *item = directive->items; item < directive->items + directive->item_count;
             item++) {
            check_whole(source, directive, item, trace);
            check_element(source, directive, item, trace);
        }
        if (directive->kind == DIRECTIVE_KERNEL && directive->statement >= 0 &&
            trace_find(trace, source->path, directive->line, ""))
            check_members(source, directive, trace);
    }
    for (int i = 0; unified && i < trace->count; i++)
        if (text_equal(trace->sites[i].file, source->path))
            trace->sites[i].wastes[WASTE_MISSING_MAP] = (Totals){0};
}

bool lint_trace_sources(Trace *trace, Error *error) {
    Strings files = {0};
    for (int i = 0; i < trace->count; i++)
        strings_add(&files, trace->sites[i].file);
    strings_sort(&files);
    bool ok = true;
    for (int i = 0; ok && i < files.count; i++) {
        Buffer text = {0};
        SourceFile source;
        file_read(files.items[i], SOURCE_LIMIT, &text, &(Error){0});
        source_scan(files.items[i], buffer_text(&text), &source);
        char *const argv[] = {source.path,
                              "-x",
                              text_ends(source.path, ".c") ? "c" : "c++",
                              "-w",
                              "-I.",
                              "-Iinclude",
                              "-D_OPENMP=201511",
                              NULL};
        Job job = {.argv = argv, .limits.seconds = 60};
        if (source.directive_count && !source_parse(&source, &job, error))
            ok = error->kind != ERROR_INTERRUPTED;
        lint_source(&source, trace);
        source_release(&source);
        buffer_release(&text);
    }
    strings_release(&files);
    return ok;
}
