#include "opencl/kernel/rewrite.h"

#include "opencl/kernel/coarsen.h"
#include "opencl/kernel/groups.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A `lane` is the number of one lane, or one of these: all lanes together, or the single work-item
// of a function or of a kernel that is not coarsened.
enum { LANE_ALL = -1, LANE_ALONE = -2 };

typedef enum {
    SPLICE_SUFFIX,
    SPLICE_ID,
    SPLICE_SIZE,
    SPLICE_OPEN,
    SPLICE_CLOSE,
    // For merged groups: the declaration of a local variable, a use of one, and a use of a local
    // argument.
    SPLICE_PARTS,
    SPLICE_OWN_PART,
    SPLICE_OWN_POINTER
} SpliceKind;

// A change within an expression.
typedef struct {
    int start, end;
    SpliceKind kind;
    int dimension;
    size_t stride; // in elements, between the parts of a local argument
} Splice;

typedef struct {
    const Rewrite *rewrite;
    const Tree *tree;
    const char *text;
    Coarsening lanes;
    int lane_count;
    Splice *splices; // in the order of the text
    int splice_count;
    Buffer out;
} KernelWriter;

char *rewrite_constant(const Syntax *parameter, const CapturedArg *argument) {
    union {
        unsigned long long bits;
        float narrow;
        double wide;
    } value = {0};
    int bits = 8 * parameter->bytes;
    if (argument->value.size != (size_t)parameter->bytes || bits > 64 || !bits)
        return NULL;
    memcpy(&value, argument->value.data, argument->value.size);
    if (parameter->type_kind == TYPE_KIND_FLOAT && bits == 32)
        return isnormal(value.narrow) || !value.bits ? text_format("%#.9gf", value.narrow) : NULL;
    if (parameter->type_kind == TYPE_KIND_FLOAT)
        return isnormal(value.wide) || !value.bits ? text_format("%#.17g", value.wide) : NULL;
    if (parameter->type_kind == TYPE_KIND_UNSIGNED)
        return text_format("%lluu", value.bits);
    if (parameter->type_kind != TYPE_KIND_SIGNED || value.bits == 1ULL << 63)
        return NULL;
    long long number = (long long)(value.bits << (64 - bits)) >> (64 - bits);
    return text_format("%lld", number);
}

long staging_side(const Rewrite *rewrite, int dimension) {
    return dimension < rewrite->range.dimensions
               ? (long)rewrite->range.local[dimension] + 2L * rewrite->staging.radius
               : 1;
}

static void add_splice(KernelWriter *writer, Splice splice) {
    *APPEND(writer->splices, writer->splice_count) = splice;
}

static void find_merge_splices(KernelWriter *writer, int index) {
    const KernelAnalysis *analysis = writer->rewrite->kernel_analysis;
    const Syntax *nodes = writer->tree->nodes, *node = &nodes[index];
    const KernelParameter *parameter = kernel_analysis_parameter(analysis, index);
    int after_name = node->at + (int)strlen(node->name);
    Splice splice = {.start = after_name, .end = after_name, .kind = SPLICE_PARTS};
    if (parameter && parameter->kind == ARGUMENT_LOCAL) {
        size_t size = writer->rewrite->capture->arguments[parameter - analysis->parameters].size;
        splice.kind = SPLICE_OWN_POINTER;
        splice.start = node->at;
        splice.stride = size / (size_t)nodes[parameter->node].element_bytes;
    } else if (node->kind == SYNTAX_NAME && node->declared >= 0 &&
               groups_is_local_variable(&nodes[node->declared])) {
        splice.kind = SPLICE_OWN_PART;
    } else if (!groups_is_local_variable(node)) {
        return;
    }
    add_splice(writer, splice);
}

static void find_splices(KernelWriter *writer, int index) {
    const Rewrite *rewrite = writer->rewrite;
    const Syntax *node = &writer->tree->nodes[index];
    int variable = -1;
    if (node->kind == SYNTAX_VARIABLE)
        variable = index;
    else if (node->kind == SYNTAX_NAME)
        variable = node->declared;
    int after_name = node->at + (int)strlen(node->name);
    if (variable >= 0 && writer->lane_count > 1 && writer->lanes.varies[variable])
        add_splice(writer, (Splice){.start = after_name, .end = after_name, .kind = SPLICE_SUFFIX});
    for (SpliceKind kind = SPLICE_ID; kind <= SPLICE_SIZE; kind++) {
        const char *query = kind == SPLICE_ID ? "get_global_id" : "get_global_size";
        int dimension = kernel_analysis_dimension(rewrite->kernel_analysis, index, query);
        bool is_padded = kind == SPLICE_SIZE && rewrite->takes_size;
        if (dimension >= 0 && dimension < 2 && (rewrite->items[dimension] > 1 || is_padded))
            add_splice(writer, (Splice){.start = node->start,
                                        .end = node->end,
                                        .kind = kind,
                                        .dimension = dimension});
    }
    if (rewrite->groups)
        find_merge_splices(writer, index);
    int staged = rewrite->staging.parameter;
    if (staged >= 0 && variable == rewrite->kernel_analysis->parameters[staged].node) {
        int opening = (int)(strchr(writer->text + node->end, '[') - writer->text);
        int closing = node[-1].end - 1;
        add_splice(writer, (Splice){.start = node->start, .end = opening + 1, .kind = SPLICE_OPEN});
        add_splice(writer, (Splice){.start = closing, .end = closing + 1, .kind = SPLICE_CLOSE});
    }
}

static int by_position(const void *one, const void *other) {
    const Splice *a = one, *b = other;
    return a->start != b->start ? a->start - b->start : a->end - b->end;
}

static const char *name_of(const KernelWriter *writer, int parameter) {
    return writer->tree->nodes[writer->rewrite->kernel_analysis->parameters[parameter].node].name;
}

static void write_splice(KernelWriter *writer, const Splice *splice, int lane) {
    const Rewrite *rewrite = writer->rewrite;
    char axis = "xy"[splice->dimension];
    if (splice->kind == SPLICE_SUFFIX && lane >= 0)
        buffer_format(&writer->out, "_lane%d", lane);
    else if (splice->kind == SPLICE_ID && lane >= 0)
        buffer_format(&writer->out, "((size_t)(honecc_%c + %d))", axis,
                      splice->dimension ? lane / rewrite->items[0] : lane % rewrite->items[0]);
    else if (splice->kind == SPLICE_ID)
        buffer_format(&writer->out, "((size_t)honecc_%c)", axis);
    else if (splice->kind == SPLICE_SIZE && rewrite->takes_size)
        buffer_format(&writer->out, "((size_t)honecc_size_%c)", axis);
    else if (splice->kind == SPLICE_SIZE)
        buffer_format(&writer->out, "((size_t)%zu)",
                      rewrite->capture->range.global[splice->dimension]);
    else if (splice->kind == SPLICE_OPEN)
        buffer_format(&writer->out, "honecc_read(%s, honecc_tile, honecc_origin, (",
                      name_of(writer, rewrite->staging.parameter));
    else if (splice->kind == SPLICE_CLOSE)
        buffer_add(&writer->out, "))");
    else if (splice->kind == SPLICE_PARTS)
        buffer_format(&writer->out, "[%d]", rewrite->groups);
    else if (splice->kind == SPLICE_OWN_PART)
        buffer_add(&writer->out, "[honecc_part()]");
    else if (splice->kind == SPLICE_OWN_POINTER)
        buffer_format(&writer->out, "(%.*s + honecc_part() * %zu)", splice->end - splice->start,
                      writer->text + splice->start, splice->stride);
}

static void write_text(KernelWriter *writer, int start, int end, int lane) {
    int from = start;
    for (const Splice *splice = writer->splices; splice < writer->splices + writer->splice_count;
         splice++) {
        if (splice->start < start || splice->end > end || splice->end <= from)
            continue;
        buffer_append(&writer->out, writer->text + start, (size_t)(splice->start - start));
        write_splice(writer, splice, lane);
        start = splice->end;
    }
    buffer_append(&writer->out, writer->text + start, (size_t)(end - start));
}

static void write_node(KernelWriter *writer, int node, int lane) {
    write_text(writer, writer->tree->nodes[node].start, writer->tree->nodes[node].end, lane);
}

// Starts a line with the indentation of the node's line, unless the current line is still blank.
static void new_line(KernelWriter *writer, int node) {
    int line = writer->tree->nodes[node].start;
    const char *last = strrchr(buffer_text(&writer->out), '\n');
    if (last && !last[1 + strspn(last + 1, " \t")])
        return;
    while (line > 0 && writer->text[line - 1] != '\n')
        line--;
    buffer_format(&writer->out, "\n%.*s", (int)strspn(writer->text + line, " \t"),
                  writer->text + line);
}

static void write_statement(KernelWriter *writer, int node, int lane);

static void write_unrolled(KernelWriter *writer, int loop, int lane) {
    const Syntax *counter = &writer->tree->nodes[loop + 2];
    long long first = 0;
    int trips = kernel_analysis_trips(writer->rewrite->kernel_analysis, loop, &first);
    buffer_add(&writer->out, "{");
    for (int i = 0; i < trips; i++) {
        new_line(writer, loop);
        buffer_format(&writer->out, "{ const %s ", counter->type);
        write_text(writer, counter->at, counter->at + (int)strlen(counter->name), lane);
        buffer_format(&writer->out, " = %lld; ", first + i);
        write_statement(writer, tree_last_child(writer->tree, loop), lane);
        buffer_add(&writer->out, " }");
    }
    buffer_add(&writer->out, " }");
}

static void write_select(KernelWriter *writer, int node, int lane) {
    const KernelAnalysis *kernel_analysis = writer->rewrite->kernel_analysis;
    int yes = kernel_analysis_assignment(kernel_analysis, tree_child(writer->tree, node, 1)),
        no = kernel_analysis_assignment(kernel_analysis, tree_child(writer->tree, node, 2));
    buffer_format(&writer->out, "{ const %s honecc_yes = ", writer->tree->nodes[yes + 1].type);
    write_node(writer, tree_last_child(writer->tree, yes), lane);
    buffer_add(&writer->out, ", honecc_no = ");
    write_node(writer, tree_last_child(writer->tree, no), lane);
    buffer_add(&writer->out, "; ");
    write_node(writer, yes + 1, lane);
    buffer_add(&writer->out, " = (");
    write_node(writer, node + 1, lane);
    buffer_add(&writer->out, ") != 0 ? honecc_yes : honecc_no; }");
}

// Returns the end of the launch in x or y.
static const char *end_of(const KernelWriter *writer, int dimension) {
    static const char *const ends[2][2] = {
        {"honecc_size_x", "honecc_size_y"},
        {"(int)get_global_offset(0) + honecc_size_x", "(int)get_global_offset(1) + honecc_size_y"}};
    return ends[writer->rewrite->takes_offset][dimension];
}

// honecc_x and honecc_y are the global IDs of the first lane.
static void write_first_id(KernelWriter *writer, int dimension) {
    buffer_format(&writer->out, "\n    const int honecc_%c = ", "xy"[dimension]);
    if (writer->rewrite->takes_offset)
        buffer_format(
            &writer->out,
            "(int)get_global_offset(%d) + (int)(get_global_id(%d) - get_global_offset(%d))",
            dimension, dimension, dimension);
    else
        buffer_format(&writer->out, "(int)get_global_id(%d)", dimension);
    buffer_format(&writer->out, " * %d;", writer->rewrite->items[dimension]);
}

static void write_one_by_one(KernelWriter *writer) {
    const Rewrite *rewrite = writer->rewrite;
    int across = rewrite->items[0];
    buffer_format(&writer->out, "for (int honecc_i = 0; honecc_i < %d; honecc_i++) ",
                  writer->lane_count);
    if (rewrite->takes_size)
        buffer_format(&writer->out,
                      "if (honecc_x + honecc_i %% %d < %s && honecc_y + honecc_i / %d < %s) ",
                      across, end_of(writer, 0), across, end_of(writer, 1));
    buffer_add(&writer->out, "honecc_item(");
    for (int i = 0; i < rewrite->kernel_analysis->count; i++)
        buffer_format(&writer->out, "%s, ", name_of(writer, i));
    buffer_format(&writer->out, "honecc_x + honecc_i %% %d, honecc_y + honecc_i / %d%s);", across,
                  across, rewrite->takes_size ? ", honecc_size_x, honecc_size_y" : "");
}

// The work-items at the launch's edge have fewer lanes, or none.
static void write_remainder(KernelWriter *writer) {
    const int *items = writer->rewrite->items;
    buffer_format(&writer->out, "\n    if (honecc_x + %d > %s || honecc_y + %d > %s) { ", items[0],
                  end_of(writer, 0), items[1], end_of(writer, 1));
    if (writer->lane_count > 1)
        write_one_by_one(writer);
    buffer_add(&writer->out, " return; }");
}

static const char *size_parameters(const KernelWriter *writer) {
    return writer->rewrite->takes_size ? ", int honecc_size_x, int honecc_size_y" : "";
}

static void write_guard(KernelWriter *writer, int node, bool expected) {
    buffer_add(&writer->out, "if (");
    for (int lane = 0; lane < writer->lane_count; lane++) {
        buffer_format(&writer->out, "%s%s(", lane ? " || " : "", expected ? "!" : "");
        write_node(writer, node + 1, lane);
        buffer_add(&writer->out, ")");
    }
    buffer_add(&writer->out, ") { ");
    write_one_by_one(writer);
    buffer_add(&writer->out, " return; }");
    if (expected) {
        new_line(writer, node);
        write_statement(writer, tree_child(writer->tree, node, 1), LANE_ALL);
    }
}

static void write_for_lanes(KernelWriter *writer, int node) {
    LaneStep step = writer->lanes.steps[node];
    bool braced = writer->tree->nodes[writer->tree->nodes[node].parent].kind != SYNTAX_BLOCK;
    buffer_add(&writer->out, braced ? "{ " : "");
    for (int lane = 0; step == STEP_EACH && lane < writer->lane_count; lane++) {
        new_line(writer, node);
        write_statement(writer, node, lane);
    }
    if (step != STEP_EACH)
        write_guard(writer, node, step == STEP_EXPECT_TRUE);
    buffer_add(&writer->out, braced ? " }" : "");
}

// Writes the node from `start`, which lies before any of the node's statements.
static void write_rest(KernelWriter *writer, int node, int start, int lane) {
    const Syntax *nodes = writer->tree->nodes;
    EACH_CHILD (child, writer->tree, node) {
        if (!nodes[child].statement)
            continue;
        write_text(writer, start, nodes[child].start, lane);
        write_statement(writer, child, lane);
        start = nodes[child].end;
    }
    write_text(writer, start, nodes[node].end, lane);
}

static void write_statement(KernelWriter *writer, int node, int lane) {
    const Syntax *own = &writer->tree->nodes[node];
    const char *mark = writer->rewrite->marks[node];
    if (lane == LANE_ALL && writer->lanes.steps[node] != STEP_SHARED) {
        write_for_lanes(writer, node);
    } else if (text_equal(mark, UNROLL_WRITTEN)) {
        write_unrolled(writer, node, lane);
    } else if (mark && own->kind == SYNTAX_IF && lane != LANE_ALL) {
        write_select(writer, node, lane);
    } else {
        if (own->kind == SYNTAX_HINT || (mark && syntax_is_loop(own)))
            new_line(writer, node);
        if (mark && syntax_is_loop(own)) {
            buffer_add(&writer->out, "#pragma unroll");
            if (!text_equal(mark, UNROLL_ALL))
                buffer_format(&writer->out, " %s", mark);
            new_line(writer, node);
        }
        write_rest(writer, node, own->start, lane);
    }
}

static void write_parameter(KernelWriter *writer, int index) {
    const Rewrite *rewrite = writer->rewrite;
    const KernelParameter *parameter = &rewrite->kernel_analysis->parameters[index];
    const Syntax *node = &writer->tree->nodes[parameter->node];
    char *before =
        text_slice(writer->text + parameter->start, (size_t)(node->at - parameter->start));
    const char *space = rewrite->in_constant[index] ? strstr(before, "global") : NULL;
    if (space)
        buffer_format(&writer->out, "%.*sconstant%s", (int)(space - before), before,
                      space + strlen("global"));
    else
        buffer_add(&writer->out, before);
    if (rewrite->apart && node->type_kind == TYPE_KIND_POINTER &&
        !strstr(node->full_type, "restrict"))
        buffer_add(&writer->out,
                   text_ends(before, "*") || text_ends(before, " ") ? "restrict " : " restrict ");
    buffer_format(&writer->out, "%s%.*s", rewrite->fixed[index] ? "honecc_given_" : "",
                  parameter->end - node->at, writer->text + node->at);
    free(before);
}

static void write_constants(KernelWriter *writer) {
    const Rewrite *rewrite = writer->rewrite;
    for (int i = 0; i < rewrite->kernel_analysis->count; i++) {
        const KernelParameter *parameter = &rewrite->kernel_analysis->parameters[i];
        const Syntax *node = &writer->tree->nodes[parameter->node];
        if (!rewrite->fixed[i])
            continue;
        if (rewrite->defers_values)
            buffer_format(&writer->out,
                          "\n#ifndef " VALUE_MACRO "\n#define " VALUE_MACRO
                          " honecc_given_%s\n#endif",
                          i, i, node->name);
        char *value = rewrite->defers_values
                          ? text_format("(%s)" VALUE_MACRO, node->type, i)
                          : rewrite_constant(node, &rewrite->capture->arguments[i]);
        if (value)
            buffer_format(&writer->out, "\n    %s%s %s = %s;", parameter->assigned ? "" : "const ",
                          node->type, node->name, value);
        free(value);
    }
}

static void write_item_function(KernelWriter *writer) {
    const KernelAnalysis *kernel_analysis = writer->rewrite->kernel_analysis;
    buffer_add(&writer->out, "void honecc_item(");
    for (int i = 0; i < kernel_analysis->count; i++) {
        write_parameter(writer, i);
        buffer_add(&writer->out, ", ");
    }
    buffer_format(&writer->out, "int honecc_x, int honecc_y%s) {", size_parameters(writer));
    write_constants(writer);
    write_rest(writer, kernel_analysis->body, writer->tree->nodes[kernel_analysis->body].start + 1,
               LANE_ALONE);
    buffer_add(&writer->out, "\n");
}

static const char *staged_type(const KernelWriter *writer) {
    const KernelAnalysis *kernel_analysis = writer->rewrite->kernel_analysis;
    int name = kernel_analysis->body;
    while (kernel_analysis_parameter(kernel_analysis, name) !=
           &kernel_analysis->parameters[writer->rewrite->staging.parameter])
        name++;
    return writer->tree->nodes[name - 1].type;
}

static void write_reader(KernelWriter *writer) {
    const char *type = staged_type(writer);
    long pitch = writer->rewrite->staging.pitch, width = staging_side(writer->rewrite, 0);
    buffer_format(&writer->out,
                  "%s honecc_read(__global const %s *honecc_all, __local const %s *honecc_tile, "
                  "int honecc_origin, int honecc_at) {\n"
                  "    const uint honecc_row = (uint)(honecc_at - honecc_origin) / %ld, "
                  "honecc_column = (uint)(honecc_at - honecc_origin) %% %ld;\n"
                  "    if (honecc_row < %ld && honecc_column < %ld)\n"
                  "        return honecc_tile[honecc_row * %ld + honecc_column];\n"
                  "    return honecc_all[honecc_at];\n}\n",
                  type, type, type, pitch, pitch, staging_side(writer->rewrite, 1), width, width);
}

static void write_tile(KernelWriter *writer) {
    const Rewrite *rewrite = writer->rewrite;
    const Staging *staging = &rewrite->staging;
    long width = staging_side(rewrite, 0), height = staging_side(rewrite, 1),
         across = (long)rewrite->range.local[0];
    long down = height > 1 ? (long)rewrite->range.local[1] : 1;
    buffer_format(
        &writer->out,
        "\n    __local %s honecc_tile[%ld];\n"
        "    const int honecc_origin = ((int)get_group_id(1) * %ld - %d) * %ld + "
        "(int)get_group_id(0) * %ld - %d;\n"
        "    for (int honecc_i = get_local_id(1) * %ld + get_local_id(0); honecc_i < %ld; honecc_i "
        "+= %ld) {\n"
        "        const int honecc_at = honecc_origin + honecc_i / %ld * %ld + honecc_i %% %ld;\n"
        "        if (honecc_at >= 0 && honecc_at < %ld)\n"
        "            honecc_tile[honecc_i] = %s[honecc_at];\n    }\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);",
        staged_type(writer), width * height, down, height > 1 ? staging->radius : 0, staging->pitch,
        across, staging->radius, across, width * height, across * down, width, staging->pitch,
        width, staging->count, name_of(writer, staging->parameter));
}

static void write_kernel(KernelWriter *writer) {
    const Rewrite *rewrite = writer->rewrite;
    const KernelAnalysis *kernel_analysis = rewrite->kernel_analysis;
    const Syntax *body = &writer->tree->nodes[kernel_analysis->body];
    int start = kernel_analysis->head;
    for (int i = 0; i < kernel_analysis->count; i++) {
        write_text(writer, start, kernel_analysis->parameters[i].start, LANE_ALONE);
        write_parameter(writer, i);
        start = kernel_analysis->parameters[i].end;
    }
    buffer_add(&writer->out, size_parameters(writer));
    write_text(writer, start, body->start + 1, LANE_ALONE);
    write_constants(writer);
    if (rewrite->staging.parameter >= 0)
        write_tile(writer);
    for (int i = 0; i < 2 && (writer->lane_count > 1 || rewrite->takes_size); i++)
        write_first_id(writer, i);
    if (writer->lane_count > 1 && !writer->lanes.joined) {
        buffer_add(&writer->out, "\n    ");
        write_one_by_one(writer);
        buffer_add(&writer->out, "\n}");
    } else {
        if (rewrite->takes_size)
            write_remainder(writer);
        write_rest(writer, kernel_analysis->body, body->start + 1,
                   writer->lane_count > 1 ? LANE_ALL : LANE_ALONE);
    }
}

char *rewrite_source(const Rewrite *rewrite) {
    const KernelAnalysis *kernel_analysis = rewrite->kernel_analysis;
    KernelWriter writer = {.rewrite = rewrite,
                           .tree = &kernel_analysis->tree,
                           .text = kernel_analysis->text.data,
                           .lane_count = rewrite->items[0] * rewrite->items[1]};
    coarsening_find(kernel_analysis, rewrite->items, &writer.lanes);
    EACH_WITHIN (node, writer.tree, kernel_analysis->body)
        find_splices(&writer, node);
    if (writer.splice_count)
        qsort(writer.splices, (size_t)writer.splice_count, sizeof(Splice), by_position);

    if (rewrite->groups)
        groups_write_queries(rewrite->capture->range.local[0], rewrite->groups, &writer.out);
    buffer_append(&writer.out, writer.text, (size_t)kernel_analysis->head);
    if (rewrite->staging.parameter >= 0)
        write_reader(&writer);
    if (writer.lane_count > 1 &&
        (writer.lanes.guarded || !writer.lanes.joined || rewrite->takes_size))
        write_item_function(&writer);
    write_kernel(&writer);
    buffer_add(&writer.out, writer.text + kernel_analysis->tree.nodes[kernel_analysis->body].end);
    free(writer.splices);
    coarsening_release(&writer.lanes);
    return buffer_take(&writer.out);
}
