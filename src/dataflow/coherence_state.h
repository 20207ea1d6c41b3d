// The states and the worklist of the analysis in coherence.c.
//
// States are never joined. Each step of the slice is run once for each distinct state that reaches
// it, so that what is known of one section or test stays tied to the values of the byte.
#pragma once

#include "dataflow/byte_state.h"
#include "dataflow/slice.h"

// A section of memory, or the outcome of a test. Several keys may name the same one.
typedef struct {
    uint8_t covers : 1; // the section covers the byte; or the test holds
    uint8_t valid : 1;  // the program itself has mapped the section
    uint8_t added : 6;  // the references that added directives hold
} TrackedSection;

// Sections are numbered from 1. This number is free in every normalised state.
enum { NEW_SECTION = MOST_KEYS + 1 };

// A state is hashed as bytes, so it must have no padding.
typedef struct {
    bool exists; // the instance that holds the byte has been allocated
    bool latest; // no other instance of the object has been allocated since
    ByteState byte;
    uint8_t section_of[MOST_KEYS]; // for each key; 0 if the key has not been named
    TrackedSection sections[NEW_SECTION + 1];
} CoherenceState;

typedef struct {
    int step;
    CoherenceState state;
} QueuedState;

typedef struct {
    Slice *slice;
    const Graph *graph;
    QueuedState *queue; // the worklist, which only grows
    int count;
    Index seen;
    Failure failure;
    // The current step.
    SliceStep *step;
    const ProgramPoint *point;
} CoherenceCheck;

// Records a refusal at the current step, unless there is one already.
void coherence_fail(CoherenceCheck *check, Refusal refusal);

// Renumbers the values and the sections, so that equivalent states are equal.
CoherenceState coherence_normalised(const CoherenceState *state);
TrackedSection *coherence_section_of(const CoherenceCheck *check, CoherenceState *state, int item);
// Whether the probe is of an added update that has been removed from its proposal.
bool coherence_is_dropped(const Probe *probe);

// These pass a state to one successor of the current step, or to all of them. A transfer function
// calls them once for each possible outcome; a path ends where it calls neither.
void coherence_leave_by(CoherenceCheck *check, int successor, const CoherenceState *state);
void coherence_leave(CoherenceCheck *check, const CoherenceState *state);
// Passes on every state in which the two programs agree, as after code whose maps are not followed.
void coherence_leave_in_any_state(CoherenceCheck *check, CoherenceState state);
