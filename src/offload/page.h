// One source file: its text, its directives, and the tree of its functions as it is without OpenMP.
#pragma once

#include "base/process.h"
#include "base/syntax.h"
#include "offload/directive.h"

enum { PAGE_LIMIT = 16 << 20 };

typedef struct {
    char *path; // resolved
    char *text;
    int *lines; // where each starts
    int line_count;
    Directive *directives;
    int directive_count;
    Tree tree;
    int number; // among the pages of a program
} Page;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_DIRECTIVE(name, page)                                                                 \
    for (Directive *name = (page)->directives;                                                     \
         name < (page)->directives + (page)->directive_count; name++)
// NOLINTEND(bugprone-macro-parentheses)

void page_scan(const char *path, const char *text, Page *page);
// `job` says where libclang runs, and its argv is the source and its flags. A kernel's items then
// include the arrays and structs that it maps by only using them.
bool page_parse(Page *page, const Job *job, Error *error);
void page_release(Page *page);

// Lines and columns count from 1.
int page_offset(const Page *page, int line, int column);
int page_line(const Page *page, int offset);
char *page_plain(const Page *page, int node);

// The innermost node of a kind that holds the offset, or -1.
int page_node_at(const Page *page, int offset, SyntaxKind kind);
// Of any kind. A directive belongs to the statement that it governs.
int page_innermost(const Page *page, int offset);
// The outermost loop around a node, or -1.
int page_outer_loop(const Page *page, int node);
// The outermost directive, among those that are compiled, whose statement holds the offset; or
// NULL. `kinds` has a bit for each DirectiveKind.
const Directive *page_governor(const Page *page, int offset, unsigned kinds);
// Whether the name stands in a stretch, but in code that an #if leaves out.
bool page_hides(const Page *page, int from, int to, const char *name);
// Whether a statement only ever takes numbers out of the array of this name.
bool page_only_reads(const Page *page, int statement, const char *name);
int page_function_of(const Page *page, int node);
// Whether it has a label or a lambda, and so does not simply run from top to bottom.
bool page_is_tangled(const Page *page, int function);
// Whether a parameter or variable of this name is declared in a node.
bool page_declares(const Page *page, int node, const char *name);
// Whether the name refers to something that is declared outside a node.
bool page_is_foreign(const Page *page, int name, int node);
// The first return or throw, or break or continue, that leaves a statement; or -1.
int page_jump_from(const Page *page, int statement);
// Where a statement starts, with its directives.
int page_lead(const Page *page, int statement);
// Whether lines can be put before and after it.
bool page_has_own_lines(const Page *page, int statement);
// The number of #if, #else and #endif in a stretch; -1 if they do not pair up in it.
int page_conditionals(const Page *page, int from, int to);

// for (counter = from; counter < to; counter++), or with <=
typedef struct {
    const char *counter;
    int from, to, body; // nodes
    bool inclusive;
} Counting;

// False for any other statement, and if the body may change the counter.
bool page_counting(const Page *page, int loop, Counting *counting);
// The statement that is all of a block; else the node itself.
int page_unwrap(const Page *page, int node);
// Whether nothing in an expression calls or assigns.
bool page_is_pure(const Page *page, int node);
// Whether a node runs each time that the statement around it, `top`, does.
bool page_always_runs(const Page *page, int node, int top);
