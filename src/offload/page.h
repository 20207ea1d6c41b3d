// One source file: its text, its directives, and the tree of its functions as it is without OpenMP.
#pragma once

#include "base/process.h"
#include "base/tree.h"
#include "offload/directive.h"
#include "offload/trace.h"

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

// The innermost node or statement that holds the offset, or -1. A directive belongs to the
// statement that it governs.
int page_innermost(const Page *page, int offset);
int page_statement_at(const Page *page, int offset);
// The outermost directive, among those that are compiled, whose statement holds the offset; or
// NULL. `kinds` has a bit for each DirectiveKind.
const Directive *page_governor(const Page *page, int offset, unsigned kinds);
// The variable or parameter of a function that a name means at a place, or -1.
int page_declaration(const Page *page, int function, const char *name, int at);
bool page_has_word(const Page *page, int from, int to, const char *word);
// Where a statement starts, with its directives.
int page_lead(const Page *page, int statement);
// Whether lines can be put before and after it.
bool page_has_own_lines(const Page *page, int statement);
// The number of #if, #else and #endif in a stretch; -1 if they do not pair up in it.
int page_conditionals(const Page *page, int from, int to);

// The flow of an item at its directive, or NULL.
const Flow *page_flow(const Trace *trace, const Page *page, const Directive *directive,
                      const Item *item);
