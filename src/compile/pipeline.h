// A pass pipeline as a tree, read from and printed as LLVM's text:
//
//   globalopt,function<eager-inv>(sroa<modify-cfg>,loop(indvars,loop-deletion))
//
// Edits count places after the point where a profile is read, since any change before it would
// make the profile useless. They move passes only within their own brackets.
#pragma once

#include "base/text.h"
#include "recipe/edit.h"

typedef struct Pass {
    char *text; // its name and <parameters>
    struct Pass *inner;
    int inner_count;
    bool nests;     // it has brackets, even if they are empty
    int occurrence; // its number among the editable passes of its name; 0 if it is not editable
} Pass;

// Reads `text` into the inner passes of `root`. Brackets may nest 16 deep.
bool pipeline_parse(const char *text, Pass *root, Error *error);
void pipeline_release(Pass *root);

// Adds the knob of each editable place, in order: those among function passes to `places`, those
// among loop passes, where nothing can be inserted, to `loop_places`.
void pipeline_places(const Pass *root, Strings *places, Strings *loop_places);

// False if the edit's place is not there, or no longer.
bool pipeline_edit(Pass *root, const Edit *edit);

// Prints the passes that run before any edit's place to `early`, and the others to `late`.
void pipeline_print(const Pass *root, Buffer *early, Buffer *late);
