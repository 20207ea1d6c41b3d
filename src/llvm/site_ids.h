// Gives functions, loops and calls stable IDs.
//
// Straight after the front end each gets its ID as metadata, which no pass heeds, and which
// inlining and linking carry along. An ID holds a checksum of the function's file, symbol and
// control flow, and the position within the function. So a decision finds its code in any later
// module, and finds nothing once that function has been edited.
#pragma once

#include "util/hash.h"
#include "llvm/module.h"

// `file` is the source's name in the recipe.
void site_ids_attach(Module *module, const char *file);

// Moves the IDs of loops into their llvm.loop metadata, where they last and can be read. That
// metadata can change how passes merge blocks, so this must wait until any profile has been read.
void site_ids_attach_to_loops(Module *module);

bool site_ids_have_function(const Module *module, Hash checksum);

// Appends a line (ir/site.h) for each ID in the module.
void site_ids_list(const Module *module, Hash partition, Buffer *listing);

struct LLVMOpaqueValue;

// For this folder: returns the checksum of a function, call or loop's latch, or 0 if it has no ID.
// Unless `name` is NULL, it gets the site's name, which the caller frees.
Hash site_ids_read(struct LLVMOpaqueValue *value, char **name);
