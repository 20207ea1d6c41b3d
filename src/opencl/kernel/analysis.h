// What a kernel's source allows: which arguments it only reads, and what it knows of its group.
#pragma once

#include "ast/query.h"
#include "opencl/kernel/preprocess.h"

typedef struct {
    int node;
    int start, end; // of its whole declaration
    char kind;      // see opencl/protocol.h
    bool read_only; // it is only ever subscripted, for a value
    bool assigned;
    int reads; // by subscript; one in a loop counts as several
} Parameter;

// Starts as {0}.
typedef struct {
    Buffer text;
    Tree tree;
    int kernel, body; // nodes
    int head;         // where the kernel's declaration starts
    Parameter *parameters;
    int float_bytes[MOST_ARGUMENTS];
    int count;
    bool *impure;      // for each node that is a function: it may write to memory
    bool group_bound;  // it may be right at one size of group only
    bool synchronises; // it has barriers, atomics or volatile memory
    bool plain_ids;    // all its asks for an item's place are in the kernel itself, by a constant
    bool editable;
} KernelAnalysis;

// A kernel that is to be left alone is ERROR_PROJECT. `kernel_analysis` must be released, whatever
// happens.
bool kernel_analysis_read(const Capture *capture, const Device *device,
                          KernelAnalysis *kernel_analysis, Error *error);
void kernel_analysis_release(KernelAnalysis *kernel_analysis);

// The parameter that a node names, or NULL.
const Parameter *kernel_analysis_parameter(const KernelAnalysis *kernel_analysis, int node);
// The variable that holds an lvalue, or -1 if it lies in memory that others can see.
int kernel_analysis_holder(const KernelAnalysis *kernel_analysis, int lvalue);
// Whether anything in the node may write to memory; and that, or to any variable.
bool kernel_analysis_writes(const KernelAnalysis *kernel_analysis, int node);
bool kernel_analysis_changes(const KernelAnalysis *kernel_analysis, int node);
// The dimension that a call of this built-in asks for; -1 if it is no such call.
int kernel_analysis_dimension(const KernelAnalysis *kernel_analysis, int node,
                              const char *function);
// The first value of a counting loop that has no break or continue, and its trips; 0 for any other.
int kernel_analysis_trips(const KernelAnalysis *kernel_analysis, int loop, long long *first);
// Whether an `if` only assigns one of two values, both safe to work out, to one place.
bool kernel_analysis_selects(const KernelAnalysis *kernel_analysis, int node);
// The assignment that is all of a branch, or -1.
int kernel_analysis_assignment(const KernelAnalysis *kernel_analysis, int branch);
