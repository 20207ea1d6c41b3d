// Describes all that a program may do to memory, on any path, in terms of its sources and
// directives.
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
    int at;     // an offset in the frame's source; -1 before the function's first statement
    int callee; // a frame
    FieldId tag;
    char *name; // the name of the called function
    IntSet objects;
    const Omission *omission; // the omitted code that may have this effect, or NULL
    // The remaining fields are set only for a probe.
    const Directive *directive;
    const Item *item; // NULL for the directive itself
    long long size;   // of an element, or of an item that is no section; 0 if it varies
} Effect;

// Bits: where a frame may run.
enum { WHERE_HOST = 1 << 0, WHERE_THREADS = 1 << 1, WHERE_DEVICE = 1 << 2 };

// A frame: a function, as reached by one chain of calls.
typedef struct {
    const Effect *call; // NULL if several calls share the frame, or it starts the program
    SourceFile *source; // NULL if the function is not the project's
    int at;             // some place in its function
    int function;       // its node, or -1
    Effect *effects;
    int effect_count;
    bool offloads; // the function or one of its callees has a directive
    unsigned where;
} CallContext;

typedef struct {
    Storage storage;
    bool escaped;
    int frame;
    char *name;
} ProgramObject;

typedef struct {
    const OffloadProject *offload;
    const SourceBuffers *buffers;
    SourceFile *sources; // one for each buffer
    SourceDefinitions definitions;
    Omissions omissions;
    CallContext *frames;
    ProgramObject *objects;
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

// Succeeds, and sets `obstacle`, if the sources cannot be analysed. The caller releases `program`
// even after a failure.
bool program_effects_analyse(ProgramEffects *program, const OffloadProject *offload,
                             const SourceBuffers *buffers, Error *error);
// Frees the frames and objects, and keeps the sources.
void program_effects_clear(ProgramEffects *program);
void program_effects_release(ProgramEffects *program);

// Whether two sets may have an object in common.
bool program_effects_may_alias(const ProgramEffects *program, const IntSet *a, const IntSet *b);
// Whether a frame is `ancestor`, or is called only from there.
bool program_effects_is_under(const ProgramEffects *program, int frame, int ancestor);
// Returns "bin/main.c:12", with the line number of the user's file.
char *program_effects_place(const ProgramEffects *program, const SourceFile *source, int offset);
// Returns the copies that the trace recorded for a probe's item.
Totals program_effects_moved(const ProgramEffects *program, const Trace *trace,
                             const Effect *probe);
