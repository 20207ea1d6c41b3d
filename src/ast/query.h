// Answers questions about a syntax tree (node.h), for the code that edits sources. A node is given
// by its index in the tree.
#pragma once

#include "ast/node.h"

// Whether the node's type is an integer or a floating-point number.
bool syntax_is_number(const Syntax *node);

// Whether the node is a use of the identifier `name`.
bool syntax_names(const Syntax *node, const char *name);

// Returns the innermost node of a kind that contains the offset, or -1.
int tree_node_at(const Tree *tree, int offset, SyntaxKind kind);

int tree_function_of(const Tree *tree, int node);

// Returns the outermost loop around a node, or -1.
int tree_outer_loop(const Tree *tree, int node);

// Returns the innermost statement that is or contains the node; -1 if there is none or `node` is
// -1.
int tree_statement_of(const Tree *tree, int node);

// Returns the only statement of a block, through any nesting. Any other node is returned as it is.
int tree_unwrap(const Tree *tree, int node);

// Returns the first leaf of a node, such as `a` in `a.b[i]`.
int tree_first_leaf(const Tree *tree, int node);

// Whether a parameter or variable of this name is declared in a node.
bool tree_declares(const Tree *tree, int node, const char *name);

// Whether the name refers to something that is declared outside a node.
bool tree_is_foreign(const Tree *tree, int name, int node);

bool tree_has_loop(const Tree *tree, int node);

// Whether nothing in an expression calls or assigns.
bool tree_is_pure(const Tree *tree, int node);

// Whether a function has a label or a lambda, and so does not simply run from top to bottom.
bool tree_is_unstructured(const Tree *tree, int function);

// Returns the loop or switch that a break or continue belongs to, or -1 for a return.
int tree_jump_target(const Tree *tree, int jump);

// Returns the first return, throw, break or continue that leaves a statement, or -1.
int tree_jump_from(const Tree *tree, int statement);

// Whether a node runs each time that the statement around it, `top`, does.
bool tree_always_runs(const Tree *tree, int node, int top);

// for (counter = from; counter < to; counter++), or with <=
typedef struct {
    const char *counter;
    int from, to, body; // nodes
    bool inclusive;
} CountingLoop;

// Recognises a counting loop. Returns false for any other statement, and if the body may change the
// counter.
bool tree_counting(const Tree *tree, int loop, CountingLoop *counting);
