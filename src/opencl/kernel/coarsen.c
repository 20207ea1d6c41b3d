#include "opencl/kernel/coarsen.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const KernelAnalysis *kernel_analysis;
    const int *items;
    Coarsening *lanes;
    bool *torn;   // for each loop: some lane may leave it early
    bool learned; // something in this pass
    bool clean;   // nothing has been written to memory yet
} Pass;

static void learn(Pass *pass, bool *fact) {
    pass->learned |= !*fact;
    *fact = true;
}

static bool varies(const Pass *pass, int node) {
    EACH_WITHIN(i, &pass->kernel_analysis->tree, node) {
        const Syntax *part = &pass->kernel_analysis->tree.nodes[i];
        int dimension = kernel_analysis_dimension(pass->kernel_analysis, i, "get_global_id");
        if (pass->lanes->varies[i] ||
            (part->kind == SYNTAX_NAME && part->declared >= 0 &&
             pass->lanes->varies[part->declared]) ||
            (dimension >= 0 && dimension < 2 && pass->items[dimension] > 1))
            return true;
    }
    return false;
}

static bool is_shared(const Pass *pass, int node) {
    return !varies(pass, node) && !kernel_analysis_writes(pass->kernel_analysis, node);
}

static void give_to_each(Pass *pass, int statement) {
    const Tree *tree = &pass->kernel_analysis->tree;
    pass->lanes->steps[statement] = STEP_EACH;
    pass->clean &= !kernel_analysis_writes(pass->kernel_analysis, statement);
    EACH_WITHIN(i, tree, statement) {
        SyntaxKind kind = tree->nodes[i].kind;
        int variable = kind == SYNTAX_VARIABLE ? i
                       : kind == SYNTAX_ASSIGNMENT
                           ? kernel_analysis_holder(pass->kernel_analysis, i + 1)
                           : -1;
        if (variable >= 0)
            learn(pass, &pass->lanes->varies[variable]);
        if ((kind == SYNTAX_BREAK || kind == SYNTAX_CONTINUE) &&
            tree_jump_target(tree, i) < statement)
            learn(pass, &pass->torn[tree_jump_target(tree, i)]);
        pass->lanes->joined &= kind != SYNTAX_RETURN;
    }
}

static bool only_returns(const Tree *tree, int branch) {
    EACH_WITHIN(i, tree, branch)
    if (tree->nodes[i].kind != SYNTAX_BLOCK)
        return tree->nodes[i].kind == SYNTAX_RETURN;
    return false;
}

static LaneStep expectation_of(const Pass *pass, int node) {
    const Tree *tree = &pass->kernel_analysis->tree;
    if (tree->nodes[node].kind != SYNTAX_IF || !pass->clean ||
        kernel_analysis_changes(pass->kernel_analysis, node + 1))
        return STEP_EACH;
    int yes = tree_child(tree, node, 1);
    if (only_returns(tree, yes))
        return tree_child(tree, node, 2) < 0 ? STEP_EXPECT_FALSE : STEP_EACH;
    return tree_has_loop(tree, yes) || (kernel_analysis_writes(pass->kernel_analysis, yes) &&
                                        !kernel_analysis_selects(pass->kernel_analysis, node))
               ? STEP_EXPECT_TRUE
               : STEP_EACH;
}

static bool has_shared_head(const Pass *pass, int statement) {
    const Syntax *nodes = pass->kernel_analysis->tree.nodes;
    SyntaxKind kind = nodes[statement].kind;
    if (kind != SYNTAX_BLOCK && kind != SYNTAX_IF && kind != SYNTAX_HINT &&
        !syntax_is_loop(&nodes[statement]))
        return false;
    // A hint must stay right before its loop.
    if (kind == SYNTAX_HINT)
        return has_shared_head(pass, tree_last_child(&pass->kernel_analysis->tree, statement));
    EACH_CHILD(child, &pass->kernel_analysis->tree, statement)
    if (!nodes[child].statement && !is_shared(pass, child))
        return false;
    return !pass->torn[statement];
}

static void classify(Pass *pass, int statement) {
    const Tree *tree = &pass->kernel_analysis->tree;
    LaneStep *step = &pass->lanes->steps[statement];
    *step = STEP_SHARED;
    if (has_shared_head(pass, statement)) {
        pass->clean &= !syntax_is_loop(&tree->nodes[statement]) ||
                       !kernel_analysis_writes(pass->kernel_analysis, statement);
        EACH_CHILD(child, tree, statement)
        if (tree->nodes[child].statement)
            classify(pass, child);
    } else if (!is_shared(pass, statement)) {
        *step = expectation_of(pass, statement);
        pass->lanes->guarded |= *step != STEP_EACH;
        if (*step == STEP_EACH)
            give_to_each(pass, statement);
        else if (*step == STEP_EXPECT_TRUE)
            classify(pass, tree_child(tree, statement, 1));
    }
}

// A variable that a pointer may reach is each lane's own from the start.
static void find_reachable(Pass *pass) {
    const KernelAnalysis *kernel_analysis = pass->kernel_analysis;
    EACH_WITHIN(i, &kernel_analysis->tree, kernel_analysis->body) {
        const Syntax *node = &kernel_analysis->tree.nodes[i];
        int holder =
            node->kind == SYNTAX_ADDRESS ? kernel_analysis_holder(kernel_analysis, i + 1) : -1;
        bool fixed = !strchr(node->full_type, '*') && (text_starts(node->full_type, "const ") ||
                                                       text_starts(node->full_type, "__constant "));
        if (node->kind == SYNTAX_VARIABLE &&
            (node->form == TYPE_KIND_ARRAY || node->form == TYPE_KIND_RECORD) && !fixed)
            holder = i;
        if (holder >= 0)
            pass->lanes->varies[holder] = true;
    }
}

// A lane that goes its own way calls the kernel with the parameters' names.
static bool is_hidden(const KernelAnalysis *kernel_analysis, const Parameter *parameter) {
    const Syntax *nodes = kernel_analysis->tree.nodes;
    EACH_WITHIN(i, &kernel_analysis->tree, kernel_analysis->body)
    if (nodes[i].kind == SYNTAX_VARIABLE && text_equal(nodes[i].name, nodes[parameter->node].name))
        return true;
    return false;
}

void coarsening_find(const KernelAnalysis *kernel_analysis, const int items[2], Coarsening *lanes) {
    size_t count = (size_t)kernel_analysis->tree.count;
    *lanes = (Coarsening){.steps = memory_new(count, sizeof(LaneStep)),
                          .varies = memory_new(count, sizeof(bool))};
    Pass pass = {kernel_analysis, items, lanes, memory_new(count, sizeof(bool)), true};
    find_reachable(&pass);
    while (pass.learned) {
        pass.learned = lanes->guarded = false;
        pass.clean = lanes->joined = true;
        classify(&pass, kernel_analysis->body);
    }
    for (const Parameter *parameter = kernel_analysis->parameters;
         parameter < kernel_analysis->parameters + kernel_analysis->count; parameter++)
        lanes->joined &= !parameter->assigned && !is_hidden(kernel_analysis, parameter) &&
                         kernel_analysis->tree.nodes[parameter->node].form != TYPE_KIND_RECORD;
    free(pass.torn);
}

void coarsening_release(Coarsening *lanes) {
    free(lanes->steps);
    free(lanes->varies);
}
