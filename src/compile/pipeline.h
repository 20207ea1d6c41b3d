// A pass pipeline as a tree, read from and printed as LLVM's text:
//
//   globalopt,function<eager-inv>(sroa<modify-cfg>,loop(indvars,loop-deletion))
//
// Edits count places after the point where a profile is read, since any change before it would
// make the profile useless. They move passes only within their own brackets.
#pragma once

#include "recipe/pipeline_edit.h"
#include "util/text.h"

typedef struct Pass {
    char *text; // its name and <parameters>
    struct Pass *inner;
    int inner_count;
    bool nests;     // it has brackets, even if they are empty
    int occurrence; // its number among the editable passes of its name; 0 if it is not editable
} Pass;

// Returns the name without its parameters. The caller frees it.
char *pass_name(const Pass *pass);
bool pass_is_among(const Pass *pass, const char *const *names); // see text_among

// Whether no edit may touch the pass: the program's meaning depends on it, or it changes no code.
bool pass_is_fixed(const Pass *pass);

// Reads `text` into the inner passes of `root`. Brackets may nest 16 deep.
bool pipeline_parse(const char *text, Pass *root, Error *error);
void pipeline_release(Pass *root);

// Adds the knob of each editable place, in order: those among function passes to `places`, those
// among loop passes, where nothing can be inserted, to `loop_places`.
void pipeline_places(const Pass *root, Strings *places, Strings *loop_places);

// Returns false if the pipeline lacks the edit's place, perhaps because of an earlier edit.
bool pipeline_edit(Pass *root, const Edit *edit);

// Prints the passes that run before any edit's place to `early`, and the others to `late`.
void pipeline_print(const Pass *root, Buffer *early, Buffer *late);

// The index of the first pass after the profile is read, or after the place where it would be.
int pipeline_first_late(const Pass *root);

// Selects among the passes without brackets. {0} takes all.
typedef struct {
    bool (*takes)(const Pass *pass, const void *context);
    const void *context;
} PassChoice;

// Prints the chosen passes, within the brackets that they stand in.
void pipeline_print_some(const Pass *passes, int count, PassChoice choice, Buffer *text);

// A pipeline's text does not hold the inliner's thresholds. This adds them, for the late passes at
// this level, as options of LLVM's.
void pipeline_add_thresholds(char level, Strings *options);
int pipeline_inline_threshold(char level);
