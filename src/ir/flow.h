// A function's control flow: its blocks, how often each ran, and its loops. LLVM's C API has no
// analyses, so they are made here.
#pragma once

#include "ir/inner.h"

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
} Flow;

void flow_read(LLVMValueRef function, Flow *flow);
void flow_release(Flow *flow);

int flow_index(const Flow *flow, LLVMBasicBlockRef block);
int flow_block_of(const Flow *flow, LLVMValueRef instruction);

// For each block, whether it is in the loop of this header. The caller frees it.
bool *flow_loop(const Flow *flow, int header);

// For each block, the header of the innermost loop that it is in, or -1. The caller frees it.
int *flow_innermost(const Flow *flow);
