// Collects the memory accesses that a range of statements may make, including those of its callees,
// in every call context.
#pragma once

#include "offload/analysis/effects.h"

// Consecutive statements of one block, with their directives.
typedef struct {
    const SourceFile *source;
    int first, last;
    int from, to; // offsets in the text
} Span;

typedef struct {
    const Effect *effect;
    const Effect *origin; // the effect directly in the span that leads to `effect`
    const Effect *holder; // the outermost enclosing probe that may map the memory, or NULL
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
// Whether one host thread runs the span from top to bottom, in every frame.
bool span_is_plain(const ProgramEffects *program, const Span *span);

AccessSet access_set_of_span(const ProgramEffects *program, const Span *span);
// Adds the accesses that one frame makes between two offsets, except for the effect `skipped`.
void access_set_add(AccessSet *accesses, const ProgramEffects *program, const CallContext *frame,
                    int from, int to, const Effect *skipped);
// Returns the accesses that may concern these objects.
AccessSet access_set_filter(const ProgramEffects *program, const AccessSet *accesses,
                            const IntSet *objects);
bool access_set_has(const AccessSet *accesses, const Effect *effect);

// Whether the access maps an item for a kernel or a data region, and no enclosing region in the
// span has mapped that item.
bool access_is_use(const Access *access);
bool access_is_write(const Access *access);
// Steps from an effect to the call that leads to it, on the way from `access->effect` to
// `access->origin`. Returns NULL after the origin, and in a frame that several calls share.
const Effect *access_caller(const ProgramEffects *program, const Access *access,
                            const Effect *effect);
// Counts the loops between the span and a probe.
int access_count_loops(const ProgramEffects *program, const Span *span, const Access *access);
// Returns "bin/main.c:12", or "the call of fwrite in bin/main.c:12".
char *access_describe(const ProgramEffects *program, const Access *access);
