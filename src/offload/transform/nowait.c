// Lets kernels overlap with each other and with the host's code. In a run of statements, each
// kernel gets `nowait`, kernels that share an array get `depend`, and a `taskwait` ends the run.
#include "offload/transform/transform.h"
#include "util/memory.h"

#include <stdlib.h>

enum { MAX_STEPS = 16 };

typedef struct {
    int statement;
    const Directive *kernel; // NULL for a statement of the host
    AccessSet accesses;
    unsigned follows; // a bit for each earlier step that it depends on
} RunStep;

typedef struct {
    const ProgramEffects *program;
    const SourceFile *source;
    RunStep steps[MAX_STEPS];
    int count;
    Strings shared; // the items that need a `depend` clause
} OverlapRun;

static bool modifies(const Access *access) {
    return access_is_write(access) ||
           (access->effect->item && access->effect->item->type & MAP_FROM);
}

static const Item *item_of(const Access *access) {
    if (access->effect->item)
        return access->effect->item;
    return access->holder ? access->holder->item : NULL;
}

// Whether the step can follow an earlier kernel. The two may conflict only in an item that both
// list with the same text.
static bool fits_after(OverlapRun *run, int earlier, RunStep *step, Strings *shared) {
    EACH_ACCESS (old, &run->steps[earlier].accesses) {
        EACH_ACCESS (new, &step->accesses) {
            bool maps = old->effect->item && new->effect->item;
            if (!(modifies(old) || modifies(new) || maps) ||
                !program_effects_may_alias(run->program, &old->effect->objects,
                                           &new->effect->objects))
                continue;
            const Item *a = item_of(old), *b = item_of(new);
            if (!step->kernel || !a || !b || !tokens_equal(a->text, b->text))
                return false;
            if (modifies(old) || modifies(new)) {
                step->follows |= 1U << earlier | run->steps[earlier].follows;
                strings_add(shared, a->text);
            }
        }
    }
    return true;
}

static const Directive *kernel_of(const SourceFile *source, int statement) {
    // With `nowait`, LLVM's runtime can hang in a reduction.
    static const char *const unsupported[] = {"nowait", "depend",    "device",
                                              "if",     "reduction", NULL};
    EACH_DIRECTIVE (directive, source) {
        if (directive->statement != statement)
            continue;
        bool plain = directive->kind == DIRECTIVE_KERNEL && directive->reached;
        for (int i = 0; i < directive->clause_count; i++)
            plain &= !text_among(directive->clauses[i].name, unsupported);
        return plain ? directive : NULL;
    }
    return NULL;
}

// A step must only compute. Host code that prints or reads a clock would behave differently if it
// overlapped a kernel.
static bool only_computes(const SourceFile *source, const RunStep *step) {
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
           (step->kernel || source_statement_start(source, step->statement) ==
                                source->tree.nodes[step->statement].start);
}

static bool extend(OverlapRun *run, int statement) {
    const SourceFile *source = run->source;
    Span span = span_of(source, statement, statement);
    RunStep step = {.statement = statement, .kernel = kernel_of(source, statement)};
    if (run->count == MAX_STEPS || (!run->count && !step.kernel) ||
        (run->count &&
         source_conditionals(source, source->tree.nodes[run->steps->statement].start, span.to)))
        return false;
    Strings shared = {0};
    // A standalone directive before the statement is a part of the step.
    if (run->count)
        span.from = source->tree.nodes[run->steps[run->count - 1].statement].end;
    step.accesses = access_set_of_span(run->program, &span);
    bool fits = span_is_plain(run->program, &span) && only_computes(source, &step);
    EACH_ACCESS (access, &step.accesses)
        fits &= !access->effect->directive || access->effect->directive == step.kernel;
    for (int i = 0; fits && i < run->count; i++)
        if (run->steps[i].kernel)
            fits = fits_after(run, i, &step, &shared);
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

// Returns the number of steps up to the last that can overlap an earlier kernel.
static int useful_steps(const OverlapRun *run) {
    unsigned kernels = 0;
    int useful = 0;
    for (int i = 0; i < run->count && i < MAX_STEPS; i++) {
        if (kernels & ~run->steps[i].follows && is_work(run->source, &run->steps[i]))
            useful = i + 1;
        kernels |= (unsigned)(run->steps[i].kernel != NULL) << i;
    }
    return useful;
}

static void defer(const OverlapRun *run, const RunStep *step, Change *change) {
    Buffer clauses = {0};
    buffer_add(&clauses, "nowait");
    for (int k = 0; k < step->kernel->item_count; k++) {
        const Item *item = &step->kernel->items[k];
        bool shared = false, written = false;
        for (int i = 0; i < run->shared.count; i++)
            shared |= tokens_equal(run->shared.items[i], item->text);
        EACH_ACCESS (access, &step->accesses)
            written |= item_of(access) == item && modifies(access);
        if (shared)
            buffer_format(&clauses, " depend(%s: %s)", written ? "inout" : "in", item->text);
    }
    change_set_clause(change, run->source, step->kernel, NULL, clauses.data);
    buffer_release(&clauses);
}

static void offer(Transforms *transforms, const OverlapRun *run, int count) {
    Change change = {.for_speed = true};
    for (const RunStep *step = run->steps; step < run->steps + count; step++) {
        if (!step->kernel)
            continue;
        const TraceSite *site =
            trace_find(transforms->trace, run->source->path, step->kernel->line, "");
        if (site)
            change.benefit += site->kernels.seconds;
        defer(run, step, &change);
    }
    change_add_directive(&change, run->source, run->steps[count - 1].statement, true, "",
                         "taskwait");
    char *place =
        program_effects_place(transforms->program, run->source, run->steps->kernel->start);
    change.summary = text_format("%s: let %d statements run at once", place, count);
    free(place);
    if (change.benefit > 0)
        transforms_offer(transforms, change);
    else
        change_release(&change);
}

bool transform_nowait(Transforms *transforms, Error *error) {
    (void)error;
    EACH_SOURCE (source, transforms->program)
        EACH_DIRECTIVE (directive, source) {
            OverlapRun run = {.program = transforms->program, .source = source};
            const Syntax *nodes = source->tree.nodes;
            int first = directive->statement;
            if (first < 0 || kernel_of(source, first) != directive)
                continue;
            for (int i = first; i < nodes[nodes[first].parent].after; i = nodes[i].after)
                if (!extend(&run, i))
                    break;
            int useful = useful_steps(&run);
            if (useful > 0 && useful <= MAX_STEPS)
                offer(transforms, &run, useful);
            for (int i = 0; i < run.count; i++)
                free(run.steps[i].accesses.items);
            strings_release(&run.shared);
        }
    return true;
}
