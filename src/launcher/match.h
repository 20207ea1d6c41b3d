// Finds the entry of a recipe that a compile or a link stands for, although its flags or its name
// may have changed since the tuning.
#pragma once

#include "link/stamps.h"
#include "recipe/recipe.h"

typedef struct {
    const char *project; // the folder that the recipe's names start from
    const char *working_folder;
    bool by_ending; // the recipe may come from another tree, so only the ends of paths can agree
} MatchPlace;

// Returns the call's flags as a recipe stores them. The caller frees the text.
char *match_describe_flags(const CompilerCommand *call);

// Whether the call is clearly of a debug build, whatever the recipe.
bool match_is_debug(const CompilerCommand *call);

// Returns the source that has this very name and fingerprint, or NULL.
const RecipeFile *match_source_exactly(const Recipe *recipe, MatchPlace place,
                                       const CompilerCommand *call);

// Returns the source that the call compiles under other flags or another name, or NULL. A debug
// or cross build matches none, and neither does a compile that the tuning saw and left out.
const RecipeFile *match_source_loosely(const Recipe *recipe, MatchPlace place,
                                       const CompilerCommand *call);

// Whether the tuning saw this compile, and left it out.
bool match_is_untuned(const Recipe *recipe, const char *name, const CompilerCommand *call);

// Returns how the flags differ from the source's, as "-fPIC is new, -DNDEBUG is gone"; or NULL if
// they make the same code. The caller frees the text.
char *match_flag_changes(const Recipe *recipe, const RecipeFile *source,
                         const CompilerCommand *call);

// Whether the recipe's decisions make sense under the call's flags. They do not at a level that
// asks for something else than the recipe's goal, nor where no guard would see the new flags.
bool match_flags_suit(const Recipe *recipe, const RecipeFile *source, const CompilerCommand *call);

// Returns the link that has the call's name, perhaps with another version; or NULL.
const RecipeFile *match_link_by_name(const Recipe *recipe, const CompilerCommand *call);

// Returns the link that the call makes under a new name, or NULL. `has_tuned_main` is as for
// linked_objects_have_tuned_main.
const RecipeFile *match_renamed_link(const Recipe *recipe, const CompilerCommand *call,
                                     bool has_tuned_main);
