#include "opencl/lanes.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Anatomy *anatomy;
    const int *items;
    Lanes *lanes;
    bool *torn;   // for each loop: some lane may leave it early
    bool learned; // something in this pass
    bool clean;   // nothing has been written to memory yet
} Pass;

static void learn(Pass *pass, bool *fact) {
    pass->learned |= !*fact;
    *fact = true;
}

static bool varies(const Pass *pass, int node) {
    EACH_WITHIN(i, &pass->anatomy->tree, node) {
        const Syntax *part = &pass->anatomy->tree.nodes[i];
        int dimension = anatomy_dimension(pass->anatomy, i, "get_global_id");
        if (pass->lanes->varies[i] ||
            (part->kind == SYNTAX_NAME && part->declared >= 0 &&
             pass->lanes->varies[part->declared]) ||
            (dimension >= 0 && dimension < 2 && pass->items[dimension] > 1))
            return true;
    }
    return false;
}

static bool is_shared(const Pass *pass, int node) {
    return !varies(pass, node) && !anatomy_writes(pass->anatomy, node);
}

static void give_to_each(Pass *pass, int statement) {
    const Tree *tree = &pass->anatomy->tree;
    pass->lanes->steps[statement] = STEP_EACH;
    pass->clean &= !anatomy_writes(pass->anatomy, statement);
    EACH_WITHIN(i, tree, statement) {
        SyntaxKind kind = tree->nodes[i].kind;
        int variable = kind == SYNTAX_VARIABLE     ? i
                       : kind == SYNTAX_ASSIGNMENT ? anatomy_holder(pass->anatomy, i + 1)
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
    const Tree *tree = &pass->anatomy->tree;
    if (tree->nodes[node].kind != SYNTAX_IF || !pass->clean ||
        anatomy_changes(pass->anatomy, node + 1))
        return STEP_EACH;
    int yes = tree_child(tree, node, 1);
    if (only_returns(tree, yes))
        return tree_child(tree, node, 2) < 0 ? STEP_EXPECT_FALSE : STEP_EACH;
    return tree_has_loop(tree, yes) ||
                   (anatomy_writes(pass->anatomy, yes) && !anatomy_selects(pass->anatomy, node))
               ? STEP_EXPECT_TRUE
               : STEP_EACH;
}

static bool has_shared_head(const Pass *pass, int statement) {
    const Syntax *nodes = pass->anatomy->tree.nodes;
    SyntaxKind kind = nodes[statement].kind;
    if (kind != SYNTAX_BLOCK && kind != SYNTAX_IF && kind != SYNTAX_HINT &&
        !syntax_is_loop(&nodes[statement]))
        return false;
    // A hint must stay right before its loop.
    if (kind == SYNTAX_HINT)
        return has_shared_head(pass, tree_last_child(&pass->anatomy->tree, statement));
    EACH_CHILD(child, &pass->anatomy->tree, statement)
    if (!nodes[child].statement && !is_shared(pass, child))
        return false;
    return !pass->torn[statement];
}

static void classify(Pass *pass, int statement) {
    const Tree *tree = &pass->anatomy->tree;
    LaneStep *step = &pass->lanes->steps[statement];
    *step = STEP_SHARED;
    if (has_shared_head(pass, statement)) {
        pass->clean &=
            !syntax_is_loop(&tree->nodes[statement]) || !anatomy_writes(pass->anatomy, statement);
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
    const Anatomy *anatomy = pass->anatomy;
    EACH_WITHIN(i, &anatomy->tree, anatomy->body) {
        const Syntax *node = &anatomy->tree.nodes[i];
        int holder = node->kind == SYNTAX_ADDRESS ? anatomy_holder(anatomy, i + 1) : -1;
        bool fixed = !strchr(node->full_type, '*') && (text_starts(node->full_type, "const ") ||
                                                       text_starts(node->full_type, "__constant "));
        if (node->kind == SYNTAX_VARIABLE &&
            (node->form == FORM_ARRAY || node->form == FORM_RECORD) && !fixed)
            holder = i;
        if (holder >= 0)
            pass->lanes->varies[holder] = true;
    }
}

// A lane that goes its own way calls the kernel with the parameters' names.
static bool is_hidden(const Anatomy *anatomy, const Parameter *parameter) {
    const Syntax *nodes = anatomy->tree.nodes;
    EACH_WITHIN(i, &anatomy->tree, anatomy->body)
    if (nodes[i].kind == SYNTAX_VARIABLE && text_equal(nodes[i].name, nodes[parameter->node].name))
        return true;
    return false;
}

void lanes_find(const Anatomy *anatomy, const int items[2], Lanes *lanes) {
    size_t count = (size_t)anatomy->tree.count;
    *lanes = (Lanes){.steps = memory_new(count, sizeof(LaneStep)),
                     .varies = memory_new(count, sizeof(bool))};
    Pass pass = {anatomy, items, lanes, memory_new(count, sizeof(bool)), true};
    find_reachable(&pass);
    while (pass.learned) {
        pass.learned = lanes->guarded = false;
        pass.clean = lanes->joined = true;
        classify(&pass, anatomy->body);
    }
    for (const Parameter *parameter = anatomy->parameters;
         parameter < anatomy->parameters + anatomy->count; parameter++)
        lanes->joined &= !parameter->assigned && !is_hidden(anatomy, parameter) &&
                         anatomy->tree.nodes[parameter->node].form != FORM_RECORD;
    free(pass.torn);
}

void lanes_release(Lanes *lanes) {
    free(lanes->steps);
    free(lanes->varies);
}
