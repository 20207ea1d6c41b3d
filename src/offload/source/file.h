// Parses one source file into its lines, its directives, and the syntax tree that its functions
// have without OpenMP.
#pragma once

#include "ast/query.h"
#include "offload/source/directive.h"
#include "offload/trace/trace.h"
#include "process/process.h"

enum { SOURCE_LIMIT = 16 << 20 };

typedef struct {
    char *path; // resolved
    char *text;
    int *lines; // the offset at which each line starts
    int line_count;
    Directive *directives;
    int directive_count;
    Tree tree;
    int number; // the file's index among the program's sources
} SourceFile;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_DIRECTIVE(name, source)                                                               \
    for (Directive *name = (source)->directives;                                                   \
         name < (source)->directives + (source)->directive_count; name++)
// NOLINTEND(bugprone-macro-parentheses)

void source_scan(const char *path, const char *text, SourceFile *source);
// Adds the syntax tree. `job` says where libclang runs, and its argv holds the source and its
// flags. Afterwards a kernel's items include the arrays and structs that it maps implicitly.
bool source_parse(SourceFile *source, const Job *job, Error *error);
void source_release(SourceFile *source);

// Lines and columns count from 1.
int source_offset(const SourceFile *source, int line, int column);
int source_line(const SourceFile *source, int offset);
char *source_node_text(const SourceFile *source, int node);

// These return the innermost node or statement that holds the offset, or -1. A directive belongs to
// the statement that it governs.
int source_innermost(const SourceFile *source, int offset);
int source_statement_at(const SourceFile *source, int offset);
// Returns the outermost compiled directive whose statement holds the offset, or NULL. `kinds` has a
// bit for each DirectiveKind to consider.
const Directive *source_enclosing_directive(const SourceFile *source, int offset, unsigned kinds);
// Returns the variable or parameter of a function that `name` refers to at offset `at`, or -1.
int source_declaration(const SourceFile *source, int function, const char *name, int at);
bool source_has_word(const SourceFile *source, int from, int to, const char *word);
// Returns the offset at which a statement starts, including its directives.
int source_statement_start(const SourceFile *source, int statement);
// False if omitted code may make a statement the body of an `if` or a loop, or give it an `else`.
bool source_stands_alone(const SourceFile *source, int statement);
// Whether lines can be inserted before and after a statement.
bool source_has_own_lines(const SourceFile *source, int statement);
// Counts the #if, #else and #endif lines in a range. Returns -1 if they are unbalanced there.
int source_conditionals(const SourceFile *source, int from, int to);

// Returns what the trace recorded for an item at its directive, or NULL.
const TraceSite *source_site(const Trace *trace, const SourceFile *source,
                             const Directive *directive, const Item *item);
