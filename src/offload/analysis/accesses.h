// What a stretch of a function may do to memory, with all that it calls, in each of its frames.
#pragma once

#include "offload/analysis/effects.h"

// Statements of one block, with their directives.
typedef struct {
    const SourceFile *source;
    int first, last;
    int from, to; // in the text
} Span;

typedef struct {
    const Effect *effect;
    const Effect *origin; // the span's own effect that leads to it
    const Effect
        *holder; // the outermost probe in the span whose item may hold it while it runs, or NULL
    const Effect *kernel; // the probe of the kernel that it runs in, or NULL on the host
    const Effect *exit;   // the call that left the known code on the way to it, or NULL
} Access;

// Starts as {0}; its owner frees `items`.
typedef struct {
    Access *items;
    int count;
} AccessSet;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_ACCESS(name, accesses)                                                                \
    for (const Access *name = (accesses)->items; name < (accesses)->items + (accesses)->count;     \
         name++)
// NOLINTEND(bugprone-macro-parentheses)

Span span_of(const SourceFile *source, int first, int last);
bool span_is_in(const Span *span, const CallContext *frame);
// Whether one thread of the host runs it, from top to bottom, in every frame.
bool span_is_plain(const ProgramEffects *program, const Span *span);

AccessSet access_set_look(const ProgramEffects *program, const Span *span);
// Adds what one frame does between two places, but for the effect `skipped`.
void access_set_add(AccessSet *accesses, const ProgramEffects *program, const CallContext *frame,
                    int from, int to, const Effect *skipped);
// The touches that may concern these objects.
AccessSet access_set_filter(const ProgramEffects *program, const AccessSet *accesses,
                            const IntSet *objects);
bool access_set_has(const AccessSet *accesses, const Effect *effect);

// Whether it maps an item for a kernel or a data region, and no region in the span has done so
// before.
bool access_is_use(const Access *access);
bool access_is_write(const Access *access);
// The loops between the span and a probe.
int access_count_loops(const ProgramEffects *program, const Span *span, const Access *access);
// "bin/main.c:12", or "the call of fwrite in bin/main.c:12".
char *access_describe(const ProgramEffects *program, const Access *access);
