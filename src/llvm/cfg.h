// A function's control flow: its blocks, how often each ran, and its loops. LLVM's C API has no
// analyses, so they are made here.
#pragma once

#include "llvm/internal.h"

typedef struct {
    LLVMValueRef terminator;
    int *predecessors, *latches; // a block with latches is the header of a loop
    int predecessor_count, latch_count;
    int size;
    double runs; // by the profile; without one, 1 in every block
} Block;

typedef struct {
    Block *blocks; // in the function's order
    int count;
    Index by_block;
} Cfg;

void cfg_read(LLVMValueRef function, Cfg *flow);
void cfg_release(Cfg *flow);

int cfg_index(const Cfg *flow, LLVMBasicBlockRef block);
int cfg_block_of(const Cfg *flow, LLVMValueRef instruction);

// For each block, whether it is in the loop of this header. The caller frees it.
bool *cfg_loop(const Cfg *flow, int header);

// For each block, the header of the innermost loop that it is in, or -1. The caller frees it.
int *cfg_innermost(const Cfg *flow);
