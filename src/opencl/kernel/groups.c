#include "opencl/kernel/groups.h"

#include "opencl/kernel/uniformity.h"

#include <string.h>

static const char *const *const queries =
    LIST("get_local_id", "get_group_id", "get_local_size", "get_num_groups");

// Returns the query's index in `queries`, or -1 if the node is none.
static int query_of(const Syntax *node) {
    for (int i = 0; node->kind == SYNTAX_CALL && node->declared < 0 && queries[i]; i++)
        if (text_equal(node->name, queries[i]))
            return i;
    return -1;
}

static bool has_whole_groups(const Range *range) {
    for (int i = 0; i < range->dimensions; i++)
        if (!range->local[i] || range->global[i] % range->local[i])
            return false;
    return true;
}

bool groups_can_be_computed(const KernelAnalysis *analysis, const Range *range) {
    KernelUses uses = analysis->uses;
    if (!uses.group_ids || uses.local_memory || uses.atomics || uses.collectives ||
        analysis->uneditable || !has_whole_groups(range))
        return false;
    for (int i = 0; i < analysis->tree.count; i++) {
        const Syntax *node = &analysis->tree.nodes[i];
        if (query_of(node) >= 0 && (kernel_analysis_dimension(analysis, i, node->name) < 0 ||
                                    kernel_analysis_has_effects(analysis, i)))
            return false;
    }
    return true;
}

static void write_query(int query, int dimension, size_t side, Buffer *text) {
    if (query < 2)
        buffer_format(text, "((get_global_id(%d) - get_global_offset(%d)) %c %zu)", dimension,
                      dimension, query ? '/' : '%', side);
    else if (query == 2)
        buffer_format(text, "((size_t)%zu)", side);
    else
        buffer_format(text, "(get_global_size(%d) / %zu)", dimension, side);
}

void groups_compute(const KernelAnalysis *analysis, const Range *range, Buffer *text) {
    int from = 0;
    for (int i = 0; i < analysis->tree.count; i++) {
        const Syntax *node = &analysis->tree.nodes[i];
        if (query_of(node) < 0 || node->start < from)
            continue;
        int dimension = kernel_analysis_dimension(analysis, i, node->name);
        buffer_append(text, analysis->text.data + from, (size_t)(node->start - from));
        write_query(query_of(node), dimension,
                    dimension < range->dimensions ? range->local[dimension] : 1, text);
        from = node->end;
    }
    buffer_add(text, analysis->text.data + from);
}

bool groups_is_local_variable(const Syntax *node) {
    const char *last_star = strrchr(node->full_type, '*');
    return node->kind == SYNTAX_VARIABLE &&
           strstr(last_star ? last_star : node->full_type, "__local");
}

// A part of local memory is aligned only for its own type, and a cast may want more.
static bool can_divide_local_memory(const KernelAnalysis *analysis, const Capture *capture) {
    const Tree *tree = &analysis->tree;
    for (int i = 0; i < tree->count; i++) {
        const Syntax *node = &tree->nodes[i];
        if ((node->kind == SYNTAX_CAST && strstr(node->full_type, "__local")) ||
            (groups_is_local_variable(node) && tree_function_of(tree, i) != analysis->kernel))
            return false;
    }
    for (int i = 0; i < analysis->count; i++) {
        const KernelParameter *parameter = &analysis->parameters[i];
        int bytes = tree->nodes[parameter->node].element_bytes;
        if (parameter->kind == ARGUMENT_LOCAL &&
            (parameter->assigned || bytes <= 0 || capture->arguments[i].size % (size_t)bytes))
            return false;
    }
    return true;
}

const char *groups_merge_obstacle(const KernelAnalysis *analysis, const Capture *capture) {
    if (analysis->uneditable)
        return analysis->uneditable;
    if (analysis->uses.collectives)
        return "it requires their size, or calls functions of a whole group";
    if (analysis->uses.atomics)
        return "it has atomics or volatile memory, by which groups may wait for each other";
    if (!has_whole_groups(&capture->range))
        return "it depends on them, and the driver chooses them";
    if (!can_divide_local_memory(analysis, capture))
        return "its local memory cannot be divided";
    return uniformity_of_barriers(analysis) ? NULL
                                            : "its groups may not all meet the same barriers";
}

void groups_write_queries(size_t width, int count, Buffer *text) {
    buffer_format(text,
                  "size_t honecc_part(void) { return get_local_id(0) / %zu; }\n"
                  "size_t honecc_get_local_id(uint honecc_d) { return honecc_d ? "
                  "get_local_id(honecc_d) : get_local_id(0) %% %zu; }\n"
                  "size_t honecc_get_local_size(uint honecc_d) { return honecc_d ? "
                  "get_local_size(honecc_d) : %zu; }\n"
                  "size_t honecc_get_group_id(uint honecc_d) { return honecc_d ? "
                  "get_group_id(honecc_d) : get_group_id(0) * %d + honecc_part(); }\n"
                  "size_t honecc_get_num_groups(uint honecc_d) { return honecc_d ? "
                  "get_num_groups(honecc_d) : get_num_groups(0) * %d; }\n",
                  width, width, width, count, count);
    for (const char *const *query = queries; *query; query++)
        buffer_format(text, "#undef %s\n#define %s honecc_%s\n", *query, *query, *query);
}
