// Decisions that edit the pass pipeline.
//
// The knob `pass.gvn.2` is the place of the second `gvn` in the pipeline that the compiler would
// have run. Its value says what happens there:
//
//   drop N         leave out N passes, starting here
//   repeat N       run those N passes twice
//   move N by D    run those N passes D places later, or earlier if D is negative
//   insert RUN     after this pass, add a run of passes from the table below
//
// A recipe thus never holds pipeline text, which could name any pass or file.
#pragma once

#include <stdbool.h>

typedef enum { EDIT_DROP, EDIT_REPEAT, EDIT_MOVE, EDIT_INSERT } EditKind;

typedef struct {
    char pass[48];
    int occurrence; // from 1
    EditKind kind;
    int length, distance;
    const char *inserted; // function passes, as pipeline text
} Edit;

typedef struct {
    const char *name, *passes;
} PassRun;

extern const PassRun pass_runs[];
extern const int pass_run_count;

bool edit_is_knob(const char *knob);

// False if the knob or the value is not in the vocabulary.
bool edit_parse(const char *knob, const char *value, Edit *edit);
