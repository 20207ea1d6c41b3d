// Stable names for functions, loops and calls.
//
// Straight after the front end each gets a tag: metadata that no pass heeds, and that inlining and
// linking carry along. It holds a checksum of the function's file, symbol and control flow, and
// the place within the function. So a decision finds its code in any later module, and finds
// nothing once that function has been edited.
#pragma once

#include "util/hash.h"
#include "llvm/module.h"

// `file` is the source's name in the recipe.
void site_ids_attach(Module *module, const char *file);

// Puts the loops' tags where they will last and can be read. That place can change how passes join
// blocks, and so must wait until a profile has been read.
void site_ids_attach_to_loops(Module *module);

bool site_ids_have_function(const Module *module, Hash checksum);

// Adds a line (ir/site.h) for each tag in the module.
void site_ids_list(const Module *module, Hash piece, Buffer *listing);

struct LLVMOpaqueValue;

// For this folder: the checksum of a function, call or loop's latch, or 0 if it has no tag. `name`
// may be NULL; else it gets the site's name, for the caller to free.
Hash site_ids_read(struct LLVMOpaqueValue *value, char **name);
