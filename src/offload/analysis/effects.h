// All that a whole_program may do to memory, on any path, tied to its sources and directives.
//
// The sources are compiled without OpenMP, each directive replaced by a probe for each of its
// items. honecc-passes then lists the effects (ir/effects.h).
#pragma once

#include "ir/effects.h"
#include "offload/project.h"
#include "offload/source/omissions.h"
#include "util/int_set.h"

typedef struct {
    int frame;
    EffectKind kind;
    int at;     // in its frame's page; -1 before the function's first statement
    int callee; // a frame
    FieldId tag;
    char *name; // of what it calls
    IntSet objects;
    const Omission *omission; // that may do it, or NULL
    // Of a probe.
    const Directive *directive;
    const Item *item; // NULL for the directive itself
    long long size;   // of an element, or of an item that is no section; 0 if it varies
} Effect;

// Bits: where a frame may run.
enum { WHERE_HOST = 1 << 0, WHERE_THREADS = 1 << 1, WHERE_DEVICE = 1 << 2 };

typedef struct {
    const Effect *call; // NULL for one that several calls share, or that starts the whole_program
    SourceFile *source; // NULL if it is not the project's
    int at;             // some place in its function
    int function;       // its node, or -1
    Effect *effects;
    int effect_count;
    bool offloads; // it, or what it calls, has a directive
    unsigned where;
} CallContext;

typedef struct {
    Storage storage;
    bool escaped;
    int frame;
    char *name;
} Object;

typedef struct {
    const OffloadProject *offload;
    const SourceBuffers *buffers;
    SourceFile *sources; // one for each draft
    Definitions definitions;
    Omissions omissions;
    CallContext *frames;
    Object *objects;
    int frame_count, object_count;
    bool catches;   // the project's own code catches exceptions
    char *obstacle; // why nothing can be known, or NULL
} ProgramEffects;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_FRAME(name, program)                                                                  \
    for (CallContext *name = (program)->frames; name < (program)->frames + (program)->frame_count; \
         name++)
#define EACH_EFFECT(name, frame)                                                                   \
    for (const Effect *name = (frame)->effects; name < (frame)->effects + (frame)->effect_count;   \
         name++)
#define EACH_SOURCE(name, program)                                                                 \
    for (SourceFile *name = (program)->sources;                                                    \
         name < (program)->sources + (program)->buffers->count; name++)
// NOLINTEND(bugprone-macro-parentheses)

bool program_effects_analyse(ProgramEffects *program, const OffloadProject *offload,
                             const SourceBuffers *buffers, Error *error);
void program_effects_release(ProgramEffects *program);

// Whether two sets may have an object in common.
bool program_effects_meet(const ProgramEffects *program, const IntSet *a, const IntSet *b);
// Whether a frame is another, or is called from it alone.
bool program_effects_is_under(const ProgramEffects *program, int frame, int ancestor);
// "bin/main.c:12", as the user's file has it.
char *program_effects_place(const ProgramEffects *program, const SourceFile *source, int offset);
// What the trace has seen an item move.
Totals program_effects_moved(const ProgramEffects *program, const Trace *trace,
                             const Effect *probe);
