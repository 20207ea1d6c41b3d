// One source file: its text, its directives, and the tree of its functions as it is without OpenMP.
#pragma once

#include "ast/query.h"
#include "offload/source/directive.h"
#include "offload/trace/trace.h"
#include "process/process.h"

enum { SOURCE_LIMIT = 16 << 20 };

typedef struct {
    char *path; // resolved
    char *text;
    int *lines; // where each starts
    int line_count;
    Directive *directives;
    int directive_count;
    Tree tree;
    int number; // among the pages of a whole_program
} SourceFile;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_DIRECTIVE(name, source)                                                               \
    for (Directive *name = (source)->directives;                                                   \
         name < (source)->directives + (source)->directive_count; name++)
// NOLINTEND(bugprone-macro-parentheses)

void source_scan(const char *path, const char *text, SourceFile *source);
// `job` says where libclang runs, and its argv is the source and its flags. A kernel's items then
// include the arrays and structs that it maps by only using them.
bool source_parse(SourceFile *source, const Job *job, Error *error);
void source_release(SourceFile *source);

// Lines and columns count from 1.
int source_offset(const SourceFile *source, int line, int column);
int source_line(const SourceFile *source, int offset);
char *source_plain(const SourceFile *source, int node);

// The innermost node or statement that holds the offset, or -1. A directive belongs to the
// statement that it governs.
int source_innermost(const SourceFile *source, int offset);
int source_statement_at(const SourceFile *source, int offset);
// The outermost directive, among those that are compiled, whose statement holds the offset; or
// NULL. `kinds` has a bit for each DirectiveKind.
const Directive *source_governor(const SourceFile *source, int offset, unsigned kinds);
// The variable or parameter of a function that a name means at a place, or -1.
int source_declaration(const SourceFile *source, int function, const char *name, int at);
bool source_has_word(const SourceFile *source, int from, int to, const char *word);
// Where a statement starts, with its directives.
int source_lead(const SourceFile *source, int statement);
// False if omitted code may make a statement the body of an `if` or a loop, or give it an `else`.
bool source_stands_alone(const SourceFile *source, int statement);
// Whether lines can be put before and after it.
bool source_has_own_lines(const SourceFile *source, int statement);
// The number of #if, #else and #endif in a stretch; -1 if they do not pair up in it.
int source_conditionals(const SourceFile *source, int from, int to);

// The flow of an item at its directive, or NULL.
const TraceSite *source_site(const Trace *trace, const SourceFile *source,
                             const Directive *directive, const Item *item);
