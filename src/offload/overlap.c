// Lets kernels run beside each other and beside the host's code: `nowait` on each of a run of
// statements, `depend` where two share an array, and a `taskwait` at its end.
#include "base/memory.h"
#include "offload/mending.h"

#include <stdlib.h>

enum { MOST_STEPS = 16 };

typedef struct {
    int statement;
    const Directive *kernel; // NULL for the host's
    Lens lens;
    unsigned follows; // a bit for each earlier step that it depends on
} RunStep;

typedef struct {
    const Insight *insight;
    const Page *page;
    RunStep steps[MOST_STEPS];
    int count;
    Strings shared; // the items that order them
} Overlap;

static bool changes(const Touch *touch) {
    return touch_is_write(touch) || (touch->deed->item && touch->deed->item->type & MAP_FROM);
}

static const Item *item_of(const Touch *touch) {
    return touch->deed->item ? touch->deed->item : touch->holder ? touch->holder->item : NULL;
}

// Whether the step can join the run. It may conflict with a kernel only in an item that both list
// alike.
static bool fits_after(Overlap *run, int earlier, RunStep *step, Strings *shared) {
    EACH_TOUCH(old, &run->steps[earlier].lens) {
        EACH_TOUCH(new, &step->lens) {
            bool maps = old->deed->item && new->deed->item;
            if (!(changes(old) || changes(new) || maps) ||
                !insight_meet(run->insight, &old->deed->objects, &new->deed->objects))
                continue;
            const Item *a = item_of(old), *b = item_of(new);
            if (!step->kernel || !a || !b || !tokens_equal(a->text, b->text))
                return false;
            if (changes(old) || changes(new)) {
                step->follows |= 1U << earlier | run->steps[earlier].follows;
                strings_add(shared, a->text);
            }
        }
    }
    return true;
}

static const Directive *kernel_of(const Page *page, int statement) {
    static const char *const odd[] = {"nowait", "depend", "device", "if", NULL};
    EACH_DIRECTIVE(directive, page) {
        if (directive->statement != statement)
            continue;
        bool plain = directive->kind == DIRECTIVE_KERNEL && directive->reached;
        for (int i = 0; i < directive->clause_count; i++)
            plain &= !text_among(directive->clauses[i].name, odd);
        return plain ? directive : NULL;
    }
    return NULL;
}

// The host's code may print or read a clock, which would then tell another story; so it must only
// compute.
static bool is_quiet(const Page *page, const RunStep *step) {
    EACH_TOUCH(touch, &step->lens)
    if (touch->exit || touch->deed->act == ACT_UPHEAVAL || touch->deed->act == ACT_HAZARD ||
        (!step->kernel && touch->deed->directive))
        return false;
    EACH_WITHIN(i, &page->tree, step->statement) {
        const Syntax *node = &page->tree.nodes[i];
        bool foreign = node->kind == SYNTAX_CALL && node->target < 0 &&
                       !(node->form == FORM_FLOAT && node->after > i + 2);
        if (foreign)
            return false;
    }
    return tree_jump_from(&page->tree, step->statement) < 0 &&
           page_has_own_lines(page, step->statement) &&
           (step->kernel ||
            page_lead(page, step->statement) == page->tree.nodes[step->statement].start);
}

static bool extend(Overlap *run, int statement) {
    const Page *page = run->page;
    Span span = span_of(page, statement, statement);
    RunStep step = {statement, kernel_of(page, statement)};
    if (run->count == MOST_STEPS || (!run->count && !step.kernel) ||
        (run->count &&
         page_conditionals(page, page->tree.nodes[run->steps->statement].start, span.to)))
        return false;
    Strings shared = {0};
    // Any directive that stands alone before it is a part of the step.
    span.from = run->count ? page->tree.nodes[run->steps[run->count - 1].statement].end : span.from;
    step.lens = lens_look(run->insight, &span);
    bool fits = span_is_plain(run->insight, &span) && is_quiet(page, &step);
    EACH_TOUCH(touch, &step.lens)
    fits &= !touch->deed->directive || touch->deed->directive == step.kernel;
    for (int i = 0; fits && i < run->count; i++)
        fits = !run->steps[i].kernel || fits_after(run, i, &step, &shared);
    if (fits) {
        strings_add_all(&run->shared, &shared);
        run->steps[run->count++] = step;
    } else {
        free(step.lens.touches);
    }
    strings_release(&shared);
    return fits;
}

static bool is_work(const Page *page, const RunStep *step) {
    bool works = step->kernel != NULL;
    EACH_WITHIN(i, &page->tree, step->statement)
    works |= syntax_is_loop(&page->tree.nodes[i]) || page->tree.nodes[i].kind == SYNTAX_CALL;
    return works;
}

// The number of steps up to the last that can work beside an earlier kernel.
static int useful_steps(const Overlap *run) {
    unsigned kernels = 0;
    int useful = 0;
    for (int i = 0; i < run->count && i < MOST_STEPS; i++) {
        useful =
            kernels & ~run->steps[i].follows && is_work(run->page, &run->steps[i]) ? i + 1 : useful;
        kernels |= (unsigned)(run->steps[i].kernel != NULL) << i;
    }
    return useful;
}

static void defer(const Overlap *run, const RunStep *step, Change *change) {
    Buffer clauses = {0};
    buffer_add(&clauses, "nowait");
    for (int k = 0; k < step->kernel->item_count; k++) {
        const Item *item = &step->kernel->items[k];
        bool shared = false, written = false;
        for (int i = 0; i < run->shared.count; i++)
            shared |= tokens_equal(run->shared.items[i], item->text);
        EACH_TOUCH(touch, &step->lens)
        written |= item_of(touch) == item && changes(touch);
        if (shared)
            buffer_format(&clauses, " depend(%s: %s)", written ? "inout" : "in", item->text);
    }
    change_set_clause(change, run->page, step->kernel, NULL, clauses.data);
    buffer_release(&clauses);
}

static void offer(Mending *mending, const Overlap *run, int count) {
    Change change = {.for_speed = true};
    for (const RunStep *step = run->steps; step < run->steps + count; step++) {
        const Flow *flow = step->kernel
                               ? trace_find(mending->trace, run->page->path, step->kernel->line, "")
                               : NULL;
        change.promise += flow ? flow->kernels.seconds : 0;
        if (step->kernel)
            defer(run, step, &change);
    }
    change_add_directive(&change, run->page, run->steps[count - 1].statement, true, "", "taskwait");
    char *place = insight_place(mending->insight, run->page, run->steps->kernel->start);
    change.summary = text_format("%s: let %d statements run at once", place, count);
    free(place);
    if (change.promise > 0)
        mending_offer(mending, change);
    else
        change_release(&change);
}

bool mend_overlap(Mending *mending, Error *error) {
    (void)error;
    EACH_PAGE(page, mending->insight)
    EACH_DIRECTIVE(directive, page) {
        Overlap run = {mending->insight, page};
        const Syntax *nodes = page->tree.nodes;
        int first = directive->statement;
        if (first < 0 || kernel_of(page, first) != directive)
            continue;
        for (int i = first; i < nodes[nodes[first].parent].after && extend(&run, i);)
            i = nodes[i].after;
        int useful = useful_steps(&run);
        if (useful > 0 && useful <= MOST_STEPS)
            offer(mending, &run, useful);
        for (int i = 0; i < run.count; i++)
            free(run.steps[i].lens.touches);
        strings_release(&run.shared);
    }
    return true;
}
