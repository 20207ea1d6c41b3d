// What a recipe means for one compile or one link.
//
// This is where decisions become arguments, for the launcher and the tuner alike.
#pragma once

#include "compile/call.h"
#include "recipe/edit.h"
#include "recipe/recipe.h"

typedef struct {
    Strings flags;  // for the compiler
    Strings hidden; // LLVM's own options, without the -mllvm
    Edit *edits;
    int edit_count;
    const char *profile; // the recipe's, if this compile uses it
    Hash profile_hash;
    bool lto;
    bool fat; // objects hold machine code beside their bitcode, and so link anywhere
    char level;
} Plan;

// `name` is the source's name in the recipe.
void plan_compile(const Recipe *recipe, const char *name, const Call *call, Plan *plan);
void plan_link(const Recipe *recipe, const Tuned *link, const Call *call, Plan *plan);

// Makes the compile or link produce a program that writes a profile.
void plan_instrument(const Call *call, Plan *plan);

// Has an LTO compile leave out the machine code that only a link without LTO would use. The tuner
// does this to save half of each compile; what the link makes of it is the same.
void plan_slim(Plan *plan);

bool plan_is_empty(const Plan *plan);
Hash plan_hash(const Plan *plan);
void plan_release(Plan *plan);
