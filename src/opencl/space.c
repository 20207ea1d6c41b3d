#include "opencl/space.h"

#include "opencl/kernel/groups.h"
#include "opencl/kernel/rewrite.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// See is_shape.
enum { GREATEST_FREE_CONSTANT = 256, WIDEST_BORDER = 2 };
enum {
    MOST_WRITTEN = 32,
    MOST_UNROLLED = 64,
    MOST_SITES = 16,
    LEAST_STENCIL_READS = 3,
    MOST_PADDING = 64,
    SURE_PRESETS = 8
};

typedef enum {
    TARGET_GROUP,
    TARGET_ITEMS,
    TARGET_CONSTANT,
    TARGET_RESTRICT,
    TARGET_MEMORY,
    TARGET_UNROLL,
    TARGET_SELECT,
    TARGET_MERGE
} KernelKnobKind;

// What a knob stands for.
struct KernelKnob {
    KernelKnobKind kind;
    int index; // a dimension, an argument or a node
};

// Adds a value to the knob of this name, which may be new. Takes ownership of the name and the
// value.
static Knob *add_value(KernelSpace *kernel, struct KernelKnob target, char *name, char *value,
                       double priority) {
    int count = kernel->space.count;
    Knob *knob = space_knob(&kernel->space, NULL, name);
    if (kernel->space.count > count)
        *APPEND(kernel->targets, count) = target;
    strings_adopt(&knob->values, value);
    knob->priority = priority;
    knob->group = (int)target.kind;
    free(name);
    return knob;
}

static bool is_power_of_two(size_t number) {
    return (number & (number - 1)) == 0;
}

// Whether a variant can skip the items beyond the launch, so that its groups and lanes need not
// divide that.
static bool can_pad(const KernelAnalysis *analysis, const Range *range) {
    return !analysis->uneditable && analysis->plain_ids && !analysis->synchronises &&
           !analysis->group_bound && range->global[0] < LONGEST_SIDE &&
           range->global[1] < LONGEST_SIDE;
}

static void add_group_knob(KernelSpace *kernel, int dimension) {
    const DeviceClient *client = kernel->client;
    size_t global = client->capture->range.global[dimension];
    size_t most = client->device->largest_sides[dimension];
    struct KernelKnob target = {.kind = TARGET_GROUP, .index = dimension};
    bool pads = dimension < 2 && can_pad(kernel->analysis, &client->capture->range);
    for (size_t side = 1; side <= most && side <= client->largest_group && side <= global; side++) {
        bool round = is_power_of_two(side) || (!pads && global % 64 && side % 2 == 0);
        if ((!pads && global % side != 0) || (!round && side != global))
            continue;
        Knob *knob = add_value(kernel, target, text_format("group.%c", "xyz"[dimension]),
                               text_format("%zu", side), dimension ? 20 : 30);
        knob->usual = "0";
    }
}

static void add_coarsening_knob(KernelSpace *kernel, int dimension) {
    const Range *range = &kernel->client->capture->range;
    if (dimension >= 2 || !can_pad(kernel->analysis, range))
        return;
    struct KernelKnob target = {.kind = TARGET_ITEMS, .index = dimension};
    size_t most = dimension ? MOST_LANES / 4 : MOST_LANES;
    for (size_t items = 2; items <= most && items <= range->global[dimension]; items *= 2) {
        Knob *knob = add_value(kernel, target, text_format("items.%c", "xy"[dimension]),
                               text_format("%zu", items), dimension ? 30 : 60);
        knob->usual = "1";
    }
}

static void add_merge_knob(KernelSpace *kernel) {
    const DeviceClient *client = kernel->client;
    const Range *range = &client->capture->range;
    size_t local_bytes = 0, group = 1;
    for (int i = 0; i < range->dimensions; i++)
        group *= range->local[i];
    for (int i = 0; i < kernel->analysis->count; i++)
        if (kernel->analysis->parameters[i].kind == ARGUMENT_LOCAL)
            local_bytes += client->capture->arguments[i].size;
    for (int i = 0; i < kernel->analysis->tree.count; i++)
        if (groups_is_local_variable(&kernel->analysis->tree.nodes[i]))
            local_bytes += (size_t)kernel->analysis->tree.nodes[i].bytes;
    for (size_t count = 2; count <= MOST_MERGED_GROUPS; count *= 2) {
        if (range->global[0] % (count * range->local[0]) || count * group > client->largest_group ||
            count * range->local[0] > client->device->largest_sides[0] ||
            count * local_bytes > client->device->local_memory)
            return;
        Knob *knob = add_value(kernel, (struct KernelKnob){.kind = TARGET_MERGE},
                               text_copy("merge"), text_format("%zu", count), 30);
        knob->usual = "1";
    }
}

// Whether some buffer that may be written overlaps another, in the launch that was captured.
static bool is_aliased(const KernelSpace *kernel) {
    const CapturedArg *arguments = kernel->client->capture->arguments;
    for (int i = 0; i < kernel->analysis->count; i++)
        for (int k = 0; k < kernel->analysis->count; k++)
            if (i != k && !kernel->analysis->parameters[i].read_only &&
                captured_args_overlap(&arguments[i], &arguments[k]))
                return true;
    return false;
}

static int element_bytes(const KernelAnalysis *analysis, const KernelParameter *parameter) {
    EACH_WITHIN (node, &analysis->tree, analysis->body)
        if (kernel_analysis_parameter(analysis, node) == parameter)
            return analysis->tree.nodes[node - 1].bytes;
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

static void add_constant_knob(KernelSpace *kernel, int index) {
    const KernelParameter *parameter = &kernel->analysis->parameters[index];
    const Syntax *node = &kernel->analysis->tree.nodes[parameter->node];
    const Capture *capture = kernel->client->capture;
    if (!parameter->reads || !kernel->steady[index])
        return;
    char *constant = rewrite_constant(node, &capture->arguments[index]);
    if (!constant || !is_shape(capture, constant)) {
        free(constant);
        return;
    }
    add_value(kernel, (struct KernelKnob){.kind = TARGET_CONSTANT, .index = index},
              text_format("constant.%s", node->name), constant,
              node->type_kind == TYPE_KIND_FLOAT ? 1 : 4);
}

// A buffer that is only read may move to constant memory, or be staged in local memory.
static void add_memory_knob(KernelSpace *kernel, int index) {
    const KernelAnalysis *analysis = kernel->analysis;
    const KernelParameter *parameter = &analysis->parameters[index];
    const Syntax *node = &analysis->tree.nodes[parameter->node];
    const Capture *capture = kernel->client->capture;
    const CapturedArg *argument = &capture->arguments[index];
    if (!parameter->read_only || !parameter->reads || argument->memory < 0 ||
        !strstr(node->full_type, "__global") || is_aliased(kernel))
        return;
    int bytes = element_bytes(analysis, parameter);
    if (bytes <= 0)
        return;
    struct KernelKnob target = {.kind = TARGET_MEMORY, .index = index};
    if (argument->size <= kernel->client->device->constant_memory && argument->size <= 64 << 10)
        add_value(kernel, target, text_format("memory.%s", node->name), text_copy("constant"), 3);
    size_t items = capture->range.global[0] * capture->range.global[1];
    size_t count = argument->size / (size_t)bytes;
    bool stencil = !analysis->group_bound && capture->range.dimensions <= 2 &&
                   parameter->reads >= LEAST_STENCIL_READS && count < LONGEST_SIDE &&
                   items < LONGEST_SIDE && 2 * count >= items && count <= 2 * items;
    if (!stencil)
        return;
    for (int radius = 1; radius <= 4; radius++)
        add_value(kernel, target, text_format("memory.%s", node->name),
                  text_format("local, radius %d", radius), 3);
}

// Returns the captured value of an integer argument, and 0 for any other.
static long long integer_argument(const KernelSpace *kernel, int index) {
    const KernelAnalysis *analysis = kernel->analysis;
    const Syntax *node = &analysis->tree.nodes[analysis->parameters[index].node];
    if (node->type_kind == TYPE_KIND_FLOAT)
        return 0;
    char *constant = rewrite_constant(node, &kernel->client->capture->arguments[index]);
    long long value = constant ? strtoll(constant, NULL, 10) : 0;
    free(constant);
    return value;
}

// Whether this is a `for` loop whose head names no large constant or argument.
static bool looks_short(const KernelSpace *kernel, int loop) {
    const KernelAnalysis *analysis = kernel->analysis;
    const Tree *tree = &analysis->tree;
    if (tree->nodes[loop].kind != SYNTAX_FOR)
        return false;
    for (int node = loop + 1; node < tree_last_child(tree, loop); node++) {
        const KernelParameter *parameter = kernel_analysis_parameter(analysis, node);
        long long value = tree->nodes[node].value;
        if (parameter)
            value = integer_argument(kernel, (int)(parameter - analysis->parameters));
        if (llabs(value) > MOST_UNROLLED)
            return false;
    }
    return true;
}

static void add_unroll_knob(KernelSpace *kernel, int loop, int number) {
    int trips = kernel_analysis_trips(kernel->analysis, loop, &(long long){0});
    const char *const values[] = {looks_short(kernel, loop) ? UNROLL_ALL : NULL,
                                  trips && trips <= MOST_WRITTEN ? UNROLL_WRITTEN : NULL,
                                  "4",
                                  "2",
                                  "8",
                                  "1"};
    for (int i = 0; i < COUNT(values); i++)
        if (values[i])
            add_value(kernel, (struct KernelKnob){.kind = TARGET_UNROLL, .index = loop},
                      text_format("loop.%d.unroll", number), text_copy(values[i]), 6);
}

static void add_source_knobs(KernelSpace *kernel) {
    const KernelAnalysis *analysis = kernel->analysis;
    const Syntax *nodes = analysis->tree.nodes;
    int loops = 0, branches = 0, buffers = 0;
    for (int i = 0; i < analysis->count; i++) {
        add_constant_knob(kernel, i);
        add_memory_knob(kernel, i);
        buffers += analysis->parameters[i].kind == ARGUMENT_BUFFER;
    }
    if (buffers > 1 && !analysis->synchronises && !is_aliased(kernel))
        add_value(kernel, (struct KernelKnob){.kind = TARGET_RESTRICT}, text_copy("restrict"),
                  text_copy("on"), 4);
    EACH_WITHIN (node, &analysis->tree, analysis->body) {
        if (syntax_is_loop(&nodes[node])) {
            loops++;
            if (loops <= MOST_SITES && nodes[nodes[node].parent].kind != SYNTAX_HINT)
                add_unroll_knob(kernel, node, loops);
        }
        if (nodes[node].kind == SYNTAX_IF) {
            branches++;
            if (branches <= MOST_SITES && kernel_analysis_selects(analysis, node))
                add_value(kernel, (struct KernelKnob){.kind = TARGET_SELECT, .index = node},
                          text_format("if.%d.select", branches), text_copy("on"), 2);
        }
    }
}

// Guesses the length of a row: an argument that is about the launch's width, or else that width.
static long guess_pitch(const KernelSpace *kernel) {
    const Range *range = &kernel->client->capture->range;
    if (range->dimensions == 1)
        return (long)LONGEST_SIDE;
    long width = (long)range->global[0], best = 0;
    for (int i = 0; i < kernel->analysis->count; i++) {
        long value = (long)integer_argument(kernel, i);
        if (value > 0 && labs(value - width) <= MOST_PADDING &&
            (!best || labs(value - width) < labs(best - width)))
            best = value;
    }
    return best ? best : width;
}

static Staging staging_for(const KernelSpace *kernel, int index, int radius) {
    int bytes = element_bytes(kernel->analysis, &kernel->analysis->parameters[index]);
    long size = (long)kernel->client->capture->arguments[index].size;
    return (Staging){.parameter = index,
                     .radius = radius,
                     .pitch = guess_pitch(kernel),
                     .count = bytes > 0 ? size / bytes : 0,
                     .bytes = bytes};
}

// `wanted` receives the sides of the group.
static void take_choice(const KernelSpace *kernel, Choice choice, Rewrite *rewrite,
                        size_t wanted[3]) {
    struct KernelKnob target = kernel->targets[choice.knob];
    const char *value = kernel->space.knobs[choice.knob].values.items[choice.value];
    long number = strtol(value + strcspn(value, "0123456789"), NULL, 10);
    switch (target.kind) {
    case TARGET_GROUP:
        wanted[target.index] = (size_t)number;
        break;
    case TARGET_ITEMS:
        rewrite->items[target.index] = (int)number;
        break;
    case TARGET_MERGE:
        rewrite->groups = (int)number;
        break;
    case TARGET_CONSTANT:
        rewrite->fixed[target.index] = true;
        break;
    case TARGET_RESTRICT:
        rewrite->apart = true;
        break;
    case TARGET_MEMORY:
        if (number)
            rewrite->staging = staging_for(kernel, target.index, (int)number);
        else
            rewrite->in_constant[target.index] = true;
        break;
    case TARGET_UNROLL:
    case TARGET_SELECT:
        if (rewrite->marks)
            rewrite->marks[target.index] = value;
        break;
    }
}

// A side that is not chosen stays as near to the application's as it can. A variant names its
// groups where it may, since a driver that chooses them may have to compile it again at its launch.
static void fit_range(Rewrite *rewrite, const size_t wanted[3]) {
    static const size_t default_sides[3] = {32, 4, 1};
    const Range *own = &rewrite->capture->range;
    rewrite->range = *own;
    if (rewrite->groups)
        rewrite->range.local[0] *= (size_t)rewrite->groups;
    if (rewrite->kernel_analysis->group_bound)
        return;
    bool pads = can_pad(rewrite->kernel_analysis, own) && rewrite->staging.parameter < 0;
    for (int i = 0; i < own->dimensions; i++) {
        size_t items = i < 2 ? (size_t)rewrite->items[i] : 1;
        size_t global = (own->global[i] + items - 1) / items, side = wanted[i];
        if (!side)
            side = *own->local ? own->local[i] / items : default_sides[i];
        side = MAX(1, MIN(side, global));
        while (global % side && (!pads || i == 2))
            side--;
        rewrite->range.global[i] = (global + side - 1) / side * side;
        rewrite->range.local[i] = side;
        rewrite->takes_size |= rewrite->range.global[i] * items != own->global[i];
    }
}

// `marks` has room for every node, or is NULL if no source is to be written.
static Rewrite rewrite_at(const KernelSpace *kernel, const Point *point, const char **marks) {
    size_t wanted[3] = {0};
    Rewrite rewrite = {.kernel_analysis = kernel->analysis,
                       .capture = kernel->client->capture,
                       .items = {1, 1},
                       .takes_offset = kernel->has_offsets,
                       .marks = marks,
                       .staging.parameter = -1};
    for (int i = 0; i < point->count; i++)
        take_choice(kernel, point->choices[i], &rewrite, wanted);
    rewrite.range = rewrite.capture->range;
    if (point->count)
        fit_range(&rewrite, wanted);
    return rewrite;
}

// Whether the variant fits the device, and its source stays small. The point is never changed.
static bool settle(void *self, Point *point) {
    const KernelSpace *kernel = self;
    Rewrite rewrite = rewrite_at(kernel, point, NULL);
    size_t group = 1;
    int lanes = rewrite.items[0] * rewrite.items[1], staged = 0;
    double copies = lanes;
    for (int i = 0; i < rewrite.range.dimensions; i++)
        group *= rewrite.range.local[i];
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const char *value = kernel->space.knobs[choice->knob].values.items[choice->value];
        staged += text_starts(value, "local");
        if (text_equal(value, UNROLL_WRITTEN))
            copies *= kernel_analysis_trips(kernel->analysis, kernel->targets[choice->knob].index,
                                            &(long long){0});
    }
    if (lanes > MOST_LANES || copies > MOST_WRITTEN * MOST_WRITTEN ||
        group > kernel->client->largest_group)
        return false;
    if (!staged)
        return true;
    size_t tile =
        (size_t)(staging_side(&rewrite, 0) * staging_side(&rewrite, 1) * rewrite.staging.bytes);
    return staged == 1 && lanes == 1 && tile <= kernel->client->device->local_memory;
}

static void add_preconditions(const Rewrite *rewrite, Variant *variant) {
    bool apart = rewrite->apart || rewrite->staging.parameter >= 0;
    for (int i = 0; i < rewrite->kernel_analysis->count; i++)
        apart |= rewrite->in_constant[i];
    for (int i = 0; i < rewrite->kernel_analysis->count; i++) {
        const KernelParameter *parameter = &rewrite->kernel_analysis->parameters[i];
        const CapturedArg *argument = &rewrite->capture->arguments[i];
        if (rewrite->fixed[i] && rewrite->defers_values)
            strings_add(&variant->needs, "s");
        else if (rewrite->fixed[i])
            strings_adopt(&variant->needs,
                          precondition_bytes(argument->value.data, argument->value.size));
        else if (rewrite->in_constant[i] || rewrite->staging.parameter == i)
            strings_adopt(&variant->needs, text_format("r%zu", argument->size));
        else if (rewrite->groups && parameter->kind == ARGUMENT_LOCAL)
            strings_adopt(&variant->needs, text_format("l%zu", argument->size));
        else if (apart && parameter->kind == ARGUMENT_BUFFER)
            strings_add(&variant->needs, parameter->read_only ? "r" : "w");
        else
            strings_add(&variant->needs, "");
    }
}

static bool changes_source(const KernelSpace *kernel, const Point *point) {
    for (int i = 0; i < point->count; i++)
        if (kernel->targets[point->choices[i].knob].kind != TARGET_GROUP)
            return true;
    return point->count && (kernel->analysis->is_linked || kernel->analysis->is_regrouped);
}

static void write_variant(const KernelSpace *kernel, const Point *point, bool is_general,
                          Variant *variant) {
    const char **marks =
        (const char **)memory_new((size_t)kernel->analysis->tree.count, sizeof(char *));
    Rewrite rewrite = rewrite_at(kernel, point, marks);
    const Range *own = &rewrite.capture->range;
    bool is_regrouped = memcmp(own->local, rewrite.range.local, sizeof own->local) != 0;
    rewrite.defers_values = is_general;
    if (is_general)
        rewrite.takes_size |= rewrite.items[0] * rewrite.items[1] > 1 ||
                              (is_regrouped && can_pad(kernel->analysis, own));
    *variant = (Variant){.range = rewrite.range, .groups = rewrite.groups};
    if (rewrite.takes_size)
        memcpy(variant->items, rewrite.items, sizeof variant->items);
    if (rewrite.takes_size || changes_source(kernel, point)) {
        variant->any_offset = rewrite.takes_offset;
        variant->source = rewrite_source(&rewrite);
        add_preconditions(&rewrite, variant);
    }
    free((void *)marks);
}

static void make_variant(void *self, const Point *point, Variant *variant) {
    write_variant(self, point, false, variant);
}

bool kernel_space_generalise(const KernelSpace *kernel, const Point *point, Variant *variant) {
    Point kept = {0};
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        struct KernelKnob target = kernel->targets[choice->knob];
        const KernelAnalysis *analysis = kernel->analysis;
        bool is_float = target.kind == TARGET_CONSTANT &&
                        analysis->tree.nodes[analysis->parameters[target.index].node].type_kind ==
                            TYPE_KIND_FLOAT;
        if (!is_float && target.kind != TARGET_MEMORY)
            point_set(&kept, choice->knob, choice->value);
    }
    if (kept.count)
        write_variant(kernel, &kept, true, variant);
    return kept.count > 0;
}

// Returns the index of the value, or -1. `*` stands for the first value. A numeric knob that lacks
// the value takes the nearest smaller one, or its smallest.
static int find_preset_value(const Knob *knob, const char *value) {
    const Strings *values = &knob->values;
    int index = *value == '*' ? 0 : strings_find(values, value);
    if (index >= 0 || !knob->usual)
        return index;
    for (int i = 1; i < values->count; i++)
        if (strtol(values->items[i], NULL, 10) > strtol(value, NULL, 10))
            return i - 1;
    return values->count - 1;
}

static void set_preset_knobs(const KernelSpace *kernel, const char *prefix, const char *value,
                             Point *point) {
    for (int i = 0; i < kernel->space.count; i++) {
        const Knob *knob = &kernel->space.knobs[i];
        int index = text_starts(knob->name, prefix) ? find_preset_value(knob, value) : -1;
        if (index >= 0)
            point_set(point, i, index);
    }
}

#define KNOWN "constant=*;restrict=on;"

// Each PREFIX=VALUE of a preset sets all knobs whose names start with the prefix.
static const char *const *const group_presets = LIST(
    "group.x=256;group.y=1;group.z=1", "group.x=1;group.y=256;group.z=1", "group.x=16;group.y=16");
static const char *const *const other_presets = LIST(
    KNOWN "items.x=16;merge=4", KNOWN "items.x=16;items.y=4", KNOWN "loop=all",
    KNOWN "items.x=64;group.x=4", KNOWN "items.x=4;merge=16",
    KNOWN "items.y=16;group.x=1;group.y=16", KNOWN "loop=all;if=on;items.x=8;group.x=32;group.y=1",
    KNOWN "loop=written;if=on;group.x=256;group.y=1;group.z=1",
    KNOWN "loop=all;group.x=16;group.y=16;memory=constant;memory=local, radius 2");

static void add_presets(KernelSpace *kernel, const char *const *presets) {
    for (; *presets; presets++) {
        // Those for a second dimension would leave a launch of one with groups of a single item.
        if (strstr(*presets, "group.x=1;") && kernel->client->capture->range.dimensions == 1)
            continue;
        Strings words = {0};
        Point *point = APPEND(kernel->presets, kernel->preset_count);
        strings_split(&words, *presets, ";=");
        for (int k = 0; k + 1 < words.count; k += 2)
            set_preset_knobs(kernel, words.items[k], words.items[k + 1], point);
        strings_release(&words);
    }
}

// Returns the previous recipe's point, or NULL if there is none or it does not fit this device.
static const Point *read_previous(KernelSpace *kernel) {
    if (!kernel->previous)
        return NULL;
    for (int i = 0; i < kernel->previous->count; i++) {
        const char *decision = kernel->previous->items[i];
        const char *equals = strchr(decision, '=');
        if (!equals)
            continue;
        char *name = text_slice(decision, (size_t)(equals - decision));
        int knob = space_find(&kernel->space, NULL, name);
        if (knob >= 0)
            point_set(&kernel->previous_point, knob,
                      strings_find(&kernel->space.knobs[knob].values, equals + 1));
        free(name);
    }
    return settle(kernel, &kernel->previous_point) ? &kernel->previous_point : NULL;
}

KernelSetting kernel_space_make(KernelSpace *kernel) {
    const KernelAnalysis *analysis = kernel->analysis;
    if (!analysis->group_bound) {
        for (int i = 0; i < kernel->client->capture->range.dimensions; i++) {
            add_group_knob(kernel, i);
            add_coarsening_knob(kernel, i);
        }
    }
    const char *unmerged =
        analysis->group_bound ? groups_merge_obstacle(analysis, kernel->client->capture) : NULL;
    if (analysis->group_bound && !unmerged)
        add_merge_knob(kernel);
    if (analysis->uneditable)
        kernel->restriction =
            text_format("its source is not rewritten, since %s", analysis->uneditable);
    else if (unmerged)
        kernel->restriction = text_format("its groups stay as they are, since %s", unmerged);
    if (!analysis->uneditable)
        add_source_knobs(kernel);
    // Other groups are the quickest to build, and rewrites the likeliest to win.
    add_presets(kernel, kernel->counts_candidates ? other_presets : group_presets);
    add_presets(kernel, kernel->counts_candidates ? group_presets : other_presets);
    const Point *previous = read_previous(kernel);
    return (KernelSetting){.self = kernel,
                           .space = &kernel->space,
                           .presets = kernel->presets,
                           .preset_count = kernel->preset_count,
                           .sure_presets = SURE_PRESETS,
                           .earlier = previous,
                           .any_group = !analysis->group_bound,
                           .settle = settle,
                           .make = make_variant};
}

void kernel_space_release(KernelSpace *kernel) {
    space_release(&kernel->space);
    free(kernel->restriction);
    free(kernel->targets);
    free(kernel->presets);
}
