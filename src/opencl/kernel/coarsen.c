#include "opencl/kernel/coarsen.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const KernelAnalysis *analysis;
    const int *items;
    Coarsening *lanes;
    bool *divergent; // for each loop: some lane may leave it early
    bool changed;    // this iteration has found a new fact
    bool clean;      // nothing has been written to memory yet
} Divergence;

static void set_fact(Divergence *state, bool *fact) {
    state->changed |= !*fact;
    *fact = true;
}

static bool varies(const Divergence *state, int node) {
    EACH_WITHIN (i, &state->analysis->tree, node) {
        const Syntax *part = &state->analysis->tree.nodes[i];
        int dimension = kernel_analysis_dimension(state->analysis, i, "get_global_id");
        if (state->lanes->varies[i] ||
            (part->kind == SYNTAX_NAME && part->declared >= 0 &&
             state->lanes->varies[part->declared]) ||
            (dimension >= 0 && dimension < 2 && state->items[dimension] > 1))
            return true;
    }
    return false;
}

static bool is_uniform(const Divergence *state, int node) {
    return !varies(state, node) && !kernel_analysis_writes(state->analysis, node);
}

static void replicate(Divergence *state, int statement) {
    const Tree *tree = &state->analysis->tree;
    state->lanes->steps[statement] = STEP_EACH;
    state->clean &= !kernel_analysis_writes(state->analysis, statement);
    EACH_WITHIN (i, tree, statement) {
        SyntaxKind kind = tree->nodes[i].kind;
        int variable = -1;
        if (kind == SYNTAX_VARIABLE)
            variable = i;
        else if (kind == SYNTAX_ASSIGNMENT)
            variable = kernel_analysis_private_variable(state->analysis, i + 1);
        if (variable >= 0)
            set_fact(state, &state->lanes->varies[variable]);
        if ((kind == SYNTAX_BREAK || kind == SYNTAX_CONTINUE) &&
            tree_jump_target(tree, i) < statement)
            set_fact(state, &state->divergent[tree_jump_target(tree, i)]);
        state->lanes->joined &= kind != SYNTAX_RETURN;
    }
}

static bool only_returns(const Tree *tree, int branch) {
    EACH_WITHIN (i, tree, branch)
        if (tree->nodes[i].kind != SYNTAX_BLOCK)
            return tree->nodes[i].kind == SYNTAX_RETURN;
    return false;
}

static LaneStep expectation_of(const Divergence *state, int node) {
    const Tree *tree = &state->analysis->tree;
    if (tree->nodes[node].kind != SYNTAX_IF || !state->clean ||
        kernel_analysis_has_effects(state->analysis, node + 1))
        return STEP_EACH;
    int yes = tree_child(tree, node, 1);
    if (only_returns(tree, yes))
        return tree_child(tree, node, 2) < 0 ? STEP_EXPECT_FALSE : STEP_EACH;
    if (tree_has_loop(tree, yes))
        return STEP_EXPECT_TRUE;
    if (kernel_analysis_writes(state->analysis, yes) &&
        !kernel_analysis_selects(state->analysis, node))
        return STEP_EXPECT_TRUE;
    return STEP_EACH;
}

static bool has_uniform_head(const Divergence *state, int statement) {
    const Syntax *nodes = state->analysis->tree.nodes;
    SyntaxKind kind = nodes[statement].kind;
    if (kind != SYNTAX_BLOCK && kind != SYNTAX_IF && kind != SYNTAX_HINT &&
        !syntax_is_loop(&nodes[statement]))
        return false;
    // A hint must stay right before its loop.
    if (kind == SYNTAX_HINT)
        return has_uniform_head(state, tree_last_child(&state->analysis->tree, statement));
    EACH_CHILD (child, &state->analysis->tree, statement)
        if (!nodes[child].statement && !is_uniform(state, child))
            return false;
    return !state->divergent[statement];
}

static void classify(Divergence *state, int statement) {
    const Tree *tree = &state->analysis->tree;
    LaneStep *step = &state->lanes->steps[statement];
    *step = STEP_SHARED;
    if (has_uniform_head(state, statement)) {
        state->clean &= !syntax_is_loop(&tree->nodes[statement]) ||
                        !kernel_analysis_writes(state->analysis, statement);
        EACH_CHILD (child, tree, statement)
            if (tree->nodes[child].statement)
                classify(state, child);
    } else if (!is_uniform(state, statement)) {
        *step = expectation_of(state, statement);
        state->lanes->guarded |= *step != STEP_EACH;
        if (*step == STEP_EACH)
            replicate(state, statement);
        else if (*step == STEP_EXPECT_TRUE)
            classify(state, tree_child(tree, statement, 1));
    }
}

// Each lane needs its own copy of any variable that a pointer may reach.
static void mark_addressable(Divergence *state) {
    const KernelAnalysis *analysis = state->analysis;
    EACH_WITHIN (i, &analysis->tree, analysis->body) {
        const Syntax *node = &analysis->tree.nodes[i];
        int variable =
            node->kind == SYNTAX_ADDRESS ? kernel_analysis_private_variable(analysis, i + 1) : -1;
        bool fixed = !strchr(node->full_type, '*') && (text_starts(node->full_type, "const ") ||
                                                       text_starts(node->full_type, "__constant "));
        if (node->kind == SYNTAX_VARIABLE &&
            (node->type_kind == TYPE_KIND_ARRAY || node->type_kind == TYPE_KIND_RECORD) && !fixed)
            variable = i;
        if (variable >= 0)
            state->lanes->varies[variable] = true;
    }
}

// A lane that diverges calls the kernel's body with the parameters' names, which a local may
// shadow.
static bool is_shadowed(const KernelAnalysis *analysis, const KernelParameter *parameter) {
    const Syntax *nodes = analysis->tree.nodes;
    EACH_WITHIN (i, &analysis->tree, analysis->body)
        if (nodes[i].kind == SYNTAX_VARIABLE &&
            text_equal(nodes[i].name, nodes[parameter->node].name))
            return true;
    return false;
}

void coarsening_find(const KernelAnalysis *analysis, const int items[2], Coarsening *lanes) {
    size_t count = (size_t)analysis->tree.count;
    *lanes = (Coarsening){.steps = memory_new(count, sizeof(LaneStep)),
                          .varies = memory_new(count, sizeof(bool))};
    Divergence state = {.analysis = analysis,
                        .items = items,
                        .lanes = lanes,
                        .divergent = memory_new(count, sizeof(bool)),
                        .changed = true};
    mark_addressable(&state);
    while (state.changed) {
        state.changed = lanes->guarded = false;
        state.clean = lanes->joined = true;
        classify(&state, analysis->body);
    }
    for (int i = 0; i < analysis->count; i++) {
        const KernelParameter *parameter = &analysis->parameters[i];
        if (parameter->assigned || is_shadowed(analysis, parameter) ||
            analysis->tree.nodes[parameter->node].type_kind == TYPE_KIND_RECORD)
            lanes->joined = false;
    }
    free(state.divergent);
}

void coarsening_release(Coarsening *lanes) {
    free(lanes->steps);
    free(lanes->varies);
}
