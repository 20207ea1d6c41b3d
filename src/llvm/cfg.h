// Builds a function's control-flow graph: its blocks, how often each ran, and its loops. LLVM's C
// API offers no analyses.
#pragma once

#include "llvm/internal.h"

typedef struct {
    LLVMValueRef terminator;
    int *predecessors, *latches; // a block with latches is the header of a loop
    int predecessor_count, latch_count;
    int size;
    double runs;    // by the profile; without one, 1 in every block
    double entries; // the runs that did not come from a latch; 0 without a profile
} CfgBlock;

typedef struct {
    CfgBlock *blocks; // in the function's order
    int count;
    Index by_block;
} Cfg;

void cfg_read(LLVMValueRef function, Cfg *cfg);
void cfg_release(Cfg *cfg);

int cfg_index(const Cfg *cfg, LLVMBasicBlockRef block);
int cfg_block_of(const Cfg *cfg, LLVMValueRef instruction);

// Returns, for each block, whether it is in the loop of this header. The caller frees the array.
bool *cfg_loop(const Cfg *cfg, int header);

// Returns, for each block, the header of its innermost loop, or -1. The caller frees the array.
int *cfg_innermost(const Cfg *cfg);
