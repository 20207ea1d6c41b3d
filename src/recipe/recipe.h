// A recipe: the decisions that won, and what they were tuned for. docs/recipe.md has the format.
//
// A recipe is data from a closed vocabulary (knobs.h, pipeline_edit.h). Reading one checks every
// word, so the rest of honecc can hand its decisions to a compiler as they are.
#pragma once

#include "recipe/exclusion.h"
#include "recipe/knobs.h"
#include "util/error.h"
#include "util/hash.h"

#define RECIPE_FOLDER "honecc-recipe"
#define RECIPE_FILE "recipe.json"

enum { RECIPE_VERSION = 7, MOST_DECISIONS = 4096, MOST_FUNCTIONS = 1024, MOST_PROGRAMS = 256 };

// A recipe that names no goal has this one.
#define RECIPE_DEFAULT_GOAL "time"

// Returns the goal's own, static spelling of `name`, or NULL if there is no such goal.
// goal/table.c defines this function.
const char *recipe_goal_name(const char *name);

typedef struct {
    char *file;     // NULL for the whole build
    char *function; // its symbol; NULL for the whole file
    char *knob, *value;
    char *place;    // in a function, for people: "vm.c:120"; may be NULL
    char *reason;   // why it gains, for people; may be NULL
    char *together; // the knobs with which `buys` was measured, if not alone; or NULL
    double buys;    // gain with it over without it; 0 if not measured
} Decision;

// A function that has decisions, or is compiled apart so that its loops and calls can.
typedef struct {
    char *file, *symbol;
    Hash checksum; // see llvm/site_ids.h
    bool apart;
} Function;

// A source or a linked file that was tuned, with the fingerprint of the flags that it was built
// with.
typedef struct {
    char *name; // a source's path from the project's folder; a linked file's base name
    Hash flags;
    Hash sketch; // of a source's lines (sketch.h); 0 if it is not known
    char level;  // of a link: the optimisation level of its sources, '1' to '3', 's' or 'z'
} RecipeFile;

typedef enum {
    PROFILE_COUNTS,  // the compiler's own instrumentation, for the knob `pgo`
    PROFILE_CONTEXT, // counts of the optimised code, for the knob `cspgo`
    PROFILE_KIND_COUNT
} ProfileKind;

// Returns the knob that needs such a profile.
const char *profile_knob(ProfileKind kind);

// A file of profile data. {0} is none.
typedef struct {
    char *path; // NULL also in a recipe that was parsed, until its folder is known
    Hash hash;  // of its content
} Profile;

void profile_release(Profile *profile);

typedef struct {
    char *compiler; // "clang 22.1.8"
    char *other;    // the compiler that the decision `compiler` stands for, or NULL
    char *target;
    Function *functions; // by file and symbol
    int function_count;
    Decision *decisions;
    int decision_count;
    RecipeFile *sources, *links;
    int source_count, link_count;
    Strings flags; // each fingerprint of the sources, followed by the flags that it stands for
    char *untuned; // the keys of the build's other compiles and links (untuned.h); or NULL
    Profile profiles[PROFILE_KIND_COUNT];
    double gain, low, high; // as confirmed; 0 if never
    const char *goal;       // a goal's static name; NULL for RECIPE_DEFAULT_GOAL
    bool unchecked;         // no program that was built with it has been run
    bool guarded;           // the guards have seen its build, and `exclusions` is what they found
    bool is_exported;       // it is to be given as plain flags, with no guard; this is never stored
    Exclusions exclusions;
} Recipe;

// What a recipe's folder holds: one for each program that was tuned, the latest first. Starts as
// {0}.
typedef struct {
    Recipe *items;
    int count;
} Recipes;

// Returns the new decision. The pointer is valid until the next one is added.
Decision *recipe_decide(Recipe *recipe, const char *file, const char *knob, const char *value);
void recipe_decide_in(Recipe *recipe, const Function *function, const char *knob,
                      const char *value);

// Adds the decisions of `from` that the recipe lacks, except those for sources that it does not
// list.
void recipe_copy_decisions(Recipe *recipe, const Recipe *from);

// Each replaces profiles of the recipe by copies.
void recipe_set_profile(Recipe *recipe, ProfileKind kind, const Profile *profile);
void recipe_copy_profiles(Recipe *recipe, const Recipe *from);

// Adds a copy of the function, unless one of its name is there.
void recipe_name_function(Recipe *recipe, const Function *function);

// Returns the value for exactly this file, or for the whole build if `file` is NULL. Returns NULL
// if there is no such decision.
const char *recipe_value(const Recipe *recipe, const char *file, const char *knob);
const char *recipe_value_in(const Recipe *recipe, const Function *function, const char *knob);

bool decision_is_in(const Decision *decision, const Function *function);
const Function *recipe_function_of(const Recipe *recipe, const Decision *decision); // or NULL

// Returns "FILE:FUNCTION:KNOB", without what the decision lacks. The caller frees it.
char *decision_label(const Decision *decision);

// These return the compiler that runs under the recipe.
const char *recipe_compiler(const Recipe *recipe);
CompilerKind recipe_compiler_kind(const Recipe *recipe);

bool recipe_file_is_library(const RecipeFile *link);

// Returns the name of a linked file without its version: libz.so for libz.so.1.3 and for
// libz-1.3.so. The caller frees it.
char *recipe_unversioned_name(const char *name);

bool recipe_links_library(const Recipe *recipe);

// Whether its LTO is honecc's own. It is wherever there are decisions on functions, and for a
// shared library, whose exported functions lld's LTO would inline.
bool recipe_is_whole(const Recipe *recipe);

// Returns the entry with this name and these flags, or NULL.
const RecipeFile *recipe_find(const RecipeFile *list, int count, const char *name, Hash flags);

// Returns the flags that a fingerprint stands for, between spaces; or NULL if the recipe is too old
// to have them.
const char *recipe_flags(const Recipe *recipe, Hash fingerprint);
void recipe_add_flags(Recipe *recipe, Hash fingerprint, const char *flags);

bool recipe_lists_source(const Recipe *recipe, const char *name);
bool recipe_lists_link(const Recipe *recipe, const char *name);

Hash recipe_hash(const Recipe *recipe); // of its decisions and profiles

bool recipes_have_hash(const Recipes *recipes, Hash hash);

// Whether a recipe can hold this name of a file.
bool recipe_can_name(const char *name);

typedef enum {
    RECIPE_LOADED,
    RECIPE_ABSENT,
    RECIPE_DAMAGED,
    RECIPE_NEWER,
    RECIPE_FOREIGN, // a file of that name, which honecc has not written
} RecipeState;

// Returns the extension of such a profile's file, with its dot.
const char *profile_extension(ProfileKind kind, CompilerKind compiler_kind);

void decision_release(Decision *decision);
void recipe_release(Recipe *recipe);
void recipes_release(Recipes *recipes);
