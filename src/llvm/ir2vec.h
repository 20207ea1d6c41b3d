// Code as IR2Vec sees it: each instruction is an opcode, a type and some kinds of operand. This
// agrees with LLVM's own IR2Vec analysis, which its C API does not offer.
#pragma once

#include "ir/features.h"
#include "llvm/cfg.h"

int entity_of_opcode(LLVMValueRef instruction);

// A function's instructions that can be reached, with their blocks in depth-first order.
typedef struct {
    LLVMValueRef *instructions;
    int *blocks; // of each instruction, in the flow
    int count;
    Index by_instruction; // empty unless it is `linked`
} Walk;

// Only a walk that is `linked` gives the flow-aware weights.
// llvm-ir2vec takes single blocks `as_written`, and a whole function depth first.
void walk_read(const Cfg *flow, bool linked, bool as_written, Walk *walk);
void walk_release(Walk *walk);

// Adds the weights of the blocks that are `inside`; with NULL, of all.
void entities_weigh(const Walk *walk, const bool *inside, Features *features);

void entities_relate(LLVMValueRef function, Relations *relations);
