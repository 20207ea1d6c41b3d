#include "compile/pass_order.h"

#include "recipe/pass_order.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

static const char *const analyses[] = {"require", "invalidate", NULL};
static const char *const needed[] = {"coro-*", "lower-*", "elim-avail-extern", NULL};

static bool holds(const Pass *pass, const char *name) {
    bool found = pass_is_among(pass, LIST(name));
    for (int i = 0; !found && i < pass->inner_count; i++)
        found = holds(&pass->inner[i], name);
    return found;
}

static void list_places(PassOrder *ordering, const Pass *pass) {
    for (int i = 0; i < pass->inner_count; i++)
        list_places(ordering, &pass->inner[i]);
    if (pass->nests || pass_is_fixed(pass))
        return;
    char *name = pass_name(pass);
    int count = ordering->places.count, occurrence = 1;
    for (int i = 0; i < count; i++)
        occurrence += pass_is_among(ordering->passes[i], LIST(name));
    *APPEND(ordering->passes, count) = pass;
    strings_adopt(&ordering->places, text_format("%s.%d", name, occurrence));
    free(name);
}

// The first outermost pass from `start` on that holds one of this name, or the end.
static int find_holder(const Pass *pipeline, int start, const char *name) {
    while (start < pipeline->inner_count && !holds(&pipeline->inner[start], name))
        start++;
    return start;
}

void pass_order_init(PassOrder *ordering, const Pass *pipeline) {
    *ordering = (PassOrder){.pipeline = pipeline, .head = pipeline_first_late(pipeline)};
    ordering->body = find_holder(pipeline, ordering->head, "inline");
    ordering->tail = find_holder(pipeline, ordering->body, "loop-vectorize") + 1;
    if (ordering->tail > pipeline->inner_count)
        return;
    for (int i = ordering->body; i < ordering->tail; i++)
        list_places(ordering, &pipeline->inner[i]);
}

void pass_order_release(PassOrder *ordering) {
    strings_release(&ordering->places);
    free((void *)ordering->passes);
}

// Prints the chosen passes within the outermost passes from `start` up to `end`.
static void add_some(const PassOrder *ordering, int start, int end, PassChoice choice,
                     Buffer *text) {
    Buffer some = {0};
    pipeline_print_some(ordering->pipeline->inner + start, end - start, choice, &some);
    if (some.size)
        buffer_format(text, "%s%s", text->size ? "," : "", some.data);
    buffer_release(&some);
}

static bool is_listed(const Pass *pass, const void *names) {
    return pass_is_among(pass, (const char *const *)names);
}

typedef struct {
    const Pass *const *first, *const *last;
} PassRange;

static bool is_in_range(const Pass *pass, const void *context) {
    const PassRange *range = context;
    for (const Pass *const *at = range->first; at <= range->last; at++)
        if (*at == pass)
            return true;
    return false;
}

static void add_run(const PassOrder *ordering, const char *run, Buffer *text) {
    const char *through = strstr(run, ORDER_THROUGH);
    char *start = text_slice(run, through ? (size_t)(through - run) : strlen(run));
    int first = strings_find(&ordering->places, start);
    int last = through ? strings_find(&ordering->places, through + strlen(ORDER_THROUGH)) : first;
    if (first >= 0 && last >= first) {
        PassRange range = {.first = ordering->passes + first, .last = ordering->passes + last};
        add_some(ordering, ordering->body, ordering->tail,
                 (PassChoice){.takes = is_in_range, .context = &range}, text);
    }
    free(start);
}

char *pass_order_prefix(const PassOrder *ordering) {
    Buffer text = {0};
    add_some(ordering, ordering->head, ordering->body, (PassChoice){0}, &text);
    return buffer_take(&text);
}

char *pass_order_step(const PassOrder *ordering, const char *step) {
    Buffer text = {0};
    Strings runs = {0};
    // No analysis lasts from one pipeline to the next, and passes use only those that are there.
    add_some(ordering, ordering->head, ordering->body,
             (PassChoice){.takes = is_listed, .context = (const void *)analyses}, &text);
    if (text_equal(step, ORDER_ALL))
        add_some(ordering, ordering->body, ordering->tail, (PassChoice){0}, &text);
    else
        strings_split(&runs, step, ",");
    for (int i = 0; i < runs.count; i++)
        add_run(ordering, runs.items[i], &text);
    strings_release(&runs);
    return buffer_take(&text);
}

char *pass_order_suffix(const PassOrder *ordering) {
    Buffer text = {0};
    add_some(ordering, ordering->body, ordering->tail,
             (PassChoice){.takes = is_listed, .context = (const void *)needed}, &text);
    add_some(ordering, ordering->tail, ordering->pipeline->inner_count, (PassChoice){0}, &text);
    return buffer_take(&text);
}

void pass_order_add_all(const PassOrder *ordering, const char *order, Strings *pipelines) {
    Strings steps = {0};
    strings_split(&steps, order, " ");
    strings_adopt(pipelines, pass_order_prefix(ordering));
    for (int i = 0; i < steps.count; i++)
        strings_adopt(pipelines, pass_order_step(ordering, steps.items[i]));
    strings_adopt(pipelines, pass_order_suffix(ordering));
    strings_release(&steps);
}
