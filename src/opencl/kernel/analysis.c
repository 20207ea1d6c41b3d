#include "opencl/kernel/analysis.h"

#include "util/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TRIPS = 1 << 20, READS_IN_LOOP = 3 };

static const char *const group_words[] = {"get_local_",    "get_group_id", "get_num_groups",
                                          "get_enqueued_", "barrier",      "sub_group",
                                          "work_group",    "async_",       NULL};
static const char *const synchronisers[] = {"atom*", "mem_fence", "read_mem_fence",
                                            "write_mem_fence", NULL};
static const char *const writers[] = {"vstore*",   "write_*",        "atom*",       "async_*",
                                      "wait_*",    "barrier",        "work_group*", "sub_group*",
                                      "mem_fence", "read_mem_fence", NULL};
static const char *const unseen[] = {"printf", "enqueue_*", "read_pipe", "write_pipe", NULL};
static const char *const of_items[] = {"get_global_id", "get_global_size", "get_global_linear_id",
                                       NULL};

const Parameter *kernel_analysis_parameter(const KernelAnalysis *kernel_analysis, int node) {
    const Syntax *name = &kernel_analysis->tree.nodes[node];
    for (int i = 0; name->kind == SYNTAX_NAME && i < kernel_analysis->count; i++)
        if (kernel_analysis->parameters[i].node == name->declared)
            return &kernel_analysis->parameters[i];
    return NULL;
}

// Whether the node is a part of its first child, and not something that this points to.
static bool is_part(const Syntax *node) {
    return node->kind == SYNTAX_BRACKETS ||
           ((node->kind == SYNTAX_MEMBER || node->kind == SYNTAX_SUBSCRIPT) &&
            (node[1].form == TYPE_KIND_ARRAY || node[1].form == TYPE_KIND_RECORD ||
             node[1].form == TYPE_KIND_VECTOR));
}

int kernel_analysis_holder(const KernelAnalysis *kernel_analysis, int lvalue) {
    const Syntax *node = &kernel_analysis->tree.nodes[lvalue];
    while (is_part(node))
        node++;
    bool shared = node->form != TYPE_KIND_POINTER && strstr(node->full_type, "__local");
    // A parameter that is written as an array is a pointer.
    shared |= node->form == TYPE_KIND_ARRAY && node != &kernel_analysis->tree.nodes[lvalue] &&
              node->declared >= 0 &&
              kernel_analysis->tree.nodes[node->declared].kind == SYNTAX_PARAMETER;
    return node->kind == SYNTAX_NAME && !shared ? node->declared : -1;
}

static bool call_writes(const KernelAnalysis *kernel_analysis, int call) {
    const Syntax *nodes = kernel_analysis->tree.nodes;
    if (nodes[call].declared >= 0)
        return kernel_analysis->impure[nodes[call].declared];
    bool writes = text_among(nodes[call].name, writers);
    for (int i = tree_child(&kernel_analysis->tree, call, 1); i > 0 && i < nodes[call].after;
         i = nodes[i].after)
        writes |= (nodes[i].form == TYPE_KIND_POINTER || nodes[i].form == TYPE_KIND_ARRAY) &&
                  !text_starts(nodes[call].name, "vload");
    return writes;
}

bool kernel_analysis_writes(const KernelAnalysis *kernel_analysis, int node) {
    EACH_WITHIN(i, &kernel_analysis->tree, node) {
        SyntaxKind kind = kernel_analysis->tree.nodes[i].kind;
        if (kind == SYNTAX_UNSUPPORTED ||
            (kind == SYNTAX_ASSIGNMENT && kernel_analysis_holder(kernel_analysis, i + 1) < 0) ||
            (kind == SYNTAX_CALL && call_writes(kernel_analysis, i)))
            return true;
    }
    return false;
}

bool kernel_analysis_changes(const KernelAnalysis *kernel_analysis, int node) {
    EACH_WITHIN(i, &kernel_analysis->tree, node)
    if (kernel_analysis->tree.nodes[i].kind == SYNTAX_ASSIGNMENT)
        return true;
    return kernel_analysis_writes(kernel_analysis, node);
}

int kernel_analysis_dimension(const KernelAnalysis *kernel_analysis, int node,
                              const char *function) {
    const Syntax *call = &kernel_analysis->tree.nodes[node];
    if (call->kind != SYNTAX_CALL || !text_equal(call->name, function))
        return -1;
    const Syntax *argument =
        &kernel_analysis->tree.nodes[tree_last_child(&kernel_analysis->tree, node)];
    return argument->known && argument->value >= 0 && argument->value < 3 ? (int)argument->value
                                                                          : -1;
}

static bool is_touched(const KernelAnalysis *kernel_analysis, int within, int variable) {
    EACH_WITHIN(i, &kernel_analysis->tree, within) {
        SyntaxKind kind = kernel_analysis->tree.nodes[i].kind;
        if ((kind == SYNTAX_ASSIGNMENT || kind == SYNTAX_ADDRESS) &&
            kernel_analysis_holder(kernel_analysis, i + 1) == variable)
            return true;
    }
    return false;
}

int kernel_analysis_trips(const KernelAnalysis *kernel_analysis, int loop, long long *first) {
    const Tree *tree = &kernel_analysis->tree;
    const Syntax *nodes = tree->nodes;
    int start = loop + 1, counter = loop + 2, test = tree_child(tree, loop, 1),
        step = tree_child(tree, loop, 2), body = tree_child(tree, loop, 3);
    if (nodes[loop].kind != SYNTAX_FOR || body < 0 || nodes[start].kind != SYNTAX_DECLARATION ||
        nodes[counter].after != nodes[start].after || nodes[counter].after == counter + 1 ||
        nodes[counter].form != TYPE_KIND_SIGNED || nodes[counter].bytes < 4 ||
        nodes[test].kind != SYNTAX_OPERATOR || !text_starts(nodes[test].name, "<") ||
        text_equal(nodes[test].name, "<<") || nodes[test + 1].declared != counter ||
        !text_equal(nodes[step].name, "++") || nodes[step + 1].declared != counter ||
        is_touched(kernel_analysis, body, counter))
        return 0;
    EACH_WITHIN(i, tree, body)
    if (nodes[i].kind == SYNTAX_BREAK || nodes[i].kind == SYNTAX_CONTINUE ||
        nodes[i].kind == SYNTAX_CASE)
        return 0;
    const Syntax *from = &nodes[counter + 1], *to = &nodes[tree_last_child(tree, test)];
    if (!from->known || !to->known || llabs(from->value) > MOST_TRIPS ||
        llabs(to->value) > MOST_TRIPS || (from->value < 0 && to->form != TYPE_KIND_SIGNED) ||
        kernel_analysis_changes(kernel_analysis, test) ||
        kernel_analysis_changes(kernel_analysis, start))
        return 0;
    *first = from->value;
    return to->value < from->value
               ? 0
               : (int)(to->value - from->value) + text_equal(nodes[test].name, "<=");
}

int kernel_analysis_assignment(const KernelAnalysis *kernel_analysis, int branch) {
    const Syntax *nodes = kernel_analysis->tree.nodes;
    if (branch < 0)
        return -1;
    branch = tree_unwrap(&kernel_analysis->tree, branch);
    return nodes[branch].kind == SYNTAX_ASSIGNMENT && text_equal(nodes[branch].name, "=") ? branch
                                                                                          : -1;
}

// It reads no memory, and neither divides nor calls.
static bool is_safe(const KernelAnalysis *kernel_analysis, int value) {
    EACH_WITHIN(i, &kernel_analysis->tree, value) {
        const Syntax *node = &kernel_analysis->tree.nodes[i];
        if (node->kind == SYNTAX_SUBSCRIPT || node->kind == SYNTAX_DEREFERENCE ||
            node->kind == SYNTAX_CALL || (node->kind == SYNTAX_MEMBER && !is_part(node)) ||
            (node->kind == SYNTAX_OPERATOR && strchr("/%", *node->name) &&
             node->form != TYPE_KIND_FLOAT))
            return false;
    }
    return !kernel_analysis_changes(kernel_analysis, value);
}

bool kernel_analysis_selects(const KernelAnalysis *kernel_analysis, int node) {
    const Tree *tree = &kernel_analysis->tree;
    if (tree->nodes[node].kind != SYNTAX_IF)
        return false;
    int yes = kernel_analysis_assignment(kernel_analysis, tree_child(tree, node, 1)),
        no = kernel_analysis_assignment(kernel_analysis, tree_child(tree, node, 2));
    if (yes < 0 || no < 0)
        return false;
    const Syntax *a = &tree->nodes[yes + 1], *b = &tree->nodes[no + 1];
    return syntax_is_number(a) && a->end - a->start == b->end - b->start &&
           strncmp(kernel_analysis->text.data + a->start, kernel_analysis->text.data + b->start,
                   (size_t)(a->end - a->start)) == 0 &&
           !kernel_analysis_changes(kernel_analysis, node + 1) &&
           !kernel_analysis_changes(kernel_analysis, yes + 1) &&
           is_safe(kernel_analysis, a->after) && is_safe(kernel_analysis, b->after);
}

// The subscript of which this name is the base only gives a value.
static bool is_read(const KernelAnalysis *kernel_analysis, int name) {
    const Syntax *nodes = kernel_analysis->tree.nodes;
    int whole = name - 1;
    if (nodes[name].parent != whole || nodes[whole].kind != SYNTAX_SUBSCRIPT ||
        nodes[whole].form == TYPE_KIND_ARRAY || nodes[whole].form == TYPE_KIND_RECORD)
        return false;
    while (nodes[whole].parent == whole - 1 && is_part(&nodes[whole - 1]))
        whole--;
    return nodes[whole].parent != whole - 1 ||
           (nodes[whole - 1].kind != SYNTAX_ASSIGNMENT && nodes[whole - 1].kind != SYNTAX_ADDRESS);
}

static void study_parameter(const KernelAnalysis *kernel_analysis, Parameter *parameter) {
    const Syntax *nodes = kernel_analysis->tree.nodes, *own = &nodes[parameter->node];
    bool pointer = own->form == TYPE_KIND_POINTER || own->form == TYPE_KIND_ARRAY;
    parameter->kind =
        (char)(pointer ? (strstr(own->full_type, "__local") ? ARGUMENT_LOCAL : ARGUMENT_BUFFER)
               : own->form != TYPE_KIND_OTHER      ? ARGUMENT_VALUE
               : strstr(own->full_type, "image")   ? ARGUMENT_IMAGE
               : strstr(own->full_type, "sampler") ? ARGUMENT_SAMPLER
               : strstr(own->full_type, "half")    ? ARGUMENT_VALUE
                                                   : '\0');
    parameter->assigned = is_touched(kernel_analysis, kernel_analysis->body, parameter->node);
    parameter->read_only = own->form == TYPE_KIND_POINTER;
    EACH_WITHIN(i, &kernel_analysis->tree, kernel_analysis->body) {
        if (nodes[i].kind != SYNTAX_NAME || nodes[i].declared != parameter->node)
            continue;
        parameter->read_only &= is_read(kernel_analysis, i);
        parameter->reads += tree_outer_loop(&kernel_analysis->tree, i) >= 0 ? READS_IN_LOOP : 1;
    }
}

// Clang's extent of a declaration may leave out its qualifiers, so the commas are looked for.
static bool read_parameters(KernelAnalysis *kernel_analysis, Error *error) {
    const char *text = kernel_analysis->text.data,
               *at = strchr(text + kernel_analysis->tree.nodes[kernel_analysis->kernel].at, '(');
    EACH_CHILD(node, &kernel_analysis->tree, kernel_analysis->kernel) {
        if (kernel_analysis->tree.nodes[node].kind != SYNTAX_PARAMETER)
            continue;
        if (kernel_analysis->count == MOST_ARGUMENTS)
            return error_set(error, ERROR_PROJECT, "it has more than %d arguments", MOST_ARGUMENTS);
        kernel_analysis->float_bytes[kernel_analysis->count] =
            kernel_analysis->tree.nodes[node].float_bytes;
        Parameter *parameter = APPEND(kernel_analysis->parameters, kernel_analysis->count);
        at += 1 + strspn(at + 1, " \t\n");
        *parameter = (Parameter){node, (int)(at - text)};
        for (int depth = 0; *at && (depth || (*at != ',' && *at != ')')); at++)
            depth += (*at == '(') - (*at == ')');
        parameter->end = (int)(at - text);
        study_parameter(kernel_analysis, parameter);
        kernel_analysis->editable &= *kernel_analysis->tree.nodes[node].name != '\0';
        if (!parameter->kind)
            return error_set(error, ERROR_PROJECT, "it takes a %.100s",
                             kernel_analysis->tree.nodes[node].type);
    }
    return true;
}

// A variant is a program of its own, and would have its own copy of such a variable.
static bool is_of_program(const Syntax *node) {
    const char *last_star = strrchr(node->full_type, '*');
    return (node->kind == SYNTAX_VARIABLE ||
            (node->kind == SYNTAX_NAME && node->declared < 0 && node->target >= 0)) &&
           strstr(last_star ? last_star : node->full_type, "__global");
}

static bool study_node(KernelAnalysis *kernel_analysis, int function, int index, Error *error) {
    const Syntax *node = &kernel_analysis->tree.nodes[index];
    kernel_analysis->group_bound |= strstr(node->full_type, "__local") != NULL;
    kernel_analysis->synchronises |= strstr(node->full_type, "volatile") != NULL;
    kernel_analysis->editable &= node->kind != SYNTAX_UNSUPPORTED;
    if (is_of_program(node))
        return error_set(error, ERROR_PROJECT, "it uses %.100s, a variable that outlives a launch",
                         node->name);
    if (node->kind != SYNTAX_CALL || node->declared >= 0)
        return true;
    for (const char *const *word = group_words; *word; word++)
        kernel_analysis->group_bound |= strstr(node->name, *word) != NULL;
    kernel_analysis->synchronises |=
        text_among(node->name, synchronisers) || strstr(node->name, "barrier");
    if (text_among(node->name, of_items))
        kernel_analysis->plain_ids &=
            function == kernel_analysis->kernel &&
            kernel_analysis_dimension(kernel_analysis, index, node->name) >= 0;
    return !text_among(node->name, unseen) ||
           error_set(error, ERROR_PROJECT, "it calls %s, whose effect is in no buffer", node->name);
}

// A callee is impure until it has been studied, which also covers recursion.
static bool study_function(KernelAnalysis *kernel_analysis, int function, bool *seen,
                           Error *error) {
    bool sound = true;
    seen[function] = kernel_analysis->impure[function] = true;
    EACH_WITHIN(i, &kernel_analysis->tree, function) {
        int callee = kernel_analysis->tree.nodes[i].kind == SYNTAX_CALL
                         ? kernel_analysis->tree.nodes[i].declared
                         : -1;
        sound =
            sound && study_node(kernel_analysis, function, i, error) &&
            (callee < 0 || seen[callee] || study_function(kernel_analysis, callee, seen, error));
    }
    kernel_analysis->impure[function] = kernel_analysis_writes(kernel_analysis, function);
    return sound;
}

// After the declaration or #pragma before it.
static int find_head(const char *text, int name) {
    int head = name;
    while (head > 0 && !strchr(";}#", text[head - 1]))
        head--;
    head += head > 0 && text[head - 1] == '#' ? (int)strcspn(text + head, "\n") : 0;
    return head + (int)strspn(text + head, " \t\n");
}

bool kernel_analysis_read(const Capture *capture, const Device *device,
                          KernelAnalysis *kernel_analysis, Error *error) {
    *kernel_analysis = (KernelAnalysis){.kernel = -1, .plain_ids = true};
    if (!preprocess_source(capture, device, &kernel_analysis->text, &kernel_analysis->tree, error))
        return false;
    const Tree *tree = &kernel_analysis->tree;
    const char *text = buffer_text(&kernel_analysis->text);
    for (int i = 0; i < tree->count; i = tree->nodes[i].after)
        kernel_analysis->kernel =
            text_equal(tree->nodes[i].name, capture->kernel) ? i : kernel_analysis->kernel;
    if (kernel_analysis->kernel < 0)
        return error_set(error, ERROR_PROJECT, "clang does not find it in its source");

    kernel_analysis->body = tree_last_child(tree, kernel_analysis->kernel);
    kernel_analysis->head = find_head(text, tree->nodes[kernel_analysis->kernel].at);
    json_t *lines = lines_json(text);
    kernel_analysis->editable = lines && !strstr(text, "honecc_") && !strstr(text, "_lane");
    json_decref(lines);
    // It may stand on another declaration of the kernel.
    kernel_analysis->group_bound = strstr(text, "reqd_work_group_size") != NULL;
    kernel_analysis->impure = memory_new((size_t)tree->count, sizeof(bool));
    bool *seen = memory_new((size_t)tree->count, sizeof *seen);
    bool read = study_function(kernel_analysis, kernel_analysis->kernel, seen, error) &&
                read_parameters(kernel_analysis, error);
    free(seen);
    return read;
}

void kernel_analysis_release(KernelAnalysis *kernel_analysis) {
    buffer_release(&kernel_analysis->text);
    tree_release(&kernel_analysis->tree);
    free(kernel_analysis->parameters);
    free(kernel_analysis->impure);
    *kernel_analysis = (KernelAnalysis){0};
}
