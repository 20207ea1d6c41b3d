// What a stretch of a function may do to memory, with all that it calls, in each of its frames.
#pragma once

#include "offload/insight.h"

// Statements of one block, with their directives.
typedef struct {
    const Page *page;
    int first, last;
    int from, to; // in the text
} Span;

typedef struct {
    const Deed *deed;
    const Deed *origin; // the span's own deed that leads to it
    const Deed
        *holder; // the outermost probe in the span whose item may hold it while it runs, or NULL
    const Deed *kernel; // the probe of the kernel that it runs in, or NULL on the host
    const Deed *exit;   // the call that left the known code on the way to it, or NULL
} Touch;

// Starts as {0}; its owner frees `touches`.
typedef struct {
    Touch *touches;
    int count;
} Lens;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_TOUCH(name, lens)                                                                     \
    for (const Touch *name = (lens)->touches; name < (lens)->touches + (lens)->count; name++)
// NOLINTEND(bugprone-macro-parentheses)

Span span_of(const Page *page, int first, int last);
bool span_is_in(const Span *span, const Frame *frame);
// Whether one thread of the host runs it, from top to bottom, in every frame.
bool span_is_plain(const Insight *insight, const Span *span);

Lens lens_look(const Insight *insight, const Span *span);
// Adds what one frame does between two places, but for the deed `skipped`.
void lens_add(Lens *lens, const Insight *insight, const Frame *frame, int from, int to,
              const Deed *skipped);
// The touches that may concern these objects.
Lens lens_filter(const Insight *insight, const Lens *lens, const Set *objects);
bool lens_has(const Lens *lens, const Deed *deed);

// Whether it maps an item for a kernel or a data region, and no region in the span has done so
// before.
bool touch_is_use(const Touch *touch);
bool touch_is_write(const Touch *touch);
// The loops between the span and a probe.
int touch_count_loops(const Insight *insight, const Span *span, const Touch *touch);
// "main.c:12", or "the call of fwrite in main.c:12".
char *touch_describe(const Insight *insight, const Touch *touch);
