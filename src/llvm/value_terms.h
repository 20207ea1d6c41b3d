// Turns the values of LLVM into the terms of dataflow/terms.h, for supergraph.c.
#pragma once

#include "dataflow/graph.h"
#include "llvm/points_to.h"

typedef struct {
    PointsTo *pointers;
    Graph *graph;
    Index terms;  // by frame and value
    Index labels; // by frame and block
} ValueTerms;

Hash value_terms_key(int frame, const void *thing);
void value_terms_define(ValueTerms *value_terms, int frame, LLVMValueRef value, int term);
// What has not been defined and is no pure operation is an unknown of its block's label.
int value_terms_term(ValueTerms *value_terms, int frame, LLVMValueRef value);
int value_terms_size_of(ValueTerms *value_terms, LLVMTypeRef type);
// The bytes that an alloca or a call of this allocator gives, or 0.
int value_terms_allocated(ValueTerms *value_terms, int frame, LLVMValueRef instruction,
                          const char *allocator);
