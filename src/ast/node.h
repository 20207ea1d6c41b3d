// The syntax tree of a source's functions. honecc-source prints the tree as a listing, with a line
// for each node, and this module reads it back.
#pragma once

#include "process/process.h"
#include "util/text.h"

typedef enum {
    SYNTAX_OTHER,
    SYNTAX_FUNCTION,
    SYNTAX_PARAMETER,
    SYNTAX_VARIABLE,
    SYNTAX_DECLARATION, // a statement that declares variables
    SYNTAX_BLOCK,
    SYNTAX_IF,
    SYNTAX_FOR,
    SYNTAX_WHILE,
    SYNTAX_DO,
    SYNTAX_SWITCH,
    SYNTAX_CASE,
    SYNTAX_HINT,   // a statement with its #pragma or attribute
    SYNTAX_RETURN, // also throw
    SYNTAX_BREAK,
    SYNTAX_CONTINUE,
    SYNTAX_UNSUPPORTED, // goto, labels, asm, blocks, ({ }), compound literals, lambdas
    SYNTAX_NAME,
    SYNTAX_CALL,
    SYNTAX_ASSIGNMENT, // also ++ and --
    SYNTAX_OPERATOR,
    SYNTAX_ADDRESS,
    SYNTAX_DEREFERENCE,
    SYNTAX_SUBSCRIPT,
    SYNTAX_MEMBER, // also of a vector
    SYNTAX_PARENTHESES,
    SYNTAX_CAST,
    SYNTAX_CHOICE, // ?:
} SyntaxKind;

typedef enum {
    TYPE_KIND_OTHER,
    TYPE_KIND_SIGNED,
    TYPE_KIND_UNSIGNED,
    TYPE_KIND_FLOAT,
    TYPE_KIND_POINTER,
    TYPE_KIND_ARRAY,
    TYPE_KIND_RECORD,
    TYPE_KIND_VECTOR,
} TypeKind;

typedef struct {
    SyntaxKind kind;
    int parent;     // -1 for a function
    int start, end; // in the text
    int at;         // the offset of its name
    int target;     // the offset of a name's or callee's definition; -1 if not in this text
    TypeKind type_kind;
    int bytes;
    int element_bytes; // of what a pointer or array holds
    int float_bytes;   // of the floats that it is made of or points to; 0 for other types
    bool known;        // it is an integer constant
    long long value;
    char *name;      // or an operator's sign
    char *type;      // as written, without qualifiers
    char *full_type; // with all qualifiers, and no typedefs
    // The listing lacks the remaining fields; tree_read() computes them.
    int after;      // the first node after its subtree
    int declared;   // the node at `target`, or -1
    bool statement; // it is a statement, and `end` is after its semicolon
} Syntax;

// The nodes are in preorder. A tree starts as {0}.
typedef struct {
    Syntax *nodes;
    int count;
} Tree;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_CHILD(name, tree, node)                                                               \
    for (int name = (node) + 1; name < (tree)->nodes[node].after; name = (tree)->nodes[name].after)
// Visits the node and all of its descendants.
#define EACH_WITHIN(name, tree, node)                                                              \
    for (int name = (node); name < (tree)->nodes[node].after; name++)
// NOLINTEND(bugprone-macro-parentheses)

void syntax_print(const Syntax *node, Buffer *listing);
// Runs honecc-source on a source whose content is `text`. The job's argv holds only that program's
// arguments. A source that libclang cannot read is ERROR_PROJECT.
bool tree_read(const Job *job, const char *text, Tree *tree, Error *error);
void tree_release(Tree *tree);
// Both return -1 if there is no such child. `index` counts from 0.
int tree_child(const Tree *tree, int node, int index);
int tree_last_child(const Tree *tree, int node);
bool syntax_is_loop(const Syntax *node);
