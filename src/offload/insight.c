#include "offload/insight.h"

#include "base/memory.h"
#include "base/path.h"
#include "offload/parts.h"
#include "offload/probes.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Directive *directive;
    const Item *item;
} Probe;

typedef struct {
    Insight *insight;
    Page **files;
    Probe *probes;
    int *parents;
    int file_count, probe_count, parent_count;
    char *at;
} Intake;

static int take_number(Intake *intake) {
    return (int)strtol(intake->at, &intake->at, 10);
}

static char *take_name(Intake *intake) {
    const char *start = intake->at + 1;
    intake->at += 1 + strcspn(start, " ");
    return text_slice(start, (size_t)(intake->at - start));
}

static Page *take_place(Intake *intake, int *offset) {
    int file = take_number(intake), line = take_number(intake), column = take_number(intake);
    Page *page = file >= 0 && file < intake->file_count ? intake->files[file] : NULL;
    *offset = page ? page_offset(page, line, column) : -1;
    for (int i = 0; page && i < page->directive_count; i++)
        *offset = page->directives[i].line == line ? page->directives[i].start : *offset;
    return page;
}

static void take_file(Intake *intake) {
    char *real = realpath(intake->at + 1, NULL);
    Page **found = APPEND(intake->files, intake->file_count);
    EACH_PAGE(page, intake->insight)
    *found = text_equal(page->path, real) ? page : *found;
    free(real);
}

static void take_deed(Intake *intake) {
    Insight *insight = intake->insight;
    Deed deed = {take_number(intake)};
    Frame *frame = &insight->frames[deed.frame];
    deed.act = (Act)take_number(intake);
    // What has no place of its own stands with what comes before it.
    if (take_place(intake, &deed.at) != frame->page || deed.at < 0)
        deed.at = frame->deed_count ? frame->deeds[frame->deed_count - 1].at : -1;
    deed.callee = take_number(intake);
    deed.size = strtoll(intake->at, &intake->at, 10);
    deed.tag.record = take_number(intake);
    deed.tag.field = take_number(intake);
    deed.name = take_name(intake);
    while (*intake->at)
        *APPEND(deed.objects.items, deed.objects.count) = take_number(intake);
    if (deed.act == ACT_PROBE && deed.callee < intake->probe_count) {
        const Probe *probe = &intake->probes[deed.callee];
        deed.directive = probe->directive;
        deed.item = probe->item;
        probe->directive->reached = frame->offloads = true;
    }
    insight->catches |= deed.act == ACT_CATCH && frame->page;
    *APPEND(frame->deeds, frame->deed_count) = deed;
}

static void take_line(Intake *intake, char *line) {
    Insight *insight = intake->insight;
    intake->at = line + 1;
    if (*line == 'F') {
        take_file(intake);
    } else if (*line == 'O') {
        Object *object = APPEND(insight->objects, insight->object_count);
        object->storage = (Storage)take_number(intake);
        object->escaped = take_number(intake);
        object->frame = take_number(intake);
        object->name = take_name(intake);
    } else if (*line == 'R') {
        *APPEND(intake->parents, intake->parent_count) = take_number(intake);
        Frame *frame = APPEND(insight->frames, insight->frame_count);
        frame->page = take_place(intake, &frame->at);
    } else if (*line == 'D') {
        take_deed(intake);
    }
}

static void read_listing(Insight *insight, char *listing) {
    Intake intake = {insight};
    EACH_PAGE(page, insight)
    EACH_DIRECTIVE(directive, page)
    for (int i = -1; directive_offloads(directive) && i < directive->item_count; i++)
        *APPEND(intake.probes, intake.probe_count) =
            (Probe){directive, i < 0 ? NULL : &directive->items[i]};
    for (char *line = listing, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        take_line(&intake, line);
    }
    EACH_FRAME(frame, insight)
    EACH_DEED(deed, frame)
    if (deed->act == ACT_CALL && intake.parents && intake.parents[deed->callee] == deed->frame)
        insight->frames[deed->callee].call = deed;
    free((void *)intake.files);
    free(intake.probes);
    free(intake.parents);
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
static char *find_obstacle(const Insight *insight, const Page *page) {
    static const char *const words[] = {"metadirective", "mapper", "unified_shared_memory",
                                        "variant", NULL};
    EACH_DIRECTIVE(directive, page)
    for (int i = 0; i < directive->clause_count; i++)
        if (text_among(directive->clauses[i].name, words))
            return text_format("%s uses OpenMP's `%s`, which honecc does not follow",
                               path_base(page->path), directive->clauses[i].name);
    EACH_TOKEN(token, page->text, 0, strstr(page->text, "target") ? INT_MAX : 0) {
        if (!token_is(token, "_Pragma") &&
            !(token_is(token, "omp") && token_is(token_next(token), "::")))
            continue;
        char *place = insight_place(insight, page, token.start),
             *obstacle = text_format(
                 "%s may make a directive without #pragma, where honecc cannot see it", place);
        free(place);
        return obstacle;
    }
    return NULL;
}

static bool find_functions(Insight *insight, Error *error) {
    EACH_FRAME(frame, insight) {
        if (frame->page && !insight->obstacle && !probes_parse(insight, frame->page, error))
            return false;
    }
    EACH_FRAME(frame, insight)
    frame->function = frame->page ? page_node_at(frame->page, frame->at, SYNTAX_FUNCTION) : -1;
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

bool insight_gain(Insight *insight, const Workshop *workshop, const Drafts *drafts, Error *error) {
    *insight = (Insight){workshop, drafts, memory_new((size_t)drafts->count, sizeof(Page))};
    bool done = true;
    for (int i = 0; done && i < drafts->count; i++) {
        Page *page = &insight->pages[i];
        page_scan(drafts->items[i].path, drafts->items[i].text, page);
        page->number = i;
        insight->obstacle = insight->obstacle ? insight->obstacle : find_obstacle(insight, page);
        done = insight->obstacle || !page->directive_count || probes_parse(insight, page, error);
    }
    Buffer listing = {0};
    done = done && (insight->obstacle || probes_list(insight, &listing, error));
    if (done && !insight->obstacle) {
        read_listing(insight, listing.data);
        spread(insight);
        done = find_functions(insight, error);
    }
    buffer_release(&listing);
    return done;
}

void insight_release(Insight *insight) {
    EACH_FRAME(frame, insight) {
        EACH_DEED(deed, frame) {
            free(deed->name);
            free(deed->objects.items);
        }
        free(frame->deeds);
    }
    for (int i = 0; i < insight->object_count; i++)
        free(insight->objects[i].name);
    for (int i = 0; insight->pages && i < insight->drafts->count; i++)
        page_release(&insight->pages[i]);
    free(insight->pages);
    free(insight->frames);
    free(insight->objects);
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
        parts_flow(trace, insight->frames[probe->frame].page, probe->directive, probe->item);
    return flow ? flow_copies(flow) : (Load){0};
}
