// The format of what a whole program may do to memory, as `honecc-passes --effects` lists it for
// offload/.
//
// Memory is divided into objects: a variable, or all that one call of an allocator returns. A
// function is analysed once for each chain of calls that leads to it, and each such copy is a
// frame.
//
//   F file                                     numbered from 0, as are the next two
//   O storage escaped frame name               an object
//   R parent file line column                  a frame; the place is one within its function
//   D frame kind file line column number size record field omission name OBJECT…
//                                              an effect; they come in the order of the code
//
// Fields are separated by spaces, and a name has none.
#pragma once

#include <stdbool.h>

// The first objects: all memory that code outside the program can reach, and the null pointer's.
enum { OBJECT_OUTSIDE, OBJECT_NULL };
// The first frame stands for all code outside, and calls every function that such code can call
// back.
enum { FRAME_OUTSIDE };

typedef enum {
    STORAGE_OTHER,
    STORAGE_STACK,
    STORAGE_GLOBAL,
    STORAGE_FRESH, // from the heap, with no content yet
    STORAGE_HEAP,
    STORAGE_CODE,
} Storage;

typedef enum {
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_FREE,
    EFFECT_CALL, // of the frame `number`
    EFFECT_PROBE,
    EFFECT_NONLOCAL, // the code jumps out of functions, or changes the default device
    EFFECT_CATCH,
    EFFECT_COUNT,  // the code asks which thread or team it is, or how many there are
    EFFECT_HAZARD, // omitted code may use the objects at any time
    // These are not listed.
    EFFECT_ALLOCATE,
    EFFECT_MARK,
} EffectKind;

// A member of a struct; {0} for any place.
typedef struct {
    int record, field;
} FieldId;

static inline bool field_ids_overlap(FieldId a, FieldId b) {
    return !a.record || a.record != b.record || a.field == b.field;
}
