#include "compile/pass_filter.h"

#include <stdlib.h>

// Shorter lists are not worth a look at each function.
enum { LEAST_PASSES = 12 };

static const char *const light[] = {"sroa", "early-cse", "simplifycfg", "instcombine", NULL};
static const char *const analyses[] = {"require", NULL};

// Returns the long list of function passes that this pass is or holds, or NULL.
static const Pass *find_list(const Pass *pass) {
    if (pass_is_among(pass, LIST("function")))
        return pass->inner_count >= LEAST_PASSES ? pass : NULL;
    const Pass *list = NULL;
    for (int i = 0; !list && i < pass->inner_count; i++)
        list = find_list(&pass->inner[i]);
    return list;
}

static bool holds(const Pass *list, const Pass *pass) {
    bool found = list == pass;
    for (int i = 0; !found && i < list->inner_count; i++)
        found = holds(&list->inner[i], pass);
    return found;
}

// The first occurrence of each light pass cleans up after the inliner.
static bool is_light(const Pass *list, const Pass *pass) {
    char *name = pass_name(pass);
    const Pass *first = list->inner;
    while (first < list->inner + list->inner_count && !pass_is_among(first, LIST(name)))
        first++;
    free(name);
    return first == pass && pass_is_among(pass, light);
}

static bool stays_with_inliner(const Pass *pass, const void *list) {
    return !holds(list, pass) || is_light(list, pass) || pass_is_fixed(pass);
}

// A list of loop passes goes by the name of its first. A pass that must run has no place.
static void add_word(const Pass *pass, Buffer *step) {
    const Pass *named = pass->inner_count ? pass->inner : pass;
    Buffer text = {0};
    pipeline_print_some(pass, 1, (PassChoice){0}, &text);
    char *name = pass_name(named);
    if (text.size && named->occurrence)
        buffer_format(step, "%s.%d", name, named->occurrence);
    if (text.size)
        buffer_format(step, "=%s ", text.data);
    free(name);
    buffer_release(&text);
}

static void add_pass(const Pass *pass, PassChoice choice, Buffer *text) {
    Buffer own = {0};
    pipeline_print_some(pass, 1, choice, &own);
    if (own.size)
        buffer_format(text, "%s%s", text->size ? "," : "", own.data);
    buffer_release(&own);
}

void pass_filter_add_all(const Pass *pipeline, Strings *steps) {
    Buffer plain = {0}, required = {0};
    for (int i = pipeline_first_late(pipeline); i < pipeline->inner_count; i++) {
        const Pass *pass = &pipeline->inner[i], *list = find_list(pass);
        if (pass_is_among(pass, analyses))
            add_pass(pass, (PassChoice){0}, &required);
        if (list != pass)
            add_pass(pass,
                     list ? (PassChoice){.takes = stays_with_inliner, .context = list}
                          : (PassChoice){0},
                     &plain);
        if (!list)
            continue;

        Buffer step = {0};
        buffer_add(&step, SKIM_STEP);
        for (const Pass *inner = list->inner; inner < list->inner + list->inner_count; inner++)
            if (list == pass || !stays_with_inliner(inner, list))
                add_word(inner, &step);
        strings_adopt(steps, buffer_take(&plain));
        strings_adopt(steps, buffer_take(&step));
        // No analysis lasts from one step to the next.
        buffer_add(&plain, buffer_text(&required));
    }
    strings_adopt(steps, buffer_take(&plain));
    buffer_release(&required);
}
