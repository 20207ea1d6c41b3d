#include "opencl/anatomy.h"

#include "base/memory.h"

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

const Parameter *anatomy_parameter(const Anatomy *anatomy, int node) {
    const Syntax *name = &anatomy->tree.nodes[node];
    for (int i = 0; name->kind == SYNTAX_NAME && i < anatomy->count; i++)
        if (anatomy->parameters[i].node == name->declared)
            return &anatomy->parameters[i];
    return NULL;
}

// Whether the node is a part of its first child, and not something that this points to.
static bool is_part(const Syntax *node) {
    return node->kind == SYNTAX_BRACKETS ||
           ((node->kind == SYNTAX_MEMBER || node->kind == SYNTAX_SUBSCRIPT) &&
            (node[1].form == FORM_ARRAY || node[1].form == FORM_RECORD ||
             node[1].form == FORM_VECTOR));
}

int anatomy_holder(const Anatomy *anatomy, int lvalue) {
    const Syntax *node = &anatomy->tree.nodes[lvalue];
    while (is_part(node))
        node++;
    bool shared = node->form != FORM_POINTER && strstr(node->full_type, "__local");
    // A parameter that is written as an array is a pointer.
    shared |= node->form == FORM_ARRAY && node != &anatomy->tree.nodes[lvalue] &&
              node->declared >= 0 && anatomy->tree.nodes[node->declared].kind == SYNTAX_PARAMETER;
    return node->kind == SYNTAX_NAME && !shared ? node->declared : -1;
}

static bool call_writes(const Anatomy *anatomy, int call) {
    const Syntax *nodes = anatomy->tree.nodes;
    if (nodes[call].declared >= 0)
        return anatomy->impure[nodes[call].declared];
    bool writes = text_among(nodes[call].name, writers);
    for (int i = tree_child(&anatomy->tree, call, 1); i > 0 && i < nodes[call].after;
         i = nodes[i].after)
        writes |= (nodes[i].form == FORM_POINTER || nodes[i].form == FORM_ARRAY) &&
                  !text_starts(nodes[call].name, "vload");
    return writes;
}

bool anatomy_writes(const Anatomy *anatomy, int node) {
    EACH_WITHIN(i, &anatomy->tree, node) {
        SyntaxKind kind = anatomy->tree.nodes[i].kind;
        if (kind == SYNTAX_WILD ||
            (kind == SYNTAX_ASSIGNMENT && anatomy_holder(anatomy, i + 1) < 0) ||
            (kind == SYNTAX_CALL && call_writes(anatomy, i)))
            return true;
    }
    return false;
}

bool anatomy_changes(const Anatomy *anatomy, int node) {
    EACH_WITHIN(i, &anatomy->tree, node)
    if (anatomy->tree.nodes[i].kind == SYNTAX_ASSIGNMENT)
        return true;
    return anatomy_writes(anatomy, node);
}

int anatomy_dimension(const Anatomy *anatomy, int node, const char *function) {
    const Syntax *call = &anatomy->tree.nodes[node];
    if (call->kind != SYNTAX_CALL || !text_equal(call->name, function))
        return -1;
    const Syntax *argument = &anatomy->tree.nodes[tree_last_child(&anatomy->tree, node)];
    return argument->known && argument->value >= 0 && argument->value < 3 ? (int)argument->value
                                                                          : -1;
}

static bool is_touched(const Anatomy *anatomy, int within, int variable) {
    EACH_WITHIN(i, &anatomy->tree, within) {
        SyntaxKind kind = anatomy->tree.nodes[i].kind;
        if ((kind == SYNTAX_ASSIGNMENT || kind == SYNTAX_ADDRESS) &&
            anatomy_holder(anatomy, i + 1) == variable)
            return true;
    }
    return false;
}

int anatomy_trips(const Anatomy *anatomy, int loop, long long *first) {
    const Tree *tree = &anatomy->tree;
    const Syntax *nodes = tree->nodes;
    int start = loop + 1, counter = loop + 2, test = tree_child(tree, loop, 1),
        step = tree_child(tree, loop, 2), body = tree_child(tree, loop, 3);
    if (nodes[loop].kind != SYNTAX_FOR || body < 0 || nodes[start].kind != SYNTAX_DECLARATION ||
        nodes[counter].after != nodes[start].after || nodes[counter].after == counter + 1 ||
        nodes[counter].form != FORM_SIGNED || nodes[counter].bytes < 4 ||
        nodes[test].kind != SYNTAX_OPERATOR || !text_starts(nodes[test].name, "<") ||
        text_equal(nodes[test].name, "<<") || nodes[test + 1].declared != counter ||
        !text_equal(nodes[step].name, "++") || nodes[step + 1].declared != counter ||
        is_touched(anatomy, body, counter))
        return 0;
    EACH_WITHIN(i, tree, body)
    if (nodes[i].kind == SYNTAX_BREAK || nodes[i].kind == SYNTAX_CONTINUE ||
        nodes[i].kind == SYNTAX_CASE)
        return 0;
    const Syntax *from = &nodes[counter + 1], *to = &nodes[tree_last_child(tree, test)];
    if (!from->known || !to->known || llabs(from->value) > MOST_TRIPS ||
        llabs(to->value) > MOST_TRIPS || (from->value < 0 && to->form != FORM_SIGNED) ||
        anatomy_changes(anatomy, test) || anatomy_changes(anatomy, start))
        return 0;
    *first = from->value;
    return to->value < from->value
               ? 0
               : (int)(to->value - from->value) + text_equal(nodes[test].name, "<=");
}

int anatomy_assignment(const Anatomy *anatomy, int branch) {
    const Syntax *nodes = anatomy->tree.nodes;
    if (branch < 0)
        return -1;
    branch = tree_unwrap(&anatomy->tree, branch);
    return nodes[branch].kind == SYNTAX_ASSIGNMENT && text_equal(nodes[branch].name, "=") ? branch
                                                                                          : -1;
}

// It reads no memory, and neither divides nor calls.
static bool is_safe(const Anatomy *anatomy, int value) {
    EACH_WITHIN(i, &anatomy->tree, value) {
        const Syntax *node = &anatomy->tree.nodes[i];
        if (node->kind == SYNTAX_SUBSCRIPT || node->kind == SYNTAX_DEREFERENCE ||
            node->kind == SYNTAX_CALL || (node->kind == SYNTAX_MEMBER && !is_part(node)) ||
            (node->kind == SYNTAX_OPERATOR && strchr("/%", *node->name) &&
             node->form != FORM_FLOAT))
            return false;
    }
    return !anatomy_changes(anatomy, value);
}

bool anatomy_selects(const Anatomy *anatomy, int node) {
    const Tree *tree = &anatomy->tree;
    if (tree->nodes[node].kind != SYNTAX_IF)
        return false;
    int yes = anatomy_assignment(anatomy, tree_child(tree, node, 1)),
        no = anatomy_assignment(anatomy, tree_child(tree, node, 2));
    if (yes < 0 || no < 0)
        return false;
    const Syntax *a = &tree->nodes[yes + 1], *b = &tree->nodes[no + 1];
    return syntax_is_number(a) && a->end - a->start == b->end - b->start &&
           strncmp(anatomy->text.data + a->start, anatomy->text.data + b->start,
                   (size_t)(a->end - a->start)) == 0 &&
           !anatomy_changes(anatomy, node + 1) && !anatomy_changes(anatomy, yes + 1) &&
           is_safe(anatomy, a->after) && is_safe(anatomy, b->after);
}

// The subscript of which this name is the base only gives a value.
static bool is_read(const Anatomy *anatomy, int name) {
    const Syntax *nodes = anatomy->tree.nodes;
    int whole = name - 1;
    if (nodes[name].parent != whole || nodes[whole].kind != SYNTAX_SUBSCRIPT ||
        nodes[whole].form == FORM_ARRAY || nodes[whole].form == FORM_RECORD)
        return false;
    while (nodes[whole].parent == whole - 1 && is_part(&nodes[whole - 1]))
        whole--;
    return nodes[whole].parent != whole - 1 ||
           (nodes[whole - 1].kind != SYNTAX_ASSIGNMENT && nodes[whole - 1].kind != SYNTAX_ADDRESS);
}

static void study_parameter(const Anatomy *anatomy, Parameter *parameter) {
    const Syntax *nodes = anatomy->tree.nodes, *own = &nodes[parameter->node];
    bool pointer = own->form == FORM_POINTER || own->form == FORM_ARRAY;
    parameter->kind =
        (char)(pointer ? (strstr(own->full_type, "__local") ? ARGUMENT_LOCAL : ARGUMENT_BUFFER)
               : own->form != FORM_OTHER           ? ARGUMENT_VALUE
               : strstr(own->full_type, "image")   ? ARGUMENT_IMAGE
               : strstr(own->full_type, "sampler") ? ARGUMENT_SAMPLER
               : strstr(own->full_type, "half")    ? ARGUMENT_VALUE
                                                   : '\0');
    parameter->assigned = is_touched(anatomy, anatomy->body, parameter->node);
    parameter->read_only = own->form == FORM_POINTER;
    EACH_WITHIN(i, &anatomy->tree, anatomy->body) {
        if (nodes[i].kind != SYNTAX_NAME || nodes[i].declared != parameter->node)
            continue;
        parameter->read_only &= is_read(anatomy, i);
        parameter->reads += tree_outer_loop(&anatomy->tree, i) >= 0 ? READS_IN_LOOP : 1;
    }
}

// Clang's extent of a declaration may leave out its qualifiers, so the commas are looked for.
static bool read_parameters(Anatomy *anatomy, Error *error) {
    const char *text = anatomy->text.data,
               *at = strchr(text + anatomy->tree.nodes[anatomy->kernel].at, '(');
    EACH_CHILD(node, &anatomy->tree, anatomy->kernel) {
        if (anatomy->tree.nodes[node].kind != SYNTAX_PARAMETER)
            continue;
        if (anatomy->count == MOST_ARGUMENTS)
            return error_set(error, ERROR_PROJECT, "it has more than %d arguments", MOST_ARGUMENTS);
        anatomy->float_bytes[anatomy->count] = anatomy->tree.nodes[node].float_bytes;
        Parameter *parameter = APPEND(anatomy->parameters, anatomy->count);
        at += 1 + strspn(at + 1, " \t\n");
        *parameter = (Parameter){node, (int)(at - text)};
        for (int depth = 0; *at && (depth || (*at != ',' && *at != ')')); at++)
            depth += (*at == '(') - (*at == ')');
        parameter->end = (int)(at - text);
        study_parameter(anatomy, parameter);
        anatomy->editable &= *anatomy->tree.nodes[node].name != '\0';
        if (!parameter->kind)
            return error_set(error, ERROR_PROJECT, "it takes a %.100s",
                             anatomy->tree.nodes[node].type);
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

static bool study_node(Anatomy *anatomy, int function, int index, Error *error) {
    const Syntax *node = &anatomy->tree.nodes[index];
    anatomy->group_bound |= strstr(node->full_type, "__local") != NULL;
    anatomy->synchronises |= strstr(node->full_type, "volatile") != NULL;
    anatomy->editable &= node->kind != SYNTAX_WILD;
    if (is_of_program(node))
        return error_set(error, ERROR_PROJECT, "it uses %.100s, a variable that outlives a launch",
                         node->name);
    if (node->kind != SYNTAX_CALL || node->declared >= 0)
        return true;
    for (const char *const *word = group_words; *word; word++)
        anatomy->group_bound |= strstr(node->name, *word) != NULL;
    anatomy->synchronises |= text_among(node->name, synchronisers) || strstr(node->name, "barrier");
    if (text_among(node->name, of_items))
        anatomy->plain_ids &=
            function == anatomy->kernel && anatomy_dimension(anatomy, index, node->name) >= 0;
    return !text_among(node->name, unseen) ||
           error_set(error, ERROR_PROJECT, "it calls %s, whose effect is in no buffer", node->name);
}

// A callee is impure until it has been studied, which also covers recursion.
static bool study_function(Anatomy *anatomy, int function, bool *seen, Error *error) {
    bool sound = true;
    seen[function] = anatomy->impure[function] = true;
    EACH_WITHIN(i, &anatomy->tree, function) {
        int callee =
            anatomy->tree.nodes[i].kind == SYNTAX_CALL ? anatomy->tree.nodes[i].declared : -1;
        sound = sound && study_node(anatomy, function, i, error) &&
                (callee < 0 || seen[callee] || study_function(anatomy, callee, seen, error));
    }
    anatomy->impure[function] = anatomy_writes(anatomy, function);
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

bool anatomy_read(const Capture *capture, const Device *device, Anatomy *anatomy, Error *error) {
    *anatomy = (Anatomy){.kernel = -1, .plain_ids = true};
    if (!preprocess_source(capture, device, &anatomy->text, &anatomy->tree, error))
        return false;
    const Tree *tree = &anatomy->tree;
    const char *text = buffer_text(&anatomy->text);
    for (int i = 0; i < tree->count; i = tree->nodes[i].after)
        anatomy->kernel = text_equal(tree->nodes[i].name, capture->kernel) ? i : anatomy->kernel;
    if (anatomy->kernel < 0)
        return error_set(error, ERROR_PROJECT, "clang does not find it in its source");

    anatomy->body = tree_last_child(tree, anatomy->kernel);
    anatomy->head = find_head(text, tree->nodes[anatomy->kernel].at);
    json_t *lines = lines_json(text);
    anatomy->editable = lines && !strstr(text, "honecc_") && !strstr(text, "_lane");
    json_decref(lines);
    // It may stand on another declaration of the kernel.
    anatomy->group_bound = strstr(text, "reqd_work_group_size") != NULL;
    anatomy->impure = memory_new((size_t)tree->count, sizeof(bool));
    bool *seen = memory_new((size_t)tree->count, sizeof *seen);
    bool read =
        study_function(anatomy, anatomy->kernel, seen, error) && read_parameters(anatomy, error);
    free(seen);
    return read;
}

void anatomy_release(Anatomy *anatomy) {
    buffer_release(&anatomy->text);
    tree_release(&anatomy->tree);
    free(anatomy->parameters);
    free(anatomy->impure);
    *anatomy = (Anatomy){0};
}
