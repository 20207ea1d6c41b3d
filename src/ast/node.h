// A source's functions as a tree, in the listing that honecc-source writes and others read.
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
    SYNTAX_UNSUPPORTED, // goto, labels, asm, blocks, statements within expressions, nameless
                        // objects, lambdas
    SYNTAX_NAME,
    SYNTAX_CALL,
    SYNTAX_ASSIGNMENT, // also ++ and --
    SYNTAX_OPERATOR,
    SYNTAX_ADDRESS,
    SYNTAX_DEREFERENCE,
    SYNTAX_SUBSCRIPT,
    SYNTAX_MEMBER, // also of a vector
    SYNTAX_BRACKETS,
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
    int at;         // where its name stands
    int target;     // of a name or call: where it is defined, or -1 if that is not in this text
    TypeKind form;
    int bytes;
    int element_bytes; // of what a pointer or array holds
    int float_bytes;   // of the numbers that it is made of or points to; 0 unless they are floating
    bool known;        // it is an integer constant
    long long value;
    char *name;      // or an operator's sign
    char *type;      // as written, without qualifiers
    char *full_type; // with all qualifiers, and no typedefs
    // What follows is worked out by the reader.
    int after;      // the node after all that it holds
    int declared;   // the node at `target`, or -1
    bool statement; // and then `end` is after its semicolon
} Syntax;

// Each node comes before those that it holds. Starts as {0}.
typedef struct {
    Syntax *nodes;
    int count;
} Tree;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_CHILD(name, tree, node)                                                               \
    for (int name = (node) + 1; name < (tree)->nodes[node].after; name = (tree)->nodes[name].after)
// The node itself, and all that it holds.
#define EACH_WITHIN(name, tree, node)                                                              \
    for (int name = (node); name < (tree)->nodes[node].after; name++)
// NOLINTEND(bugprone-macro-parentheses)

void syntax_print(const Syntax *node, Buffer *listing);
// Has honecc-source read `text`. The job's argv is what follows that program's name. A source that
// libclang cannot read is ERROR_PROJECT.
bool tree_read(const Job *job, const char *text, Tree *tree, Error *error);
void tree_release(Tree *tree);
// From 0; -1 if there is none.
int tree_child(const Tree *tree, int node, int index);
int tree_last_child(const Tree *tree, int node);
bool syntax_is_loop(const Syntax *node);
