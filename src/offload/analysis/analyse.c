// Builds a ProgramEffects: parses the sources, has honecc-passes list their effects, and ties the
// effects to functions, directives and omitted code.
#include "offload/analysis/effects.h"
#include "offload/analysis/invoke.h"
#include "offload/analysis/listing.h"
#include "offload/source/pragma_operator.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static unsigned where_at(const CallContext *frame, int offset) {
    if (frame->source && source_enclosing_directive(frame->source, offset, 1U << DIRECTIVE_KERNEL))
        return WHERE_DEVICE;
    if (frame->source && source_enclosing_directive(frame->source, offset, 1U << DIRECTIVE_HOST))
        return frame->where | WHERE_THREADS;
    return frame->where;
}

// Propagates `where` from callers to callees, and `offloads` from callees to callers.
static void propagate(ProgramEffects *program) {
    EACH_FRAME (frame, program)
        frame->where = frame->call ? 0 : WHERE_HOST;
    for (bool grown = true; grown;) {
        grown = false;
        EACH_FRAME (frame, program)
            EACH_EFFECT (effect, frame) {
                if (effect->kind != EFFECT_CALL)
                    continue;
                CallContext *callee = &program->frames[effect->callee];
                unsigned where = where_at(frame, effect->at);
                if (effect->callee == FRAME_OUTSIDE)
                    where &= ~(unsigned)WHERE_DEVICE;
                grown |= (where & ~callee->where) || (callee->offloads && !frame->offloads);
                callee->where |= where;
                frame->offloads |= callee->offloads;
            }
    }
}

// These clauses create or alter maps in ways that the directives' tokens do not show.
static char *find_unsupported_clause(const ProgramEffects *program, const SourceFile *source,
                                     const Directive *directive) {
    static const char *const words[] = {"metadirective", "mapper", "unified_shared_memory",
                                        "variant", NULL};
    for (const Clause *clause = directive->clauses;
         clause < directive->clauses + directive->clause_count; clause++) {
        const SourceDefinition *definition =
            definitions_find(&program->definitions, token_at(clause->name, 0));
        bool is_macro = (definition && definition->is_macro) ||
                        strpbrk(clause->name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (text_among(clause->name, words))
            return text_format("%s uses OpenMP's `%s`, which honecc does not follow",
                               path_base(source->path), clause->name);
        if (is_macro && directive_offloads(directive))
            return text_format(
                "%s:%d has the macro %s in the place of a clause; write the clause out",
                path_base(source->path), directive->line, clause->name);
    }
    return NULL;
}

static char *find_obstacle(const ProgramEffects *program) {
    EACH_SOURCE (source, program)
        EACH_DIRECTIVE (directive, source) {
            char *obstacle = find_unsupported_clause(program, source, directive);
            if (obstacle)
                return obstacle;
        }
    int index;
    int offset = pragmas_find_hidden(program->buffers, &index);
    if (offset < 0)
        return NULL;
    char *place = program_effects_place(program, &program->sources[index], offset);
    char *obstacle = text_format(
        "%s may make a directive where honecc cannot see it; write it as #pragma omp", place);
    free(place);
    return obstacle;
}

static bool find_functions(ProgramEffects *program, Error *error) {
    EACH_FRAME (frame, program) {
        if (frame->source && !program->obstacle && !analysis_parse(program, frame->source, error))
            return false;
    }
    EACH_FRAME (frame, program)
        frame->function =
            frame->source ? tree_node_at(&frame->source->tree, frame->at, SYNTAX_FUNCTION) : -1;
    EACH_FRAME (frame, program)
        EACH_EFFECT (effect, frame) {
            bool lost = effect->directive &&
                        (frame->function < 0 || (effect->directive->kind <= DIRECTIVE_DATA &&
                                                 effect->directive->statement < 0));
            if (lost && !program->obstacle)
                program->obstacle =
                    text_format("the code of the directive in line %d cannot be found",
                                effect->directive->line);
        }
    return true;
}

static bool find_effects(ProgramEffects *program, Error *error) {
    program_effects_clear(program);
    if (program->obstacle)
        return true;
    Buffer listing = {0};
    bool ok = analysis_list(program, &listing, error);
    if (ok && !program->obstacle) {
        listing_read(program, listing.data);
        propagate(program);
        ok = find_functions(program, error);
    }
    buffer_release(&listing);
    return ok;
}

static bool offloads_after(const ProgramEffects *program, const CallContext *frame, int from,
                           const Effect *skipped) {
    EACH_EFFECT (effect, frame)
        if (effect->at >= from && effect != skipped &&
            (effect->directive ||
             (effect->kind == EFFECT_CALL && program->frames[effect->callee].offloads)))
            return true;
    return false;
}

// Whether no directive can run after an effect. What can follow is the rest of the function, all of
// any loop around the effect, and the same in each caller.
static bool is_late(const ProgramEffects *program, const Effect *effect) {
    for (;;) {
        const CallContext *frame = &program->frames[effect->frame];
        int node = frame->function < 0 ? -1 : source_innermost(frame->source, effect->at);
        if (node < 0 || tree_is_unstructured(&frame->source->tree, frame->function))
            return false;
        const Syntax *nodes = frame->source->tree.nodes;
        int statement = tree_statement_of(&frame->source->tree, node),
            loop = tree_outer_loop(&frame->source->tree, node);
        if (loop < 0 && statement >= 0 && syntax_is_loop(&nodes[statement]))
            loop = statement;
        int from = statement < 0 || nodes[statement].kind == SYNTAX_BLOCK ? effect->at
                                                                          : nodes[statement].start;
        if (offloads_after(program, frame, loop < 0 ? from : nodes[loop].start,
                           loop < 0 ? effect : NULL))
            return false;
        if (!frame->call)
            return text_equal(nodes[frame->function].name, "main");
        effect = frame->call;
    }
}

// Returns whether any omission is late.
static bool mark_late_omissions(ProgramEffects *program) {
    Omission *first = program->omissions.items;
    bool found = false;
    for (int i = 0; i < program->omissions.count; i++)
        first[i].is_late = true;
    EACH_FRAME (frame, program)
        EACH_EFFECT (effect, frame)
            if (effect->omission && effect->omission->is_late)
                first[effect->omission - first].is_late = is_late(program, effect);
    EACH_FRAME (frame, program)
        EACH_EFFECT (effect, frame)
            found |= effect->omission && effect->omission->is_late;
    return found;
}

static int count_trees(const ProgramEffects *program) {
    int count = 0;
    EACH_SOURCE (source, program)
        count += source->tree.count > 0;
    return count;
}

// Only the effects tell which sources have code that runs, and the omitted code of those sources
// adds effects. So the two are computed alternately until no new source turns up.
static bool find_effects_with_omissions(ProgramEffects *program, Error *error) {
    for (int trees = -1, known = -1; !program->obstacle && trees != count_trees(program);) {
        trees = count_trees(program);
        Omissions omissions = {0};
        EACH_SOURCE (source, program)
            omissions_add(&omissions, &program->definitions, source);
        bool grown = omissions.count + omissions.variation_count > known;
        known = omissions.count + omissions.variation_count;
        if (grown)
            SWAP(program->omissions, omissions);
        omissions_release(&omissions);
        if (grown && !find_effects(program, error))
            return false;
    }
    if (program->obstacle)
        return true;
    if (mark_late_omissions(program))
        return find_effects(program, error);
    return true;
}

bool program_effects_analyse(ProgramEffects *program, const OffloadProject *offload,
                             const SourceBuffers *buffers, Error *error) {
    *program = (ProgramEffects){.offload = offload,
                                .buffers = buffers,
                                .sources = memory_new((size_t)buffers->count, sizeof(SourceFile))};
    for (int i = 0; i < buffers->count; i++) {
        source_scan(buffers->items[i].path, buffers->items[i].text, &program->sources[i]);
        program->sources[i].number = i;
        definitions_add(&program->definitions, &program->sources[i]);
    }
    program->obstacle = find_obstacle(program);
    EACH_SOURCE (source, program)
        if (!program->obstacle && source->directive_count &&
            !analysis_parse(program, source, error))
            return false;
    probes_number(program);
    return find_effects_with_omissions(program, error);
}
