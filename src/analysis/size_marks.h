// What the searches for decisions on single calls and functions share, under the goal `size`.
//
// There are far too many sites to try one in each build. But a change shows in the sizes of just a
// few functions, so one build tries many changes, and each is judged by its own functions.
#pragma once

#include "project/builder.h"

typedef struct {
    Builder *builder;
    const Recipe *base; // its decisions hold in every build, and include `lto=whole`
    Recipe *marks;      // those found so far, which also hold in every build
    Hash identity;      // a search with the same identity takes the stored result
} MarkSearch;

// Makes a recipe with the base's decisions and the marks. The caller releases it.
void size_marks_recipe(const MarkSearch *search, Recipe *recipe);

// Decides `inline` for a call, or `late-order` for a function. A full recipe is left as it is.
void size_marks_decide(const Site *site, const char *value, Recipe *recipe);

// Adds such a decision to a listing of sites, with its value in place of the target.
void size_marks_print(const Site *site, const char *value, Buffer *decided);

// Returns the bytes of `count` functions, which `by_symbol` numbers; 0 for one that is not there.
// `overhead` is added to each of the others. The caller frees the array.
double *size_marks_read_bytes(const Executable *executable, const Index *by_symbol, int count,
                              double overhead);

// It prints its decisions by size_marks_print.
typedef bool MarkFinder(const MarkSearch *search, void *context, Buffer *decided, Error *error);

// Adds to the marks what the store has under `name`, or else what `find` finds before the phase's
// time is up.
bool size_marks_find(const MarkSearch *search, const char *name, MarkFinder *find, void *context,
                     Error *error);
