// Turns the values of LLVM into the terms of dataflow/terms.h, for supergraph.c.
#pragma once

#include "dataflow/graph.h"
#include "ir/pointers.h"

typedef struct {
    Pointers *pointers;
    Graph *graph;
    Index terms;  // by frame and value
    Index labels; // by frame and block
} Symbols;

Hash symbols_key(int frame, const void *thing);
void symbols_define(Symbols *symbols, int frame, LLVMValueRef value, int term);
// What has not been defined and is no pure operation is an unknown of its block's label.
int symbols_term(Symbols *symbols, int frame, LLVMValueRef value);
int symbols_size_of(Symbols *symbols, LLVMTypeRef type);
// The bytes that an alloca or a call of this allocator gives, or 0.
int symbols_allocated(Symbols *symbols, int frame, LLVMValueRef instruction, const char *allocator);
