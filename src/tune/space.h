// The space of a build: which knobs it has, and the recipe of each point. constraints.h says which
// of them go together.
#pragma once

#include "analysis/analyses.h"

// What a knob of the space stands for.
typedef struct {
    const KnobSpec *spec; // NULL for an order, a formula, or a place in the pipeline
    const char *file;     // NULL for the whole build
    Function function;    // {0} for the whole file
    double bulk;          // the share of the program that a change compiles again
    bool of_gcc;          // it is in one of GCC's tables
} KnobTarget;

typedef struct {
    const Builder *builder;
    const Analyses *analyses;
    const Recipe *previous_recipe; // may be NULL
    Space space;
    KnobTarget *targets; // for each knob
    Point *presets;
    int preset_count, sure_presets;
    PresetAddition *additions;
    int addition_count;
    OrderSuggestion *suggestions;
    int suggestion_count;
    RankedChoice *ranked_choices; // see site_ranking.h
    int ranked_choice_count;
    Point earlier; // if there is an earlier recipe
} BuildSpace;

// The share of a build under LTO that is the link's.
#define LINK_SHARE 0.7

// The value of `pgo` or `cspgo` that stands for an earlier recipe's profile; its hash follows.
#define PREVIOUS_PROFILE "earlier profile "

// Stands for all of an earlier recipe that is too long for a point, and goes with no other knob.
#define PREVIOUS_KNOB "earlier recipe"

// The space points to the builder, the analyses and the previous recipe, which may be NULL.
bool build_space_make(BuildSpace *build_space, const Builder *builder, const Analyses *analyses,
                      const Recipe *previous_recipe, Error *error);
void build_space_release(BuildSpace *build_space);

// Makes a point of the earlier recipe, if there is one. Those of its decisions that the space does
// not offer are added to it, and are never proposed.
void build_space_add_previous(BuildSpace *build_space);

// Whether the space would have this value of a build-level knob, if the user allowed it.
bool build_space_would_offer(const BuildSpace *build_space, CompilerKind compiler_kind,
                             const KnobSpec *spec, const char *value);

// The knob's value at this point, or NULL.
const char *build_space_value(const BuildSpace *build_space, const Point *point, const char *scope,
                              const char *name);

// Does nothing if there is no such knob. A `value` that it lacks, or NULL, is the baseline's.
void build_space_set(const BuildSpace *build_space, Point *point, const char *scope,
                     const char *name, const char *value);

CompilerKind build_space_compiler(const BuildSpace *build_space, const Point *point);

// The decisions come in the order of the point's choices, of which `compiler` is the first;
// then those that `calls` and `cold` stand for.
// The caller releases the recipe.
void build_space_recipe(const BuildSpace *build_space, const Point *point, Recipe *recipe);
