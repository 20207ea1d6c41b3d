#include "opencl/space.h"

#include "opencl/kernel/rewrite.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GREATEST_FREE_CONSTANT = 256, WIDEST_BORDER = 2 };
enum {
    MOST_LANES = 64,
    MOST_WRITTEN = 32,
    MOST_UNROLLED = 64,
    MOST_SITES = 16,
    LEAST_STENCIL_READS = 3,
    MOST_PADDING = 64
};
// Places in the launch and in a staged buffer are worked out as ints.
static const size_t most_places = (size_t)1 << 29;

typedef enum {
    MEANS_GROUP,
    MEANS_ITEMS,
    MEANS_CONSTANT,
    MEANS_RESTRICT,
    MEANS_MEMORY,
    MEANS_UNROLL,
    MEANS_SELECT
} MeaningKind;

// What a knob stands for.
struct KnobTarget {
    MeaningKind kind;
    int index; // a dimension, an argument or a node
};

// Takes the name and the value over.
static Knob *offer(KernelSpace *kernel_space, struct KnobTarget meaning, char *name, char *value,
                   double promise) {
    int count = kernel_space->space.count;
    Knob *knob = space_knob(&kernel_space->space, NULL, name);
    if (kernel_space->space.count > count)
        *APPEND(kernel_space->meanings, count) = meaning;
    strings_adopt(&knob->values, value);
    knob->promise = promise;
    knob->group = (int)meaning.kind;
    free(name);
    return knob;
}

static void offer_shapes(KernelSpace *kernel_space, int dimension) {
    const KernelAnalysis *kernel_analysis = kernel_space->kernel_analysis;
    const Range *range = &kernel_space->device_client->capture->range;
    size_t global = range->global[dimension],
           most = kernel_space->device_client->device->largest_sides[dimension];
    for (size_t side = 1;
         side <= most && side <= kernel_space->device_client->largest_group && side <= global;
         side++) {
        bool round = (side & (side - 1)) == 0 || (global % 64 && side % 2 == 0);
        if (global % side == 0 && (round || side == global))
            offer(kernel_space, (struct KnobTarget){MEANS_GROUP, dimension},
                  text_format("group.%c", "xyz"[dimension]), text_format("%zu", side),
                  dimension ? 20 : 30)
                ->usual = "0";
    }
    bool joins = kernel_analysis->editable && kernel_analysis->plain_ids &&
                 !kernel_analysis->synchronises && dimension < 2 && global < most_places;
    for (size_t items = 2; joins && items <= (dimension ? 8 : MOST_LANES); items++)
        if (global % items == 0 && ((items & (items - 1)) == 0 || (global % 8 && items <= 12)))
            offer(kernel_space, (struct KnobTarget){MEANS_ITEMS, dimension},
                  text_format("items.%c", "xy"[dimension]), text_format("%zu", items),
                  dimension ? 30 : 60)
                ->usual = "1";
}

// Whether some buffer that may be written overlaps another, in the launch that was captured.
static bool is_aliased(const KernelSpace *kernel_space) {
    const CapturedArg *held = kernel_space->device_client->capture->arguments;
    for (int i = 0; i < kernel_space->kernel_analysis->count; i++)
        for (int k = 0; k < kernel_space->kernel_analysis->count; k++)
            if (i != k && !kernel_space->kernel_analysis->parameters[i].read_only &&
                captured_args_overlap(&held[i], &held[k]))
                return true;
    return false;
}

static int element_bytes(const KernelAnalysis *kernel_analysis, const Parameter *parameter) {
    EACH_WITHIN(node, &kernel_analysis->tree, kernel_analysis->body)
    if (kernel_analysis_parameter(kernel_analysis, node) == parameter)
        return kernel_analysis->tree.nodes[node - 1].bytes;
    return 0;
}

// A constant goes into the recipe, which must hold none of the application's data, such as a key.
// So it must be small, or a length that the buffers show anyway, give or take a border.
static bool is_shape(const Capture *capture, const char *constant) {
    double value = fabs(strtod(constant, NULL));
    if (value != floor(value) || value > UINT32_MAX)
        return false;
    if (value <= (double)GREATEST_FREE_CONSTANT)
        return true;
    for (int i = 0; i < capture->argument_count; i++)
        for (int border = -WIDEST_BORDER; capture->arguments[i].size && border <= WIDEST_BORDER;
             border++)
            if (capture->arguments[i].size % (size_t)(value + border) == 0)
                return true;
    return false;
}

static void offer_argument(KernelSpace *kernel_space, int index) {
    const KernelAnalysis *kernel_analysis = kernel_space->kernel_analysis;
    const Parameter *parameter = &kernel_analysis->parameters[index];
    const Syntax *node = &kernel_analysis->tree.nodes[parameter->node];
    const Capture *capture = kernel_space->device_client->capture;
    const CapturedArg *held = &capture->arguments[index];
    char *constant =
        parameter->reads && kernel_space->steady[index] ? rewrite_constant(node, held) : NULL;
    if (constant && !is_shape(capture, constant))
        free(constant);
    else if (constant)
        offer(kernel_space, (struct KnobTarget){MEANS_CONSTANT, index},
              text_format("constant.%s", node->name), constant,
              node->form == TYPE_KIND_FLOAT ? 1 : 4);
    if (!parameter->read_only || !parameter->reads || held->memory < 0 ||
        !strstr(node->full_type, "__global") || is_aliased(kernel_space))
        return;
    int bytes = element_bytes(kernel_analysis, parameter);
    if (bytes <= 0)
        return;
    struct KnobTarget meaning = {MEANS_MEMORY, index};
    if (held->size <= kernel_space->device_client->device->constant_memory &&
        held->size <= 64 << 10)
        offer(kernel_space, meaning, text_format("memory.%s", node->name), text_copy("constant"),
              3);
    size_t items = capture->range.global[0] * capture->range.global[1],
           count = held->size / (size_t)bytes;
    bool stencil = !kernel_analysis->group_bound && capture->range.dimensions <= 2 &&
                   parameter->reads >= LEAST_STENCIL_READS && count < most_places &&
                   items < most_places && 2 * count >= items && count <= 2 * items;
    for (int radius = 1; stencil && radius <= 4; radius++)
        offer(kernel_space, meaning, text_format("memory.%s", node->name),
              text_format("local, radius %d", radius), 3);
}

static long long whole_value(const KernelSpace *kernel_space, int index) {
    const Syntax *node = &kernel_space->kernel_analysis->tree
                              .nodes[kernel_space->kernel_analysis->parameters[index].node];
    char *constant =
        node->form == TYPE_KIND_FLOAT
            ? NULL
            : rewrite_constant(node, &kernel_space->device_client->capture->arguments[index]);
    long long value = constant ? strtoll(constant, NULL, 10) : 0;
    free(constant);
    return value;
}

// Its bounds are known to be small, or name no number that is large.
static bool looks_short(const KernelSpace *kernel_space, int loop) {
    const Tree *tree = &kernel_space->kernel_analysis->tree;
    for (int node = loop + 1;
         tree->nodes[loop].kind == SYNTAX_FOR && node < tree_last_child(tree, loop); node++) {
        const Parameter *parameter = kernel_analysis_parameter(kernel_space->kernel_analysis, node);
        if (llabs(parameter
                      ? whole_value(kernel_space,
                                    (int)(parameter - kernel_space->kernel_analysis->parameters))
                      : tree->nodes[node].value) > MOST_UNROLLED)
            return false;
    }
    return tree->nodes[loop].kind == SYNTAX_FOR;
}

static void offer_loop(KernelSpace *kernel_space, int loop, int number) {
    int trips = kernel_analysis_trips(kernel_space->kernel_analysis, loop, &(long long){0});
    const char *const values[] = {looks_short(kernel_space, loop) ? UNROLL_ALL : NULL,
                                  trips && trips <= MOST_WRITTEN ? UNROLL_WRITTEN : NULL,
                                  "4",
                                  "2",
                                  "8",
                                  "1"};
    for (int i = 0; i < COUNT(values); i++)
        if (values[i])
            offer(kernel_space, (struct KnobTarget){MEANS_UNROLL, loop},
                  text_format("loop.%d.unroll", number), text_copy(values[i]), 6);
}

static void offer_edits(KernelSpace *kernel_space) {
    const KernelAnalysis *kernel_analysis = kernel_space->kernel_analysis;
    const Syntax *nodes = kernel_analysis->tree.nodes;
    int loops = 0, branches = 0, buffers = 0;
    for (int i = 0; i < kernel_analysis->count; i++) {
        offer_argument(kernel_space, i);
        buffers += kernel_analysis->parameters[i].kind == ARGUMENT_BUFFER;
    }
    if (buffers > 1 && !kernel_analysis->synchronises && !is_aliased(kernel_space))
        offer(kernel_space, (struct KnobTarget){MEANS_RESTRICT}, text_copy("restrict"),
              text_copy("on"), 4);
    EACH_WITHIN(node, &kernel_analysis->tree, kernel_analysis->body) {
        if (syntax_is_loop(&nodes[node]) && ++loops <= MOST_SITES &&
            nodes[nodes[node].parent].kind != SYNTAX_HINT)
            offer_loop(kernel_space, node, loops);
        if (nodes[node].kind == SYNTAX_IF && ++branches <= MOST_SITES &&
            kernel_analysis_selects(kernel_analysis, node))
            offer(kernel_space, (struct KnobTarget){MEANS_SELECT, node},
                  text_format("if.%d.select", branches), text_copy("on"), 2);
    }
}

// The length of a row: an argument that is about the launch's width, or else that width.
static long guess_pitch(const KernelSpace *kernel_space) {
    const Range *range = &kernel_space->device_client->capture->range;
    long width = (long)range->global[0], best = 0;
    for (int i = 0; i < kernel_space->kernel_analysis->count; i++) {
        long value = (long)whole_value(kernel_space, i);
        if (value > 0 && labs(value - width) <= MOST_PADDING &&
            (!best || labs(value - width) < labs(best - width)))
            best = value;
    }
    return range->dimensions == 1 ? (long)most_places : best ? best : width;
}

static void take_choice(const KernelSpace *kernel_space, Choice choice, Rewrite *rewrite,
                        size_t wanted[3]) {
    struct KnobTarget meaning = kernel_space->meanings[choice.knob];
    const char *value = kernel_space->space.knobs[choice.knob].values.items[choice.value];
    long number = strtol(value + strcspn(value, "0123456789"), NULL, 10);
    if (meaning.kind == MEANS_GROUP) {
        wanted[meaning.index] = (size_t)number;
    } else if (meaning.kind == MEANS_ITEMS) {
        rewrite->items[meaning.index] = (int)number;
    } else if (meaning.kind == MEANS_MEMORY && number) {
        int bytes = element_bytes(kernel_space->kernel_analysis,
                                  &kernel_space->kernel_analysis->parameters[meaning.index]);
        long count = bytes > 0 ? (long)rewrite->capture->arguments[meaning.index].size / bytes : 0;
        rewrite->staging =
            (Staging){meaning.index, (int)number, guess_pitch(kernel_space), count, bytes};
    } else if (meaning.kind == MEANS_CONSTANT || meaning.kind == MEANS_MEMORY) {
        (meaning.kind == MEANS_CONSTANT ? rewrite->fixed : rewrite->in_constant)[meaning.index] =
            true;
    } else if (meaning.kind == MEANS_RESTRICT) {
        rewrite->apart = true;
    } else if (rewrite->marks) {
        rewrite->marks[meaning.index] = value;
    }
}

// A side that is not chosen stays as near to the application's as divides the launch.
static void fit_range(Rewrite *rewrite, const size_t wanted[3]) {
    const Range *own = &rewrite->capture->range;
    bool grouped =
        *own->local || wanted[0] || wanted[1] || wanted[2] || rewrite->staging.parameter >= 0;
    rewrite->range = *own;
    for (int i = 0; i < own->dimensions; i++) {
        size_t items = i < 2 ? (size_t)rewrite->items[i] : 1, global = own->global[i] / items;
        size_t side = wanted[i]     ? wanted[i]
                      : *own->local ? own->local[i] / items
                      : i == 0      ? 32
                      : i == 1      ? 4
                                    : 1;
        while (side > 1 && global % side && !rewrite->kernel_analysis->group_bound)
            side--;
        rewrite->range.global[i] = global;
        rewrite->range.local[i] = !grouped ? 0 : side ? side : 1;
    }
}

// `rewrite` has its marks, or NULL for them.
static void read_point(const KernelSpace *kernel_space, const Point *point, Rewrite *rewrite) {
    size_t wanted[3] = {0};
    *rewrite = (Rewrite){kernel_space->kernel_analysis, kernel_space->device_client->capture,
                         .items = {1, 1}, .marks = rewrite->marks, .staging.parameter = -1};
    for (int i = 0; i < point->count; i++)
        take_choice(kernel_space, point->choices[i], rewrite, wanted);
    fit_range(rewrite, wanted);
}

static bool settle(void *self, Point *point) {
    const KernelSpace *kernel_space = self;
    Rewrite rewrite = {0};
    read_point(kernel_space, point, &rewrite);
    size_t group = 1;
    int lanes = rewrite.items[0] * rewrite.items[1], staged = 0;
    double copies = lanes;
    for (int i = 0; i < rewrite.range.dimensions; i++)
        group *= rewrite.range.local[i];
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const char *value = kernel_space->space.knobs[choice->knob].values.items[choice->value];
        staged += text_starts(value, "local");
        if (text_equal(value, UNROLL_WRITTEN))
            copies *=
                kernel_analysis_trips(kernel_space->kernel_analysis,
                                      kernel_space->meanings[choice->knob].index, &(long long){0});
    }
    size_t tile =
        (size_t)(staging_side(&rewrite, 0) * staging_side(&rewrite, 1) * rewrite.staging.bytes);
    return lanes <= MOST_LANES && copies <= MOST_WRITTEN * MOST_WRITTEN &&
           group <= kernel_space->device_client->largest_group &&
           (!staged || (staged == 1 && lanes == 1 &&
                        tile <= kernel_space->device_client->device->local_memory));
}

static void add_needs(const Rewrite *rewrite, Variant *variant) {
    bool apart = rewrite->apart || rewrite->staging.parameter >= 0;
    for (int i = 0; i < rewrite->kernel_analysis->count; i++)
        apart |= rewrite->in_constant[i];
    for (int i = 0; i < rewrite->kernel_analysis->count; i++) {
        const Parameter *parameter = &rewrite->kernel_analysis->parameters[i];
        const CapturedArg *held = &rewrite->capture->arguments[i];
        if (rewrite->fixed[i])
            strings_adopt(&variant->needs, precondition_bytes(held->value.data, held->value.size));
        else if (rewrite->in_constant[i] || rewrite->staging.parameter == i)
            strings_adopt(&variant->needs, text_format("r%zu", held->size));
        else
            strings_add(&variant->needs, !apart || parameter->kind != ARGUMENT_BUFFER ? ""
                                         : parameter->read_only                       ? "r"
                                                                                      : "w");
    }
}

static void make(void *self, const Point *point, Variant *variant) {
    const KernelSpace *kernel_space = self;
    Rewrite rewrite = {.marks = (const char **)memory_new(
                           (size_t)kernel_space->kernel_analysis->tree.count, sizeof(char *))};
    read_point(kernel_space, point, &rewrite);
    *variant = (Variant){.range = rewrite.range};
    for (int i = 0; !variant->source && i < point->count; i++) {
        if (kernel_space->meanings[point->choices[i].knob].kind == MEANS_GROUP)
            continue;
        variant->source = rewrite_source(&rewrite);
        add_needs(&rewrite, variant);
    }
    free((void *)rewrite.marks);
}

// Sets each knob whose name starts so to the value, or else to the nearest smaller number. `*` is
// its first.
static void choose(const KernelSpace *kernel_space, const char *start, const char *value,
                   Point *point) {
    for (int i = 0; i < kernel_space->space.count; i++) {
        const Strings *values = &kernel_space->space.knobs[i].values;
        int index = *value == '*' ? 0 : strings_find(values, value);
        for (int k = 0; index < 0 && kernel_space->space.knobs[i].usual && k < values->count; k++)
            if (k + 1 == values->count ||
                strtol(values->items[k + 1], NULL, 10) > strtol(value, NULL, 10))
                index = k;
        if (index >= 0 && text_starts(kernel_space->space.knobs[i].name, start))
            point_set(point, i, index);
    }
}

static void add_stock(KernelSpace *kernel_space) {
#define KNOWN "constant=*;restrict=on;"
    static const char *const points[] = {
        KNOWN "items.x=16",
        KNOWN "loop=all",
        KNOWN "loop=all;if=on;items.x=8;group.x=32;group.y=1",
        KNOWN "items.x=16;items.y=4",
        KNOWN "loop=written;if=on;group.x=256;group.y=1;group.z=1",
        KNOWN "items.x=32;group.x=8",
        KNOWN "items.x=4",
        KNOWN "loop=all;group.x=16;group.y=16;memory=constant;memory=local, radius 2",
        "group.x=256;group.y=1;group.z=1",
        "group.x=16;group.y=16",
    };
    for (int i = 0; i < COUNT(points); i++) {
        Strings words = {0};
        Point *point = APPEND(kernel_space->stock, kernel_space->stock_count);
        strings_split(&words, points[i], ";=");
        for (int k = 0; k + 1 < words.count; k += 2)
            choose(kernel_space, words.items[k], words.items[k + 1], point);
        strings_release(&words);
    }
}

static bool read_earlier(KernelSpace *kernel_space) {
    for (int i = 0; kernel_space->earlier && i < kernel_space->earlier->count; i++) {
        const char *decision = kernel_space->earlier->items[i];
        char *name = text_slice(decision, strcspn(decision, "="));
        int knob = decision[strlen(name)] ? space_find(&kernel_space->space, NULL, name) : -1;
        if (knob >= 0)
            point_set(
                &kernel_space->earlier_point, knob,
                strings_find(&kernel_space->space.knobs[knob].values, decision + strlen(name) + 1));
        free(name);
    }
    return kernel_space->earlier && settle(kernel_space, &kernel_space->earlier_point);
}

KernelSetting kernel_space_make(KernelSpace *kernel_space) {
    for (int i = 0; !kernel_space->kernel_analysis->group_bound &&
                    i < kernel_space->device_client->capture->range.dimensions;
         i++)
        offer_shapes(kernel_space, i);
    if (kernel_space->kernel_analysis->editable)
        offer_edits(kernel_space);
    add_stock(kernel_space);
    return (KernelSetting){kernel_space,
                           &kernel_space->space,
                           kernel_space->stock,
                           read_earlier(kernel_space) ? &kernel_space->earlier_point : NULL,
                           kernel_space->stock_count,
                           !kernel_space->kernel_analysis->group_bound,
                           settle,
                           NULL,
                           make};
}

void kernel_space_release(KernelSpace *kernel_space) {
    space_release(&kernel_space->space);
    free(kernel_space->meanings);
    free(kernel_space->stock);
}
