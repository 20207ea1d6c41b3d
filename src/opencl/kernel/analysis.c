#include "opencl/kernel/analysis.h"

#include "opencl/kernel/preprocess.h"
#include "util/memory.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TRIPS = 1 << 20, READS_IN_LOOP = 3 };

static const char *const group_queries[] = {"get_local_id", "get_local_size", "get_group_id",
                                            "get_num_groups", NULL};
static const char *const barriers[] = {"barrier", "work_group_barrier", NULL};
static const char *const collective_words[] = {
    "get_local_", "get_enqueued_", "barrier", "sub_group", "work_group", "async_", NULL};
static const char *const synchronisers[] = {"atom*", "mem_fence", "read_mem_fence",
                                            "write_mem_fence", NULL};
static const char *const writers[] = {"vstore*",   "write_*",        "atom*",       "async_*",
                                      "wait_*",    "barrier",        "work_group*", "sub_group*",
                                      "mem_fence", "read_mem_fence", NULL};
static const char *const hidden_effects[] = {"printf", "enqueue_*", "read_pipe", "write_pipe",
                                             NULL};
static const char *const item_queries[] = {"get_global_id", "get_global_size",
                                           "get_global_linear_id", NULL};

const KernelParameter *kernel_analysis_parameter(const KernelAnalysis *analysis, int node) {
    const Syntax *name = &analysis->tree.nodes[node];
    for (int i = 0; name->kind == SYNTAX_NAME && i < analysis->count; i++)
        if (analysis->parameters[i].node == name->declared)
            return &analysis->parameters[i];
    return NULL;
}

// Whether the node lies inside its first child, as opposed to memory that the child points to.
static bool is_subobject(const Syntax *node) {
    return node->kind == SYNTAX_PARENTHESES ||
           ((node->kind == SYNTAX_MEMBER || node->kind == SYNTAX_SUBSCRIPT) &&
            (node[1].type_kind == TYPE_KIND_ARRAY || node[1].type_kind == TYPE_KIND_RECORD ||
             node[1].type_kind == TYPE_KIND_VECTOR));
}

int kernel_analysis_private_variable(const KernelAnalysis *analysis, int lvalue) {
    const Syntax *node = &analysis->tree.nodes[lvalue];
    while (is_subobject(node))
        node++;
    bool shared = node->type_kind != TYPE_KIND_POINTER && strstr(node->full_type, "__local");
    // A parameter that is written as an array is a pointer.
    shared |= node->type_kind == TYPE_KIND_ARRAY && node != &analysis->tree.nodes[lvalue] &&
              node->declared >= 0 && analysis->tree.nodes[node->declared].kind == SYNTAX_PARAMETER;
    return node->kind == SYNTAX_NAME && !shared ? node->declared : -1;
}

static bool call_writes(const KernelAnalysis *analysis, int call) {
    const Syntax *nodes = analysis->tree.nodes;
    if (nodes[call].declared >= 0)
        return analysis->impure[nodes[call].declared];
    bool writes = text_among(nodes[call].name, writers);
    for (int i = tree_child(&analysis->tree, call, 1); i > 0 && i < nodes[call].after;
         i = nodes[i].after)
        writes |=
            (nodes[i].type_kind == TYPE_KIND_POINTER || nodes[i].type_kind == TYPE_KIND_ARRAY) &&
            !text_starts(nodes[call].name, "vload");
    return writes;
}

bool kernel_analysis_writes(const KernelAnalysis *analysis, int node) {
    EACH_WITHIN (i, &analysis->tree, node) {
        SyntaxKind kind = analysis->tree.nodes[i].kind;
        if (kind == SYNTAX_UNSUPPORTED ||
            (kind == SYNTAX_ASSIGNMENT && kernel_analysis_private_variable(analysis, i + 1) < 0) ||
            (kind == SYNTAX_CALL && call_writes(analysis, i)))
            return true;
    }
    return false;
}

bool kernel_analysis_has_effects(const KernelAnalysis *analysis, int node) {
    EACH_WITHIN (i, &analysis->tree, node)
        if (analysis->tree.nodes[i].kind == SYNTAX_ASSIGNMENT)
            return true;
    return kernel_analysis_writes(analysis, node);
}

int kernel_analysis_dimension(const KernelAnalysis *analysis, int node, const char *function) {
    const Syntax *call = &analysis->tree.nodes[node];
    if (call->kind != SYNTAX_CALL || !text_equal(call->name, function))
        return -1;
    const Syntax *argument = &analysis->tree.nodes[tree_last_child(&analysis->tree, node)];
    return argument->known && argument->value >= 0 && argument->value < 3 ? (int)argument->value
                                                                          : -1;
}

static bool may_modify(const KernelAnalysis *analysis, int within, int variable) {
    EACH_WITHIN (i, &analysis->tree, within) {
        SyntaxKind kind = analysis->tree.nodes[i].kind;
        if ((kind == SYNTAX_ASSIGNMENT || kind == SYNTAX_ADDRESS) &&
            kernel_analysis_private_variable(analysis, i + 1) == variable)
            return true;
    }
    return false;
}

// Whether the loop is `for (int i = A; i < B; i++)`, or has `<=`, and its body leaves `i` alone.
static bool is_counting_loop(const KernelAnalysis *analysis, int loop) {
    const Tree *tree = &analysis->tree;
    const Syntax *nodes = tree->nodes;
    int start = loop + 1, counter = loop + 2;
    int test = tree_child(tree, loop, 1);
    int step = tree_child(tree, loop, 2);
    int body = tree_child(tree, loop, 3);
    if (nodes[loop].kind != SYNTAX_FOR || body < 0 || nodes[start].kind != SYNTAX_DECLARATION)
        return false;
    bool declares_counter =
        nodes[counter].after == nodes[start].after && nodes[counter].after != counter + 1 &&
        nodes[counter].type_kind == TYPE_KIND_SIGNED && nodes[counter].bytes >= 4;
    if (!declares_counter)
        return false;
    bool tests_counter = nodes[test].kind == SYNTAX_OPERATOR &&
                         text_starts(nodes[test].name, "<") &&
                         !text_equal(nodes[test].name, "<<") && nodes[test + 1].declared == counter;
    bool increments_counter =
        text_equal(nodes[step].name, "++") && nodes[step + 1].declared == counter;
    return tests_counter && increments_counter && !may_modify(analysis, body, counter);
}

static bool has_jump(const Tree *tree, int body) {
    EACH_WITHIN (i, tree, body) {
        SyntaxKind kind = tree->nodes[i].kind;
        if (kind == SYNTAX_BREAK || kind == SYNTAX_CONTINUE || kind == SYNTAX_CASE)
            return true;
    }
    return false;
}

static bool is_small_constant(const Syntax *node) {
    return node->known && llabs(node->value) <= MOST_TRIPS;
}

int kernel_analysis_trips(const KernelAnalysis *analysis, int loop, long long *first) {
    const Tree *tree = &analysis->tree;
    if (!is_counting_loop(analysis, loop) || has_jump(tree, tree_child(tree, loop, 3)))
        return 0;
    int start = loop + 1, counter = loop + 2, test = tree_child(tree, loop, 1);
    const Syntax *from = &tree->nodes[counter + 1];
    const Syntax *to = &tree->nodes[tree_last_child(tree, test)];
    if (!is_small_constant(from) || !is_small_constant(to))
        return 0;
    if (from->value < 0 && to->type_kind != TYPE_KIND_SIGNED)
        return 0;
    if (kernel_analysis_has_effects(analysis, test) || kernel_analysis_has_effects(analysis, start))
        return 0;
    *first = from->value;
    if (to->value < from->value)
        return 0;
    return (int)(to->value - from->value) + text_equal(tree->nodes[test].name, "<=");
}

int kernel_analysis_assignment(const KernelAnalysis *analysis, int branch) {
    const Syntax *nodes = analysis->tree.nodes;
    if (branch < 0)
        return -1;
    branch = tree_unwrap(&analysis->tree, branch);
    return nodes[branch].kind == SYNTAX_ASSIGNMENT && text_equal(nodes[branch].name, "=") ? branch
                                                                                          : -1;
}

// An expression can be speculated if it has no effects, loads, calls or integer divisions.
static bool can_speculate(const KernelAnalysis *analysis, int value) {
    EACH_WITHIN (i, &analysis->tree, value) {
        const Syntax *node = &analysis->tree.nodes[i];
        if (node->kind == SYNTAX_SUBSCRIPT || node->kind == SYNTAX_DEREFERENCE ||
            node->kind == SYNTAX_CALL || (node->kind == SYNTAX_MEMBER && !is_subobject(node)) ||
            (node->kind == SYNTAX_OPERATOR && strchr("/%", *node->name) &&
             node->type_kind != TYPE_KIND_FLOAT))
            return false;
    }
    return !kernel_analysis_has_effects(analysis, value);
}

bool kernel_analysis_selects(const KernelAnalysis *analysis, int node) {
    const Tree *tree = &analysis->tree;
    if (tree->nodes[node].kind != SYNTAX_IF)
        return false;
    int yes = kernel_analysis_assignment(analysis, tree_child(tree, node, 1)),
        no = kernel_analysis_assignment(analysis, tree_child(tree, node, 2));
    if (yes < 0 || no < 0)
        return false;
    const Syntax *a = &tree->nodes[yes + 1], *b = &tree->nodes[no + 1];
    bool same_place = a->end - a->start == b->end - b->start &&
                      strncmp(analysis->text.data + a->start, analysis->text.data + b->start,
                              (size_t)(a->end - a->start)) == 0;
    if (!syntax_is_number(a) || !same_place)
        return false;
    if (kernel_analysis_has_effects(analysis, node + 1) ||
        kernel_analysis_has_effects(analysis, yes + 1))
        return false;
    return can_speculate(analysis, a->after) && can_speculate(analysis, b->after);
}

// Whether the name is the base of a subscript that only loads a value.
static bool is_read(const KernelAnalysis *analysis, int name) {
    const Syntax *nodes = analysis->tree.nodes;
    int whole = name - 1;
    if (nodes[name].parent != whole || nodes[whole].kind != SYNTAX_SUBSCRIPT ||
        nodes[whole].type_kind == TYPE_KIND_ARRAY || nodes[whole].type_kind == TYPE_KIND_RECORD)
        return false;
    while (nodes[whole].parent == whole - 1 && is_subobject(&nodes[whole - 1]))
        whole--;
    return nodes[whole].parent != whole - 1 ||
           (nodes[whole - 1].kind != SYNTAX_ASSIGNMENT && nodes[whole - 1].kind != SYNTAX_ADDRESS);
}

// Returns 0 for a type that cannot be captured.
static char argument_kind(const Syntax *parameter) {
    if (parameter->type_kind == TYPE_KIND_POINTER || parameter->type_kind == TYPE_KIND_ARRAY)
        return strstr(parameter->full_type, "__local") ? ARGUMENT_LOCAL : ARGUMENT_BUFFER;
    if (parameter->type_kind != TYPE_KIND_OTHER)
        return ARGUMENT_VALUE;
    if (strstr(parameter->full_type, "image"))
        return ARGUMENT_IMAGE;
    if (strstr(parameter->full_type, "sampler"))
        return ARGUMENT_SAMPLER;
    return strstr(parameter->full_type, "half") ? ARGUMENT_VALUE : '\0';
}

static void analyse_parameter(const KernelAnalysis *analysis, KernelParameter *parameter) {
    const Syntax *nodes = analysis->tree.nodes, *own = &nodes[parameter->node];
    parameter->kind = argument_kind(own);
    parameter->assigned = may_modify(analysis, analysis->body, parameter->node);
    parameter->read_only = own->type_kind == TYPE_KIND_POINTER;
    EACH_WITHIN (i, &analysis->tree, analysis->body) {
        if (nodes[i].kind != SYNTAX_NAME || nodes[i].declared != parameter->node)
            continue;
        parameter->read_only &= is_read(analysis, i);
        parameter->reads += tree_outer_loop(&analysis->tree, i) >= 0 ? READS_IN_LOOP : 1;
    }
}

// Clang's extent of a declaration may leave out its qualifiers, so the commas are looked for.
static bool read_parameters(KernelAnalysis *analysis, Error *error) {
    const char *text = analysis->text.data,
               *at = strchr(text + analysis->tree.nodes[analysis->kernel].at, '(');
    EACH_CHILD (node, &analysis->tree, analysis->kernel) {
        if (analysis->tree.nodes[node].kind != SYNTAX_PARAMETER)
            continue;
        if (analysis->count == MOST_ARGUMENTS)
            return error_set(error, ERROR_PROJECT, "it has more than %d arguments", MOST_ARGUMENTS);
        analysis->float_bytes[analysis->count] = analysis->tree.nodes[node].float_bytes;
        KernelParameter *parameter = APPEND(analysis->parameters, analysis->count);
        at += 1 + strspn(at + 1, " \t\n");
        *parameter = (KernelParameter){.node = node, .start = (int)(at - text)};
        for (int depth = 0; *at && (depth || (*at != ',' && *at != ')')); at++)
            depth += (*at == '(') - (*at == ')');
        parameter->end = (int)(at - text);
        analyse_parameter(analysis, parameter);
        if (!*analysis->tree.nodes[node].name)
            analysis->uneditable = "one of its parameters has no name";
        if (!parameter->kind)
            return error_set(error, ERROR_PROJECT, "it takes a %.100s",
                             analysis->tree.nodes[node].type);
    }
    return true;
}

// A variant is a separate program, so it would get its own copy of a program-scope variable.
static bool is_program_scope(const Syntax *node) {
    const char *last_star = strrchr(node->full_type, '*');
    return (node->kind == SYNTAX_VARIABLE ||
            (node->kind == SYNTAX_NAME && node->declared < 0 && node->target >= 0)) &&
           strstr(last_star ? last_star : node->full_type, "__global");
}

// A vendor's own built-in may do anything.
static void note_builtin(KernelUses *uses, const char *name) {
    if (text_among(name, group_queries))
        uses->group_ids = true;
    else if (text_among(name, barriers))
        uses->barriers = uses->local_memory = true;
    else
        for (const char *const *word = collective_words; *word; word++)
            uses->collectives |= strstr(name, *word) != NULL;
    uses->launch_size |= text_among(name, LIST("get_global_size", "get_num_groups"));
    uses->collectives |= text_among(name, LIST("__builtin_amdgcn_*", "__nvvm_*", "__ockl_*"));
    uses->atomics |=
        text_among(name, synchronisers) || (strstr(name, "barrier") && !text_among(name, barriers));
}

static bool analyse_node(KernelAnalysis *analysis, int function, int index, Error *error) {
    const Syntax *node = &analysis->tree.nodes[index];
    analysis->uses.local_memory |= strstr(node->full_type, "__local") != NULL;
    analysis->uses.atomics |= strstr(node->full_type, "volatile") != NULL;
    // Assembly may read the IDs of the hardware.
    analysis->uses.collectives |=
        node->kind == SYNTAX_UNSUPPORTED &&
        text_among(analysis->text.data + node->start, LIST("asm*", "__asm*"));
    if (node->kind == SYNTAX_UNSUPPORTED)
        analysis->uneditable =
            "it has a goto, assembly, a block, or a compound expression or literal";
    if (is_program_scope(node))
        return error_set(error, ERROR_PROJECT, "it uses %.100s, a variable that outlives a launch",
                         node->name);
    if (node->kind != SYNTAX_CALL || node->declared >= 0)
        return true;
    note_builtin(&analysis->uses, node->name);
    if (text_among(node->name, item_queries))
        analysis->plain_ids &= function == analysis->kernel &&
                               kernel_analysis_dimension(analysis, index, node->name) >= 0;
    if (text_among(node->name, hidden_effects))
        return error_set(error, ERROR_PROJECT, "it calls %s, whose effect is in no buffer",
                         node->name);
    return true;
}

// A function counts as impure until it has been analysed, which also covers recursion.
static bool analyse_function(KernelAnalysis *analysis, int function, bool *seen, Error *error) {
    seen[function] = true;
    analysis->impure[function] = true;
    EACH_WITHIN (i, &analysis->tree, function) {
        if (!analyse_node(analysis, function, i, error))
            return false;
        const Syntax *node = &analysis->tree.nodes[i];
        int callee = node->kind == SYNTAX_CALL ? node->declared : -1;
        if (callee >= 0 && !seen[callee] && !analyse_function(analysis, callee, seen, error))
            return false;
    }
    analysis->impure[function] = kernel_analysis_writes(analysis, function);
    return true;
}

// Returns where the declaration of `name` starts: after the previous declaration or #pragma.
static int find_head(const char *text, int name) {
    int head = name;
    while (head > 0 && !strchr(";}#", text[head - 1]))
        head--;
    if (head > 0 && text[head - 1] == '#')
        head += (int)strcspn(text + head, "\n");
    return head + (int)strspn(text + head, " \t\n");
}

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

// A rewrite makes names that start with honecc_, or end in _lane and a number.
static bool has_reserved_name(const char *text) {
    for (const char *at = strstr(text, "_lane"); at; at = strstr(at + 1, "_lane")) {
        const char *number = at + strlen("_lane");
        size_t digits = strspn(number, "0123456789");
        if (digits && !is_in_name(number[digits]))
            return true;
    }
    return strstr(text, "honecc_") != NULL;
}

// The attribute may be on another declaration of the kernel than the one in the tree.
static bool requires_group_size(const char *text, const char *kernel) {
    static const char attribute[] = "reqd_work_group_size";
    for (const char *at = strstr(text, attribute); at; at = strstr(at + 1, attribute)) {
        const char *end = at + strcspn(at, ";{");
        const char *name = strstr(text + find_head(text, (int)(at - text)), kernel);
        for (; name && name < end; name = strstr(name + 1, kernel))
            if ((name == text || !is_in_name(name[-1])) && !is_in_name(name[strlen(kernel)]))
                return true;
    }
    return false;
}

static void forget_findings(KernelAnalysis *analysis) {
    tree_release(&analysis->tree);
    free(analysis->parameters);
    free(analysis->impure);
    *analysis = (KernelAnalysis){.plain = analysis->plain,
                                 .text = analysis->text,
                                 .guards = analysis->guards,
                                 .is_linked = analysis->is_linked,
                                 .is_regrouped = analysis->is_regrouped,
                                 .kernel = -1,
                                 .plain_ids = true};
}

bool kernel_analysis_run(const Capture *capture, KernelAnalysis *analysis, Error *error) {
    forget_findings(analysis);
    if (!preprocess_parse(capture, &analysis->text, &analysis->tree, error))
        return false;
    const Tree *tree = &analysis->tree;
    const char *text = buffer_text(&analysis->text);
    for (int i = 0; i < tree->count; i = tree->nodes[i].after)
        if (text_equal(tree->nodes[i].name, capture->kernel))
            analysis->kernel = i;
    if (analysis->kernel < 0)
        return error_set(error, ERROR_PROJECT, "clang does not find it in its source");

    analysis->body = tree_last_child(tree, analysis->kernel);
    analysis->head = find_head(text, tree->nodes[analysis->kernel].at);
    json_t *lines = lines_json(text);
    if (!lines)
        analysis->uneditable = "it has a string that is not UTF-8";
    else if (has_reserved_name(text))
        analysis->uneditable = "it has a name with honecc_, or with _lane and a number";
    json_decref(lines);
    analysis->uses.collectives = requires_group_size(text, capture->kernel);
    analysis->impure = memory_new((size_t)tree->count, sizeof(bool));
    bool *seen = memory_new((size_t)tree->count, sizeof *seen);
    bool analysed = analyse_function(analysis, analysis->kernel, seen, error);
    free(seen);
    if (!analysed)
        return false;
    KernelUses uses = analysis->uses;
    analysis->group_bound = uses.group_ids || uses.local_memory || uses.collectives;
    analysis->synchronises = uses.barriers || uses.atomics;
    return read_parameters(analysis, error);
}

void kernel_analysis_release(KernelAnalysis *analysis) {
    forget_findings(analysis);
    free(analysis->plain);
    buffer_release(&analysis->text);
    buffer_release(&analysis->guards);
    *analysis = (KernelAnalysis){0};
}
