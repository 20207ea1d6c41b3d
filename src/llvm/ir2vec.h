// Encodes code as IR2Vec does: each instruction is an opcode, a type and some kinds of operand.
// This agrees with LLVM's own IR2Vec analysis, which its C API does not offer.
#pragma once

#include "ir/features.h"
#include "llvm/cfg.h"

int ir2vec_opcode(LLVMValueRef instruction);

// A function's reachable instructions, with their blocks in depth-first order.
typedef struct {
    LLVMValueRef *instructions;
    int *blocks; // the index in the Cfg of each instruction's block
    int count;
    Index by_instruction; // empty unless read `with_flow`
} Ir2vecOrder;

// The flow-aware weights need an order that is read `with_flow`. llvm-ir2vec takes single blocks
// `as_written`, and a whole function depth first.
void ir2vec_order_read(const Cfg *cfg, bool with_flow, bool as_written, Ir2vecOrder *order);
void ir2vec_order_release(Ir2vecOrder *order);

// Adds the weights of the blocks that are `inside`, or of all blocks if `inside` is NULL.
void ir2vec_add_weights(const Ir2vecOrder *order, const bool *inside, Features *features);

void ir2vec_count_relations(LLVMValueRef function, Relations *relations);
