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
// Returns a value's term. An instruction that has not been defined and is not a pure operation
// becomes an unknown at its block's label.
int value_terms_term(ValueTerms *value_terms, int frame, LLVMValueRef value);
int value_terms_size_of(ValueTerms *value_terms, LLVMTypeRef type);
// Returns the size in bytes of an alloca, or of a call of `allocator`; 0 if it is not known.
int value_terms_allocated(ValueTerms *value_terms, int frame, LLVMValueRef instruction,
                          const char *allocator);
