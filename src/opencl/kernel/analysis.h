// Analyses a kernel's source to find the rewrites that are valid: which arguments the kernel only
// reads, whether it depends on its work-group, and which loops have a constant trip count.
#pragma once

#include "ast/query.h"
#include "opencl/capture.h"

typedef struct {
    int node;
    int start, end; // of its whole declaration
    char kind;      // see opencl/protocol.h
    bool read_only; // the kernel only loads from it, by subscript
    bool assigned;
    int reads; // by subscript; one in a loop counts as several
} KernelParameter;

// What ties a kernel's work-items to each other.
typedef struct {
    bool group_ids;    // local or group IDs, or the size or number of the groups
    bool local_memory; // or barriers
    bool barriers;
    bool launch_size;
    bool atomics;     // or fences, or volatile memory
    bool collectives; // functions of a whole group or sub-group, or a required size of the group
} KernelUses;

// Starts as {0}.
typedef struct {
    char *plain;   // the kernel with what it needs, and with its macros expanded
    Buffer text;   // the same, which variants are made from; see `is_regrouped`
    Buffer guards; // see `macros` in a TunedKernel
    Tree tree;
    int kernel, body; // nodes
    int head;         // where the kernel's declaration starts
    KernelParameter *parameters;
    int float_bytes[MOST_ARGUMENTS];
    int count;
    bool *impure; // for each node that is a function: it may write to memory
    KernelUses uses;
    bool group_bound;       // the kernel may be correct at only one work-group size
    bool synchronises;      // the kernel has barriers, atomics or volatile memory
    bool plain_ids;         // only the kernel itself queries global IDs, with constant dimensions
    bool is_linked;         // the application links it from parts
    bool is_regrouped;      // `text` computes the application's groups from global IDs (groups.h)
    const char *uneditable; // why the source cannot be rewritten safely, or NULL
} KernelAnalysis;

// Analyses `text`, and replaces all that an earlier call has found. Fails with ERROR_PROJECT for a
// kernel that must not be tuned. See also read.h.
bool kernel_analysis_run(const Capture *capture, KernelAnalysis *analysis, Error *error);
void kernel_analysis_release(KernelAnalysis *analysis);

// Returns the parameter that a node names, or NULL.
const KernelParameter *kernel_analysis_parameter(const KernelAnalysis *analysis, int node);
// Returns the variable that holds an lvalue, or -1 if other work-items can see that memory.
int kernel_analysis_private_variable(const KernelAnalysis *analysis, int lvalue);
// Whether anything in the node may write to memory.
bool kernel_analysis_writes(const KernelAnalysis *analysis, int node);
// Whether anything in the node may write to memory or to a variable.
bool kernel_analysis_has_effects(const KernelAnalysis *analysis, int node);
// Returns the dimension that the node passes to the built-in `function`, or -1 if it is no such
// call.
int kernel_analysis_dimension(const KernelAnalysis *analysis, int node, const char *function);
// Returns the trip count of a counting loop without break or continue, and sets `first` to the
// counter's first value. Returns 0 for any other loop.
int kernel_analysis_trips(const KernelAnalysis *analysis, int loop, long long *first);
// Whether an `if` only assigns one of two values to one place, and both are safe to speculate.
bool kernel_analysis_selects(const KernelAnalysis *analysis, int node);
// Returns the assignment that makes up a whole branch, or -1.
int kernel_analysis_assignment(const KernelAnalysis *analysis, int branch);
