#include "offload/insight.h"

#include "base/memory.h"
#include "base/path.h"
#include "offload/analysis.h"
#include "offload/pragmas.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Directive *directive;
    const Item *item;
} Probed;

typedef struct {
    Insight *insight;
    Page **files;
    Probed *probes;
    int *parents;
    int file_count, probe_count, parent_count;
    char *at;
} Reader;

static int take_number(Reader *reader) {
    return (int)strtol(reader->at, &reader->at, 10);
}

static char *take_name(Reader *reader) {
    const char *start = reader->at + 1;
    reader->at += 1 + strcspn(start, " ");
    return text_slice(start, (size_t)(reader->at - start));
}

static Page *take_place(Reader *reader, int *offset) {
    int file = take_number(reader), line = take_number(reader), column = take_number(reader);
    Page *page = file >= 0 && file < reader->file_count ? reader->files[file] : NULL;
    *offset = page ? page_offset(page, line, column) : -1;
    for (int i = 0; page && i < page->directive_count; i++)
        *offset = page->directives[i].line == line ? page->directives[i].start : *offset;
    return page;
}

static void take_file(Reader *reader) {
    char *real = realpath(reader->at + 1, NULL);
    Page **found = APPEND(reader->files, reader->file_count);
    EACH_PAGE(page, reader->insight)
    *found = text_equal(page->path, real) ? page : *found;
    free(real);
}

static void take_deed(Reader *reader) {
    Insight *insight = reader->insight;
    Deed deed = {take_number(reader)};
    Frame *frame = &insight->frames[deed.frame];
    deed.act = (Act)take_number(reader);
    // What has no place of its own stands with what comes before it.
    if (take_place(reader, &deed.at) != frame->page || deed.at < 0)
        deed.at = frame->deed_count ? frame->deeds[frame->deed_count - 1].at : -1;
    deed.callee = take_number(reader);
    deed.size = strtoll(reader->at, &reader->at, 10);
    deed.tag.record = take_number(reader);
    deed.tag.field = take_number(reader);
    int omission = take_number(reader);
    if (omission) {
        deed.omission = &insight->omissions.items[omission - 1];
        deed.at = deed.omission->at;
    }
    deed.name = take_name(reader);
    while (*reader->at)
        *APPEND(deed.objects.items, deed.objects.count) = take_number(reader);
    if (deed.act == ACT_PROBE && deed.callee < reader->probe_count) {
        const Probed *probe = &reader->probes[deed.callee];
        if (!directive_offloads(probe->directive)) {
            free(deed.name);
            free(deed.objects.items);
            return;
        }
        deed.directive = probe->directive;
        deed.item = probe->item;
        probe->directive->reached = frame->offloads = true;
    }
    insight->catches |= deed.act == ACT_CATCH && frame->page;
    *APPEND(frame->deeds, frame->deed_count) = deed;
}

static void take_line(Reader *reader, char *line) {
    Insight *insight = reader->insight;
    reader->at = line + 1;
    if (*line == 'F') {
        take_file(reader);
    } else if (*line == 'O') {
        Object *object = APPEND(insight->objects, insight->object_count);
        object->storage = (Storage)take_number(reader);
        object->escaped = take_number(reader);
        object->frame = take_number(reader);
        object->name = take_name(reader);
    } else if (*line == 'R') {
        *APPEND(reader->parents, reader->parent_count) = take_number(reader);
        Frame *frame = APPEND(insight->frames, insight->frame_count);
        frame->page = take_place(reader, &frame->at);
    } else if (*line == 'D') {
        take_deed(reader);
    }
}

static void read_listing(Insight *insight, char *listing) {
    Reader reader = {insight};
    EACH_PAGE(page, insight)
    EACH_DIRECTIVE(directive, page)
    for (int i = -1; directive->probe >= 0 && i < directive->item_count; i++)
        *APPEND(reader.probes, reader.probe_count) =
            (Probed){directive, i < 0 ? NULL : &directive->items[i]};
    for (char *line = listing, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        take_line(&reader, line);
    }
    EACH_FRAME(frame, insight)
    EACH_DEED(deed, frame)
    if (deed->act == ACT_CALL && reader.parents && reader.parents[deed->callee] == deed->frame)
        insight->frames[deed->callee].call = deed;
    free((void *)reader.files);
    free(reader.probes);
    free(reader.parents);
}

static unsigned where_at(const Frame *frame, int offset) {
    if (frame->page && page_governor(frame->page, offset, 1U << DIRECTIVE_KERNEL))
        return WHERE_DEVICE;
    return frame->page && page_governor(frame->page, offset, 1U << DIRECTIVE_HOST)
               ? frame->where | WHERE_THREADS
               : frame->where;
}

// `where` goes down the calls, and `offloads` up.
static void spread(Insight *insight) {
    EACH_FRAME(frame, insight)
    frame->where = frame->call ? 0 : WHERE_HOST;
    for (bool grown = true; grown;) {
        grown = false;
        EACH_FRAME(frame, insight)
        EACH_DEED(deed, frame) {
            if (deed->act != ACT_CALL)
                continue;
            Frame *callee = &insight->frames[deed->callee];
            unsigned where = where_at(frame, deed->at) &
                             (deed->callee == FRAME_OUTSIDE ? ~(unsigned)WHERE_DEVICE : ~0U);
            grown |= (where & ~callee->where) || (callee->offloads && !frame->offloads);
            callee->where |= where;
            frame->offloads |= callee->offloads;
        }
    }
}

// With these, maps are made or meant in ways that the directives' tokens do not show.
static char *find_obstacle(const Insight *insight) {
    static const char *const words[] = {"metadirective", "mapper", "unified_shared_memory",
                                        "variant", NULL};
    EACH_PAGE(page, insight)
    EACH_DIRECTIVE(directive, page)
    for (int i = 0; i < directive->clause_count; i++)
        if (text_among(directive->clauses[i].name, words))
            return text_format("%s uses OpenMP's `%s`, which honecc does not follow",
                               path_base(page->path), directive->clauses[i].name);
    int draft, offset = pragmas_find_hidden(insight->drafts, &draft);
    if (offset < 0)
        return NULL;
    char *place = insight_place(insight, &insight->pages[draft], offset),
         *obstacle = text_format(
             "%s may make a directive where honecc cannot see it; write it as #pragma omp", place);
    free(place);
    return obstacle;
}

static bool find_functions(Insight *insight, Error *error) {
    EACH_FRAME(frame, insight) {
        if (frame->page && !insight->obstacle && !analysis_parse(insight, frame->page, error))
            return false;
    }
    EACH_FRAME(frame, insight)
    frame->function =
        frame->page ? tree_node_at(&frame->page->tree, frame->at, SYNTAX_FUNCTION) : -1;
    EACH_FRAME(frame, insight)
    EACH_DEED(deed, frame) {
        bool lost = deed->directive &&
                    (frame->function < 0 ||
                     (deed->directive->kind <= DIRECTIVE_DATA && deed->directive->statement < 0));
        if (lost && !insight->obstacle)
            insight->obstacle = text_format("the code of the directive in line %d cannot be found",
                                            deed->directive->line);
    }
    return true;
}

static void forget_deeds(Insight *insight) {
    EACH_FRAME(frame, insight) {
        EACH_DEED(deed, frame) {
            free(deed->name);
            free(deed->objects.items);
        }
        free(frame->deeds);
    }
    for (int i = 0; i < insight->object_count; i++)
        free(insight->objects[i].name);
    free(insight->frames);
    free(insight->objects);
    insight->frames = NULL;
    insight->objects = NULL;
    insight->frame_count = insight->object_count = 0;
}

static bool find_deeds(Insight *insight, Error *error) {
    Buffer listing = {0};
    forget_deeds(insight);
    bool done = insight->obstacle || analysis_list(insight, &listing, error);
    if (done && !insight->obstacle) {
        read_listing(insight, listing.data);
        spread(insight);
        done = find_functions(insight, error);
    }
    buffer_release(&listing);
    return done;
}

static bool offloads_after(const Insight *insight, const Frame *frame, int from,
                           const Deed *skipped) {
    EACH_DEED(deed, frame)
    if (deed->at >= from && deed != skipped &&
        (deed->directive || (deed->act == ACT_CALL && insight->frames[deed->callee].offloads)))
        return true;
    return false;
}

// What follows a deed is the rest of its function, all of any loop around it, and the same in each
// caller.
static bool is_late(const Insight *insight, const Deed *deed) {
    for (;;) {
        const Frame *frame = &insight->frames[deed->frame];
        int node = frame->function < 0 ? -1 : page_innermost(frame->page, deed->at);
        if (node < 0 || tree_is_tangled(&frame->page->tree, frame->function))
            return false;
        const Syntax *nodes = frame->page->tree.nodes;
        int statement = tree_statement_of(&frame->page->tree, node),
            loop = tree_outer_loop(&frame->page->tree, node);
        loop = loop < 0 && statement >= 0 && syntax_is_loop(&nodes[statement]) ? statement : loop;
        int from = statement < 0 || nodes[statement].kind == SYNTAX_BLOCK ? deed->at
                                                                          : nodes[statement].start;
        if (offloads_after(insight, frame, loop < 0 ? from : nodes[loop].start,
                           loop < 0 ? deed : NULL))
            return false;
        if (!frame->call)
            return text_equal(nodes[frame->function].name, "main");
        deed = frame->call;
    }
}

// Gives whether there is any.
static bool mark_late_omissions(Insight *insight) {
    Omission *first = insight->omissions.items;
    bool found = false;
    for (int i = 0; i < insight->omissions.count; i++)
        first[i].is_late = true;
    EACH_FRAME(frame, insight)
    EACH_DEED(deed, frame)
    if (deed->omission && deed->omission->is_late)
        first[deed->omission - first].is_late = is_late(insight, deed);
    EACH_FRAME(frame, insight)
    EACH_DEED(deed, frame)
    found |= deed->omission && deed->omission->is_late;
    return found;
}

static int count_trees(const Insight *insight) {
    int count = 0;
    EACH_PAGE(page, insight)
    count += page->tree.count > 0;
    return count;
}

// Only the deeds tell which pages have code that runs, and their omitted code adds to the deeds.
static bool find_deeds_with_omissions(Insight *insight, Error *error) {
    for (int trees = -1, known = -1; !insight->obstacle && trees != count_trees(insight);) {
        trees = count_trees(insight);
        Omissions omissions = {0};
        EACH_PAGE(page, insight)
        omissions_add(&omissions, &insight->definitions, page);
        bool grown = omissions.count + omissions.variation_count > known;
        known = omissions.count + omissions.variation_count;
        if (grown)
            SWAP(insight->omissions, omissions);
        omissions_release(&omissions);
        if (grown && !find_deeds(insight, error))
            return false;
    }
    return insight->obstacle || !mark_late_omissions(insight) || find_deeds(insight, error);
}

bool insight_gain(Insight *insight, const Workshop *workshop, const Drafts *drafts, Error *error) {
    *insight = (Insight){workshop, drafts, memory_new((size_t)drafts->count, sizeof(Page))};
    for (int i = 0; i < drafts->count; i++) {
        page_scan(drafts->items[i].path, drafts->items[i].text, &insight->pages[i]);
        insight->pages[i].number = i;
        definitions_add(&insight->definitions, &insight->pages[i]);
    }
    insight->obstacle = find_obstacle(insight);
    EACH_PAGE(page, insight)
    if (!insight->obstacle && page->directive_count && !analysis_parse(insight, page, error))
        return false;
    probes_number(insight);
    return find_deeds_with_omissions(insight, error);
}

void insight_release(Insight *insight) {
    forget_deeds(insight);
    omissions_release(&insight->omissions);
    definitions_release(&insight->definitions);
    for (int i = 0; insight->pages && i < insight->drafts->count; i++)
        page_release(&insight->pages[i]);
    free(insight->pages);
    free(insight->obstacle);
    *insight = (Insight){0};
}

static bool reaches_outside(const Insight *insight, const Set *a, const Set *b) {
    for (int i = 0; a->count && a->items[0] == OBJECT_OUTSIDE && i < b->count; i++)
        if (insight->objects[b->items[i]].escaped)
            return true;
    return false;
}

bool insight_meet(const Insight *insight, const Set *a, const Set *b) {
    for (int i = 0, k = 0; i < a->count && k < b->count;) {
        if (a->items[i] == b->items[k] && a->items[i] != OBJECT_NULL)
            return true;
        ++*(a->items[i] < b->items[k] ? &i : &k);
    }
    return reaches_outside(insight, a, b) || reaches_outside(insight, b, a);
}

bool insight_is_under(const Insight *insight, int frame, int ancestor) {
    while (frame > 0 && frame != ancestor)
        frame = insight->frames[frame].call ? insight->frames[frame].call->frame : -1;
    return frame > 0;
}

char *insight_place(const Insight *insight, const Page *page, int offset) {
    char *name = path_relative(insight->workshop->project->root, page->path);
    char *place =
        text_format("%s:%d", name,
                    draft_origin(&insight->drafts->items[page->number], page_line(page, offset)));
    free(name);
    return place;
}

Load insight_moved(const Insight *insight, const Trace *trace, const Deed *probe) {
    const Flow *flow =
        page_flow(trace, insight->frames[probe->frame].page, probe->directive, probe->item);
    return flow ? flow_copies(flow) : (Load){0};
}
