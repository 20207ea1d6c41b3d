#include "opencl/kernel/uniformity.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

static const char *const *const uniform_builtins =
    LIST("get_local_size", "get_num_groups", "get_global_size", "get_global_offset", "get_work_dim",
         "min", "max", "clamp", "abs", "mul24", "mad24");

typedef struct {
    const KernelAnalysis *analysis;
    // For each variable: its value varies. For each loop or switch: work-items leave it apart.
    bool *varies;
    bool changed;
} Uniformity;

static bool varies(const Uniformity *state, int expression) {
    const Tree *tree = &state->analysis->tree;
    EACH_WITHIN (i, tree, expression) {
        const Syntax *node = &tree->nodes[i];
        bool loads = node->kind == SYNTAX_SUBSCRIPT || node->kind == SYNTAX_DEREFERENCE ||
                     (node->kind == SYNTAX_MEMBER && (node[1].type_kind == TYPE_KIND_POINTER ||
                                                      node[1].type_kind == TYPE_KIND_ARRAY));
        bool calls = node->kind == SYNTAX_CALL &&
                     (node->declared >= 0 || !text_among(node->name, uniform_builtins));
        if (loads || calls ||
            (node->kind == SYNTAX_NAME && node->declared >= 0 && state->varies[node->declared]))
            return true;
    }
    return false;
}

static bool chooses(const Syntax *node) {
    return syntax_is_loop(node) || node->kind == SYNTAX_IF || node->kind == SYNTAX_SWITCH ||
           node->kind == SYNTAX_CHOICE || node->kind == SYNTAX_OTHER ||
           (node->kind == SYNTAX_OPERATOR && text_among(node->name, LIST("&&", "||")));
}

// Whether some work-items may run the node more often than others.
static bool is_divergent(const Uniformity *state, int node) {
    const Tree *tree = &state->analysis->tree;
    for (int up = tree->nodes[node].parent; up >= 0; up = tree->nodes[up].parent) {
        if (!chooses(&tree->nodes[up]))
            continue;
        if (state->varies[up])
            return true;
        EACH_CHILD (child, tree, up)
            if (!tree->nodes[child].statement && varies(state, child))
                return true;
    }
    return false;
}

// Returns the variable, loop or switch that the node makes vary, or -1.
static int made_varying(const Uniformity *state, int index) {
    const KernelAnalysis *analysis = state->analysis;
    const Syntax *node = &analysis->tree.nodes[index];
    switch (node->kind) {
    case SYNTAX_VARIABLE:
        if (!syntax_is_number(node) || strstr(node->full_type, "__local"))
            return index;
        return varies(state, index) ? index : -1;
    case SYNTAX_ADDRESS:
        return kernel_analysis_private_variable(analysis, index + 1);
    case SYNTAX_ASSIGNMENT:
        return varies(state, index) || is_divergent(state, index)
                   ? kernel_analysis_private_variable(analysis, index + 1)
                   : -1;
    case SYNTAX_BREAK:
    case SYNTAX_CONTINUE:
        return is_divergent(state, index) ? tree_jump_target(&analysis->tree, index) : -1;
    default:
        return -1;
    }
}

static bool is_barrier(const Syntax *node) {
    return node->kind == SYNTAX_CALL &&
           text_among(node->name, LIST("barrier", "work_group_barrier"));
}

// A work-item that returns early misses the later barriers, and those of a loop around it.
static bool are_barriers_uniform(const Uniformity *state) {
    const Tree *tree = &state->analysis->tree;
    int first_missed = tree->count;
    EACH_WITHIN (i, tree, state->analysis->body) {
        int from = tree_outer_loop(tree, i) >= 0 ? tree_outer_loop(tree, i) : i;
        if (tree->nodes[i].kind == SYNTAX_RETURN && from < first_missed && is_divergent(state, i))
            first_missed = from;
    }
    for (int i = 0; i < tree->count; i++)
        if (is_barrier(&tree->nodes[i]) && (tree_function_of(tree, i) != state->analysis->kernel ||
                                            i > first_missed || is_divergent(state, i)))
            return false;
    return true;
}

bool uniformity_of_barriers(const KernelAnalysis *analysis) {
    const Tree *tree = &analysis->tree;
    Uniformity state = {.analysis = analysis,
                        .varies = memory_new((size_t)tree->count, sizeof(bool)),
                        .changed = true};
    while (state.changed) {
        state.changed = false;
        EACH_WITHIN (i, tree, analysis->body) {
            int made = made_varying(&state, i);
            if (made >= 0 && !state.varies[made])
                state.changed = state.varies[made] = true;
        }
    }
    bool uniform = are_barriers_uniform(&state);
    free(state.varies);
    return uniform;
}
