#include "opencl/menu.h"

#include "base/memory.h"
#include "opencl/rewrite.h"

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
struct Meaning {
    MeaningKind kind;
    int index; // a dimension, an argument or a node
};

// Takes the name and the value over.
static Knob *offer(Menu *menu, struct Meaning meaning, char *name, char *value, double promise) {
    int count = menu->space.count;
    Knob *knob = space_knob(&menu->space, NULL, name);
    if (menu->space.count > count)
        *APPEND(menu->meanings, count) = meaning;
    strings_adopt(&knob->values, value);
    knob->promise = promise;
    knob->group = (int)meaning.kind;
    free(name);
    return knob;
}

static void offer_shapes(Menu *menu, int dimension) {
    const Anatomy *anatomy = menu->anatomy;
    const Range *range = &menu->rig->capture->range;
    size_t global = range->global[dimension], most = menu->rig->device->largest_sides[dimension];
    for (size_t side = 1; side <= most && side <= menu->rig->largest_group && side <= global;
         side++) {
        bool round = (side & (side - 1)) == 0 || (global % 64 && side % 2 == 0);
        if (global % side == 0 && (round || side == global))
            offer(menu, (struct Meaning){MEANS_GROUP, dimension},
                  text_format("group.%c", "xyz"[dimension]), text_format("%zu", side),
                  dimension ? 20 : 30)
                ->usual = "0";
    }
    bool joins = anatomy->editable && anatomy->plain_ids && !anatomy->synchronises &&
                 dimension < 2 && global < most_places;
    for (size_t items = 2; joins && items <= (dimension ? 8 : MOST_LANES); items++)
        if (global % items == 0 && ((items & (items - 1)) == 0 || (global % 8 && items <= 12)))
            offer(menu, (struct Meaning){MEANS_ITEMS, dimension},
                  text_format("items.%c", "xy"[dimension]), text_format("%zu", items),
                  dimension ? 30 : 60)
                ->usual = "1";
}

// Whether some buffer that may be written overlaps another, in the launch that was captured.
static bool is_aliased(const Menu *menu) {
    const Held *held = menu->rig->capture->arguments;
    for (int i = 0; i < menu->anatomy->count; i++)
        for (int k = 0; k < menu->anatomy->count; k++)
            if (i != k && !menu->anatomy->parameters[i].read_only &&
                held_overlap(&held[i], &held[k]))
                return true;
    return false;
}

static int element_bytes(const Anatomy *anatomy, const Parameter *parameter) {
    EACH_WITHIN(node, &anatomy->tree, anatomy->body)
    if (anatomy_parameter(anatomy, node) == parameter)
        return anatomy->tree.nodes[node - 1].bytes;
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

static void offer_argument(Menu *menu, int index) {
    const Anatomy *anatomy = menu->anatomy;
    const Parameter *parameter = &anatomy->parameters[index];
    const Syntax *node = &anatomy->tree.nodes[parameter->node];
    const Capture *capture = menu->rig->capture;
    const Held *held = &capture->arguments[index];
    char *constant = parameter->reads && menu->steady[index] ? rewrite_constant(node, held) : NULL;
    if (constant && !is_shape(capture, constant))
        free(constant);
    else if (constant)
        offer(menu, (struct Meaning){MEANS_CONSTANT, index}, text_format("constant.%s", node->name),
              constant, node->form == FORM_FLOAT ? 1 : 4);
    if (!parameter->read_only || !parameter->reads || held->memory < 0 ||
        !strstr(node->full_type, "__global") || is_aliased(menu))
        return;
    int bytes = element_bytes(anatomy, parameter);
    if (bytes <= 0)
        return;
    struct Meaning meaning = {MEANS_MEMORY, index};
    if (held->size <= menu->rig->device->constant_memory && held->size <= 64 << 10)
        offer(menu, meaning, text_format("memory.%s", node->name), text_copy("constant"), 3);
    size_t items = capture->range.global[0] * capture->range.global[1],
           count = held->size / (size_t)bytes;
    bool stencil = !anatomy->group_bound && capture->range.dimensions <= 2 &&
                   parameter->reads >= LEAST_STENCIL_READS && count < most_places &&
                   items < most_places && 2 * count >= items && count <= 2 * items;
    for (int radius = 1; stencil && radius <= 4; radius++)
        offer(menu, meaning, text_format("memory.%s", node->name),
              text_format("local, radius %d", radius), 3);
}

static long long whole_value(const Menu *menu, int index) {
    const Syntax *node = &menu->anatomy->tree.nodes[menu->anatomy->parameters[index].node];
    char *constant = node->form == FORM_FLOAT
                         ? NULL
                         : rewrite_constant(node, &menu->rig->capture->arguments[index]);
    long long value = constant ? strtoll(constant, NULL, 10) : 0;
    free(constant);
    return value;
}

// Its bounds are known to be small, or name no number that is large.
static bool looks_short(const Menu *menu, int loop) {
    const Tree *tree = &menu->anatomy->tree;
    for (int node = loop + 1;
         tree->nodes[loop].kind == SYNTAX_FOR && node < tree_last_child(tree, loop); node++) {
        const Parameter *parameter = anatomy_parameter(menu->anatomy, node);
        if (llabs(parameter ? whole_value(menu, (int)(parameter - menu->anatomy->parameters))
                            : tree->nodes[node].value) > MOST_UNROLLED)
            return false;
    }
    return tree->nodes[loop].kind == SYNTAX_FOR;
}

static void offer_loop(Menu *menu, int loop, int number) {
    int trips = anatomy_trips(menu->anatomy, loop, &(long long){0});
    const char *const values[] = {looks_short(menu, loop) ? UNROLL_ALL : NULL,
                                  trips && trips <= MOST_WRITTEN ? UNROLL_WRITTEN : NULL,
                                  "4",
                                  "2",
                                  "8",
                                  "1"};
    for (int i = 0; i < COUNT(values); i++)
        if (values[i])
            offer(menu, (struct Meaning){MEANS_UNROLL, loop}, text_format("loop.%d.unroll", number),
                  text_copy(values[i]), 6);
}

static void offer_edits(Menu *menu) {
    const Anatomy *anatomy = menu->anatomy;
    const Syntax *nodes = anatomy->tree.nodes;
    int loops = 0, branches = 0, buffers = 0;
    for (int i = 0; i < anatomy->count; i++) {
        offer_argument(menu, i);
        buffers += anatomy->parameters[i].kind == ARGUMENT_BUFFER;
    }
    if (buffers > 1 && !anatomy->synchronises && !is_aliased(menu))
        offer(menu, (struct Meaning){MEANS_RESTRICT}, text_copy("restrict"), text_copy("on"), 4);
    EACH_WITHIN(node, &anatomy->tree, anatomy->body) {
        if (syntax_is_loop(&nodes[node]) && ++loops <= MOST_SITES &&
            nodes[nodes[node].parent].kind != SYNTAX_HINT)
            offer_loop(menu, node, loops);
        if (nodes[node].kind == SYNTAX_IF && ++branches <= MOST_SITES &&
            anatomy_selects(anatomy, node))
            offer(menu, (struct Meaning){MEANS_SELECT, node}, text_format("if.%d.select", branches),
                  text_copy("on"), 2);
    }
}

// The length of a row: an argument that is about the launch's width, or else that width.
static long guess_pitch(const Menu *menu) {
    const Range *range = &menu->rig->capture->range;
    long width = (long)range->global[0], best = 0;
    for (int i = 0; i < menu->anatomy->count; i++) {
        long value = (long)whole_value(menu, i);
        if (value > 0 && labs(value - width) <= MOST_PADDING &&
            (!best || labs(value - width) < labs(best - width)))
            best = value;
    }
    return range->dimensions == 1 ? (long)most_places : best ? best : width;
}

static void take_choice(const Menu *menu, Choice choice, Rewrite *rewrite, size_t wanted[3]) {
    struct Meaning meaning = menu->meanings[choice.knob];
    const char *value = menu->space.knobs[choice.knob].values.items[choice.value];
    long number = strtol(value + strcspn(value, "0123456789"), NULL, 10);
    if (meaning.kind == MEANS_GROUP) {
        wanted[meaning.index] = (size_t)number;
    } else if (meaning.kind == MEANS_ITEMS) {
        rewrite->items[meaning.index] = (int)number;
    } else if (meaning.kind == MEANS_MEMORY && number) {
        int bytes = element_bytes(menu->anatomy, &menu->anatomy->parameters[meaning.index]);
        long count = bytes > 0 ? (long)rewrite->capture->arguments[meaning.index].size / bytes : 0;
        rewrite->staging = (Staging){meaning.index, (int)number, guess_pitch(menu), count, bytes};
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
        while (side > 1 && global % side && !rewrite->anatomy->group_bound)
            side--;
        rewrite->range.global[i] = global;
        rewrite->range.local[i] = !grouped ? 0 : side ? side : 1;
    }
}

// `rewrite` has its marks, or NULL for them.
static void read_point(const Menu *menu, const Point *point, Rewrite *rewrite) {
    size_t wanted[3] = {0};
    *rewrite = (Rewrite){menu->anatomy, menu->rig->capture, .items = {1, 1},
                         .marks = rewrite->marks, .staging.parameter = -1};
    for (int i = 0; i < point->count; i++)
        take_choice(menu, point->choices[i], rewrite, wanted);
    fit_range(rewrite, wanted);
}

static bool settle(void *self, Point *point) {
    const Menu *menu = self;
    Rewrite rewrite = {0};
    read_point(menu, point, &rewrite);
    size_t group = 1;
    int lanes = rewrite.items[0] * rewrite.items[1], staged = 0;
    double copies = lanes;
    for (int i = 0; i < rewrite.range.dimensions; i++)
        group *= rewrite.range.local[i];
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const char *value = menu->space.knobs[choice->knob].values.items[choice->value];
        staged += text_starts(value, "local");
        if (text_equal(value, UNROLL_WRITTEN))
            copies *=
                anatomy_trips(menu->anatomy, menu->meanings[choice->knob].index, &(long long){0});
    }
    size_t tile =
        (size_t)(staging_side(&rewrite, 0) * staging_side(&rewrite, 1) * rewrite.staging.bytes);
    return lanes <= MOST_LANES && copies <= MOST_WRITTEN * MOST_WRITTEN &&
           group <= menu->rig->largest_group &&
           (!staged || (staged == 1 && lanes == 1 && tile <= menu->rig->device->local_memory));
}

static void add_needs(const Rewrite *rewrite, Variant *variant) {
    bool apart = rewrite->apart || rewrite->staging.parameter >= 0;
    for (int i = 0; i < rewrite->anatomy->count; i++)
        apart |= rewrite->in_constant[i];
    for (int i = 0; i < rewrite->anatomy->count; i++) {
        const Parameter *parameter = &rewrite->anatomy->parameters[i];
        const Held *held = &rewrite->capture->arguments[i];
        if (rewrite->fixed[i])
            strings_adopt(&variant->needs, need_bytes(held->value.data, held->value.size));
        else if (rewrite->in_constant[i] || rewrite->staging.parameter == i)
            strings_adopt(&variant->needs, text_format("r%zu", held->size));
        else
            strings_add(&variant->needs, !apart || parameter->kind != ARGUMENT_BUFFER ? ""
                                         : parameter->read_only                       ? "r"
                                                                                      : "w");
    }
}

static void make(void *self, const Point *point, Variant *variant) {
    const Menu *menu = self;
    Rewrite rewrite = {
        .marks = (const char **)memory_new((size_t)menu->anatomy->tree.count, sizeof(char *))};
    read_point(menu, point, &rewrite);
    *variant = (Variant){.range = rewrite.range};
    for (int i = 0; !variant->source && i < point->count; i++) {
        if (menu->meanings[point->choices[i].knob].kind == MEANS_GROUP)
            continue;
        variant->source = rewrite_source(&rewrite);
        add_needs(&rewrite, variant);
    }
    free((void *)rewrite.marks);
}

// Sets each knob whose name starts so to the value, or else to the nearest smaller number. `*` is
// its first.
static void choose(const Menu *menu, const char *start, const char *value, Point *point) {
    for (int i = 0; i < menu->space.count; i++) {
        const Strings *values = &menu->space.knobs[i].values;
        int index = *value == '*' ? 0 : strings_find(values, value);
        for (int k = 0; index < 0 && menu->space.knobs[i].usual && k < values->count; k++)
            if (k + 1 == values->count ||
                strtol(values->items[k + 1], NULL, 10) > strtol(value, NULL, 10))
                index = k;
        if (index >= 0 && text_starts(menu->space.knobs[i].name, start))
            point_set(point, i, index);
    }
}

static void add_stock(Menu *menu) {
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
        Point *point = APPEND(menu->stock, menu->stock_count);
        strings_split(&words, points[i], ";=");
        for (int k = 0; k + 1 < words.count; k += 2)
            choose(menu, words.items[k], words.items[k + 1], point);
        strings_release(&words);
    }
}

static bool read_earlier(Menu *menu) {
    for (int i = 0; menu->earlier && i < menu->earlier->count; i++) {
        const char *decision = menu->earlier->items[i];
        char *name = text_slice(decision, strcspn(decision, "="));
        int knob = decision[strlen(name)] ? space_find(&menu->space, NULL, name) : -1;
        if (knob >= 0)
            point_set(&menu->earlier_point, knob,
                      strings_find(&menu->space.knobs[knob].values, decision + strlen(name) + 1));
        free(name);
    }
    return menu->earlier && settle(menu, &menu->earlier_point);
}

Field menu_make(Menu *menu) {
    for (int i = 0; !menu->anatomy->group_bound && i < menu->rig->capture->range.dimensions; i++)
        offer_shapes(menu, i);
    if (menu->anatomy->editable)
        offer_edits(menu);
    add_stock(menu);
    return (Field){menu,
                   &menu->space,
                   menu->stock,
                   read_earlier(menu) ? &menu->earlier_point : NULL,
                   menu->stock_count,
                   !menu->anatomy->group_bound,
                   settle,
                   NULL,
                   make};
}

void menu_release(Menu *menu) {
    space_release(&menu->space);
    free(menu->meanings);
    free(menu->stock);
}
