// Builds edits to source files, following each file's indentation and line endings.
#pragma once

#include "offload/source/file.h"

typedef struct {
    int source, start, end;
    char *text;
} SourceEdit;

// A set of edits that are tried together. Edits at the same offset take effect in the order in
// which they were added.
typedef struct {
    SourceEdit *edits;
    int count;
    char *summary;
    double benefit; // the bytes or seconds at stake; the highest is tried first
    int component;  // from 1; changes in different components concern different memory
    bool for_speed; // the change saves no copies, so it must run faster to be kept
} Change;

// Takes ownership of `text`.
void change_replace(Change *change, const SourceFile *source, int start, int end, char *text);
// Adds a line before or after a statement, in the file's style. A directive is given without its
// `#pragma omp`, and is wrapped if it is long. `deeper` adds to the statement's indentation.
void change_add_directive(Change *change, const SourceFile *source, int statement, bool after,
                          const char *deeper, const char *text);
void change_add_code(Change *change, const SourceFile *source, int statement, bool after,
                     const char *text);
// Adds the directives of `lines[0]` before a statement and those of `lines[1]` after it. The
// statement gets lines of its own, and braces if it is the whole body of an `if` or a loop. The
// edits before the statement go to `changes[0]`, and those after it to `changes[1]`.
void change_surround(Change *const changes[2], const SourceFile *source, int statement,
                     const char *deeper, const Strings lines[2]);

typedef struct {
    int at;   // the new line goes before the line that holds this offset
    int like; // the new line is indented like the line that holds this offset
    const char *deeper;
} LinePlace;

void change_insert_directive(Change *change, const SourceFile *source, LinePlace place,
                             const char *text);
void change_insert_line(Change *change, const SourceFile *source, int at, const char *line);
// Returns the start of the line after the one that holds `offset`.
int change_next_line(const SourceFile *source, int offset);
// Replaces the clause `old` with the clauses in `text`, which may be "". If `old` is NULL, the
// clauses are appended.
void change_set_clause(Change *change, const SourceFile *source, const Directive *directive,
                       const Clause *old, const char *text);
// Returns a statement's indentation relative to its block.
char *change_indent_unit(const SourceFile *source, int statement);
// Whether, in each file, all edits of one change come before all edits of the other.
bool change_is_disjoint(const Change *a, const Change *b);
void change_add_all(Change *change, const Change *more);
void change_release(Change *change);
