// Questions about the tree of a source (node.h), for those who edit it. A node is its index.
#pragma once

#include "ast/node.h"

// A whole or floating-point number.
bool syntax_is_number(const Syntax *node);
bool syntax_names(const Syntax *node, const char *name);

// The innermost node of a kind that holds the offset, or -1.
int tree_node_at(const Tree *tree, int offset, SyntaxKind kind);

int tree_function_of(const Tree *tree, int node);

// The outermost loop around a node, or -1.
int tree_outer_loop(const Tree *tree, int node);

// The node itself if it is a statement, else the one that holds it; -1 for none, and for -1.
int tree_statement_of(const Tree *tree, int node);

// The statement that is all of a block; else the node itself.
int tree_unwrap(const Tree *tree, int node);

// The first leaf of a node, as `a` of `a.b[i]`.
int tree_first_leaf(const Tree *tree, int node);

// Whether a parameter or variable of this name is declared in a node.
bool tree_declares(const Tree *tree, int node, const char *name);

// Whether the name refers to something that is declared outside a node.
bool tree_is_foreign(const Tree *tree, int name, int node);

bool tree_has_loop(const Tree *tree, int node);

// Whether nothing in an expression calls or assigns.
bool tree_is_pure(const Tree *tree, int node);

// Whether it has a label or a lambda, and so does not simply run from top to bottom.
bool tree_is_unstructured(const Tree *tree, int function);

// The loop or switch that a break or continue leaves; -1 for a return.
int tree_jump_target(const Tree *tree, int jump);

// The first return or throw, or break or continue, that leaves a statement; or -1.
int tree_jump_from(const Tree *tree, int statement);

// Whether a node runs each time that the statement around it, `top`, does.
bool tree_always_runs(const Tree *tree, int node, int top);

// for (counter = from; counter < to; counter++), or with <=
typedef struct {
    const char *counter;
    int from, to, body; // nodes
    bool inclusive;
} CountingLoop;

// False for any other statement, and if the body may change the counter.
bool tree_counting(const Tree *tree, int loop, CountingLoop *counting);
