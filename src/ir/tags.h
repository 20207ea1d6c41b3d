// Stable names for functions, loops and calls.
//
// Straight after the front end each gets a tag: metadata that no pass heeds, and that inlining and
// linking carry along. It holds a checksum of the function's file, symbol and control flow, and
// the place within the function. So a decision finds its code in any later module, and finds
// nothing once that function has been edited.
#pragma once

#include "base/hash.h"
#include "ir/module.h"

// `file` is the source's name in the recipe.
void tags_attach(Module *module, const char *file);

// Puts the loops' tags where they will last and can be read. That place can change how passes join
// blocks, and so must wait until a profile has been read.
void tags_settle(Module *module);

bool tags_have_function(const Module *module, Hash checksum);

// Adds a line (base/site.h) for each tag in the module.
void tags_list(const Module *module, Hash piece, Buffer *listing);

struct LLVMOpaqueValue;

// For this folder: the checksum of a function, call or loop's latch, or 0 if it has no tag. `name`
// may be NULL; else it gets the site's name, for the caller to free.
Hash tags_read(struct LLVMOpaqueValue *value, char **name);
