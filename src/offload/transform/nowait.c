// Lets kernels run beside each other and beside the host's code: `nowait` on each of a run of
// statements, `depend` where two share an array, and a `taskwait` at its end.
#include "offload/transform/transform.h"
#include "util/memory.h"

#include <stdlib.h>

enum { MOST_STEPS = 16 };

typedef struct {
    int statement;
    const Directive *kernel; // NULL for the host's
    AccessSet accesses;
    unsigned follows; // a bit for each earlier step that it depends on
} RunStep;

typedef struct {
    const ProgramEffects *program;
    const SourceFile *source;
    RunStep steps[MOST_STEPS];
    int count;
    Strings shared; // the items that order them
} Overlap;

static bool changes(const Access *access) {
    return access_is_write(access) ||
           (access->effect->item && access->effect->item->type & MAP_FROM);
}

static const Item *item_of(const Access *access) {
    return access->effect->item ? access->effect->item
           : access->holder     ? access->holder->item
                                : NULL;
}

// Whether the step can join the run. It may conflict with a kernel only in an item that both list
// alike.
static bool fits_after(Overlap *run, int earlier, RunStep *step, Strings *shared) {
    EACH_ACCESS (old, &run->steps[earlier].accesses) {
        EACH_ACCESS (new, &step->accesses) {
            bool maps = old->effect->item && new->effect->item;
            if (!(changes(old) || changes(new) || maps) ||
                !program_effects_meet(run->program, &old->effect->objects, &new->effect->objects))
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

static const Directive *kernel_of(const SourceFile *source, int statement) {
    // With `nowait`, LLVM's runtime can hang in a reduction.
    static const char *const odd[] = {"nowait", "depend", "device", "if", "reduction", NULL};
    EACH_DIRECTIVE (directive, source) {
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
static bool is_quiet(const SourceFile *source, const RunStep *step) {
    EACH_ACCESS (access, &step->accesses)
        if (access->exit || access->effect->kind == EFFECT_NONLOCAL ||
            access->effect->kind == EFFECT_HAZARD || (!step->kernel && access->effect->directive))
            return false;
    EACH_WITHIN (i, &source->tree, step->statement) {
        const Syntax *node = &source->tree.nodes[i];
        bool foreign = node->kind == SYNTAX_CALL && node->target < 0 &&
                       !(node->type_kind == TYPE_KIND_FLOAT && node->after > i + 2);
        if (foreign)
            return false;
    }
    return tree_jump_from(&source->tree, step->statement) < 0 &&
           source_has_own_lines(source, step->statement) &&
           (step->kernel ||
            source_lead(source, step->statement) == source->tree.nodes[step->statement].start);
}

static bool extend(Overlap *run, int statement) {
    const SourceFile *source = run->source;
    Span span = span_of(source, statement, statement);
    RunStep step = {statement, kernel_of(source, statement)};
    if (run->count == MOST_STEPS || (!run->count && !step.kernel) ||
        (run->count &&
         source_conditionals(source, source->tree.nodes[run->steps->statement].start, span.to)))
        return false;
    Strings shared = {0};
    // Any directive that stands alone before it is a part of the step.
    span.from =
        run->count ? source->tree.nodes[run->steps[run->count - 1].statement].end : span.from;
    step.accesses = access_set_look(run->program, &span);
    bool fits = span_is_plain(run->program, &span) && is_quiet(source, &step);
    EACH_ACCESS (access, &step.accesses)
        fits &= !access->effect->directive || access->effect->directive == step.kernel;
    for (int i = 0; fits && i < run->count; i++)
        fits = !run->steps[i].kernel || fits_after(run, i, &step, &shared);
    if (fits) {
        strings_add_all(&run->shared, &shared);
        run->steps[run->count++] = step;
    } else {
        free(step.accesses.items);
    }
    strings_release(&shared);
    return fits;
}

static bool is_work(const SourceFile *source, const RunStep *step) {
    bool works = step->kernel != NULL;
    EACH_WITHIN (i, &source->tree, step->statement)
        works |=
            syntax_is_loop(&source->tree.nodes[i]) || source->tree.nodes[i].kind == SYNTAX_CALL;
    return works;
}

// The number of steps up to the last that can work beside an earlier kernel.
static int useful_steps(const Overlap *run) {
    unsigned kernels = 0;
    int useful = 0;
    for (int i = 0; i < run->count && i < MOST_STEPS; i++) {
        useful = kernels & ~run->steps[i].follows && is_work(run->source, &run->steps[i]) ? i + 1
                                                                                          : useful;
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
        EACH_ACCESS (access, &step->accesses)
            written |= item_of(access) == item && changes(access);
        if (shared)
            buffer_format(&clauses, " depend(%s: %s)", written ? "inout" : "in", item->text);
    }
    change_set_clause(change, run->source, step->kernel, NULL, clauses.data);
    buffer_release(&clauses);
}

static void offer(Transforms *transforms, const Overlap *run, int count) {
    Change change = {.for_speed = true};
    for (const RunStep *step = run->steps; step < run->steps + count; step++) {
        const TraceSite *site =
            step->kernel ? trace_find(transforms->trace, run->source->path, step->kernel->line, "")
                         : NULL;
        change.promise += site ? site->kernels.seconds : 0;
        if (step->kernel)
            defer(run, step, &change);
    }
    change_add_directive(&change, run->source, run->steps[count - 1].statement, true, "",
                         "taskwait");
    char *place =
        program_effects_place(transforms->program, run->source, run->steps->kernel->start);
    change.summary = text_format("%s: let %d statements run at once", place, count);
    free(place);
    if (change.promise > 0)
        transforms_offer(transforms, change);
    else
        change_release(&change);
}

bool transform_nowait(Transforms *transforms, Error *error) {
    (void)error;
    EACH_SOURCE (source, transforms->program)
        EACH_DIRECTIVE (directive, source) {
            Overlap run = {transforms->program, source};
            const Syntax *nodes = source->tree.nodes;
            int first = directive->statement;
            if (first < 0 || kernel_of(source, first) != directive)
                continue;
            for (int i = first; i < nodes[nodes[first].parent].after && extend(&run, i);)
                i = nodes[i].after;
            int useful = useful_steps(&run);
            if (useful > 0 && useful <= MOST_STEPS)
                offer(transforms, &run, useful);
            for (int i = 0; i < run.count; i++)
                free(run.steps[i].accesses.items);
            strings_release(&run.shared);
        }
    return true;
}
